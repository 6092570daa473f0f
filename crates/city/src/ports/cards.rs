use std::fmt;
use std::str::FromStr;

use async_trait::async_trait;
use pothik_rides::{Card, CardItem, ChargeProgress, RefundState};
use pothik_units::{Money, RideId, Timestamp};

/// Pothik's name for a charge or refund, which the provider keeps with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CardReference {
    pub ride: RideId,
    pub item: CardItem,
}

impl fmt::Display for CardReference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.item {
            CardItem::Charge(place) => write!(formatter, "{}.charge.{place}", self.ride),
            CardItem::Refund(place) => write!(formatter, "{}.refund.{place}", self.ride),
        }
    }
}

impl FromStr for CardReference {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (ride, item) = match text.split('.').collect::<Vec<_>>()[..] {
            [ride, "charge", place] => (ride, place.parse().map(CardItem::Charge)),
            [ride, "refund", place] => (ride, place.parse().map(CardItem::Refund)),
            _ => return Err(()),
        };
        Ok(Self { ride: ride.parse().map_err(drop)?, item: item.map_err(drop)? })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CardError {
    /// It may or may not have been done.
    #[error("the card provider gave no clear answer: {0}")]
    Unknown(String),
    /// As `Unknown`, and the key will only ever replay this failure.
    #[error("the card provider failed, and repeats that for the same key")]
    KeySpent,
    /// It was not done.
    #[error("the card provider refused: {code}")]
    Rejected { code: String },
}

pub type CardResult<T> = Result<T, CardError>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChargeReport {
    pub id: String,
    pub progress: ChargeProgress,
    /// With which the rider's app answers the bank. Never stored.
    pub client_secret: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RefundReport {
    pub id: String,
    pub state: RefundState,
}

/// What may be shown of a card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CardFace {
    pub brand: String,
    pub last4: String,
    pub expiry_month: u8,
    pub expiry_year: u32,
}

/// Whoever moves money on cards. Calls that change something are repeated with the same `key`.
/// Card numbers go from the rider's app to the provider, and never come here.
#[async_trait]
pub trait CardProvider: Send + Sync {
    async fn add_customer(&self) -> CardResult<String>;
    /// The secret with which an app gives the provider a card for this customer.
    async fn begin_saving(&self, customer: &str) -> CardResult<String>;
    /// Gives the id to charge it by. Rejected if the card is another customer's.
    async fn save(&self, card: &Card) -> CardResult<(String, CardFace)>;
    async fn forget(&self, card: &Card) -> CardResult<()>;

    async fn hold(
        &self,
        reference: &CardReference,
        card: &Card,
        amount: Money,
        key: &str,
    ) -> CardResult<ChargeReport>;
    /// Among the customer's charges made since then.
    async fn find_charge(
        &self,
        reference: &CardReference,
        card: &Card,
        since: Timestamp,
    ) -> CardResult<Option<ChargeReport>>;
    async fn charge(&self, id: &str) -> CardResult<ChargeReport>;
    /// Whatever is left of the hold is released.
    async fn capture(&self, id: &str, amount: Money, key: &str) -> CardResult<ChargeReport>;
    async fn release(&self, id: &str, key: &str) -> CardResult<ChargeReport>;

    async fn refund(
        &self,
        reference: &CardReference,
        charge: &str,
        amount: Money,
        key: &str,
    ) -> CardResult<RefundReport>;
    async fn find_refund(
        &self,
        reference: &CardReference,
        charge: &str,
    ) -> CardResult<Option<RefundReport>>;
}
