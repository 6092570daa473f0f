//! From a tariff, through the terms that it gives one trip, to a fare.

mod fare;
mod tariff;
mod terms;
mod windows;

pub use fare::{Fare, FareLine, FareLineKind, Surge};
pub use tariff::{FixedFare, Pricing, Surcharge, Tariff, TripEnd, TripZones};
pub(crate) use terms::share_of;
pub use terms::{Price, Terms};
pub use windows::{ClockTime, Day, Holiday, Window};
