//! The `[pages]` table.

use std::ops::RangeInclusive;

use pothik_web::{OtherHosts, Pages};
use serde::Deserialize;

use super::Config;

const LONGEST_NAME_CHARS: usize = 100;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PageSettings {
    /// The firm, as its pages show it.
    pub name: String,
    /// A MapLibre style, in place of the one drawn from the map file.
    pub style_url: Option<String>,
    pub dark_style_url: Option<String>,
    /// Where such a style has its tiles, sprites and glyphs, if not beside it.
    pub style_origins: Vec<String>,
}

impl Default for PageSettings {
    fn default() -> Self {
        Self {
            name: "Pothik".to_owned(),
            style_url: None,
            dark_style_url: None,
            style_origins: Vec::new(),
        }
    }
}

/// The start of a URL, if it is one that a content security policy can hold.
fn origin_of(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let authority = rest.split(['/', '?', '#']).next()?;
    let (host, port) = authority.split_once(':').unwrap_or((authority, "0"));
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_host = host.strip_prefix("*.").unwrap_or(host).split('.').all(is_label);
    (is_host && port.parse::<u16>().is_ok())
        .then(|| &url[..url.len() - rest.len() + authority.len()])
}

/// A language, and then any script, region, variants and Unicode keywords: a browser throws on a malformed one.
pub(super) fn is_locale(tag: &str) -> bool {
    let is = |part: &str, lengths: RangeInclusive<usize>, fits: fn(&u8) -> bool| {
        lengths.contains(&part.len()) && part.as_bytes().iter().all(fits)
    };
    let (letter, either) = (u8::is_ascii_alphabetic, u8::is_ascii_alphanumeric);
    let (tag, keywords) = tag.split_once("-u-").unwrap_or((tag, "none"));
    let mut parts = tag.split('-').peekable();
    let has_language = parts.next().is_some_and(|part| is(part, 2..=3, letter));
    parts.next_if(|part| is(part, 4..=4, letter));
    parts.next_if(|part| is(part, 2..=2, letter) || is(part, 3..=3, u8::is_ascii_digit));
    has_language
        && parts.all(|part| is(part, 5..=8, either) || is(part, 4..=4, u8::is_ascii_digit))
        && keywords.split('-').all(|part| is(part, 2..=8, either))
}

impl PageSettings {
    fn styles(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let styles = [("style_url", &self.style_url), ("dark_style_url", &self.dark_style_url)];
        styles.into_iter().filter_map(|(key, url)| Some((key, url.as_deref()?)))
    }

    /// The error starts with the key.
    pub(super) fn validate(&self) -> Result<(), String> {
        if self.name.trim().is_empty() || self.name.chars().count() > LONGEST_NAME_CHARS {
            return Err(format!("name: use 1 to {LONGEST_NAME_CHARS} characters"));
        }
        let is_path = |url: &str| url.starts_with('/') && !url.starts_with("//");
        if let Some((key, _)) =
            self.styles().find(|(_, url)| !is_path(url) && origin_of(url).is_none())
        {
            let example = "\"https://maps.example.com/style.json\"";
            return Err(format!("{key}: give a whole URL, such as {example}, or a path"));
        }
        if let Some(origin) =
            self.style_origins.iter().find(|origin| origin_of(origin) != Some(origin))
        {
            let mend = "write it as \"https://tiles.example.com\", with no path or final slash";
            return Err(format!("style_origins: {origin:?} is not an origin: {mend}"));
        }
        Ok(())
    }
}

impl Config {
    pub(crate) fn pages(&self) -> Pages {
        let of_styles = self.pages.styles().filter_map(|(_, url)| origin_of(url));
        let further = self.pages.style_origins.iter().map(String::as_str);
        Pages::embedded(&OtherHosts {
            style_origins: of_styles.chain(further).collect(),
            stripe: self.stripe.is_some(),
        })
    }
}
