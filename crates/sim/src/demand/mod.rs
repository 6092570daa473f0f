//! The requests that a simulation replays.

mod generated;
mod speeds;

use std::path::Path;
use std::time::Duration;

use pothik_geo::Position;
use pothik_roads::{RoadPoint, Router};
use pothik_units::Timestamp;

use crate::records::{
    Layout, Problem, ReadError, ReadOptions, SkipReason, Skipped, Trip, TripFile,
};
pub use generated::Habits;
pub use speeds::ImplausibleSpeed;

/// A run keeps every ride in memory.
pub const MOST_REQUESTS: usize = 1_000_000;
/// A trip with an end further than this from a street is not on the map.
const FURTHEST_FROM_ROAD_M: f64 = 150.0;

#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// In the order of booking.
    pub requests: Vec<Request>,
    pub skipped: Skipped,
    /// The file held one fix a row, and each run of a vehicle's fixes became a trip.
    pub is_from_fixes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub at: Timestamp,
    pub pickup: Stop,
    pub dropoff: Stop,
    /// How long the trip really took.
    pub recorded: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    /// As the rider gives it.
    pub asked: Position,
    /// Where the car halts.
    pub kerb: RoadPoint,
}

impl Stop {
    pub(crate) fn near(router: &Router, asked: Position) -> Option<Self> {
        Some(Self { asked, kerb: router.snap_stop(asked, FURTHEST_FROM_ROAD_M)? })
    }
}

impl Demand {
    /// The file's trips that can be driven on this map. At least one.
    pub fn read(path: &Path, options: ReadOptions, router: &Router) -> Result<Self, ReadError> {
        let refuse = |problem| ReadError { path: path.to_owned(), problem };
        let bounds = Some(router.map().bounds().grown_m(FURTHEST_FROM_ROAD_M));
        let mut file = TripFile::open(path, ReadOptions { bounds, ..options })?;
        let mut requests = Vec::new();
        while let Some(trip) = file.next().transpose()? {
            match request_for(&trip, router) {
                Ok(_) if requests.len() == MOST_REQUESTS => {
                    return Err(refuse(Problem::TooManyTrips { most: MOST_REQUESTS }));
                }
                Ok(request) => requests.push(request),
                Err(reason) => file.leave_out(&trip, reason),
            }
        }
        let skipped = file.skipped().clone();
        if requests.is_empty() {
            return Err(refuse(Problem::NothingUsable(skipped)));
        }
        // By place too, so that the order of the file's rows changes nothing.
        requests.sort_by_key(|request| {
            (request.at, request.pickup.asked.to_e7(), request.dropoff.asked.to_e7())
        });
        Ok(Self { requests, skipped, is_from_fixes: file.layout() == Layout::Fixes })
    }
}

fn request_for(trip: &Trip, router: &Router) -> Result<Request, SkipReason> {
    let stop = |position| Stop::near(router, position).ok_or(SkipReason::OffMap);
    let (pickup, dropoff) = (stop(trip.pickup)?, stop(trip.dropoff)?);
    router.leg(&pickup.kerb, &dropoff.kerb).ok_or(SkipReason::NoRoute)?;
    Ok(Request { at: trip.requested_at, pickup, dropoff, recorded: trip.duration })
}
