//! Tells open streams and sockets when their sign-in is revoked.

use std::collections::HashMap;

use parking_lot::Mutex;
use pothik_accounts::{Accounts, SignInId};
use pothik_wire::ErrorCode;
use tokio::sync::watch;

use crate::http::ApiError;

/// A channel for each sign-in that has something open. Nothing is sent on it: closing it is the news.
#[derive(Default)]
pub(crate) struct Revocations(Mutex<HashMap<SignInId, watch::Sender<()>>>);

pub(crate) fn revoked() -> ApiError {
    ApiError::new(ErrorCode::TokenRevoked, "sign in again")
}

impl Revocations {
    /// Gives the error to end with. Without a sign-in id, it waits for ever.
    pub(crate) fn wait_for(
        &self,
        sign_in: Option<&SignInId>,
        accounts: &Accounts,
    ) -> impl Future<Output = ApiError> + use<> {
        let channel = sign_in.map(|id| self.0.lock().entry(id.clone()).or_default().subscribe());
        // Asked second, so that no revocation falls between the two.
        let is_revoked = sign_in.is_some_and(|id| accounts.is_revoked(id));
        async move {
            match channel {
                Some(_) if is_revoked => {}
                Some(mut channel) => drop(channel.changed().await),
                None => std::future::pending().await,
            }
            revoked()
        }
    }

    pub(crate) fn announce(&self, sign_in: &SignInId) {
        self.0.lock().remove(sign_in);
    }

    pub(crate) fn forget_unheard(&self) {
        self.0.lock().retain(|_, channel| !channel.is_closed());
    }
}
