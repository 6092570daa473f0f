//! Signing in, by invitation or by a texted code, and staying signed in.
//!
//! Invitation codes and refresh tokens are derived from their ids, so a retry can be answered though only hashes are
//! stored. Those hashes are keyed with the installation's secret, so replacing it ends them all.

use std::sync::Arc;
use std::time::Duration;

use pothik_units::{Phone, Timestamp};

use crate::{
    AccountsStore, AccountsStoreError, Cities, Invitation, Person, Proof, Role, Secret, SignIn,
    SignInId, SignInStore, TextedCode, random_hex,
};

const CODE_DIGITS: usize = 6;
const CODE_TRIES: u32 = 5;
/// How long a used invitation still answers a retry of the request that used it.
const RETRY_WINDOW: Duration = Duration::from_mins(15);

#[derive(Debug, thiserror::Error)]
pub enum SignInError {
    #[error("the invitation is used, withdrawn, expired or mistyped: ask for a new one")]
    InvitationGone,
    #[error("that is not the code; tries left: {tries_left}")]
    WrongCode { tries_left: u32 },
    #[error("the code has expired, been used or been wrong too often: ask for a new one")]
    CodeExpired,
    #[error("no sign-in has this refresh token: sign in again")]
    Unknown,
    #[error("the sign-in went unused for too long: sign in again")]
    Expired,
    #[error("sign in again")]
    Revoked,
    #[error(transparent)]
    Store(#[from] AccountsStoreError),
}

pub struct SignIns {
    accounts: Arc<dyn AccountsStore>,
    secret: Secret,
    /// From a sign-in's last refresh.
    lifetime: Duration,
}

impl Invitation {
    pub fn new(person: Person, now: Timestamp, lifetime: Duration) -> Self {
        Self {
            id: format!("i_{}", random_hex::<12>()),
            person,
            invited_by: None,
            created_at: now,
            expires_at: now + lifetime,
            used_by: None,
        }
    }

    /// The code is in the fragment, which browsers send to no server and so to no log.
    pub fn url(&self, base_url: &str, code: &str) -> String {
        let page = if self.person.role == Role::Driver { "drive" } else { "" };
        format!("{}/{page}#invite={code}", base_url.trim_end_matches('/'))
    }
}

impl SignIns {
    pub fn new(accounts: Arc<dyn AccountsStore>, secret: Secret, lifetime: Duration) -> Self {
        Self { accounts, secret, lifetime }
    }

    pub fn store(&self) -> &dyn SignInStore {
        self.accounts.sign_ins()
    }

    /// Stands for `text` in the store, and tells nothing of it to one who lacks the secret.
    pub fn hash(&self, text: &str) -> String {
        hex::encode(self.secret.derive("stored hash", text))
    }

    /// Gives its code.
    pub async fn invite(&self, invitation: &Invitation) -> Result<String, AccountsStoreError> {
        let code = hex::encode(&self.secret.derive("invitation", &invitation.id)[..16]);
        self.store().add_invitation(invitation, &self.hash(&code)).await?;
        Ok(code)
    }

    pub async fn by_invitation(
        &self,
        code: &str,
        retry_key: Option<&str>,
        now: Timestamp,
    ) -> Result<SignIn, SignInError> {
        let invitation = self.store().invitation_by_code(&self.hash(code.trim())).await?;
        let Invitation { id, person, invited_by, .. } =
            invitation.ok_or(SignInError::InvitationGone)?;
        let proof = Proof::Invitation { id: &id, retry_until: now + RETRY_WINDOW };
        let signed_in =
            self.add(self.id_for(&id, retry_key), person, invited_by, Some(proof), now).await?;
        signed_in.ok_or(SignInError::InvitationGone)
    }

    /// Gives the record, and the digits to send.
    pub async fn new_code(
        &self,
        phone: &Phone,
        now: Timestamp,
        lifetime: Duration,
    ) -> Result<(TextedCode, String), AccountsStoreError> {
        let random = getrandom::u64().expect("the operating system supplies random bytes");
        let digits = format!("{:0CODE_DIGITS$}", random % 10_u64.pow(CODE_DIGITS as u32));
        let id = format!("c_{}", random_hex::<12>());
        let code = TextedCode {
            code_hash: self.code_hash(&id, &digits),
            id,
            tries_left: CODE_TRIES,
            created_at: now,
            expires_at: now + lifetime,
        };
        self.store().put_code(&self.hash(phone.as_str()), &code).await?;
        Ok((code, digits))
    }

    pub async fn by_code(
        &self,
        phone: &Phone,
        digits: &str,
        retry_key: Option<&str>,
        now: Timestamp,
    ) -> Result<SignIn, SignInError> {
        let phone_hash = self.hash(phone.as_str());
        let code = self.store().take_try(&phone_hash, now).await?;
        let code = code.ok_or(SignInError::CodeExpired)?;
        if code.code_hash != self.code_hash(&code.id, digits) {
            return Err(SignInError::WrongCode { tries_left: code.tries_left });
        }
        let new_id = format!("rider_{}", random_hex::<10>()).parse().expect("it is a valid id");
        let id = self.store().rider_of(phone, &new_id).await?;
        let person = Person { role: Role::Rider, id, name: None, cities: Cities::All };
        let proof = Proof::Code { phone_hash: &phone_hash, id: &code.id };
        let signed_in =
            self.add(self.id_for(&code.id, retry_key), person, None, Some(proof), now).await?;
        signed_in.ok_or(SignInError::CodeExpired)
    }

    /// For the demo's visitors.
    pub async fn without_proof(
        &self,
        id: SignInId,
        person: Person,
        now: Timestamp,
    ) -> Result<SignIn, SignInError> {
        self.add(id, person, None, None, now).await?.ok_or(SignInError::Unknown)
    }

    pub async fn by_refresh_token(
        &self,
        token: &str,
        now: Timestamp,
    ) -> Result<SignIn, SignInError> {
        let found = self.store().sign_in_by_refresh(&self.hash(token)).await?;
        still_live(found.ok_or(SignInError::Unknown)?, now)
    }

    pub async fn prolong(&self, id: &SignInId, now: Timestamp) -> Result<(), AccountsStoreError> {
        self.store().prolong(id, now, now + self.lifetime).await
    }

    /// It never changes, so neither a lost answer nor a second tab can leave a stale one behind.
    pub fn refresh_token(&self, id: &SignInId) -> String {
        format!("rt_{}", hex::encode(self.secret.derive("refresh token", &id.0)))
    }

    /// The same for each retry with one proof and key, which is how the store tells a retry from a second use.
    pub fn id_for(&self, proof_id: &str, retry_key: Option<&str>) -> SignInId {
        let key = retry_key.map_or_else(random_hex::<16>, str::to_owned);
        let derived = self.secret.derive("sign-in id", &format!("{proof_id} {key}"));
        SignInId(format!("s_{}", hex::encode(&derived[..12])))
    }

    fn code_hash(&self, id: &str, digits: &str) -> String {
        self.hash(&format!("{id} {digits}"))
    }

    /// `None` if the proof no longer holds.
    async fn add(
        &self,
        id: SignInId,
        person: Person,
        invited_by: Option<String>,
        proof: Option<Proof<'_>>,
        now: Timestamp,
    ) -> Result<Option<SignIn>, SignInError> {
        let refresh_hash = self.hash(&self.refresh_token(&id));
        let sign_in = SignIn {
            id,
            person,
            phone: None,
            invited_by,
            created_at: now,
            refreshed_at: now,
            expires_at: now + self.lifetime,
            is_revoked: false,
        };
        if !self.store().add_sign_in(&sign_in, &refresh_hash, proof).await? {
            return Ok(None);
        }
        // For a retry this is the first request's, which may have been revoked since.
        self.store().sign_in(&sign_in.id).await?.map(|stored| still_live(stored, now)).transpose()
    }
}

fn still_live(sign_in: SignIn, now: Timestamp) -> Result<SignIn, SignInError> {
    if sign_in.is_revoked {
        Err(SignInError::Revoked)
    } else if sign_in.expires_at <= now {
        Err(SignInError::Expired)
    } else {
        Ok(sign_in)
    }
}
