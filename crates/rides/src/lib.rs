//! The rules of rides, offers and fares, as pure functions. Internal to Pothik: no stable API.
//!
//! [`book`] and [`decide`] turn the rows that a command read into the rows and events to commit.

mod command;
mod decision;
mod driver;
mod event;
mod fare;
mod offer;
mod quote;
mod refusal;
mod ride;
mod rules;
mod settings;

pub use command::{Caller, Command, OfferTerms, Step};
pub use decision::{Halt, Outcome, Scope};
pub use driver::{CurrentRide, Driver, DriverProfile, OpenOffer, Vehicle, Work};
pub use event::{Event, EventKind, RideMark};
pub use fare::{Fare, FareLine, FareLineKind, InvalidTariff, Surge, Tariff};
pub use offer::{Assignment, AssignmentEnd, Offer, OfferState, Slot};
pub use quote::{Needs, Price, Pricing, Quote};
pub use refusal::Refusal;
pub use ride::{CancelledBy, PaymentMethod, PaymentStatus, Ride, RideStatus};
pub use rules::{book, decide};
pub use settings::RideSettings;

/// Declares an enum with one spelling for JSON, SQL and logs.
macro_rules! named_enum {
    ($case:literal, $(#[$doc:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = $case)]
        #[strum(serialize_all = $case)]
        pub enum $name { $($variants)* }
    };
}
use named_enum;
