//! Cards against localstripe, which was written from Stripe's behaviour by other hands.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{WEBHOOK_SECRET, save_card, stripe_settings};
use crate::harness::{Has, Pothik, at, eventually, text};

struct LocalStripe {
    process: Child,
    url: String,
}

impl LocalStripe {
    /// It counts as a server: without `POTHIK_SERVICES`, the test is skipped.
    fn start() -> Option<Self> {
        pothik_test_services::Services::shared()?;
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/localstripe");
        let (mut process, mut url) =
            (Command::new(script).stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut url).unwrap();
        Some(Self { process, url: url.trim().to_owned() })
    }

    fn call(&self, method: &str, path: &str, form: &[(&str, &str)]) -> Value {
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let request = client
            .request(method.parse().unwrap(), format!("{}{path}", self.url))
            .bearer_auth("sk_test_1");
        let answer = if form.is_empty() { request } else { request.form(form) }.send().unwrap();
        answer.json().unwrap_or_default()
    }

    /// What Stripe's card form does in the rider's browser.
    fn payment_method(&self, number: &str) -> String {
        let card = [
            ("type", "card"),
            ("card[number]", number),
            ("card[exp_month]", "12"),
            ("card[exp_year]", "2090"),
            ("card[cvc]", "123"),
        ];
        text(&self.call("POST", "/v1/payment_methods", &card)["id"])
    }

    fn intent_of(&self, ride: &str, place: usize) -> Value {
        let (reference, intents) = (
            format!("{}.charge.{place}", ride.rsplit('/').next().unwrap()),
            self.call("GET", "/v1/payment_intents?limit=100", &[]),
        );
        intents["data"]
            .as_array()
            .unwrap()
            .iter()
            .find(|intent| intent["metadata"]["pothik"] == *reference)
            .cloned()
            .unwrap_or_default()
    }
}

impl Drop for LocalStripe {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn a_card_is_saved_held_captured_released_refunded_declined_and_confirmed() {
    let Some(stripe) = LocalStripe::start() else { return };
    let pothik = Pothik::with_global(&stripe_settings(&stripe.url, 30.0));
    let events_url = format!("http://{}/v1/stripe/events", pothik.address());
    stripe.call(
        "POST",
        "/_config/webhooks/pothik",
        &[("url", &events_url), ("secret", WEBHOOK_SECRET)],
    );
    let (ana, karim, by_card) =
        (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)), json!({"payment": "card"}));

    let secret = text(
        &ana.act("/v1/rider/card-setups").ok().has(json!({"publishable_key": "pk_test_1"}))["client_secret"],
    );
    let (setup, good) =
        (secret.split("_secret").next().unwrap(), stripe.payment_method("4242424242424242"));
    stripe
        .call("POST", &format!("/v1/setup_intents/{setup}/confirm"), &[("payment_method", &good)])
        .has(json!({"status": "succeeded"}));
    save_card(&ana, &good);
    ana.post(
        "/v1/rider/cards",
        json!({"payment_method": stripe.payment_method("4000000000000002")}),
    )
    .refused(422, "card_refused");
    ana.get("/v1/rider/cards")
        .ok()
        .has(json!({"cards": [{"card_id": good, "last4": "4242", "expiry_year": 2090}]}));

    let ride = ana.book_with(json!({}), by_card.clone());
    karim.accept_next_offer();
    stripe
        .intent_of(&ride, 0)
        .has(json!({"status": "requires_capture", "amount": 9000, "currency": "bdt"}));
    karim.steps(&ride, "arrive start complete").has(json!({"status": "COMPLETED"}));
    ana.wait_for(&ride, json!({"status": "PAID", "payment_status": "paid"}));
    ana.post(&format!("{ride}/tip"), json!({"amount": 1500})).ok();
    ana.wait_for(&format!("{ride}/payment"), json!({"payment_status": "paid", "paid": 10500}));
    pothik.admin().keyed("refund").post(&format!("{ride}/refunds"), json!({"amount": 10000})).ok();
    ana.wait_for(
        &format!("{ride}/payment"),
        json!({"payment_status": "partly_refunded", "repaid": 10000}),
    );
    for (place, amount) in [(0, 9000), (1, 1000)] {
        let intent =
            text(&stripe.intent_of(&ride, place).has(json!({"status": "succeeded"}))["id"]);
        stripe
            .call("GET", &format!("/v1/refunds?payment_intent={intent}"), &[])
            .has(json!({"data": [{"amount": amount}]}));
    }

    save_card(&ana, &stripe.payment_method("4000000000000341"));
    let ride = ana.book_with(json!({}), by_card);
    ana.wait_for(
        &format!("{ride}/payment"),
        json!({"payment_status": "declined", "decline_code": "card_declined"}),
    );
    let asking = save_card(&ana, &stripe.payment_method("4000002760003184"));
    ana.post(&format!("{ride}/edit"), json!({"payment": "card", "card_id": asking})).ok();
    let secret = text(
        &ana.wait_for(&format!("{ride}/payment"), json!({"payment_status": "action_required"}))["client_secret"],
    );
    pothik.admin().get(&format!("{ride}/payment")).ok().has(json!({"client_secret": null}));
    karim.get("/v1/driver").ok().has(json!({"offer": null}));
    let intent = text(&stripe.intent_of(&ride, 1)["id"]);
    stripe.call(
        "POST",
        &format!("/v1/payment_intents/{intent}/_authenticate"),
        &[("client_secret", &secret), ("success", "true")],
    );
    ana.wait_for(&format!("{ride}/payment"), json!({"payment_status": "authorized"}));
    karim.offer();
    ana.act(&format!("{ride}/cancel")).ok();
    eventually("the release", || {
        (stripe.intent_of(&ride, 1)["status"] == "canceled").then_some(())
    });

    ana.send("DELETE", &format!("/v1/rider/cards/{good}"), "").is(204);
    stripe.call("GET", &format!("/v1/payment_methods/{good}"), &[]).has(json!({"customer": null}));
    pothik.run("verify").ok();
}
