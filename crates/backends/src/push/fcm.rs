//! Firebase Cloud Messaging's HTTP v1 API, as a service account.

use std::time::Duration;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use pothik_units::Timestamp;
use reqwest::Method;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;

use super::{Alert, TIMEOUT, signed_token};
use crate::outbound::{Answer, Outbound, Reach, Sent};

const SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";
const RENEW_EARLY_BY: Duration = Duration::from_mins(5);

/// The key file that the Firebase console gives.
#[derive(Deserialize)]
struct ServiceAccount {
    project_id: String,
    client_email: String,
    private_key: String,
    token_uri: String,
}

#[derive(Deserialize)]
struct Access {
    access_token: String,
    expires_in: u64,
}

pub struct Fcm {
    outbound: Outbound,
    account: ServiceAccount,
    key: RsaKeyPair,
    send_url: String,
    /// With when to renew it. Held during a renewal, so that all wait for the same one.
    access: Mutex<Option<(String, Timestamp)>>,
}

impl Fcm {
    pub fn new(key_file_json: &str, api_url: &str) -> Result<Self, String> {
        let account: ServiceAccount = serde_json::from_str(key_file_json)
            .map_err(|error| format!("it is not a service account's key file: {error}"))?;
        let key = PrivatePkcs8KeyDer::from_pem_slice(account.private_key.as_bytes()).ok();
        let key = key
            .and_then(|key| RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok())
            .ok_or("its private_key is not an RSA key")?;
        let send_url = format!(
            "{}/v1/projects/{}/messages:send",
            api_url.trim_end_matches('/'),
            account.project_id
        );
        Ok(Self {
            outbound: Outbound::new(Reach::Anywhere, TIMEOUT),
            account,
            key,
            send_url,
            access: Mutex::default(),
        })
    }

    async fn access_token(&self, now: Timestamp) -> Result<String, String> {
        let mut access = self.access.lock().await;
        if let Some((token, _)) = access.as_ref().filter(|(_, renew_at)| now < *renew_at) {
            return Ok(token.clone());
        }
        let (ServiceAccount { client_email, token_uri, .. }, now_s) =
            (&self.account, now.unix_ms() / 1000);
        let claims = json!({"iss": client_email, "scope": SCOPE, "aud": token_uri, "iat": now_s, "exp": now_s + 3600});
        let assertion = signed_token("RS256", &claims, |content| {
            let mut signature = vec![0; self.key.public_modulus_len()];
            self.key
                .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), content, &mut signature)
                .ok()
                .map(|()| signature)
        })?;
        let form = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", &assertion),
        ];
        let Answer { status, body, .. } =
            self.outbound.call(Method::POST, token_uri, |request| request.form(&form)).await?;
        let Access { access_token, expires_in } = serde_json::from_slice(&body)
            .map_err(|_| format!("signing in to Google gave HTTP {status}"))?;
        *access =
            Some((access_token.clone(), now + Duration::from_secs(expires_in) - RENEW_EARLY_BY));
        Ok(access_token)
    }

    /// Android gets data for the app to show. iOS shows only an alert, so it gets one that the app's own strings word.
    pub async fn send(&self, device_token: &str, alert: &Alert, now: Timestamp) -> Sent {
        let expires_s = (now + alert.lifetime).unix_ms() / 1000;
        let message = json!({"message": {
            "token": device_token,
            "data": alert.data,
            "android": {"priority": "HIGH", "ttl": format!("{}s", alert.lifetime.as_secs())},
            "apns": {
                "headers": {"apns-priority": "10", "apns-push-type": "alert", "apns-expiration": expires_s.to_string()},
                "payload": {"aps": {"alert": {"loc-key": format!("pothik_{}", alert.kind)}, "sound": "default"}},
            },
        }});
        let answer = match self.access_token(now).await {
            Ok(token) => {
                self.outbound
                    .call(Method::POST, &self.send_url, |request| {
                        request.bearer_auth(token).json(&message)
                    })
                    .await
            }
            Err(cause) => Err(cause),
        };
        if answer.as_ref().is_ok_and(|answer| answer.status == 401) {
            self.access.lock().await.take();
        }
        // Not by its 404 alone, which a mistaken project's id also gives.
        Sent::of(&answer, |answer| {
            String::from_utf8_lossy(&answer.body).contains("\"UNREGISTERED\"")
        })
    }
}
