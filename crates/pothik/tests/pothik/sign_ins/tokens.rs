//! Where tokens come from, and how they end.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use pothik_accounts::{Grant, Role};
use serde_json::{Value, json};

use crate::harness::{Has, Pothik, at, eventually, now_s, text};

#[test]
fn a_service_mints_tokens_for_riders_and_drivers_only() {
    let pothik = Pothik::start();
    let service = pothik.bearer(pothik.run("token --role service --id backend").ok());
    let mint = |key: &str, request: Value| service.keyed(key).post("/v1/tokens", request);
    let minted = mint("one", json!({"role": "rider", "id": "ana"})).ok();
    pothik.bearer(text(&minted["token"])).book();
    assert_eq!(mint("one", json!({"id": "ana", "role": "rider"})).ok(), minted);
    mint("one", json!({"role": "rider", "id": "bob"})).refused(422, "idempotency_key_reused");
    mint("two", json!({"role": "admin", "id": "ana"})).refused(403, "forbidden");
    mint("two", json!({"role": "rider", "id": "ana", "cities": ["atlantis"]}))
        .refused(422, "unknown_city");
    let unregistered =
        pothik.bearer(text(&mint("two", json!({"role": "driver", "id": "new"})).ok()["token"]));
    unregistered.act("/v1/driver/online").refused(403, "driver_not_registered");
}

#[test]
fn a_revoked_sign_in_loses_its_socket_and_stays_out_after_a_restart() {
    let mut pothik = Pothik::with_global("http.heartbeat_s = 0.5");
    pothik.online("karim");
    let minted = pothik.run("token --role driver --id karim --json").json();
    let karim = pothik.bearer(text(&minted["token"]));
    let mut socket = karim.socket();
    socket.skip_to("rate");
    pothik
        .admin()
        .send("DELETE", &format!("/v1/sign-ins/{}", text(&minted["sign_in_id"])), "")
        .is(204);
    socket.expect("error").has(json!({"code": "token_revoked"}));
    assert_eq!(socket.close_code(), 1008);
    pothik.crash_and_restart();
    karim.get("/v1/driver").refused(401, "token_revoked");
    pothik.person(Role::Driver, "karim").get("/v1/driver").ok();
}

#[test]
fn a_tokens_expiry_never_ends_a_trip() {
    let pothik = Pothik::start();
    let fresh = pothik.driver("karim", at(4.0, 5.0));
    let ride = pothik.rider("ana").book();
    fresh.accept_next_offer();
    let expires_at = pothik_server::now();
    let [ana, karim] = [(Role::Rider, "ana"), (Role::Driver, "karim")]
        .map(|(role, id)| pothik.granted(&Grant { expires_at, ..Pothik::grant(role, id) }));
    eventually("the expiry", || (ana.get("/v1/cities").status == 401).then_some(()));

    let (events, mut socket) = (ana.events(&format!("{ride}/events")), karim.socket());
    socket.expect("snapshot");
    karim.report(at(4.1, 5.0));
    karim.steps(&ride, "arrive start complete");
    events.last().unwrap().1.has(json!({"status": "PAID"}));
    socket.skip_to("error").has(json!({"code": "token_expired"}));
    karim.get("/v1/driver").refused(401, "token_expired");
}

/// An identity provider's key, and the JWKS document that lists it alone.
fn provider_key(id: &str) -> (EncodingKey, String) {
    let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
    let key = EncodingKey::from_ec_der(pair.to_pkcs8v1().unwrap().as_ref());
    let mut jwk = Jwk::from_encoding_key(&key, Algorithm::ES256).unwrap();
    jwk.common.key_id = Some(id.to_owned());
    (key, json!({"keys": [jwk]}).to_string())
}

/// Serves whatever `document` holds, on the loopback interface.
fn publish(document: Arc<Mutex<String>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/jwks.json", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let body = document.lock().unwrap().clone();
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    url
}

#[test]
fn an_identity_provider_grants_only_its_roles_and_may_rotate_its_keys() {
    let [(old_key, old_document), (new_key, new_document)] = ["old", "new"].map(provider_key);
    let document = Arc::new(Mutex::new(old_document));
    let pothik = Pothik::with_global(&format!(
        "[[auth.issuers]]\nissuer = 'provider'\naudience = 'rides'\nroles = ['rider']\nrole_claim = 'role'\nrefresh_s = 1\njwks_url = '{}'",
        publish(document.clone())
    ));
    let signed = |id: &str, key: &EncodingKey, role: &str| {
        let claims = json!({"iss": "provider", "aud": "rides", "sub": "idp|7", "exp": now_s() as u64 + 600, "role": role});
        let mut header = Header::new(Algorithm::ES256);
        header.kid = Some(id.to_owned());
        pothik.bearer(jsonwebtoken::encode(&header, &claims, key).unwrap())
    };
    let (old, new) = (signed("old", &old_key, "rider"), signed("new", &new_key, "rider"));
    let ride = old.book();
    signed("old", &old_key, "admin").get(&ride).refused(401, "token_invalid");
    new.get(&ride).refused(401, "token_invalid");

    *document.lock().unwrap() = "the provider is down".into();
    eventually("a failed refresh", || {
        pothik.read("log").contains("cannot read the keys").then_some(())
    });
    signed("old", &old_key, "rider").get(&ride).ok();
    *document.lock().unwrap() = new_document;
    new.wait_for(&ride, json!({"status": "MATCHING"}));
    old.get(&ride).refused(401, "token_invalid");
}
