//! Waking an app in the background, through FCM or a browser's push service.

mod fcm;
mod web;

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

pub use fcm::Fcm;
pub use web::{Subscription, WebPush};

const TIMEOUT: Duration = Duration::from_secs(5);

/// It passes through other firms' servers, so it holds ids only.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    pub kind: String,
    pub data: BTreeMap<&'static str, String>,
    /// How long it is worth delivering.
    pub lifetime: Duration,
}

/// What a JSON Web Token's signature covers, and then the whole token.
fn signed_token(
    algorithm: &str,
    claims: &serde_json::Value,
    sign: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
) -> Result<String, String> {
    let header = serde_json::json!({"typ": "JWT", "alg": algorithm});
    let content =
        [&header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = sign(content.as_bytes()).ok_or("the token could not be signed")?;
    Ok(format!("{content}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
