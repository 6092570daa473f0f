//! The port behind which people's devices and saved cards are kept.

use async_trait::async_trait;
use pothik_units::{RiderId, Timestamp};

use crate::{AccountsStoreError, Role, SignInId};

/// For each person. One more takes the place of the oldest.
pub const MAX_DEVICES: u32 = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// A hash of its address, so that a phone which changes hands has one owner.
    pub id: String,
    /// Revoking it silences the device.
    pub sign_in: Option<SignInId>,
    pub address_json: String,
}

/// The provider's ids, and enough for a rider to tell their cards apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedCard {
    pub id: String,
    pub customer: String,
    pub brand: String,
    pub last4: String,
    pub expiry_month: u8,
    pub expiry_year: u32,
}

#[async_trait]
pub trait BelongingStore: Send + Sync {
    async fn put_device(
        &self,
        role: Role,
        owner: &str,
        device: &Device,
        now: Timestamp,
    ) -> Result<(), AccountsStoreError>;
    /// Without those whose sign-in was revoked.
    async fn devices(&self, role: Role, owner: &str) -> Result<Vec<Device>, AccountsStoreError>;
    async fn remove_device(
        &self,
        role: Role,
        owner: &str,
        id: &str,
    ) -> Result<(), AccountsStoreError>;

    /// The provider's id for the rider.
    async fn card_customer(&self, rider: &RiderId) -> Result<Option<String>, AccountsStoreError>;
    /// The first one stands.
    async fn add_card_customer(
        &self,
        rider: &RiderId,
        customer: &str,
    ) -> Result<(), AccountsStoreError>;
    async fn put_card(
        &self,
        rider: &RiderId,
        card: &SavedCard,
        now: Timestamp,
    ) -> Result<(), AccountsStoreError>;
    /// The latest saved first.
    async fn cards(&self, rider: &RiderId) -> Result<Vec<SavedCard>, AccountsStoreError>;
    async fn remove_card(&self, rider: &RiderId, id: &str) -> Result<(), AccountsStoreError>;
}
