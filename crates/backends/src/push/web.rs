//! Web Push (RFC 8030), with its encryption (RFC 8291) and VAPID (RFC 8292).

use aws_lc_rs::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::agreement::{self, ECDH_P256, ParsedPublicKey, PrivateKey, UnparsedPublicKey};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hkdf::{HKDF_SHA256, Salt};
use aws_lc_rs::rand::{self, SystemRandom};
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use pothik_units::Timestamp;
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{Alert, TIMEOUT, signed_token};
use crate::outbound::{Answer, Outbound, Reach, Sent};

const RECORD_BYTES: u32 = 4096;
const TOKEN_LIFETIME_S: i64 = 12 * 3600;

/// What a browser's `pushManager.subscribe` gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscription {
    pub endpoint: String,
    pub p256dh: String,
    pub auth: String,
}

/// Apps send these in either alphabet, padded or not.
fn decoded(text: &str) -> Result<Vec<u8>, Unspecified> {
    BASE64_URL_SAFE_NO_PAD
        .decode(text.trim_end_matches('=').replace('+', "-").replace('/', "_"))
        .map_err(|_| Unspecified)
}

fn derived(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Result<[u8; 32], Unspecified> {
    let mut output = [0; 32];
    Salt::new(HKDF_SHA256, salt).extract(secret).expand(info, HKDF_SHA256)?.fill(&mut output)?;
    Ok(output)
}

impl Subscription {
    /// One record, under a key of the sender's that is used once.
    fn encrypt(
        &self,
        own_key: &PrivateKey,
        salt: [u8; 16],
        plain: &[u8],
    ) -> Result<Vec<u8>, Unspecified> {
        let (theirs, auth, ours) =
            (decoded(&self.p256dh)?, decoded(&self.auth)?, own_key.compute_public_key()?);
        let peer = ParsedPublicKey::try_from(UnparsedPublicKey::new(&ECDH_P256, &theirs))?;
        let material = agreement::agree(own_key, peer, Unspecified, |shared| {
            derived(&auth, shared, &[b"WebPush: info\0", &theirs, ours.as_ref()])
        })?;
        let key = derived(&salt, &material, &[b"Content-Encoding: aes128gcm\0"])?;
        let nonce = derived(&salt, &material, &[b"Content-Encoding: nonce\0"])?;
        // The 2 marks the last record.
        let mut record = [plain, &[2]].concat();
        LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key[..16])?).seal_in_place_append_tag(
            Nonce::try_assume_unique_for_key(&nonce[..12])?,
            Aad::empty(),
            &mut record,
        )?;
        Ok([
            &salt[..],
            &RECORD_BYTES.to_be_bytes(),
            &[ours.as_ref().len() as u8],
            ours.as_ref(),
            &record,
        ]
        .concat())
    }

    fn encrypt_afresh(&self, plain: &[u8]) -> Result<Vec<u8>, Unspecified> {
        let mut salt = [0; 16];
        rand::fill(&mut salt)?;
        self.encrypt(&PrivateKey::generate(&ECDH_P256)?, salt, plain)
    }
}

pub struct WebPush {
    outbound: Outbound,
    key: EcdsaKeyPair,
    public_key: String,
    contact: String,
}

impl WebPush {
    /// The seed is the server's private key: with another, browsers must subscribe again.
    pub fn new(seed: &[u8; 32], contact: &str, reach: Reach) -> Result<Self, String> {
        let pair = || {
            let public =
                PrivateKey::from_private_key(&ECDH_P256, seed).ok()?.compute_public_key().ok()?;
            let key = EcdsaKeyPair::from_private_key_and_public_key(
                &ECDSA_P256_SHA256_FIXED_SIGNING,
                seed,
                public.as_ref(),
            );
            Some((key.ok()?, BASE64_URL_SAFE_NO_PAD.encode(public.as_ref())))
        };
        let (key, public_key) =
            pair().ok_or("the installation's secret gives no key for Web Push")?;
        Ok(Self {
            outbound: Outbound::new(reach, TIMEOUT),
            key,
            public_key,
            contact: contact.to_owned(),
        })
    }

    /// A browser's `applicationServerKey`.
    pub fn public_key(&self) -> &str {
        &self.public_key
    }

    /// The error starts with the field.
    pub fn check(&self, subscription: &Subscription) -> Result<(), String> {
        self.outbound
            .reach()
            .check(&subscription.endpoint)
            .map_err(|problem| format!("endpoint: {problem}"))?;
        let has_auth = decoded(&subscription.auth).is_ok_and(|auth| auth.len() == 16);
        let works = has_auth && subscription.encrypt_afresh(b"").is_ok();
        if works { Ok(()) } else { Err("keys: pass them as the browser gave them".into()) }
    }

    pub async fn send(&self, subscription: &Subscription, alert: &Alert, now: Timestamp) -> Sent {
        Sent::of(&self.post(subscription, alert, now).await, |answer| {
            matches!(answer.status, 404 | 410)
        })
    }

    async fn post(
        &self,
        subscription: &Subscription,
        alert: &Alert,
        now: Timestamp,
    ) -> Result<Answer, String> {
        let audience =
            self.outbound.reach().check(&subscription.endpoint)?.origin().ascii_serialization();
        let claims = serde_json::json!({"aud": audience, "exp": now.unix_ms() / 1000 + TOKEN_LIFETIME_S, "sub": self.contact});
        let token = signed_token("ES256", &claims, |content| {
            Some(self.key.sign(&SystemRandom::new(), content).ok()?.as_ref().to_vec())
        })?;
        let plain = serde_json::to_vec(&alert.data).expect("it has text keys");
        let body = subscription.encrypt_afresh(&plain).map_err(|_| "its keys do not work")?;
        self.outbound
            .call(Method::POST, &subscription.endpoint, |request| {
                request
                    .header("authorization", format!("vapid t={token}, k={}", self.public_key))
                    .header("content-type", "application/octet-stream")
                    .header("content-encoding", "aes128gcm")
                    .header("ttl", alert.lifetime.as_secs())
                    .header("urgency", "high")
                    .body(body)
            })
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encrypts_the_example_of_rfc_8291() {
        let subscription = Subscription {
            endpoint: String::new(),
            p256dh: "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4".into(),
            auth: "BTBZMqHH6r4Tts7J_aSIgg".into(),
        };
        let key = PrivateKey::from_private_key(
            &ECDH_P256,
            &decoded("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw").unwrap(),
        )
        .unwrap();
        let salt = decoded("DGv6ra1nlYgDCS1FRnbzlw").unwrap().try_into().unwrap();
        let body =
            subscription.encrypt(&key, salt, b"When I grow up, I want to be a watermelon").unwrap();
        assert_eq!(
            BASE64_URL_SAFE_NO_PAD.encode(body),
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_\
             yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
        );
    }
}
