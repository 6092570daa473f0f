//! Texts through any gateway that takes an HTTP request, described by templates.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pothik_units::Phone;
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap};

use crate::outbound::{Outbound, Reach, Sent};

const TIMEOUT: Duration = Duration::from_secs(10);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

type Escape = fn(&str) -> String;

/// Replaces each `{name}` in one pass, so that a value which looks like a name stays as it is.
pub fn fill_in(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest))) {
            Some((value, rest)) => filled.extend([&value, rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

fn percent_escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn json_escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

pub struct SmsGateway {
    outbound: Outbound,
    url: String,
    headers: BTreeMap<String, String>,
    /// With the escaping that its type needs. Without a body, the request is a GET.
    body: Option<(String, Escape)>,
}

impl SmsGateway {
    /// The error starts with the key.
    pub fn new(
        url: &str,
        headers: &BTreeMap<String, String>,
        body: Option<&str>,
    ) -> Result<Self, String> {
        Reach::Anywhere.check(url).map_err(|problem| format!("url: {problem}"))?;
        let checked: HeaderMap = HeaderMap::try_from(&HashMap::<_, _>::from_iter(headers.clone()))
            .map_err(|error| format!("headers: {error}"))?;
        let templates = [url, body.unwrap_or_default()].concat();
        if !templates.contains("{text}")
            || !templates.contains("{to}") && !templates.contains("{to_digits}")
        {
            return Err("body, or else the url, must hold {to} and {text}".into());
        }
        let kind = checked
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default()
            .to_lowercase();
        let escapes: [(&str, Escape); 2] =
            [("json", json_escaped), ("x-www-form-urlencoded", percent_escaped)];
        let escape =
            escapes.into_iter().find(|(name, _)| kind.contains(name)).map(|(_, escape)| escape);
        let untyped = "headers needs a Content-Type for the body: application/json or application/x-www-form-urlencoded";
        let body = body
            .map(|body| escape.map(|escape| (body.to_owned(), escape)).ok_or(untyped))
            .transpose()?;
        Ok(Self {
            outbound: Outbound::new(Reach::Anywhere, TIMEOUT),
            url: url.to_owned(),
            headers: headers.clone(),
            body,
        })
    }

    /// `id` is the same for each try of one text, for gateways that can drop repeats.
    pub async fn send(&self, id: &str, to: &Phone, text: &str) -> Sent {
        let filled = |template: &str, escape: Escape| {
            let values = [
                ("id", id),
                ("to", to.as_str()),
                ("to_digits", to.as_str().trim_start_matches('+')),
                ("text", text),
            ];
            fill_in(template, |name| {
                values.iter().find(|(known, _)| *known == name).map(|(_, value)| escape(value))
            })
        };
        let body = self.body.as_ref().map(|(body, escape)| filled(body, *escape));
        let (method, url) = (
            if body.is_some() { Method::POST } else { Method::GET },
            filled(&self.url, percent_escaped),
        );
        let answer = self.outbound.call(method, &url, |request| {
            // An id and a number need no escaping in a header, and a text gets a URL's.
            let in_header = |value: &str| {
                if value.contains("{text}") {
                    filled(value, percent_escaped)
                } else {
                    filled(value, str::to_owned)
                }
            };
            let request = self
                .headers
                .iter()
                .fold(request, |request, (name, value)| request.header(name, in_header(value)));
            body.into_iter().fold(request, |request, body| request.body(body))
        });
        Sent::of(&answer.await, |_| false)
    }
}
