//! The server's side of the pages. These tests hold in a build with pages and in one without.

use serde_json::json;

use crate::harness::{Has, Installation, Pothik};
use crate::money::stripe_settings;

fn policy(pothik: &Pothik, path: &str) -> String {
    let page = pothik.anonymous().get(path);
    assert_eq!(page.status, 200, "{path}");
    assert_eq!(page.headers["content-type"], "text/html; charset=utf-8");
    page.headers["content-security-policy"].to_str().unwrap().to_owned()
}

#[test]
fn the_pages_reach_no_other_host_and_hide_no_missing_route() {
    let pothik = Pothik::start();
    for path in ["/", "/ride", "/drive?from=home"] {
        let policy = policy(&pothik, path);
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("http"), "{policy}");
    }
    let anyone = pothik.anonymous();
    for (method, path) in [("GET", "/v1/nothing"), ("GET", "/assets/old.js"), ("POST", "/ride")] {
        anyone.send(method, path, "").refused(404, "not_found");
    }
    assert_eq!(anyone.send("HEAD", "/", "").status, 200);
    assert_eq!(anyone.get("/share/ended").status, 404);
    let city =
        json!({"id": "dhaka", "locale": null, "dark_style": "/v1/cities/dhaka/style?theme=dark"});
    let site = json!({"name": "Pothik", "cards": false, "calls": false, "cities": [city]});
    anyone.get("/v1/site").ok().has(site);
}

#[test]
fn the_config_names_the_firm_its_locale_and_the_hosts_of_its_map() {
    let (installation, stripe) = (Installation::new(), crate::harness::Double::accepting());
    installation.set(&stripe_settings(&stripe.url, 1.0));
    installation.set(
        "cities.dhaka.locale = 'bn-BD-u-nu-latn'
        [pages]
        name = 'Padma Cabs'
        style_url = 'https://maps.example.com/streets.json?key=public'
        style_origins = ['https://*.tiles.example.com']",
    );
    let pothik = Pothik::serve(installation);
    let style = "https://maps.example.com/streets.json?key=public";
    let city = json!({"locale": "bn-BD-u-nu-latn", "light_style": style, "dark_style": style});
    let site = json!({"name": "Padma Cabs", "cards": true, "cities": [city]});
    pothik.anonymous().get("/v1/site").ok().has(site);
    let hosts = "connect-src 'self' https://*.tiles.example.com https://maps.example.com;";
    assert!(policy(&pothik, "/").contains(hosts));
}

#[test]
fn the_command_prints_the_document_that_is_served() {
    let printed = Installation::empty().run("openapi").json();
    assert_eq!(printed, Pothik::start().anonymous().get("/openapi.json").ok());
    // Generators name their functions after these.
    let paths = printed["paths"].as_object().unwrap().values();
    let operations = paths.flat_map(|item| item.as_object().unwrap().values());
    let mut names: Vec<_> = operations.map(|it| it["operationId"].as_str().unwrap()).collect();
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}
