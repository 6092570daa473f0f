//! Tokens from an identity provider, checked against its published keys.

use std::path::PathBuf;
use std::time::Duration;

use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey};
use parking_lot::RwLock;
use pothik_units::{Timestamp, seconds};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::signer::OWN_NAME;
use crate::tokens::{TokenError, validation};
use crate::{Cities, Grant, Role, Scope, SignInId};

/// How far ahead of ours the provider's clock may run.
const CLOCK_LEEWAY: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IssuerSettings {
    /// The `iss` claim, exactly.
    pub issuer: String,
    /// Must be among the token's `aud`.
    pub audience: String,
    pub jwks_url: Option<String>,
    pub jwks_file: Option<PathBuf>,
    /// All that this issuer may grant. A token that claims several gets the first listed here.
    pub roles: Vec<Role>,
    /// The claim that holds the role or roles. Without it, every token gets the one role listed.
    pub role_claim: Option<String>,
    #[serde(default)]
    pub cities: Cities,
    #[serde(default = "ten_minutes", with = "seconds", rename = "refresh_s")]
    pub refresh: Duration,
}

fn ten_minutes() -> Duration {
    Duration::from_secs(600)
}

impl IssuerSettings {
    /// What is wrong with the settings taken together, and the mend.
    pub fn check(&self) -> Result<(), &'static str> {
        if self.issuer == OWN_NAME {
            Err("`pothik` is the issuer of this installation's own tokens: give the provider's")
        } else if self.jwks_url.is_some() == self.jwks_file.is_some() {
            Err("give either `jwks_url` or `jwks_file`")
        } else if self.roles.is_empty() {
            Err("`roles` is empty: list what this issuer may grant, such as [\"rider\"]")
        } else if self.roles.len() > 1 && self.role_claim.is_none() {
            Err("with several `roles`, set `role_claim` to the claim that tells them apart")
        } else if self.refresh < Duration::from_secs(1) {
            Err("`refresh_s` must be at least 1")
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidKeys {
    #[error("this is not a JWKS document such as {{\"keys\": [...]}}: {0}")]
    Shape(#[from] serde_json::Error),
    #[error("the JWKS document holds no public RSA, EC or Ed25519 signing key")]
    NoneUsable,
}

pub(crate) struct Issuer {
    pub(crate) settings: IssuerSettings,
    keys: RwLock<Vec<(Jwk, DecodingKey)>>,
}

impl Issuer {
    pub(crate) fn new(settings: IssuerSettings) -> Self {
        Self { settings, keys: RwLock::default() }
    }

    /// Returns whether a key was withdrawn. On an error the old keys stay.
    pub(crate) fn replace_keys(&self, document: &[u8]) -> Result<bool, InvalidKeys> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        // Providers publish encryption keys and new algorithms beside the keys that we can use.
        let fresh: Vec<_> = serde_json::from_slice::<KeySet>(document)?
            .keys
            .into_iter()
            .filter_map(|key| serde_json::from_value::<Jwk>(key).ok())
            .filter(|jwk| jwk.common.public_key_use != Some(PublicKeyUse::Encryption))
            .filter_map(|jwk| DecodingKey::from_jwk(&jwk).ok().map(|key| (jwk, key)))
            // A shared secret in a public document would let anyone sign.
            .filter(|(_, key)| key.family() != AlgorithmFamily::Hmac)
            .collect();
        if fresh.is_empty() {
            return Err(InvalidKeys::NoneUsable);
        }
        let mut keys = self.keys.write();
        let withdrawn = keys.iter().any(|(old, _)| fresh.iter().all(|(new, _)| new != old));
        *keys = fresh;
        Ok(withdrawn)
    }

    pub(crate) fn read(&self, token: &str, now: Timestamp) -> Result<Grant, TokenError> {
        let claims = self.signed_claims(token)?;
        if claims["nbf"].as_f64().is_some_and(|nbf| nbf > (now + CLOCK_LEEWAY).unix_s()) {
            return Err(TokenError::NotYetValid);
        }
        let cities = match claims.get("cities") {
            Some(cities) => Cities::deserialize(cities).map_err(|_| TokenError::Claim("cities"))?,
            None => Cities::All,
        };
        let subject = claims["sub"].as_str().and_then(|subject| subject.parse().ok());
        let expiry_s = claims["exp"].as_f64().ok_or(TokenError::Claim("exp"))?;
        let sign_in = claims["sid"].as_str().or(claims["jti"].as_str());
        Ok(Grant {
            role: self.role(&claims).ok_or(TokenError::NoRole)?,
            subject: subject.ok_or(TokenError::Claim("sub"))?,
            cities: cities.within(&self.settings.cities),
            sign_in: sign_in.map(|id| SignInId(id.to_owned())),
            expires_at: Timestamp::from_unix_s(expiry_s),
            scope: Scope::Api,
        })
    }

    fn signed_claims(&self, token: &str) -> Result<Value, TokenError> {
        let header = jsonwebtoken::decode_header(token)?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(TokenError::Signature);
        }
        let rules = validation(header.alg, &self.settings.issuer, &self.settings.audience);
        let mut outcome = Err(TokenError::UnknownKey { issuer: self.settings.issuer.clone() });
        for (jwk, key) in self.keys.read().iter() {
            let is_named = header.kid.is_none() || jwk.common.key_id == header.kid;
            if is_named && key.family() == header.alg.family() {
                outcome = jsonwebtoken::decode(token, key, &rules)
                    .map(|decoded| decoded.claims)
                    .map_err(TokenError::from);
                if outcome != Err(TokenError::Signature) {
                    break;
                }
            }
        }
        outcome
    }

    fn role(&self, claims: &Value) -> Option<Role> {
        let Some(name) = &self.settings.role_claim else {
            return self.settings.roles.first().copied();
        };
        // Some providers name a claim by a URL, dots and all; others nest it.
        let claim = claims
            .get(name)
            .or_else(|| name.split('.').try_fold(claims, |value, step| value.get(step)))?;
        let claimed = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        self.settings.roles.iter().copied().find(|role| claimed.contains(&role.to_string().into()))
    }
}
