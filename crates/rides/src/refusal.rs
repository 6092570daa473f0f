use pothik_units::{DriverId, RideId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::RideStatus;

/// Why the rules said no. Stored in idempotency records, so it holds ids only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Refusal {
    #[error("there is no such ride")]
    RideNotFound,
    #[error("there is no such offer")]
    OfferNotFound,
    #[error("there is no such quote")]
    QuoteNotFound,
    #[error("driver {driver} is not registered in this city")]
    DriverNotFound { driver: DriverId },
    #[error("the quote has expired: ask for a new one")]
    QuoteExpired,
    #[error("the quote is already booked: ask for a new one")]
    QuoteUsed,
    #[error("the rider already has an active ride, {ride}")]
    ActiveRideExists { ride: RideId },
    #[error("the offer is no longer open")]
    OfferGone,
    #[error("that cannot be done while the ride is {status}")]
    IllegalStep { status: RideStatus },
    #[error("the ride is queued: finish the running trip first")]
    RideQueued,
    #[error("the ride has no stop {stop} for that step")]
    NoSuchStop { stop: u8 },
    #[error("the ride has changed and is now at version {version}: read it again")]
    StaleVersion { version: u64 },
    #[error("driver {driver} is offline or cannot take another ride")]
    DriverUnavailable { driver: DriverId },
    #[error(
        "the vehicle of driver {driver} lacks the class, seats or attributes that the ride needs"
    )]
    VehicleUnsuitable { driver: DriverId },
    #[error("the driver has a ride: finish or cancel it first")]
    DriverHasRide,
    #[error("driver {driver} is waiting for approval, or is suspended")]
    DriverNotApproved { driver: DriverId },
    #[error("the driver owes the firm more than the limit: settle first")]
    DriverInDebt,
    #[error("another driver is online in this vehicle: they, or staff, must end that shift first")]
    VehicleInUse,
    #[error("the booking has another driver, or is no longer open to claims")]
    BookingGone,
    #[error("it leaves too little time before or after ride {ride}")]
    BookingClash { ride: RideId },
    #[error("nobody may have more than {} bookings ahead", crate::MAX_CLAIMS)]
    TooManyBookings,
    #[error("the ride has changed drivers too often: cancel it and book again")]
    TooManyAssignments,
    #[error("only staff can make that change now")]
    EditNotAllowed,
    #[error(
        "the trip has begun: its pickup, time and vehicle, and the stops that it has reached, cannot change"
    )]
    StopPassed,
    #[error("ask the rider for the start code; {tries_left} tries are left")]
    WrongStartCode { tries_left: u8 },
    #[error("the start code was wrong too often: the rider or staff can waive it")]
    StartCodeLocked,
    #[error("the rider has until {from} to come")]
    NoShowTooSoon { from: Timestamp },
    #[error("give the taximeter's reading, in minor units from 1 to {most}")]
    TaximeterReading { most: i64 },
    #[error("this ride is not priced by a taximeter")]
    NoTaximeter,
    #[error("each side may send {} messages in a ride", crate::MAX_MESSAGES / 2)]
    TooManyMessages,
    #[error("that was already done, with other values")]
    AlreadyDone,
    #[error("the trip ended too long ago")]
    TooLate,
    #[error("nothing is owed for this ride, beyond any card payment that is under way")]
    NothingOwed,
    #[error("use minor units from 1 to {most}, in steps of {step}")]
    WrongAmount { most: i64, step: i64 },
    #[error("the driver can bear from 0 to {most} of it, the rest being tax")]
    WrongDriverShare { most: i64 },
    #[error("a card payment for this ride is under way: try again when it has ended")]
    PaymentUnderWay,
    #[error("too many cards were tried for this ride: pay another way")]
    TooManyCharges,
    #[error("a tip cannot go on a company's account")]
    TipOnAccount,
    #[error("there is no such company account, it is closed, or the rider is not a member")]
    AccountNotUsable,
    #[error("the rider owes {owed} minor units for earlier rides: pay those first")]
    RiderInDebt { owed: i64 },
}
