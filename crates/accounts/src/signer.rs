//! The installation's own tokens: JWTs under HMAC-SHA256.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};
use pothik_units::Timestamp;
use serde::{Deserialize, Serialize};

use crate::tokens::{TokenError, validation};
use crate::{Cities, Grant, Role, Scope, Secret, SignInId, Subject};

/// Both the `iss` and the `aud` of the installation's own tokens.
pub(crate) const OWN_NAME: &str = "pothik";

#[derive(Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    sub: Subject,
    exp: i64,
    role: Role,
    cities: Cities,
    sid: Option<SignInId>,
    #[serde(default)]
    scope: Scope,
}

pub struct Signer {
    signing: EncodingKey,
    checking: DecodingKey,
}

impl Signer {
    pub fn new(secret: &Secret) -> Self {
        let key = secret.reveal().as_bytes();
        Self {
            signing: EncodingKey::from_secret(key).expect("a secret is never empty"),
            checking: DecodingKey::from_secret(key).expect("a secret is never empty"),
        }
    }

    /// The same grant gives the same token, so a retry can be answered without storing tokens.
    pub fn sign(&self, grant: &Grant) -> String {
        let Grant { role, subject, cities, sign_in, expires_at, scope } = grant.clone();
        let claims = Claims {
            iss: OWN_NAME.to_owned(),
            aud: OWN_NAME.to_owned(),
            sub: subject,
            exp: expires_at.unix_s().ceil() as i64,
            role,
            cities,
            sid: sign_in,
            scope,
        };
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.signing)
            .expect("the claims are plain JSON and the key fits the algorithm")
    }

    /// A secret that only this installation can make again from `nonce`, which may thus be stored.
    pub fn derive_secret(&self, nonce: &str) -> String {
        // No token is signed over text with a space in it.
        jsonwebtoken::crypto::sign(
            format!("secret {nonce}").as_bytes(),
            &self.signing,
            Algorithm::HS256,
        )
        .expect("the key fits the algorithm")
    }

    pub(crate) fn read(&self, token: &str) -> Result<Grant, TokenError> {
        let rules = validation(Algorithm::HS256, OWN_NAME, OWN_NAME);
        let claims: Claims = jsonwebtoken::decode(token, &self.checking, &rules)?.claims;
        Ok(Grant {
            role: claims.role,
            subject: claims.sub,
            cities: claims.cities,
            sign_in: claims.sid,
            expires_at: Timestamp::from_unix_s(claims.exp as f64),
            scope: claims.scope,
        })
    }
}
