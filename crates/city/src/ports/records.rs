use std::ops::Range;

use async_trait::async_trait;
use pothik_rides::{
    Approval, Channel, Driver, PaymentMethod, PaymentStatus, Ride, RideStatus, plate_key,
};
use pothik_units::{CompanyId, DriverId, Phone, RideId, RiderId, Timestamp, VehicleClass};

use super::StoreResult;

/// How many of a rider's latest rides their rating is drawn from.
pub const RATED_RIDES: u32 = 50;

/// Rides are in order of [`Ride::wanted_at`], and then of id.
pub type RideCursor = (Timestamp, RideId);

/// A ride must meet every part that is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RideFilter {
    pub rider: Option<RiderId>,
    pub driver: Option<DriverId>,
    pub phone: Option<Phone>,
    pub company: Option<CompanyId>,
    pub status: Option<RideStatus>,
    pub payment: Option<PaymentMethod>,
    pub payment_status: Option<PaymentStatus>,
    pub channel: Option<Channel>,
    pub vehicle: Option<VehicleClass>,
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl RideFilter {
    /// The filter with every part set that this ride meets.
    pub fn describing(ride: &Ride) -> Self {
        Self {
            rider: ride.rider.clone(),
            driver: ride.driver().cloned(),
            phone: ride.details.contact.as_ref().and_then(|contact| contact.phone.clone()),
            company: ride.bill.payment.company().cloned(),
            status: Some(ride.status),
            payment: Some(ride.bill.payment.method()),
            payment_status: Some(ride.payment_status()),
            channel: Some(ride.channel),
            vehicle: Some(ride.needs.vehicle.clone()),
            from: None,
            until: None,
        }
    }

    /// Apart from its period.
    pub fn admits(&self, ride: &Self) -> bool {
        fn meets<T: PartialEq>(wanted: &Option<T>, actual: &Option<T>) -> bool {
            wanted.is_none() || wanted == actual
        }
        meets(&self.rider, &ride.rider)
            && meets(&self.driver, &ride.driver)
            && meets(&self.phone, &ride.phone)
            && meets(&self.company, &ride.company)
            && meets(&self.status, &ride.status)
            && meets(&self.payment, &ride.payment)
            && meets(&self.payment_status, &ride.payment_status)
            && meets(&self.channel, &ride.channel)
            && meets(&self.vehicle, &ride.vehicle)
    }

    pub fn period(&self) -> Range<Timestamp> {
        self.from.unwrap_or(Timestamp::MIN)..self.until.unwrap_or(Timestamp::MAX)
    }
}

/// A page looks at a bounded number of rides, so it may be short, or empty, and still have a next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RidePage {
    pub rides: Vec<Ride>,
    pub next: Option<RideCursor>,
}

/// What a booking needs to know of its rider's past.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RiderRecord {
    /// In minor units.
    pub owed: i64,
    /// Booked ahead, and not ended.
    pub bookings_ahead: u32,
    /// The sum and the count of drivers' ratings.
    pub stars: u32,
    pub ratings: u32,
}

/// What a search of drivers looks in: the name in lower case, the id, the plate's key and the phone number.
pub fn search_text(driver: &Driver) -> String {
    let profile = &driver.profile;
    let phone = profile.phone.as_ref().map_or("", Phone::as_str);
    format!("{}\n{}\n{}\n{phone}", profile.name, driver.id, plate_key(&profile.vehicle.plate))
        .to_lowercase()
}

/// A query as it was typed, and as it would be in a plate or number.
pub fn search_terms(query: &str) -> [String; 2] {
    let key = Some(plate_key(query)).filter(|key| !key.is_empty());
    [query.trim(), key.as_deref().unwrap_or(query.trim())].map(str::to_lowercase)
}

/// The part of a city's store that finds rides and drivers by more than their ids.
#[async_trait]
pub trait RecordStore: Send + Sync {
    /// Latest first.
    async fn history(
        &self,
        filter: &RideFilter,
        before: Option<&RideCursor>,
        limit: u32,
    ) -> StoreResult<RidePage>;
    /// Those that exist, in the order of `ids`, which must not repeat.
    async fn rides_by_id(&self, ids: &[RideId]) -> StoreResult<Vec<Ride>>;
    /// Rides booked ahead for before `until` that have not ended, earliest first.
    async fn bookings_ahead(
        &self,
        after: Option<&RideCursor>,
        until: Timestamp,
        limit: u32,
    ) -> StoreResult<Vec<Ride>>;
    /// Of the rides wanted in the period, in no order.
    async fn ride_counts(
        &self,
        period: Range<Timestamp>,
    ) -> StoreResult<Vec<(Channel, RideStatus, u64)>>;
    async fn rider_record(&self, rider: &RiderId) -> StoreResult<RiderRecord>;
    /// Rides with a call to the card provider due, earliest first.
    async fn card_calls_due(&self, now: Timestamp, limit: u32) -> StoreResult<Vec<RideId>>;

    /// `ids` must be in order, and so are the drivers.
    async fn drivers_by_id(&self, ids: &[DriverId]) -> StoreResult<Vec<Driver>>;
    async fn driver_online_with(&self, plate_key: &str) -> StoreResult<Option<DriverId>>;
    /// Those not retired whose [`search_text`] holds one of the query's [`search_terms`], in id order.
    async fn search_drivers(
        &self,
        query: &str,
        approval: Option<Approval>,
        after: Option<&DriverId>,
        limit: u32,
    ) -> StoreResult<Vec<Driver>>;
}
