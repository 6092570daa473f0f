//! The port behind which sign-ins, and the invitations and codes that lead to them, are kept.

use std::time::Duration;

use async_trait::async_trait;
use pothik_units::{Phone, Timestamp};

use crate::{AccountsStoreError, Cities, Role, SignInId, Subject};

type StoreResult<T> = Result<T, AccountsStoreError>;

/// Who is invited, or signed in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Person {
    pub role: Role,
    pub id: Subject,
    pub name: Option<String>,
    pub cities: Cities,
}

/// One person on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignIn {
    pub id: SignInId,
    pub person: Person,
    /// Of a rider who signs in by SMS.
    pub phone: Option<Phone>,
    pub invited_by: Option<String>,
    pub created_at: Timestamp,
    pub refreshed_at: Timestamp,
    /// Each refresh puts it off.
    pub expires_at: Timestamp,
    pub is_revoked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invitation {
    pub id: String,
    pub person: Person,
    /// `None` from the command line.
    pub invited_by: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// The sign-in that it became.
    pub used_by: Option<SignInId>,
}

/// The latest code that was texted to one number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextedCode {
    pub id: String,
    pub code_hash: String,
    pub tries_left: u32,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

/// What a new sign-in uses up.
#[derive(Clone, Copy, Debug)]
pub enum Proof<'a> {
    /// Once used, it serves retries until `retry_until`.
    Invitation {
        id: &'a str,
        retry_until: Timestamp,
    },
    Code {
        phone_hash: &'a str,
        id: &'a str,
    },
}

/// At most `count` in any `period`, on all nodes together.
#[derive(Clone, Debug)]
pub struct Quota {
    pub key: String,
    pub count: u32,
    pub period: Duration,
}

/// A part of a list, newest first.
#[derive(Clone, Debug)]
pub struct Page<'a> {
    pub roles: &'a [Role],
    /// The creation time and id of the last one on the page before.
    pub after: Option<(Timestamp, String)>,
    pub limit: u32,
}

#[async_trait]
pub trait SignInStore: Send + Sync {
    /// A repeat changes nothing.
    async fn add_invitation(&self, invitation: &Invitation, code_hash: &str) -> StoreResult<()>;
    async fn invitation(&self, id: &str) -> StoreResult<Option<Invitation>>;
    async fn invitation_by_code(&self, code_hash: &str) -> StoreResult<Option<Invitation>>;
    async fn open_invitations(
        &self,
        page: Page<'_>,
        now: Timestamp,
    ) -> StoreResult<Vec<Invitation>>;
    /// False if it has been used.
    async fn withdraw_invitation(&self, id: &str) -> StoreResult<bool>;

    /// In place of the number's earlier one.
    async fn put_code(&self, phone_hash: &str, code: &TextedCode) -> StoreResult<()>;
    /// Notes which request a code was sent for, once the gateway has taken it.
    async fn note_sent(&self, phone_hash: &str, id: &str, request_hash: &str) -> StoreResult<()>;
    async fn code_sent_for(
        &self,
        phone_hash: &str,
        request_hash: &str,
    ) -> StoreResult<Option<TextedCode>>;
    /// Spends a try before the code is compared, so that guesses made at once gain nothing. `None` with none left.
    async fn take_try(&self, phone_hash: &str, now: Timestamp) -> StoreResult<Option<TextedCode>>;
    /// The first id given for a number stands.
    async fn rider_of(&self, phone: &Phone, new_id: &Subject) -> StoreResult<Subject>;

    /// False, with nothing stored, if the proof has expired or another sign-in has used it. A repeat changes nothing.
    async fn add_sign_in(
        &self,
        sign_in: &SignIn,
        refresh_hash: &str,
        proof: Option<Proof<'_>>,
    ) -> StoreResult<bool>;
    async fn sign_in(&self, id: &SignInId) -> StoreResult<Option<SignIn>>;
    async fn sign_in_by_refresh(&self, refresh_hash: &str) -> StoreResult<Option<SignIn>>;
    /// Does nothing to one that is revoked.
    async fn prolong(&self, id: &SignInId, now: Timestamp, until: Timestamp) -> StoreResult<()>;
    async fn live_sign_ins(
        &self,
        of: Option<&Subject>,
        page: Page<'_>,
        now: Timestamp,
    ) -> StoreResult<Vec<SignIn>>;

    /// For each quota that is spent, when it has room again.
    async fn full_until(
        &self,
        quotas: &[Quota],
        now: Timestamp,
    ) -> StoreResult<Vec<Option<Timestamp>>>;
    /// One from each, or false and nothing from any.
    async fn spend(&self, quotas: &[Quota], now: Timestamp) -> StoreResult<bool>;

    /// Codes and spending that have run out by `now`; invitations and sign-ins, with their revocations and devices, by `cutoff`.
    async fn forget_ended(&self, now: Timestamp, cutoff: Timestamp) -> StoreResult<()>;
}
