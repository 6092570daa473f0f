#![allow(clippy::unwrap_used)]

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, RsaKeyPair};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use pothik_accounts::{Cities, Grant, IssuerSettings, Role, Secret, TokenError, Tokens};
use pothik_units::Timestamp;
use serde_json::{Value, json};

const NOW_S: i64 = 1_800_000_000;
const NOW: Timestamp = Timestamp::from_unix_ms(NOW_S * 1000);
const PROVIDER: &str = "https://login.example";

struct Key(&'static str, Algorithm, EncodingKey);

impl Key {
    fn ec(id: &'static str) -> Self {
        let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
        Self(id, Algorithm::ES256, EncodingKey::from_ec_der(pair.to_pkcs8v1().unwrap().as_ref()))
    }

    fn rsa(id: &'static str) -> Self {
        const PKCS8_WRAPPER_BYTES: usize = 26;
        let pkcs8 = RsaKeyPair::generate(KeySize::Rsa2048).unwrap().as_der().unwrap();
        let key = EncodingKey::from_rsa_der(&pkcs8.as_ref()[PKCS8_WRAPPER_BYTES..]);
        Self(id, Algorithm::RS256, key)
    }

    fn shared(id: &'static str) -> Self {
        Self(id, Algorithm::HS256, EncodingKey::from_secret(&[7; 32]).unwrap())
    }

    fn sign(&self, changes: Value) -> String {
        let mut claims =
            json!({"iss": PROVIDER, "aud": ["web", "rides"], "sub": "idp|7", "exp": NOW_S + 60});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let mut header = Header::new(self.1);
        header.kid = Some(self.0.to_owned());
        jsonwebtoken::encode(&header, &claims, &self.2).unwrap()
    }
}

fn publish(tokens: &Tokens, keys: &[&Key]) {
    let mut published = vec![json!({"kty": "from the future"})];
    for Key(id, algorithm, key) in keys {
        let mut jwk = Jwk::from_encoding_key(key, *algorithm).unwrap();
        jwk.common.key_id = Some(id.to_string());
        published.push(json!(jwk));
    }
    tokens.replace_keys(PROVIDER, json!({"keys": published}).to_string().as_bytes()).unwrap();
}

fn issuer(changes: Value) -> IssuerSettings {
    let mut settings =
        json!({"issuer": PROVIDER, "audience": "rides", "jwks_file": "keys", "roles": ["rider"]});
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(settings).unwrap()
}

fn trusting(issuers: &[IssuerSettings], keys: &[&Key]) -> Tokens {
    let tokens = Tokens::new(&Secret::random(), issuers);
    publish(&tokens, keys);
    tokens
}

#[test]
fn an_own_token_reads_back_here_and_nowhere_else() {
    let [here, elsewhere] = [(); 2].map(|()| Tokens::new(&Secret::random(), &[]));
    let cities = Cities::Only(vec!["dhaka".parse().unwrap()]);
    let grant = Grant { cities, ..Grant::new(Role::Driver, "d1".parse().unwrap(), NOW) };
    let token = here.signer().sign(&grant);
    assert_eq!(*here.read(&token, NOW).unwrap(), grant);
    assert_eq!(elsewhere.read(&token, NOW), Err(TokenError::Signature));

    let admin = here.signer().sign(&Grant { role: Role::Admin, ..grant });
    let (admin_claims, _) = admin.rsplit_once('.').unwrap();
    let (_, driver_signature) = token.rsplit_once('.').unwrap();
    let spliced = format!("{admin_claims}.{driver_signature}");
    assert_eq!(here.read(&spliced, NOW), Err(TokenError::Signature));
    // The header is {"alg":"none"}.
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", admin.split('.').nth(1).unwrap());
    assert_eq!(here.read(&unsigned, NOW), Err(TokenError::Malformed));
}

#[test]
fn a_short_secret_is_refused() {
    assert!(Secret::from_text("changeme\n").is_err());
    assert_eq!(
        Secret::from_text(&format!("{:32}\r\n", "x".repeat(32))).unwrap().reveal().len(),
        32
    );
}

#[test]
fn a_providers_token_needs_every_claim_right() {
    let (key, shared) = (Key::rsa("a"), Key::shared("b"));
    let tokens = trusting(&[issuer(json!({"cities": ["dhaka", "sylhet"]}))], &[&key, &shared]);
    let claims = json!({"role": "admin", "sid": "s1", "cities": ["dhaka", "milan"]});
    let grant = tokens.read(&key.sign(claims), NOW).unwrap();
    assert_eq!(
        json!(grant),
        json!({"role": "rider", "subject": "idp|7", "cities": ["dhaka"], "sign_in": "s1",
            "expires_at": "2027-01-15T08:01:00Z", "scope": "api"})
    );
    for (token, error) in [
        (key.sign(json!({"aud": "billing"})), TokenError::Audience),
        (key.sign(json!({"aud": null})), TokenError::Malformed),
        (key.sign(json!({"iss": "https://other.example"})), TokenError::UnknownIssuer),
        (key.sign(json!({"iss": "pothik", "aud": "pothik"})), TokenError::Signature),
        (key.sign(json!({"exp": null})), TokenError::Claim("exp")),
        (key.sign(json!({"sub": null})), TokenError::Claim("sub")),
        (key.sign(json!({"nbf": NOW_S + 600})), TokenError::NotYetValid),
        (Key::rsa("a").sign(json!({})), TokenError::Signature),
        (shared.sign(json!({})), TokenError::Signature),
    ] {
        assert_eq!(tokens.read(&token, NOW), Err(error));
    }
}

#[test]
fn a_provider_grants_only_the_roles_set_for_it() {
    let key = Key::ec("a");
    let by_claim = issuer(json!({"roles": ["driver", "rider"], "role_claim": "realm.roles"}));
    let by_audience = issuer(json!({"audience": "console", "roles": ["operator"]}));
    let tokens = trusting(&[by_claim, by_audience], &[&key]);
    for (claims, role) in [
        (json!({"realm": {"roles": ["rider", "admin", "driver"]}}), Ok(Role::Driver)),
        (json!({"realm.roles": "rider"}), Ok(Role::Rider)),
        (json!({"realm": {"roles": ["admin"]}}), Err(TokenError::NoRole)),
        (json!({}), Err(TokenError::NoRole)),
        (json!({"aud": "console"}), Ok(Role::Operator)),
    ] {
        assert_eq!(tokens.read(&key.sign(claims), NOW).map(|grant| grant.role), role);
    }
    assert!(issuer(json!({"roles": ["rider", "admin"]})).check().is_err());
}

#[test]
fn a_withdrawn_key_ends_even_cached_tokens_and_a_broken_document_ends_none() {
    let (old, new) = (Key::ec("old"), Key::ec("new"));
    let tokens = trusting(&[issuer(json!({}))], &[&old]);
    let [old_token, new_token] = [&old, &new].map(|key| key.sign(json!({})));
    let unknown = Err(TokenError::UnknownKey { issuer: PROVIDER.to_owned() });
    assert!(tokens.replace_keys(PROVIDER, b"<html>Bad gateway").is_err());
    assert!(tokens.read(&old_token, NOW).is_ok());
    assert_eq!(tokens.read(&new_token, NOW), unknown);
    publish(&tokens, &[&new]);
    assert_eq!(tokens.read(&old_token, NOW), unknown);
    assert!(tokens.read(&new_token, NOW).is_ok());
}
