//! A ride's dealings with the card provider. Each is a row with a deadline, so a crash loses none.

use std::time::Duration;

use pothik_units::{Currency, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{is_default, named_enum};

const LONGEST_PAUSE: Duration = Duration::from_hours(1);

/// The provider's ids for a saved card and its owner.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub customer: String,
    pub method: String,
}

/// Card networks carry two decimals at most, so dinars go in tens of their minor unit. Ariary go whole.
pub fn card_step(currency: Currency) -> i64 {
    if currency.code() == "MGA" { 100 } else { 10_i64.pow(currency.decimals().saturating_sub(2)) }
}

/// The next call to the provider about one thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CardCall {
    #[serde(skip_serializing_if = "is_default")]
    pub due_at: Option<Timestamp>,
    /// Counted before each is made, so that a crash cannot hide one.
    #[serde(skip_serializing_if = "is_default")]
    pub tries: u32,
    /// Part of the idempotency key. It moves on only for a step that cannot happen twice.
    #[serde(skip_serializing_if = "is_default")]
    pub key_round: u32,
    /// Whether a try has gone unanswered.
    #[serde(skip_serializing_if = "is_default")]
    pub is_in_doubt: bool,
}

impl CardCall {
    pub(crate) fn due(at: Timestamp) -> Self {
        Self { due_at: Some(at), ..Self::default() }
    }

    pub(crate) fn back_off(&mut self, now: Timestamp) {
        let pause = Duration::from_millis(500 << self.tries.min(20));
        self.due_at = Some(now + pause.min(LONGEST_PAUSE));
    }
}

/// A hold, which is then captured or released. Every payment by card goes this way, so a hold that is
/// made twice costs nobody anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    pub card: Card,
    pub amount: i64,
    pub opened_at: Timestamp,
    pub provider_id: Option<String>,
    pub state: ChargeState,
    /// The rider has since chosen another way to pay.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unwanted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: CardCall,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChargeState {
    Opening,
    NeedsCustomer,
    Held {
        capturable: i64,
    },
    Capturing {
        amount: i64,
    },
    Releasing,
    Captured {
        amount: i64,
    },
    Released,
    Declined {
        code: String,
    },
    /// The provider failed, and has no record of it. Should it turn up after all, it is released.
    Abandoned,
}

impl Charge {
    /// What it may yet bring in without anybody's doing.
    pub(crate) fn expected(&self) -> i64 {
        match self.state {
            ChargeState::Capturing { amount } => amount,
            _ if self.is_unwanted => 0,
            ChargeState::Opening => self.amount,
            ChargeState::Held { capturable } => capturable,
            _ => 0,
        }
    }
}

named_enum!("snake_case", RefundState { Pending, Done, Failed });

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CardRefund {
    /// Its place among the ride's charges.
    pub charge: usize,
    pub amount: i64,
    pub provider_id: Option<String>,
    pub state: RefundState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: CardCall,
}

/// One of a ride's charges or refunds, by its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CardItem {
    Charge(usize),
    Refund(usize),
}

/// A charge as the provider has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChargeProgress {
    Processing,
    NeedsCustomer,
    Held {
        capturable: i64,
    },
    /// Without an amount, it is what was asked for.
    Captured {
        amount: Option<i64>,
    },
    Released,
    Declined {
        code: String,
    },
}

/// What came of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CardNews {
    Charge {
        provider_id: String,
        progress: ChargeProgress,
    },
    Refund {
        provider_id: String,
        state: RefundState,
    },
    /// It may or may not have been done.
    Silence,
    /// It was looked for and not found, and its key only replays a failure.
    KeySpent,
    /// It was not done, and never will be.
    Rejected {
        code: String,
    },
}
