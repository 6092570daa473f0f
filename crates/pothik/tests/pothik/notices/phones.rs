use aws_lc_rs::agreement::{ECDH_P256, PrivateKey};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{self, KeyPair as _, UnparsedPublicKey, VerificationAlgorithm};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::webhooks::assert_signed;
use crate::harness::{Double, Has, Installation, Pothik, Received, at, eventually, text};

fn verified_claims(
    token: &str,
    algorithm: &'static dyn VerificationAlgorithm,
    key: &[u8],
) -> Value {
    let (content, tag) = token.rsplit_once('.').unwrap();
    UnparsedPublicKey::new(algorithm, key)
        .verify(content.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(tag).unwrap())
        .unwrap();
    serde_json::from_slice(
        &BASE64_URL_SAFE_NO_PAD.decode(content.split_once('.').unwrap().1).unwrap(),
    )
    .unwrap()
}

#[test]
fn fcm_carries_offers_arrivals_and_cancellations_and_drops_a_dead_token() {
    let google = Double::start(|request| match &*request.path {
        "/token" => (200, "", json!({"access_token": "granted", "expires_in": 3600})),
        _ if request.json()["message"]["token"] == "dead" => {
            (404, "", json!({"error": {"details": [{"errorCode": "UNREGISTERED"}]}}))
        }
        _ => (200, "", json!({})),
    });
    let (installation, key) = (Installation::new(), KeyPair::generate(KeySize::Rsa2048).unwrap());
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(key.as_der().unwrap().as_ref())
    );
    let token_uri = format!("{}/token", google.url);
    installation.write("fcm.json", json!({"project_id": "cabs", "client_email": "push@example.com", "private_key": pem, "token_uri": token_uri}));
    installation
        .set(&format!("push = {{ fcm_key_file = 'fcm.json', fcm_url = '{}' }}", google.url));
    let pothik = Pothik::serve(installation);
    let (ana, karim) = (pothik.rider("ana"), pothik.driver("karim", at(4.0, 5.0)));
    // A phone that changes hands has one owner.
    for (owner, token) in
        [(&pothik.rider("eve"), "anas"), (&ana, "anas"), (&karim, "karims"), (&karim, "dead")]
    {
        owner.post("/v1/devices", json!({"fcm_token": token})).is(201);
    }
    let messages = |token: &str| -> Vec<Value> {
        let sends = google
            .received()
            .into_iter()
            .filter(|request| request.path == "/v1/projects/cabs/messages:send");
        sends
            .inspect(|request| assert_eq!(request.headers["authorization"], "Bearer granted"))
            .map(|request| request.json()["message"].clone())
            .filter(|message| message["token"] == token)
            .collect()
    };
    let message = |token: &str, kind: &str| {
        eventually(kind, || {
            messages(token).into_iter().find(|message| message["data"]["kind"] == kind)
        })
    };

    let (ride, offer) = (ana.book(), karim.offer());
    let pushed = message("karims", "offer").has(
        json!({"android": {"priority": "HIGH"}, "data": {"offer_id": offer.rsplit('/').next()}}),
    );
    let ttl_s: u32 = text(&pushed["android"]["ttl"]).trim_end_matches('s').parse().unwrap();
    assert!((260..=300).contains(&ttl_s), "{pushed}");
    let log = "/v1/cities/dhaka/webhooks/offers/deliveries";
    pothik.admin().wait_for(log, json!({"deliveries": [{"state": "delivered"}]}));
    karim.steps(&offer, "accept");
    karim.steps(&ride, "arrive");
    message("anas", "arrived");
    ana.steps(&ride, "cancel");
    message("karims", "cancelled");
    assert_eq!((messages("dead").len(), messages("karims").len()), (1, 2));

    let sign_ins: Vec<_> =
        google.received().into_iter().filter(|request| request.path == "/token").collect();
    assert_eq!(sign_ins.len(), 1);
    let claims = verified_claims(
        &sign_ins[0].fields()["assertion"],
        &signature::RSA_PKCS1_2048_8192_SHA256,
        key.public_key().as_ref(),
    );
    claims.has(json!({"iss": "push@example.com", "aud": token_uri}));
}

#[test]
fn web_push_is_signed_encrypted_urgent_and_silenced_by_a_sign_out() {
    let service =
        Double::start(|request| (if request.path == "/gone" { 410 } else { 201 }, "", Value::Null));
    let mut pothik = Pothik::with_global("push.web_push_contact = 'mailto:ops@example.com'");
    let browser_key = PrivateKey::generate(&ECDH_P256).unwrap().compute_public_key().unwrap();
    let keys = json!({"p256dh": BASE64_URL_SAFE_NO_PAD.encode(browser_key.as_ref()), "auth": BASE64_URL_SAFE_NO_PAD.encode([7; 16])});
    let subscription = |path: &str| json!({"endpoint": format!("{}{path}", service.url), "expirationTime": null, "keys": keys});
    let karim = pothik.online("karim");
    karim
        .post("/v1/devices", subscription("/live"))
        .refused(422, "invalid_field")
        .has(json!({"field": "endpoint"}));
    pothik.set("push.allow_private_addresses = true");
    pothik.crash_and_restart();
    karim
        .post(
            "/v1/devices",
            json!({"endpoint": service.url, "keys": {"p256dh": "AAAA", "auth": keys["auth"]}}),
        )
        .refused(422, "invalid_field");
    for path in ["/live", "/gone"] {
        karim.post("/v1/devices", subscription(path)).is(201);
    }
    let lost_phone =
        pothik.service().post("/v1/tokens", json!({"role": "driver", "id": "karim"})).body;
    pothik.bearer(text(&lost_phone["token"])).post("/v1/devices", subscription("/revoked")).is(201);
    pothik.admin().send("DELETE", &format!("/v1/sign-ins/{}", text(&lost_phone["sign_in_id"])), "");

    karim.report(at(4.0, 5.0));
    let ride = pothik.rider("ana").book();
    let push = service.wait_for("the offer", |request| request.path == "/live");
    assert_eq!(
        [&push.headers["urgency"], &push.headers["content-encoding"]],
        ["high", "aes128gcm"]
    );
    assert!((260..=300).contains(&push.headers["ttl"].parse::<u32>().unwrap()));
    assert!(push.body.len() > 86 + 16 && !String::from_utf8_lossy(&push.body).contains("offer"));
    let public_key = text(&karim.get("/v1/push").ok()["web_push_key"]);
    let token = push.headers["authorization"]
        .strip_prefix("vapid t=")
        .unwrap()
        .strip_suffix(&format!(", k={public_key}"))
        .unwrap();
    let claims = verified_claims(
        token,
        &signature::ECDSA_P256_SHA256_FIXED,
        &BASE64_URL_SAFE_NO_PAD.decode(public_key).unwrap(),
    );
    claims.has(json!({"aud": service.url, "sub": "mailto:ops@example.com"}));

    let log = "/v1/cities/dhaka/webhooks/push/deliveries?limit=1";
    pothik.admin().wait_for(
        &log.replace("push", "offers"),
        json!({"deliveries": [{"last_result": "1 of 2 devices"}]}),
    );
    karim.accept_next_offer();
    pothik.rider("ana").steps(&ride, "cancel");
    pothik.admin().wait_for(
        log,
        json!({"deliveries": [{"event": {"type": "ride.cancelled"}, "last_result": "1 of 1 devices"}]}),
    );
}

#[test]
fn a_caller_is_texted_the_plate_and_a_link_that_ends_with_the_trip() {
    type Read = fn(&Received) -> [String; 2];
    let by_fields: Read = |request| ["To", "Body"].map(|name| request.fields()[name].clone());
    let forms: [(&str, Read); 3] = [
        (
            r#"url = 'URL', headers = { Content-Type = 'application/json' }, body = '{"to": "{to}", "text": "{text}"}'"#,
            |request| ["to", "text"].map(|name| text(&request.json()[name])),
        ),
        (
            "url = 'URL', headers = { content-type = 'application/x-www-form-urlencoded' }, body = 'To={to}&Body={text}'",
            by_fields,
        ),
        ("url = 'URL/send?To={to}&Body={text}'", by_fields),
    ];
    for (settings, read) in forms {
        let gateway = Double::accepting();
        let pothik = Pothik::with_global(&format!(
            "public_url = 'https://cabs.example'\nsms = {{ {} }}",
            settings.replace("URL", &gateway.url)
        ));
        let name = r#"<b>"Karim" & {link}"#;
        let karim = pothik.register("karim", json!({"name": name}));
        karim.act("/v1/driver/online").ok();
        karim.report(at(4.0, 5.0));
        let ride = pothik.admin().book_with(
            json!({}),
            json!({"contact": {"name": "Rumi", "phone": "+880 1711-000111"}}),
        );
        karim.accept_next_offer();
        let [to, message] = read(&gateway.wait_for("a text", |_| true));
        let link = message
            .strip_prefix(&format!(
                "{name} is on the way in DHK-karim. Follow the car: https://cabs.example"
            ))
            .unwrap();
        assert_eq!(to, "+8801711000111");

        let (anyone, api) = (pothik.anonymous(), link.replace("/share/", "/v1/shares/"));
        assert!(
            anyone
                .text(&format!("{link}?plain"))
                .contains("<strong>DHK-karim</strong>, driven by &lt;b&gt;")
        );
        anyone.get(&api).ok().has(
            json!({"status": "ACCEPTED", "plate": "DHK-karim", "car": {"lat": at(4.0, 5.0).lat()}}),
        );
        anyone.get(&api.replace("/shares/", "/shares/A")).refused(404, "not_found");
        karim.steps(&ride, "arrive");
        gateway
            .wait_for("the arrival", |request| read(request)[1] == "Your car, DHK-karim, is here.");
        karim.steps(&ride, "start complete");
        assert_eq!([anyone.get(&api).status, anyone.get(link).status], [404, 404]);
    }
}

#[test]
fn a_masked_call_gives_neither_side_the_others_number() {
    let secret = format!("whsec_{}", BASE64_STANDARD.encode([9; 24]));
    // A careless service, which hands the driver the rider's own number.
    let service = Double::start(|request| {
        (
            200,
            "",
            json!({"dial": if request.json()["data"]["from"] == "rider" { "+880 9600 000000" } else { "01711-000111" }}),
        )
    });
    let pothik =
        Pothik::with_global(&format!("calls = {{ url = '{}', secret = '{secret}' }}", service.url));
    let (ana, karim) =
        (pothik.rider("ana"), pothik.register("karim", json!({"phone": "+8801811000222"})));
    karim.act("/v1/driver/online").ok();
    let ride =
        ana.book_with(json!({}), json!({"contact": {"name": "Ana", "phone": "+8801711000111"}}));
    ana.act(&format!("{ride}/call")).refused(409, "illegal_step");
    karim.report(at(4.0, 5.0));
    karim.accept_next_offer();
    ana.act(&format!("{ride}/call")).ok().has(json!({"dial": "+880 9600 000000"}));
    karim.act(&format!("{ride}/call")).refused(503, "provider_unavailable");
    let asked = &service.received()[0];
    assert_signed(asked, &secret);
    asked.json().has(json!({"data": {"rider": {"phone": "+8801711000111"}, "driver": {"phone": "+8801811000222"}}}));

    let seen_by_driver = [
        karim.get(&ride).ok().has(json!({"contact": {"name": "Ana"}})),
        karim.get("/v1/driver/rides").ok(),
        karim.socket().expect("snapshot"),
    ];
    karim.steps(&ride, "arrive start complete");
    assert!(
        !json!([seen_by_driver, karim.get(&format!("{ride}/receipt")).ok()])
            .to_string()
            .contains("1711000111")
    );
    assert!(
        !json!([ana.get(&ride).ok(), ana.get(&format!("{ride}/receipt")).ok()])
            .to_string()
            .contains("1811000222")
    );
    assert!(!pothik.read("log").contains("000111"));
}
