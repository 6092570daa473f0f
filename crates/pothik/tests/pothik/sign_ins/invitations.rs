//! Staff and drivers join by a link.

use std::time::Duration;

use pothik_accounts::{Cities, Grant, Role};
use serde_json::{Value, json};

use super::{accept, at_once, holder, join, refresh, revoke};
use crate::cities::{all_running, two_cities};
use crate::harness::{GRID, Has, Installation, Pothik, text};

#[test]
fn init_prints_a_link_that_signs_the_first_admin_in_once() {
    let folder = Installation::empty();
    folder.write("grid.osm", GRID.xml());
    let init = |city: &str| {
        folder.run(&format!("init --map grid.osm --city {city} --currency BDT --timezone UTC")).ok()
    };
    let printed = init("dhaka");
    let code = printed.lines().find_map(|line| line.strip_prefix("http://127.0.0.1:8080/#invite="));
    let invitation = json!({"code": code.unwrap()});
    assert!(!init("second").contains("#invite="));

    let mut pothik = Pothik::serve(folder);
    let browser = pothik.anonymous();
    browser.get("/v1/sign-in-options").ok().has(json!({"sms": false, "demo": false}));
    let session = accept(&browser.keyed("tap"), &invitation).ok();
    let session = session.has(json!({"role": "admin", "id": "admin", "name": null, "phone": null}));
    holder(&pothik, &session).get("/v1/cities/dhaka/webhooks").ok();

    // The answer was lost, and the server went down.
    pothik.crash_and_restart();
    let same =
        json!({"sign_in_id": session["sign_in_id"], "refresh_token": session["refresh_token"]});
    accept(&browser.keyed("tap"), &invitation).ok().has(same);
    for other in [browser.keyed("another tap"), browser.clone()] {
        accept(&other, &invitation).refused(409, "invitation_gone");
    }
    accept(&browser, &json!({"code": "mistyped"})).refused(409, "invitation_gone");
    for request in
        [json!({}), json!({"phone": "01711000111"}), json!({"demo": "admin", "code": "1"})]
    {
        browser.post("/v1/sign-ins", request).refused(422, "invalid_field");
    }
    pothik.restart_ahead_by(Duration::from_mins(16));
    accept(&browser.keyed("tap"), &invitation).refused(409, "invitation_gone");

    let stored = ["", "-wal"].map(|end| pothik.path(&format!("pothik-data/accounts.sqlite{end}")));
    let stored = stored.map(|file| std::fs::read(file).unwrap_or_default()).concat();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains(&text(&session["sign_in_id"])));
    for secret in [&invitation["code"], &session["refresh_token"], &session["token"]] {
        assert!(!stored.contains(&text(secret)) && !pothik.read("log").contains(&text(secret)));
    }
}

#[test]
fn the_invite_command_works_beside_a_running_server() {
    let pothik = Pothik::with_global("public_url = 'https://cabs.example.com/'");
    let link =
        pothik.run("invite --role driver --id karim --name Karim --city dhaka --json").json();
    assert_eq!(
        link["url"],
        format!("https://cabs.example.com/drive#invite={}", text(&link["code"]))
    );
    let session = accept(&pothik.anonymous(), &link).ok();
    session.has(json!({"role": "driver", "id": "karim", "name": "Karim"}));
    assert!(pothik.run("invite").ok().starts_with("https://cabs.example.com/#invite="));
    let made = pothik.admin().post("/v1/invitations", json!({"role": "operator", "id": "mina"}));
    assert!(text(&made.is(201)["url"]).starts_with("https://cabs.example.com/#invite="));
    pothik.run("invite --role driver").fails(2, "--id");
    pothik.run("invite --role service").fails(2, "admin, operator, driver");
    pothik.run("invite --city paris").fails(2, "there is no city");
}

#[test]
fn an_operator_invites_drivers_only_and_a_link_can_be_withdrawn_or_expire() {
    let mut pothik = Pothik::start();
    pothik.register("karim", json!({"name": "Karim Uddin"}));
    let mina = holder(&pothik, &join(&pothik, json!({"role": "operator", "id": "mina"})));
    let invite = |role: &str| mina.post("/v1/invitations", json!({"role": role, "id": "karim"}));
    invite("admin").refused(403, "forbidden");
    invite("operator").refused(403, "forbidden");
    invite("rider").refused(422, "invalid_field");
    let withdraw = |invitation: &Value| {
        mina.send("DELETE", &format!("/v1/invitations/{}", text(&invitation["invitation_id"])), "")
    };

    let keyed =
        || mina.keyed("one").post("/v1/invitations", json!({"role": "driver", "id": "karim"}));
    let first = keyed().is(201).has(json!({"name": "Karim Uddin", "invited_by": "mina"}));
    assert_eq!(first["url"], format!("/drive#invite={}", text(&first["code"])));
    assert_eq!(keyed().is(201), first);
    let listed = mina.get("/v1/invitations").ok();
    assert!(!listed.to_string().contains(&text(&first["code"])));
    listed.has(json!({"invitations": [{"invitation_id": first["invitation_id"], "id": "karim"}]}));
    withdraw(&first).is(204);
    withdraw(&first).is(204);
    keyed().is(201);
    accept(&pothik.anonymous(), &first).refused(409, "invitation_gone");

    let second = invite("driver").is(201);
    let replies = at_once(8, |_| accept(&pothik.anonymous(), &second));
    let won: Vec<_> = replies.iter().filter(|reply| reply.status != 409).collect();
    assert_eq!(won.len(), 1);
    holder(&pothik, &won[0].body).act("/v1/driver/online").ok();
    withdraw(&second).refused(409, "invitation_gone");

    let for_staff = pothik.run("invite --json").json();
    mina.get("/v1/invitations").ok().has(json!({"invitations": []}));
    withdraw(&for_staff).refused(404, "not_found");
    pothik.restart_ahead_by(Duration::from_hours(7 * 24 + 1));
    accept(&pothik.anonymous(), &for_staff).refused(409, "invitation_gone");
}

#[test]
fn an_admin_of_one_city_neither_grants_nor_reaches_another() {
    let pothik = all_running(two_cities());
    let cities = Cities::Only(vec!["sylhet".parse().unwrap()]);
    let local = pothik.granted(&Grant { cities, ..Pothik::grant(Role::Admin, "local") });
    let beyond = json!({"role": "admin", "id": "friend", "cities": ["dhaka"]});
    local.post("/v1/invitations", beyond).refused(403, "forbidden");
    let invitation =
        local.post("/v1/invitations", json!({"role": "admin", "id": "friend"})).is(201);
    let friend = accept(&pothik.anonymous(), &invitation).ok();
    let friend = holder(&pothik, &refresh(&pothik, &friend).ok());
    friend.get("/v1/cities").ok().has(json!({"cities": [{"id": "sylhet"}]}));

    pothik.register("karim", json!({}));
    pothik.register("sumon", json!({"city": "sylhet"}));
    let others_driver = json!({"role": "driver", "id": "karim", "name": "Karim"});
    local.post("/v1/invitations", others_driver).refused(403, "forbidden");
    let [root, karim, sumon] = [("admin", "root"), ("driver", "karim"), ("driver", "sumon")]
        .map(|(role, id)| join(&pothik, json!({"role": role, "id": id})));
    friend
        .get("/v1/sign-ins")
        .ok()
        .has(json!({"sign_ins": [{"id": "sumon"}, {"id": "friend", "invited_by": "local"}]}));
    friend.get("/v1/invitations").ok().has(json!({"invitations": []}));
    let cities = Cities::Only(vec!["sylhet".parse().unwrap()]);
    let namesake = pothik.granted(&Grant { cities, ..Pothik::grant(Role::Driver, "karim") });
    revoke(&namesake, &karim).is(404);
    namesake.post("/v1/devices", json!({"fcm_token": "t"})).refused(403, "forbidden");
    assert_eq!(
        [root, karim, sumon].map(|session| revoke(&friend, &session).status),
        [404, 404, 204]
    );
}

#[test]
fn only_the_demo_lets_anyone_in() {
    let pothik = Pothik::start();
    let request = json!({"demo": "admin"});
    pothik.anonymous().post("/v1/sign-ins", request).refused(422, "not_supported");
    for setting in ["demo = true", "demo_city = 'dhaka'"] {
        pothik.write("other.toml", setting);
        pothik.run("invite --config other.toml").fails(1, "unknown field");
    }
}
