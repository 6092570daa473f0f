//! Staying signed in, and being signed out.

use std::time::Duration;

use pothik_accounts::Role;
use serde_json::json;

use super::{at_once, holder, join, refresh, revoke};
use crate::harness::{Has, Pothik, text};

const DAY: Duration = Duration::from_hours(24);

#[test]
fn refreshing_keeps_a_sign_in_until_it_lies_unused_or_the_secret_changes() {
    let mut pothik = Pothik::start();
    let [used, unused] = [(); 2].map(|()| join(&pothik, json!({"role": "operator", "id": "mina"})));
    for tab in at_once(6, |_| refresh(&pothik, &used).ok()) {
        holder(&pothik, &tab).get("/v1/cities").ok();
        refresh(&pothik, &tab).ok().has(json!({"sign_in_id": used["sign_in_id"], "id": "mina"}));
    }
    refresh(&pothik, &json!({"refresh_token": used["token"]})).refused(401, "token_invalid");
    pothik.bearer(text(&used["refresh_token"])).get("/v1/cities").refused(401, "token_invalid");

    pothik.restart_ahead_by(DAY * 60);
    holder(&pothik, &used).get("/v1/cities").refused(401, "token_expired");
    refresh(&pothik, &used).ok().has(json!({"expires_in_s": 3600}));
    pothik.restart_ahead_by(DAY * 120);
    refresh(&pothik, &unused).refused(401, "token_expired");
    let listed = holder(&pothik, &refresh(&pothik, &used).ok()).get("/v1/sign-ins").ok();
    listed.has(json!({"sign_ins": [{"sign_in_id": used["sign_in_id"]}]}));

    pothik.write("pothik-data/secret", "another secret, of thirty-two characters or more");
    pothik.crash_and_restart();
    refresh(&pothik, &used).refused(401, "token_invalid");
}

#[test]
fn staff_list_sign_ins_and_each_role_revokes_only_what_it_may() {
    // With heartbeats this rare, only the revocation itself can close the socket.
    let pothik = Pothik::with_global("http.heartbeat_s = 3600");
    pothik.online("karim");
    let [root, mina, lost_phone, new_phone, rafi] = [
        ("admin", "root"),
        ("operator", "mina"),
        ("driver", "karim"),
        ("driver", "karim"),
        ("driver", "rafi"),
    ]
    .map(|(role, id)| join(&pothik, json!({"role": role, "id": id})));
    let (operator, karim) = (holder(&pothik, &mina), holder(&pothik, &new_phone));
    let list = |query: &str| operator.get(&format!("/v1/sign-ins?{query}"));
    let first = list("role=staff&limit=1").ok().has(json!({"sign_ins": [{"id": "mina"}]}));
    let rest = list(&format!("role=staff&cursor={}", text(&first["next_cursor"]))).ok();
    rest.has(json!({"sign_ins": [{"id": "root", "cities": ["*"]}], "next_cursor": null}));
    list("role=driver&id=karim").ok().has(json!({"sign_ins": [{"id": "karim"}, {"id": "karim"}]}));
    list("role=pilot").refused(422, "invalid_field");

    revoke(&operator, &root).refused(404, "not_found");
    revoke(&karim, &rafi).refused(404, "not_found");
    revoke(&pothik.person(Role::Rider, "karim"), &new_phone).refused(404, "not_found");
    revoke(&operator, &rafi).is(204);

    let [mut lost, mut kept] = [&lost_phone, &new_phone].map(|it| holder(&pothik, it).socket());
    lost.skip_to("rate");
    kept.skip_to("rate");
    revoke(&karim, &lost_phone).is(204);
    lost.expect("error").has(json!({"code": "token_revoked"}));
    assert_eq!(lost.close_code(), 1008);
    refresh(&pothik, &lost_phone).refused(401, "token_revoked");
    karim.act("/v1/driver/offline").ok();
    kept.skip_to("state").has(json!({"state": "offline"}));
    list("role=driver").ok().has(json!({"sign_ins": [{"sign_in_id": new_phone["sign_in_id"]}]}));

    let mut events = operator.events(&format!("{}/events", pothik.rider("ana").book()));
    events.expect("snapshot");
    revoke(&operator, &mina).is(204);
    events.last().unwrap().1.has(json!({"code": "token_revoked"}));
    list("").refused(401, "token_revoked");
}

#[cfg(unix)]
#[test]
fn two_nodes_share_codes_limits_and_revocations() {
    use super::{ask_for_code, enter, last_code, texting_through};
    use crate::harness::Double;

    let Some(services) = pothik_test_services::Services::shared() else { return };
    let gateway = Double::accepting();
    let installation = texting_through(&gateway, "texts_in_all = { count = 4, per_s = 86400 }");
    installation
        .set(&format!("store.url = '{}'\nhttp.heartbeat_s = 3600", services.private_store_url()));
    let installation = std::sync::Arc::new(installation);
    let [one, other] = [(); 2].map(|()| Pothik::node(installation.clone(), ""));

    ask_for_code(&one.anonymous(), "01711000111").is(202);
    ask_for_code(&other.anonymous(), "01711000111").refused(429, "rate_limited");
    let ana = enter(&other.anonymous(), "01711000111", &last_code(&gateway)).ok();
    refresh(&one, &ana).ok().has(json!({"id": ana["id"], "phone": "+8801711000111"}));
    at_once(12, |number| {
        ask_for_code(&[&one, &other][number % 2].anonymous(), &format!("018110002{number:02}"))
    });
    assert_eq!(gateway.received().len(), 4);

    one.online("karim");
    let karim = join(&one, json!({"role": "driver", "id": "karim"}));
    let mut socket = holder(&other, &karim).socket();
    socket.skip_to("rate");
    revoke(&one.admin(), &karim).is(204);
    refresh(&other, &karim).refused(401, "token_revoked");
    socket.skip_to("error").has(json!({"code": "token_revoked"}));
    other.admin().get("/v1/sign-ins").ok().has(json!({"sign_ins": [{"id": ana["id"]}]}));
}
