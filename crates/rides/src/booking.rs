//! What makes a ride, and what changes one.

use pothik_geo::Position;
use pothik_units::{Attribute, QuoteId, RiderId, Timestamp, VehicleClass};

use crate::{Contact, Details, Payment, Price};

/// What a ride requires of a vehicle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    pub vehicle: VehicleClass,
    pub seats: u8,
    pub attributes: Vec<Attribute>,
}

impl Needs {
    /// One seat and nothing special.
    pub fn any(vehicle: VehicleClass) -> Self {
        Self { vehicle, seats: 1, attributes: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub id: QuoteId,
    /// `None` for one that staff asked for, which any of them may book.
    pub rider: Option<RiderId>,
    pub needs: Needs,
    /// The pickup, any stops on the way, and the drop-off. The pickup alone, when the destination is open.
    pub stops: Vec<Position>,
    pub pickup_at: Option<Timestamp>,
    pub price: Price,
    pub expires_at: Timestamp,
}

/// What a booking adds to its quote.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Booking {
    pub payment: Payment,
    pub details: Details,
}

impl From<Payment> for Booking {
    fn from(payment: Payment) -> Self {
        Self { payment, details: Details::default() }
    }
}

/// A ride's way, time and vehicle, with their price.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub stops: Vec<Position>,
    pub needs: Needs,
    pub pickup_at: Option<Timestamp>,
    pub price: Price,
}

/// What is `None` stays as it is. Empty text clears a note or an address.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub payment: Option<Payment>,
    pub contact: Option<Contact>,
    pub note: Option<String>,
    pub pickup_address: Option<String>,
    pub dropoff_address: Option<String>,
    pub waives_start_code: bool,
}
