//! The live map, the job board and the service levels, against a look at every car and ride.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use pothik_city::{CarsInView, Column, ServiceLevel};
use pothik_geo::{BoundingBox, Position};
use pothik_rides::{Channel, Concern, Payment, Ride, RideStatus, Step, StepFacts};
use pothik_units::{DriverState, RideId, Timestamp};
use serde_json::json;

use crate::Backend;
use crate::issuer::{Issuer, card};
use crate::world::{TO_THE_END, World, at, id, seconds};

crate::on_every_store!(
    a_ride_needs_attention_for_as_long_as_its_trouble_lasts,
    a_finished_trip_needs_attention_without_its_fare_or_its_money,
    a_column_shows_fifty_rides_and_counts_them_all,
);

async fn by_time_wanted(world: &World) -> Vec<Ride> {
    let mut rides = world.city.store().rides(None, u32::MAX).await.unwrap();
    rides.sort_by_key(|ride| (ride.wanted_at(), ride.id.clone()));
    rides
}

pub(crate) async fn assert_overviews_agree_with_the_rides(world: &World) {
    use RideStatus::{Accepted, Arrived, Matching, OnTrip, Requested};
    let rides = by_time_wanted(world).await;
    let column = |statuses: &[RideStatus]| {
        let all = rides.iter().filter(|ride| statuses.contains(&ride.status));
        Column { count: all.clone().count() as u64, first: all.take(50).cloned().collect() }
    };
    let board = world.city.board(world.now).await.unwrap();
    assert_eq!(board.waiting, column(&[Matching]));
    assert_eq!(board.later, column(&[Requested]));
    assert_eq!(board.running, column(&[Accepted, Arrived, OnTrip]));

    let view = BoundingBox::around([at(0.0), at(2.0)]).unwrap().grown_m(10.0);
    let map = world.city.live_map(view, world.now).await.unwrap();
    let in_view =
        rides.iter().filter(|ride| ride.status == Matching && view.contains(ride.pickup()));
    assert!(map.waiting.iter().map(|ride| &ride.id).eq(in_view.map(|ride| &ride.id)));
    assert_eq!(map.waiting_in_city as u64, board.waiting.count);

    // Uneven, as on a day when the clocks change.
    let borders =
        [0, 600, 2400, 3000, 3900].map(|after_s| world.now - seconds(3300) + seconds(after_s));
    let (total, periods) = world.city.service_levels(&borders).await.unwrap();
    assert_level(&total, &rides, borders[0], borders[4]);
    assert_eq!(periods.len(), 4);
    for (period, ends) in periods.iter().zip(borders.windows(2)) {
        assert_level(period, &rides, ends[0], ends[1]);
    }
}

fn assert_level(level: &ServiceLevel, rides: &[Ride], from: Timestamp, until: Timestamp) {
    let rides = rides.iter().filter(|ride| (from..until).contains(&ride.wanted_at()));
    let (served, unserved): (Vec<_>, Vec<_>) = rides.partition(|ride| ride.started_at.is_some());
    let ended_in = |status| unserved.iter().filter(|ride| ride.status == status).count();
    let (lost, cancelled) = (ended_in(RideStatus::NoDriver), ended_in(RideStatus::Cancelled));
    assert_eq!(
        [level.booked, level.served, level.lost, level.cancelled],
        [served.len() + unserved.len(), served.len(), lost, cancelled].map(|count| count as u64)
    );
    let completed = served
        .iter()
        .filter(|ride| matches!(ride.status, RideStatus::Completed | RideStatus::Paid));
    let fares = completed.filter_map(|ride| Some(ride.fare.as_ref()?.total().minor_units));
    assert_eq!(level.fares, fares.sum::<i64>());

    let waited = served.iter().filter(|ride| ride.channel != Channel::Street);
    let mut waits_s: Vec<_> = waited
        .filter_map(|ride| Some(ride.arrived_at?.since(ride.wanted_at()).as_secs() as u32))
        .collect();
    waits_s.sort();
    let covers_nine_in_ten = |wait_s: &&u32| {
        waits_s.iter().filter(|other| other <= wait_s).count() * 10 >= waits_s.len() * 9
    };
    assert_eq!(level.wait_p90_s(), waits_s.iter().find(covers_nine_in_ten).copied());
    let mean_s = f64::from(waits_s.iter().sum::<u32>()) / waits_s.len() as f64;
    assert_eq!(level.wait_mean_s(), Some(mean_s).filter(|mean_s| !mean_s.is_nan()));
}

async fn attention(world: &World) -> Vec<(Concern, RideId)> {
    let column = world.city.board(world.now).await.unwrap().attention;
    assert_eq!(column.count, column.first.len() as u64);
    column.first.into_iter().map(|(concern, ride)| (concern, ride.id)).collect()
}

async fn a_ride_needs_attention_for_as_long_as_its_trouble_lasts(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let taken = world.assigned_ride("dev", Payment::Cash).await;
    let unserved = world.book("bob", at(9.5), at(3.5)).await;
    let declined = world.book_as(world.rider("cal"), None, card("declined")).await.unwrap();
    Issuer::default().serve(&world).await;
    assert_eq!(attention(&world).await, [(Concern::PaymentFailed, declined.clone())]);
    world.city.cancel(&world.rider("cal"), &declined, None).await.unwrap();
    world.wait(60).await;
    assert_eq!(attention(&world).await, []);

    world.phones.clear();
    world.wait(31).await;
    let expected = [(Concern::WaitingLong, unserved.clone()), (Concern::CarSilent, taken.clone())];
    assert_eq!(attention(&world).await, expected);
    world.phones.insert(id("dev"), at(0.5));
    world.wait(200).await;
    let expected = [(Concern::PickupLate, taken.clone()), (Concern::NoDriver, unserved)];
    assert_eq!(attention(&world).await, expected);
    world.steps("dev", &taken, &TO_THE_END).await;
    world.city.go_offline(&world.driver("dev"), &id("dev")).await.unwrap();
    world.phones.clear();
    world.wait(15 * 60 + 1).await;
    assert_eq!(attention(&world).await, []);

    let pickup_at = Some(world.now + seconds(60 * 60));
    let later = world.book_as(world.rider("dia"), pickup_at, Payment::Cash).await.unwrap();
    world.wait(35 * 60).await;
    world.window().await;
    assert_eq!(attention(&world).await, [(Concern::AtRisk, later)]);
}

async fn a_finished_trip_needs_attention_without_its_fare_or_its_money(backend: Backend) {
    let mut world = World::priced(&backend, json!({"pricing": "metered"}), |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    world.steps("dev", &ride, &TO_THE_END[..2]).await;
    world.phones.clear();
    world.now += seconds(300);
    let unpaid = StepFacts { is_left_unpaid: true, ..StepFacts::default() };
    world.city.advance(&world.driver("dev"), &ride, Step::Complete, unpaid).await.unwrap();
    assert_eq!(attention(&world).await, []);
    // No node has applied its deadline.
    world.now = world.ride(&ride).await.deadline().unwrap() + seconds(31);
    assert_eq!(attention(&world).await, [(Concern::FareMissing, ride.clone())]);
    world.wait(0).await;
    assert_eq!(attention(&world).await, [(Concern::PaymentFailed, ride)]);
    world.wait(12 * 3600).await;
    assert_eq!(attention(&world).await, []);
}

async fn a_column_shows_fifty_rides_and_counts_them_all(backend: Backend) {
    let world = World::new(&backend).await;
    for number in 0..52 {
        for pickup_at in [None, Some(world.now + seconds(7200 - number * 60))] {
            world.book_as(world.staff(), pickup_at, Payment::Cash).await.unwrap();
        }
    }
    assert_overviews_agree_with_the_rides(&world).await;
    let board = world.city.board(world.now + seconds(61)).await.unwrap();
    assert_eq!([board.waiting.count, board.later.count, board.attention.count], [52; 3]);
    assert_eq!([board.later.first.len(), board.attention.first.len()], [50; 2]);
}

/// By the usual formula for a web map's tiles.
fn tile_of(position: Position, zoom: i32) -> (i64, i64) {
    let down = (1.0 - position.lat().to_radians().tan().asinh() / PI) / 2.0;
    let [x, y] = [(position.lon() + 180.0) / 360.0, down].map(|share| share * 2_f64.powi(zoom));
    (x as i64, y as i64)
}

#[tokio::test]
async fn a_view_holds_each_of_its_cars_once_alone_or_in_the_cluster_of_its_tile() {
    let (mut world, mut random) =
        (World::new(&Backend::memory()).await, fastrand::Rng::with_seed(3));
    let mut anywhere = || at(random.f64() * 11.0).moved_m(0.0, random.f64() * 600.0 - 200.0);
    for number in 0..2000 {
        world.add_driver(&format!("d{number}"), anywhere()).await;
    }
    let mut rides = BTreeMap::new();
    for driver in world.phones.keys().step_by(40) {
        let ride = world.book_as(world.staff(), None, Payment::Cash).await.unwrap();
        world.city.assign(&world.staff(), &ride, driver, None).await.unwrap();
        rides.insert(driver, ride);
    }

    let mut clustered_views = 0;
    for _ in 0..30 {
        let view = BoundingBox::around([anywhere(), anywhere()]).unwrap().grown_m(150.0);
        let in_view: Vec<_> = world.phones.iter().filter(|(_, at)| view.contains(**at)).collect();
        let map = world.city.live_map(view, world.now).await.unwrap();
        let states = [DriverState::Available, DriverState::EnRoute, DriverState::OnTrip];
        assert_eq!(states.map(|state| map.cars_in_city(state)), [1950, 50, 0]);
        let clusters = match map.cars {
            CarsInView::Each(cars) => {
                let mut shown: Vec<_> =
                    cars.iter().map(|car| (&car.driver, car.ride.as_ref())).collect();
                shown.sort();
                let expected = in_view.iter().map(|(driver, _)| (*driver, rides.get(driver)));
                assert!(shown.len() <= 500 && shown.into_iter().eq(expected));
                continue;
            }
            CarsInView::Clustered(clusters) => clusters,
        };
        clustered_views += 1;
        assert!(in_view.len() > 500);

        // The finest zoom at which the view is at most 24 tiles across.
        let [(west, south), (east, north)] =
            [view.south_west(), view.north_east()].map(|corner| tile_of(corner, 40));
        let fits = |zoom: &i32| (east - west).max(south - north) <= 24 << (40 - zoom);
        let zoom = (0..24).rfind(fits).unwrap();
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        in_view.iter().for_each(|car| tiles.entry(tile_of(*car.1, zoom)).or_default().push(*car));
        assert_eq!(clusters.len(), tiles.len());
        for cluster in clusters {
            let cars = tiles.remove(&tile_of(cluster.centre, zoom)).unwrap();
            let available = cars.iter().filter(|(driver, _)| !rides.contains_key(driver)).count();
            assert_eq!([cluster.count, cluster.available], [cars.len() as u32, available as u32]);
            let [lat, lon] = [Position::lat, Position::lon]
                .map(|part| cars.iter().map(|(_, at)| part(**at)).sum::<f64>() / cars.len() as f64);
            assert!(cluster.centre.distance_m(Position::wrapping(lat, lon)) < 0.1);
        }
    }
    assert!((5..25).contains(&clustered_views), "both forms should be tried: {clustered_views}");
}
