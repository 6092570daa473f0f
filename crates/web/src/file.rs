use std::io::Read;
use std::sync::OnceLock;

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use flate2::read::GzDecoder;

#[derive(Clone, Copy, Debug)]
pub struct File {
    /// As in a URL, with its first slash.
    pub path: &'static str,
    pub gzip: &'static [u8],
}

pub fn accepts_gzip(request: &HeaderMap) -> bool {
    let lists = request.get_all(ACCEPT_ENCODING).into_iter().flat_map(|list| list.to_str());
    lists.flat_map(|list| list.split(',')).any(|choice| {
        let (name, weight) = choice.split_once(';').unwrap_or((choice, ""));
        let is_refused = weight.split_once('=').is_some_and(|(_, q)| q.trim().parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case("gzip") && !is_refused
    })
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" | "md" => "text/plain; charset=utf-8",
        "json" | "map" => "application/json",
        "webmanifest" => "application/manifest+json",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "webp" => "image/webp",
        "ico" => "image/x-icon",
        _ => "application/octet-stream",
    }
}

/// A file as it is served.
pub(crate) struct Served {
    file: File,
    pub(crate) checksum: u32,
    /// Unpacked for the first client that needs it.
    plain: OnceLock<Bytes>,
}

impl Served {
    pub(crate) fn new(file: File) -> Self {
        Self { file, checksum: crc32fast::hash(file.gzip), plain: OnceLock::new() }
    }

    pub(crate) fn content(&self, request: &HeaderMap) -> Response {
        let kind = [(CONTENT_TYPE, media_type(self.file.path))];
        if accepts_gzip(request) {
            return (kind, [(CONTENT_ENCODING, "gzip")], self.file.gzip).into_response();
        }
        let plain = self.plain.get_or_init(|| {
            let mut plain = Vec::new();
            GzDecoder::new(self.file.gzip).read_to_end(&mut plain).expect("the build gzipped it");
            plain.into()
        });
        (kind, plain.clone()).into_response()
    }
}
