//! The oracle is a city whose true speeds the test knows.

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use jiff::tz::TimeZone;
use pothik_geo::Position;
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use pothik_roads::{Roads, Router};
use pothik_traffic::{
    Check, LearnedSpeeds, Lessons, PastTrip, Score, Slot, UnreadableSpeeds, Unusable, UsualSpeeds,
};
use pothik_units::{Timestamp, VehicleClass};

use crate::drives;
use crate::town::{GRID, assert_near, cars, conditions, leg, monday, seconds};

const RUSH: f64 = 8.0;
const NOON: f64 = 12.0;

/// Everything takes half as long again as the map says, and the west twice that in the rush hour.
fn truth(roads: &Roads, hour: f64) -> Router {
    let (router, border) = (cars(roads), GRID.at(10.0, 0.0).lon());
    let mut times = router.base_times();
    for edge in router.map().edges() {
        let is_jammed = hour == RUSH && edge.position_at(0.5).lon() < border;
        times.travel_s[edge.id().index()] *= if is_jammed { 3.0 } else { 1.5 };
    }
    router.reweighted(&times)
}

fn trips(roads: &Roads, hour: f64, count: usize, seed: u64) -> Vec<PastTrip> {
    let mut random = Rng::with_seed(seed);
    let trips = drives::routes(&truth(roads, hour), count, &mut random).into_iter().map(|route| {
        let started_at = monday(hour + random.f64());
        PastTrip {
            started_at,
            pickup: route.points[0].position,
            dropoff: route.points[route.points.len() - 1].position,
            duration: Some(route.duration),
            trace: drives::trace(&route, started_at, seconds(15), 8.0, &mut random),
        }
    });
    trips.collect()
}

/// Through the stored format.
fn learn(roads: &Roads, trips: &[PastTrip]) -> LearnedSpeeds {
    let mut lessons = Lessons::new(roads, TimeZone::UTC);
    assert!(trips.iter().filter(|trip| lessons.add(trip).is_ok()).count() * 10 > trips.len() * 9);
    LearnedSpeeds::from_json(&lessons.learn(|_, _| ()).unwrap().to_json()).unwrap()
}

fn score(roads: &Roads, learned: Option<&LearnedSpeeds>, trips: &[PastTrip]) -> Score {
    let usual = UsualSpeeds::new(roads, learned.cloned().map(Arc::new));
    let mut check = Check::new(&usual, TimeZone::UTC, 300.0);
    trips.iter().for_each(|trip| check.add(trip).unwrap());
    check.score(|_, _| ()).unwrap()
}

/// From two ends and a duration, where drivers differ by 15% and one meter in twenty is left running.
static FROM_ENDS: LazyLock<LearnedSpeeds> = LazyLock::new(|| {
    let (roads, mut random) = (GRID.roads(), Rng::with_seed(9));
    let mut trips = [trips(&roads, RUSH, 700, 1), trips(&roads, NOON, 700, 2)].concat();
    for trip in &mut trips {
        let slowness = (drives::gaussian(&mut random) * 0.15).exp()
            * if random.f64() < 0.05 { 4.0 } else { 1.0 };
        (trip.duration, trip.trace) =
            (trip.duration.map(|duration| duration.mul_f64(slowness)), Vec::new());
    }
    learn(&roads, &trips)
});

#[test]
fn ends_and_durations_teach_where_and_when_it_is_slow() {
    let roads = GRID.roads();
    for hour in [RUSH, NOON] {
        let unseen = trips(&roads, hour, 200, 3);
        let (before, after) =
            (score(&roads, None, &unseen), score(&roads, Some(&FROM_ENDS), &unseen));
        assert!(before.median_error > 0.3 && after.median_error < 0.06, "{before:?}, {after:?}");
    }
}

#[test]
fn a_few_traces_teach_as_much() {
    let roads = GRID.roads();
    let learned =
        learn(&roads, &[trips(&roads, RUSH, 120, 1), trips(&roads, NOON, 120, 2)].concat());
    for hour in [RUSH, NOON] {
        let after = score(&roads, Some(&learned), &trips(&roads, hour, 200, 3));
        assert!(after.median_error < 0.06, "{after:?}");
    }
}

#[test]
fn they_carry_over_to_other_days_and_to_roads_of_a_newer_map() {
    // Twice as many streets: every id is another, and half of the roads are new.
    let newer = StreetGrid::new(41, 41, 100.0).roads();
    for hour in [RUSH, NOON] {
        let mut unseen = trips(&newer, hour, 150, 4);
        unseen.iter_mut().for_each(|trip| trip.started_at += seconds(3 * 86_400));
        let after = score(&newer, Some(&FROM_ENDS), &unseen);
        assert!(after.median_error < 0.1, "{after:?}");
    }
}

#[test]
fn the_metric_follows_the_citys_clock_and_unseen_nights_are_quicker() {
    let roads = GRID.roads();
    let mut conditions = conditions(&roads);
    conditions.set_learned(&roads, Some(FROM_ENDS.clone()));
    let mut west_s = |hour| {
        conditions.install(&roads, monday(hour));
        leg(&cars(&roads), GRID.at(1.0, 1.5), GRID.at(6.0, 15.5)).unwrap().duration.as_secs_f64()
    };
    let (rush_s, noon_s, night_s) = (west_s(RUSH + 0.5), west_s(NOON + 0.5), west_s(3.0));
    assert_near(rush_s / noon_s, 2.0, 0.12);
    assert!(night_s < noon_s);

    let new_york = TimeZone::get("America/New_York").unwrap();
    let slot = |text: &str| Slot::at(text.parse().unwrap(), &new_york);
    assert_eq!(
        slot("2026-03-02T13:00:00Z"),
        slot("2026-03-09T12:14:00Z"),
        "08:00, before and after the clocks change"
    );
    assert_ne!(slot("2026-03-02T13:00:00Z"), slot("2026-03-02T13:15:00Z"));
}

#[test]
fn a_week_of_trips_teaches_that_sunday_has_no_rush_hour() {
    let roads = GRID.roads();
    let morning = |day: u64, seed| {
        let (like, later_s) =
            if day == 6 { (NOON, day * 86_400 - 4 * 3600) } else { (RUSH, day * 86_400) };
        let moved = |trip: PastTrip| PastTrip {
            started_at: trip.started_at + seconds(later_s),
            trace: Vec::new(),
            ..trip
        };
        trips(&roads, like, 80, seed).into_iter().map(moved).collect::<Vec<_>>()
    };
    let learned = learn(&roads, &(0..7).flat_map(|day| morning(day, day)).collect::<Vec<_>>());
    for day in [2, 6] {
        let after = score(&roads, Some(&learned), &morning(day, 99));
        assert!(after.median_error < 0.1, "day {day}: {after:?}");
    }
}

#[test]
fn learning_twice_gives_the_same_speeds() {
    let roads = GRID.roads();
    let trips = trips(&roads, RUSH, 30, 1);
    assert_eq!(learn(&roads, &trips).to_json(), learn(&roads, &trips).to_json());
}

/// Every grouping of format 1, each adding its own power of two in thousandths. Never edit it.
const FORMAT_1: &str = r#"{"format":1,"layers":[
    {"grouping":{"by":"city"},"curves":[{"period_h":24,"knots":1},{"period_h":24,"knots":2}],"groups":[[[0,0,0,0],[1,0,960]]]},
    {"grouping":{"by":"turns"},"curves":[{"period_h":24,"knots":1}],"groups":[[[0,0,0,0],[700]]]},
    {"grouping":{"by":"class"},"curves":[{"period_h":168,"knots":1}],"groups":[[[3,0,0,0],[2]]]},
    {"grouping":{"by":"speed"},"curves":[{"period_h":24,"knots":1}],"groups":[[[6,0,0,0],[4]]]},
    {"grouping":{"by":"square","side_m":800},"curves":[{"period_h":24,"knots":1}],"groups":[[[3305,11498,0,0],[8]]]},
    {"grouping":{"by":"flow","side_m":800},"curves":[{"period_h":24,"knots":1}],"groups":[[[3305,11498,2,0],[16]]]},
    {"grouping":{"by":"street","side_m":800},"curves":[{"period_h":24,"knots":1}],"groups":[[[3305,11498,1,2659403885],[32]]]},
    {"grouping":{"by":"way"},"curves":[{"period_h":24,"knots":1}],"groups":[[[1,0,0,0],[64]]]},
    {"grouping":{"by":"edge"},"curves":[{"period_h":24,"knots":1}],"groups":[[[97,98,0,0],[128]]]}]}"#;

#[test]
fn the_first_stored_format_still_means_the_same() {
    let roads = AsciiMap::new("a-b").way("ab", "highway=primary").roads();
    let usual = UsualSpeeds::new(
        &roads,
        Some(Arc::new(LearnedSpeeds::from_json(FORMAT_1.as_bytes()).unwrap())),
    );
    let (router, slot) = (cars(&roads), Slot::at(monday(6.0), &TimeZone::UTC));
    let (times, base) = (usual.times(&router, slot), router.base_times());
    // The slot's middle is 06:07:30, which is 490 of the 960 that the curve reaches at noon.
    let thousandths = |ratio: f32| (ratio.ln() * 1000.0).round();
    assert_eq!(
        [0, 1].map(|edge| thousandths(times.travel_s[edge] / base.travel_s[edge])),
        [745.0, 505.0]
    );
    assert_eq!(thousandths(times.turn_scale), 1191.0);
    // An auto-rickshaw is slower than a car on an empty road, and as slow in a jam.
    let cng = roads.router(&"cng".parse::<VehicleClass>().unwrap()).unwrap();
    assert!(cng.base_times().travel_s[0] > base.travel_s[0]);
    assert_eq!(usual.times(&cng, slot).travel_s[0], times.travel_s[0]);
}

#[test]
fn damaged_or_newer_speeds_are_refused() {
    let read = |json: &str| LearnedSpeeds::from_json(json.as_bytes()).unwrap_err();
    assert_eq!(read(r#"{"format":2,"other":[]}"#), UnreadableSpeeds::Newer(2));
    for damaged in [
        &FORMAT_1[..200],
        &FORMAT_1.replace("[1,0,960]", "[1]"),
        &FORMAT_1.replace("\"knots\":2", "\"knots\":60000"),
    ] {
        assert!(matches!(read(damaged), UnreadableSpeeds::Damaged(_)));
    }
}

fn trip(pickup: Position, dropoff: Position, duration_s: Option<u64>) -> PastTrip {
    PastTrip {
        started_at: Timestamp::default(),
        pickup,
        dropoff,
        duration: duration_s.map(seconds),
        trace: Vec::new(),
    }
}

#[test]
fn a_check_scores_just_the_rows_that_it_promises() {
    let map = AsciiMap::new(
        "
        a1---------2b

        c-----------d",
    )
    .ways("ab")
    .way("cd", "highway=motorway");
    let (roads, (from, to)) = (map.roads(), (map.at('1'), map.at('2')));
    let usual = UsualSpeeds::new(&roads, None);
    let mut check = Check::new(&usual, TimeZone::UTC, 150.0);
    assert_eq!(check.score(|_, _| ()), None);
    assert_eq!(check.add(&trip(from, to, None)), Err(Unusable::NoDuration));
    assert_eq!(check.add(&trip(from, to, Some(59))), Err(Unusable::OddDuration));
    assert_eq!(check.add(&trip(from, to, Some(7201))), Err(Unusable::OddDuration));
    assert_eq!(
        check.add(&trip(from.moved_m(0.0, 151.0), to, Some(100))),
        Err(Unusable::FarFromRoad)
    );
    // The ETA is 144 s, and no car stops on the motorway.
    for trip in [
        trip(from.moved_m(0.0, 149.0), to, Some(60)),
        trip(from, to, Some(7200)),
        trip(from, to, Some(144)),
        trip(map.at('c'), to, Some(144)),
    ] {
        check.add(&trip).unwrap();
    }
    let score = check.score(|_, _| ()).unwrap();
    assert_eq!((score.trips, score.unroutable), (4, 1));
    assert_near(score.median_error, (0.98 + 1.0) / 2.0, 0.001);
    assert_near(score.mean_error, (1.4 + 0.98 + 0.0 + 1.0) / 4.0, 0.001);
}

#[test]
fn trips_that_teach_nothing_say_why() {
    let mut lessons = Lessons::new(&GRID.roads(), TimeZone::UTC);
    let (from, to) = (GRID.at(1.0, 1.5), GRID.at(15.0, 1.5));
    assert_eq!(lessons.add(&trip(from, to, None)), Err(Unusable::NoDuration));
    assert_eq!(lessons.add(&trip(from, to, Some(0))), Err(Unusable::OddDuration));
    assert_eq!(lessons.add(&trip(from, to, Some(40))), Err(Unusable::OddSpeed));
    assert_eq!(lessons.add(&trip(from, from, Some(600))), Err(Unusable::OddSpeed));
    assert_eq!(lessons.add(&trip(from, GRID.at(22.0, 1.0), Some(600))), Err(Unusable::FarFromRoad));
    assert!(lessons.learn(|_, _| ()).is_none());
    lessons.add(&trip(from, to, Some(600))).unwrap();
    assert!(
        score(&GRID.roads(), lessons.learn(|_, _| ()).as_ref(), &[trip(from, to, Some(600))])
            .median_error
            < 0.02
    );
}
