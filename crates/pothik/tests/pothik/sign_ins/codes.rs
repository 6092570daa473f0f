//! Riders sign in with a code, sent through a double of the gateway.

use std::time::Duration;

use serde_json::{Value, json};

use super::{ask_for_code, at_once, enter, holder, last_code, texting_through};
use crate::harness::{Double, Has, Pothik, at, text};

const ANA: &str = "+8801711000111";

fn another(code: &str) -> String {
    format!("{:06}", (code.parse::<u32>().unwrap() + 1) % 1_000_000)
}

#[test]
fn a_rider_signs_in_by_code_and_is_the_same_rider_next_time() {
    let gateway = Double::accepting();
    let pothik = Pothik::serve(texting_through(&gateway, "resend_after_s = 0"));
    let phone = pothik.anonymous();
    phone.get("/v1/sign-in-options").ok().has(json!({"sms": true}));
    for _retry in 0..2 {
        ask_for_code(&phone.keyed("tap"), "01711-000111").is(202).has(json!({"resend_in_s": 0}));
    }
    let [sent] = &gateway.received()[..] else { panic!("one text was due") };
    assert_eq!(sent.fields()["to"], ANA);

    let code = last_code(&gateway);
    enter(&phone, "01711000222", &code).refused(422, "code_expired");
    for _ in 0..4 {
        enter(&phone, ANA, &another(&code)).refused(422, "wrong_code");
    }
    let first = enter(&phone.keyed("go"), ANA, &code).ok();
    let first = first.has(json!({"role": "rider", "phone": ANA, "name": null}));
    enter(&phone.keyed("go"), ANA, &code).ok().has(json!({"sign_in_id": first["sign_in_id"]}));
    enter(&phone, ANA, &code).refused(422, "code_expired");

    let karim = pothik.driver("karim", at(4.0, 5.0));
    let ride = holder(&pothik, &first).book();
    karim.accept_next_offer();
    for seen in [karim.get(&ride).ok().to_string(), text(&first["id"]), pothik.read("log")] {
        assert!(!seen.contains("1711000111"), "{seen}");
    }

    for (language, word) in [("pt-BR", "código"), ("ru", "код"), ("sw", "code"), ("bn", "কোড")]
    {
        phone.post("/v1/sign-in-codes", json!({"phone": ANA, "language": language})).is(202);
        assert!(gateway.received().last().unwrap().fields()["text"].contains(word), "{language}");
    }
    let bengali =
        |digit: char| char::from_u32(u32::from('০') + digit.to_digit(10).unwrap()).unwrap();
    let typed: String = last_code(&gateway).chars().map(bengali).collect();
    let second = enter(&phone, "০১৭১১ ০০০১১১", &typed).ok().has(json!({"id": first["id"]}));
    assert_ne!(second["sign_in_id"], first["sign_in_id"]);
    holder(&pothik, &second).get(&ride).ok();
}

#[test]
fn a_code_takes_five_guesses_however_they_come_and_lasts_ten_minutes() {
    let gateway = Double::accepting();
    let settings = "wrong_codes_per_address = { count = 7, per_s = 3600 }";
    let mut pothik = Pothik::serve(texting_through(&gateway, settings));
    let phone = pothik.anonymous();
    ask_for_code(&phone, ANA).is(202);
    let code = last_code(&gateway);
    let replies = at_once(12, |_| enter(&phone, ANA, &another(&code)).is(422));
    assert_eq!(replies.iter().filter(|reply| reply["code"] == "wrong_code").count(), 5);
    enter(&phone, ANA, &code).refused(422, "code_expired");

    ask_for_code(&phone, "01711000222").is(202);
    pothik.restart_ahead_by(Duration::from_mins(11));
    enter(&phone, "01711000222", &last_code(&gateway)).refused(422, "code_expired");

    ask_for_code(&phone, ANA).is(202);
    let code = last_code(&gateway);
    for _ in 0..2 {
        enter(&phone, ANA, &another(&code)).refused(422, "wrong_code");
    }
    enter(&phone, ANA, &code).refused(429, "rate_limited");
}

#[test]
fn the_bill_is_limited_by_country_number_address_and_day_through_restarts() {
    let gateway = Double::accepting();
    let installation = texting_through(
        &gateway,
        "prefixes = ['+8801']
        texts_per_number = { count = 2, per_s = 7200 }
        texts_per_address = { count = 3, per_s = 3600 }
        texts_in_all = { count = 5, per_s = 86400 }",
    );
    let mut pothik = Pothik::serve(installation);
    let phone = pothik.anonymous();
    // Only the text of these addresses is looked at.
    let from = |last: u8| phone.header("x-forwarded-for", format!("192.0.2.1, 203.0.113.{last}"));
    let wait_s = |client: &_, number: &str| {
        ask_for_code(client, number).refused(429, "rate_limited")["retry_after_s"].as_u64().unwrap()
    };
    for elsewhere in ["+447700900111", "+880255000111"] {
        ask_for_code(&phone, elsewhere).refused(422, "invalid_field");
    }
    ask_for_code(&from(1), ANA).is(202);
    assert!(wait_s(&from(2), "01711000111") <= 60);
    pothik.restart_ahead_by(Duration::from_mins(2));
    ask_for_code(&from(2), ANA).is(202);
    assert!((3600..7200).contains(&wait_s(&from(3), ANA)));
    ask_for_code(&from(3), "01711000222").is(202);
    // No proxy is trusted, so all of those came from one address.
    assert!((60..3600).contains(&wait_s(&from(4), "01711000333")));

    pothik.set("http.trusted_proxies = ['127.0.0.0/8']");
    pothik.restart_ahead_by(Duration::from_mins(2));
    at_once(8, |number| ask_for_code(&from(number as u8), &format!("0181100011{number}")));
    assert_eq!(gateway.received().len(), 5);
    assert!(wait_s(&from(99), "01711000444") > 80_000);
    assert_eq!(pothik.read("log").matches("texts_in_all").count(), 1);
    pothik.restart_ahead_by(Duration::from_hours(25));
    ask_for_code(&from(99), ANA).is(202);
}

#[test]
fn a_gateway_that_fails_or_is_not_set_up_is_named() {
    let gateway = Double::start(|_| (500, "", Value::Null));
    let mut pothik = Pothik::serve(texting_through(&gateway, "resend_after_s = 0"));
    for _retry in 0..2 {
        ask_for_code(&pothik.anonymous().keyed("tap"), ANA).refused(503, "provider_unavailable");
    }
    assert_eq!(gateway.received().len(), 2);

    let config = pothik.read("pothik.toml");
    for (setting, message) in [
        ("sms.sign_in.country_code = '880'", "sms.sign_in.country_code: give"),
        ("sms.sign_in.prefixes = ['+']", "sms.sign_in.prefixes"),
        ("sms.sign_in.texts.en = 'Hello'", "sms.sign_in.texts.en must hold {code}"),
        ("sms.sign_in.language = 'sw'", "sms.sign_in.language"),
        ("http.trusted_proxies = ['nginx']", "\"nginx\" is not an address or a network"),
    ] {
        pothik.write("pothik.toml", &config);
        pothik.set(setting);
        pothik.run("invite").fails(1, message);
    }
    let mut without: toml::Table = config.parse().unwrap();
    without["sms"].as_table_mut().unwrap().remove("sign_in");
    pothik.write("pothik.toml", without);
    pothik.crash_and_restart();
    ask_for_code(&pothik.anonymous(), ANA).refused(422, "not_supported");
}
