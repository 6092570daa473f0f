//! Signed calls in the form of Standard Webhooks.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pothik_units::Timestamp;
use reqwest::Method;
use serde::Deserialize;

use crate::outbound::{Answer, Outbound, Reach, Sent};

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct WebhookSecret(pub Vec<u8>);

impl TryFrom<String> for WebhookSecret {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = text.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok());
        key.filter(|key| (24..=64).contains(&key.len()))
            .map(Self)
            .ok_or("give the usual prefix, then 24 to 64 random bytes in Base64")
    }
}

impl std::fmt::Debug for WebhookSecret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("WebhookSecret(..)")
    }
}

impl WebhookSecret {
    pub fn reveal(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(&self.0))
    }

    fn sign(&self, id: &str, unix_s: i64, body: &str) -> String {
        let tag = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, &self.0),
            format!("{id}.{unix_s}.{body}").as_bytes(),
        );
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    }
}

pub struct WebhookSender(Outbound);

impl WebhookSender {
    pub fn new(reach: Reach, timeout: Duration) -> Self {
        Self(Outbound::new(reach, timeout))
    }

    pub fn reach(&self) -> Reach {
        self.0.reach()
    }

    pub async fn send(
        &self,
        url: &str,
        secret: &WebhookSecret,
        id: &str,
        json: String,
        now: Timestamp,
    ) -> Sent {
        Sent::of(&self.post(url, secret, id, json, now).await, |answer| answer.status == 410)
    }

    /// For a hook whose answer matters.
    pub async fn ask(
        &self,
        url: &str,
        secret: &WebhookSecret,
        id: &str,
        json: String,
        now: Timestamp,
    ) -> Result<Vec<u8>, String> {
        let Answer { status, body, .. } = self.post(url, secret, id, json, now).await?;
        if (200..300).contains(&status) { Ok(body) } else { Err(format!("HTTP {status}")) }
    }

    async fn post(
        &self,
        url: &str,
        secret: &WebhookSecret,
        id: &str,
        json: String,
        now: Timestamp,
    ) -> Result<Answer, String> {
        let unix_s = now.unix_ms() / 1000;
        self.0
            .call(Method::POST, url, |request| {
                request
                    .header("content-type", "application/json")
                    .header("webhook-id", id)
                    .header("webhook-timestamp", unix_s)
                    .header("webhook-signature", secret.sign(id, unix_s, &json))
                    .body(json)
            })
            .await
    }
}
