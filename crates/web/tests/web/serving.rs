//! Each path's file and headers.

use axum::http::HeaderMap;
use axum::response::Response;
use pothik_web::{File, OtherHosts, Pages};
use tempfile::TempDir;

use crate::{embed, write};

const FILES: &str =
    "index.html ride.html drive.html share.html worker.js ride.webmanifest icon.svg assets/a-1.css";

/// Each file holds its own name.
fn pages(hosts: &OtherHosts) -> Pages {
    let dist = TempDir::new().unwrap();
    FILES.split(' ').for_each(|name| write(dist.path(), name, name));
    let files = embed::gzipped_files(dist.path(), "").unwrap().into_iter();
    let files = files.map(|(path, gzip)| File { path: path.leak(), gzip: gzip.leak() });
    Pages::new(Ok(files.collect::<Vec<_>>().leak()), hosts)
}

fn get(pages: &Pages, path: &str, headers: &[(&str, &str)]) -> Response {
    let header = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    pages.at(path, &headers.iter().map(header).collect()).unwrap()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

fn body(response: Response) -> Vec<u8> {
    pollster::block_on(axum::body::to_bytes(response.into_body(), usize::MAX)).unwrap().into()
}

#[test]
fn each_path_has_its_file_type_and_lifetime() {
    let pages = pages(&OtherHosts::default());
    for (path, name, kind, kept) in [
        ("/", "index.html", "text/html", "no-cache"),
        ("/ride", "ride.html", "text/html", "no-cache"),
        ("/drive", "drive.html", "text/html", "no-cache"),
        ("/worker.js", "worker.js", "text/javascript", "no-cache"),
        ("/ride.webmanifest", "ride.webmanifest", "application/manifest+json", "no-cache"),
        ("/icon.svg", "icon.svg", "image/svg+xml", "no-cache"),
        ("/assets/a%2D1.css", "assets/a-1.css", "text/css", "immutable"),
    ] {
        let response = get(&pages, path, &[]);
        assert!(header(&response, "content-type").starts_with(kind), "{path}");
        assert!(header(&response, "cache-control").ends_with(kept), "{path}");
        assert_eq!(header(&response, "x-content-type-options"), "nosniff");
        assert_eq!(body(response), name.as_bytes());
    }
    for path in ["/ride.html", "/share.html", "/assets/", "/assets/a-2.css", "/%FF", "/v1"] {
        assert!(pages.at(path, &HeaderMap::new()).is_none(), "{path}");
    }
    assert_eq!(header(&get(&pages, "/drive/", &[]), "location"), "/drive");
    let share = pages.share(&HeaderMap::new()).unwrap();
    let names = ["cache-control", "referrer-policy", "x-robots-tag"];
    assert_eq!(names.map(|name| header(&share, name)), ["no-store", "no-referrer", "noindex"]);
    assert_eq!(body(share), b"share.html");
}

#[test]
fn a_file_is_gzipped_only_for_those_who_accept_it() {
    let pages = pages(&OtherHosts::default());
    for (accepted, is_gzipped) in
        [("gzip, deflate, br", true), ("br, GZIP;q=0.5", true), ("gzip;q=0", false), ("br", false)]
    {
        let response = get(&pages, "/", &[("accept-encoding", accepted)]);
        assert_eq!(header(&response, "content-encoding") == "gzip", is_gzipped, "{accepted}");
        assert_eq!(body(response).starts_with(b"\x1f\x8b"), is_gzipped, "{accepted}");
    }
}

#[test]
fn the_policy_names_only_configured_hosts_and_stripe_only_for_riders() {
    let policy =
        |pages: &Pages, path| header(&get(pages, path, &[]), "content-security-policy").to_owned();
    let plain = pages(&OtherHosts::default());
    let strict = policy(&plain, "/ride");
    assert!(strict.starts_with("default-src 'none'; script-src 'self'; style-src 'self';"));
    assert!(!strict.contains("unsafe") && !strict.contains("http"), "{strict}");

    let style_origins = ["https://tiles.example.com"].into();
    let configured = pages(&OtherHosts { style_origins, stripe: true });
    for path in ["/", "/ride", "/drive", "/worker.js"] {
        let policy = policy(&configured, path);
        assert!(policy.contains("connect-src 'self' https://tiles.example.com"), "{policy}");
        assert_eq!(policy.contains("stripe.com"), path == "/ride", "{path}");
    }
    let share = configured.share(&HeaderMap::new()).unwrap();
    assert_eq!(header(&share, "content-security-policy"), policy(&configured, "/"));

    // A browser keeps its copy until the file or the policy changes.
    let first = get(&plain, "/ride", &[]);
    let held = [("if-none-match", header(&first, "etag"))];
    let asked_again = [(&plain, "/ride"), (&plain, "/drive"), (&configured, "/ride")];
    assert_eq!(asked_again.map(|(pages, path)| get(pages, path, &held).status()), [304, 200, 200]);
}

#[test]
fn a_build_without_pages_says_why_at_each_of_them() {
    let pages = Pages::new(Err("Node and npm were not found."), &OtherHosts::default());
    for path in ["/", "/ride", "/drive"] {
        let page = String::from_utf8(body(get(&pages, path, &[]))).unwrap();
        assert!(page.contains("<p>Node and npm were not found.</p>"), "{page}");
    }
    assert!(pages.share(&HeaderMap::new()).is_none());
}
