//! The copy of positions: a key for each driver's latest fix, and GEO sets to find the drivers by.
//!
//! Members of a set cannot expire, but sets can. So each lasts for one period of `expire_after`, a fix
//! moves its driver into the set of its time, and a search reads the last two. Nothing needs a sweeper.

use std::time::Duration;

use async_trait::async_trait;
use pothik_city::Sighting;
use pothik_city::ports::{SharedPositions, TripFix};
use pothik_geo::{Heading, Position};
use pothik_units::{DriverId, RideId, Timestamp, VehicleClass};
use redis::Pipeline;
use rustc_hash::FxHashMap;

use super::RedisCity;

/// Redis refuses a whole command for one latitude beyond this.
const MOST_LATITUDE: f64 = 85.05;
/// Its Earth is a little larger than ours, and it rounds positions to about half a metre.
const RADIUS_MARGIN: f64 = 1.001;

pub(super) struct DriverCopy {
    vehicle: VehicleClass,
    fix: TripFix,
    keep_for: Duration,
}

/// Both times in milliseconds, the position in ten-millionths of a degree, accuracy, speed and heading.
type Packed = (i64, i64, (i32, i32), Option<f32>, Option<f32>, Option<f32>);

fn pack(fix: &TripFix) -> Vec<u8> {
    let (at, phone_at, heading) =
        (fix.at.unix_ms(), fix.phone_at.unix_ms(), fix.heading.map(Heading::degrees));
    let packed: Packed =
        (at, phone_at, fix.position.to_e7(), fix.accuracy_m, fix.speed_mps, heading);
    postcard::to_stdvec(&packed).expect("numbers always serialise")
}

fn unpack(bytes: &[u8]) -> Option<TripFix> {
    let (at, phone_at, (lat_e7, lon_e7), accuracy_m, speed_mps, heading): Packed =
        postcard::from_bytes(bytes).ok()?;
    Some(TripFix {
        at: Timestamp::from_unix_ms(at),
        phone_at: Timestamp::from_unix_ms(phone_at),
        position: Position::from_e7(lat_e7, lon_e7),
        accuracy_m,
        speed_mps,
        heading: heading.map(Heading::wrapping),
        plausible: true,
    })
}

fn lon_lat(position: Position) -> (f64, f64) {
    (position.lon(), position.lat().clamp(-MOST_LATITUDE, MOST_LATITUDE))
}

impl RedisCity {
    fn driver_key(&self, driver: &str) -> String {
        format!("{}:driver:{driver}", self.prefix)
    }

    fn rider_key(&self, ride: &RideId) -> String {
        format!("{}:rider:{ride}", self.prefix)
    }

    fn set_key(&self, vehicle: &VehicleClass, period: i64) -> String {
        format!("{}:geo:{vehicle}:{period}", self.prefix)
    }

    fn period_of(&self, at: Timestamp) -> i64 {
        at.unix_ms() / self.expire_after.as_millis() as i64
    }

    pub(super) fn write_drivers(
        &self,
        drivers: &FxHashMap<DriverId, DriverCopy>,
        commands: &mut Pipeline,
    ) {
        let set_lifetime_ms = 2 * self.expire_after.as_millis() as u64;
        let mut sets = FxHashMap::<_, Vec<_>>::default();
        for (driver, DriverCopy { vehicle, fix, keep_for }) in drivers {
            let lifetime_ms = set_lifetime_ms.max(keep_for.as_millis() as u64);
            commands.pset_ex(self.driver_key(driver.as_str()), pack(fix), lifetime_ms).ignore();
            let member = (lon_lat(fix.position), driver.as_str());
            sets.entry((vehicle, self.period_of(fix.at))).or_default().push(member);
        }
        for ((vehicle, period), members) in sets {
            let key = self.set_key(vehicle, period);
            commands.cmd("GEOADD").arg(&key).arg(&members).ignore();
            commands.pexpire(&key, set_lifetime_ms as i64).ignore();
            let drivers: Vec<_> = members.iter().map(|(_, driver)| *driver).collect();
            commands.zrem(self.set_key(vehicle, period - 1), drivers).ignore();
        }
    }

    pub(super) fn write_riders(
        &self,
        riders: &FxHashMap<RideId, Option<(Sighting, Duration)>>,
        commands: &mut Pipeline,
    ) {
        for (ride, shared) in riders {
            let Some((Sighting { at, position, heading, speed_mps }, keep_for)) = *shared else {
                commands.del(self.rider_key(ride)).ignore();
                continue;
            };
            let (phone_at, accuracy_m, plausible) = (at, None, true);
            let fix = TripFix { at, phone_at, position, accuracy_m, speed_mps, heading, plausible };
            let lifetime_ms = keep_for.as_millis() as u64;
            commands.pset_ex(self.rider_key(ride), pack(&fix), lifetime_ms).ignore();
        }
    }

    async fn read_fixes(&self, keys: Vec<String>) -> Vec<Option<TripFix>> {
        let values = self.redis.run(redis::pipe().cmd("MGET").arg(keys)).await;
        let (values,): (Vec<Option<Vec<u8>>>,) = values.unwrap_or_default();
        values.into_iter().map(|bytes| unpack(&bytes?)).collect()
    }
}

#[async_trait]
impl SharedPositions for RedisCity {
    fn put_driver(
        &self,
        driver: &DriverId,
        vehicle: &VehicleClass,
        fix: TripFix,
        keep_for: Duration,
    ) {
        let copy = DriverCopy { vehicle: vehicle.clone(), fix, keep_for };
        if !self.queue(|unsent| drop(unsent.drivers.insert(driver.clone(), copy))) {
            self.note_dropped(1);
        }
    }

    async fn driver(&self, driver: &DriverId) -> Option<TripFix> {
        self.read_fixes(vec![self.driver_key(driver.as_str())]).await.pop()?
    }

    async fn drivers_near(
        &self,
        vehicle: &VehicleClass,
        centre: Position,
        radius_m: f64,
        most: usize,
        now: Timestamp,
    ) -> Vec<(DriverId, TripFix)> {
        let mut searches = redis::pipe();
        for period in [self.period_of(now) - 1, self.period_of(now)] {
            searches.cmd("GEOSEARCH").arg(self.set_key(vehicle, period));
            searches.arg(("FROMLONLAT", lon_lat(centre)));
            searches.arg(("BYRADIUS", radius_m * RADIUS_MARGIN + 1.0, "m", "ASC", "COUNT", most));
        }
        let sets: Vec<Vec<String>> = self.redis.run(&searches).await.unwrap_or_default();
        let mut drivers = sets.concat();
        if drivers.is_empty() {
            return Vec::new();
        }
        drivers.sort_unstable();
        drivers.dedup();
        let fixes = self.read_fixes(drivers.iter().map(|id| self.driver_key(id)).collect()).await;
        let mut found: Vec<(DriverId, TripFix)> = std::iter::zip(drivers, fixes)
            .filter_map(|(driver, fix)| driver.parse().ok().zip(fix))
            .collect();
        // Distances are never negative, so their bits sort as they do.
        found.sort_by_cached_key(|(_, fix)| centre.distance_m(fix.position).to_bits());
        found.truncate(most);
        found
    }

    fn put_rider(&self, ride: &RideId, sighting: Sighting, keep_for: Duration) {
        self.queue(|unsent| {
            unsent.riders.insert(ride.clone(), Some((sighting, keep_for)));
        });
    }

    fn forget_rider(&self, ride: &RideId) {
        self.queue(|unsent| {
            unsent.riders.insert(ride.clone(), None);
        });
    }

    async fn rider(&self, ride: &RideId) -> Option<Sighting> {
        let TripFix { at, position, heading, speed_mps, .. } =
            self.read_fixes(vec![self.rider_key(ride)]).await.pop()??;
        Some(Sighting { at, position, heading, speed_mps })
    }
}
