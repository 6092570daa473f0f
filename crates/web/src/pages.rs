//! Which file each path has, and how long a browser may keep it.

use std::collections::BTreeMap;

use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH, REFERRER_POLICY, VARY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use percent_encoding::percent_decode_str;

use crate::file::Served;
use crate::policy::policy;
use crate::{Build, EMBEDDED, OtherHosts};

/// Each page's path, and its file.
const PAGES: [(&str, &str); 3] =
    [("/", "/index.html"), ("/ride", "/ride.html"), ("/drive", "/drive.html")];
const SHARE_PAGE: &str = "/share.html";
/// The names in it hold hashes of the contents.
const IMMUTABLE_FOLDER: &str = "/assets/";

pub struct Pages {
    files: BTreeMap<&'static str, Served>,
    why_missing: Option<&'static str>,
    policy: HeaderValue,
    riders_policy: HeaderValue,
}

impl Pages {
    pub fn embedded(hosts: &OtherHosts) -> Self {
        Self::new(EMBEDDED, hosts)
    }

    pub fn new(build: Build, hosts: &OtherHosts) -> Self {
        let files = build.unwrap_or_default().iter().map(|&file| (file.path, Served::new(file)));
        Self {
            files: files.collect(),
            why_missing: build.err(),
            policy: policy(&hosts.style_origins, false),
            riders_policy: policy(&hosts.style_origins, hosts.stripe),
        }
    }

    /// The answer to a GET, if a page or a file is there.
    pub fn at(&self, path: &str, request: &HeaderMap) -> Option<Response> {
        let path = percent_decode_str(path).decode_utf8().ok()?;
        if let Some((_, name)) = PAGES.iter().find(|(page, _)| *page == path) {
            if let Some(why) = self.why_missing {
                return Some(self.unstored(missing_page(why).into_response()));
            }
            let policy = if path == "/ride" { &self.riders_policy } else { &self.policy };
            return Some(revalidated(self.files.get(name)?, policy, request));
        }
        if let Some((page, _)) = PAGES.iter().find(|(page, _)| path.strip_suffix('/') == Some(page))
        {
            return Some(Redirect::permanent(page).into_response());
        }
        let is_a_page = path == SHARE_PAGE || PAGES.iter().any(|(_, name)| *name == path);
        let file = self.files.get(&*path).filter(|_| !is_a_page)?;
        if !path.starts_with(IMMUTABLE_FOLDER) {
            return Some(revalidated(file, &self.policy, request));
        }
        // No policy: a worker obeys that of its own script, and a kept copy would outlive a change of the config.
        Some(kept("public, max-age=31536000, immutable", file.content(request)))
    }

    /// The page of every share link, if the build has one.
    pub fn share(&self, request: &HeaderMap) -> Option<Response> {
        Some(self.unstored(self.files.get(SHARE_PAGE)?.content(request)))
    }

    fn unstored(&self, page: Response) -> Response {
        let policy = [(CONTENT_SECURITY_POLICY, self.policy.clone())];
        kept("no-store", (policy, [("x-robots-tag", "noindex")], page))
    }
}

fn kept(cache_control: &'static str, response: impl IntoResponse) -> Response {
    let headers = [
        (CACHE_CONTROL, cache_control),
        (VARY, "accept-encoding"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
    ];
    (headers, response).into_response()
}

fn revalidated(file: &Served, policy: &HeaderValue, request: &HeaderMap) -> Response {
    // With the policy in it, a changed config reaches a browser that holds the page.
    let tag = format!("\"{:08x}{:08x}\"", file.checksum, crc32fast::hash(policy.as_bytes()));
    let held = request.get_all(IF_NONE_MATCH).into_iter().flat_map(|list| list.to_str());
    let is_held = held.flat_map(|list| list.split(',')).any(|held| held.trim().ends_with(&tag));
    let content =
        if is_held { StatusCode::NOT_MODIFIED.into_response() } else { file.content(request) };
    // Weak, since it stands for the file both gzipped and plain.
    let tag = [(ETAG, format!("W/{tag}"))];
    kept("no-cache", (tag, [(CONTENT_SECURITY_POLICY, policy.clone())], content))
}

fn missing_page(why: &str) -> Html<String> {
    Html(format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Pothik has no pages</title><main><h1>This build of Pothik has no pages</h1>
<p>{why}</p>
<p>The API works without them: <a href="/openapi.json">/openapi.json</a> describes it.</p></main></html>"#
    ))
}
