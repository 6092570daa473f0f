//! Ids, instants and money. Internal to Pothik: no stable API.

mod driver_state;
mod minted;
mod money;
mod names;
#[cfg(feature = "test-data")]
pub mod test_data;
mod time;

pub use driver_state::DriverState;
pub use minted::{IdMint, OfferId, QuoteId, RideId};
pub use money::{Currency, Money, MoneyError};
pub use names::{
    Attribute, CityId, DriverId, InvalidName, RiderId, VehicleClass, VehicleId, ZoneId,
};
pub use time::{InvalidTimestamp, Timestamp, seconds};
