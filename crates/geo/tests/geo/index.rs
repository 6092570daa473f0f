use std::collections::BTreeMap;

use fastrand::Rng;
use pothik_geo::{Position, SpatialIndex};
use pothik_units::DriverId;

use crate::at;

fn scattered(random: &mut Rng, centre: Position, spread_m: f64) -> Position {
    let mut offset_m = || (random.f64() * 2.0 - 1.0) * spread_m;
    centre.moved_m(offset_m(), offset_m())
}

/// Moves, hides, removes and expires drivers at random, and compares each search with a scan.
fn check_against_brute_force(seed: u64, centre: Position, spread_m: f64) {
    let mut random = Rng::with_seed(seed);
    let mut index = SpatialIndex::<u32, u32>::default();
    let mut placed = BTreeMap::<u32, (Position, u32)>::new();
    for step in 1..=12_000 {
        let driver = random.u32(..1500);
        match random.u8(..10) {
            0 => {
                index.remove(&driver);
                placed.remove(&driver);
            }
            1 => {
                index.entry(&driver, || driver).unplace();
                placed.remove(&driver);
            }
            _ => {
                let position = match placed.get(&driver) {
                    Some(&(last, _)) if random.bool() => scattered(&mut random, last, 40.0),
                    _ => scattered(&mut random, centre, spread_m),
                };
                let tag = random.u32(..3);
                index.entry(&driver, || driver).place(position, tag);
                placed.insert(driver, (position, tag));
            }
        }
        if step % 5000 == 0 {
            index.retain(|mut entry| *entry.value() % 50 == 0);
            placed.retain(|driver, _| driver % 50 == 0);
        }
        if step % 100 != 0 {
            continue;
        }
        let from = scattered(&mut random, centre, spread_m * 1.2);
        let radius_m = if random.bool() { random.f64() * spread_m } else { f64::INFINITY };
        let (limit, refused_tag) = (random.usize(..80), random.u32(..4));
        let layers = if random.bool() { 0..4 } else { random.u32(..2)..random.u32(2..4) };
        let mut expected: Vec<f64> = placed
            .values()
            .filter(|(_, tag)| *tag != refused_tag && layers.contains(tag))
            .map(|(position, _)| from.distance_m(*position))
            .filter(|distance_m| *distance_m <= radius_m)
            .collect();
        expected.sort_by(f64::total_cmp);
        expected.truncate(limit);
        let found: Vec<_> = index
            .nearest_in(layers, from, radius_m, limit, |tag, _, _| tag != refused_tag)
            .collect();
        assert_eq!(found.len(), expected.len(), "seed {seed}, step {step}");
        for (found, expected_m) in found.iter().zip(expected) {
            let (position, tag) = placed[found.key];
            assert_eq!((found.key, tag == refused_tag), (found.value, false));
            for distance_m in [found.distance_m, from.distance_m(position)] {
                assert!((distance_m - expected_m).abs() < 0.03 + expected_m * 1e-5, "seed {seed}");
            }
        }
    }
}

#[test]
fn searches_agree_with_brute_force_all_over_the_world() {
    let places = [
        (at(23.78, 90.40), 8000.0),
        (at(0.0, 0.0), 3000.0),
        (at(45.0, 90.0), 200.0),
        (at(-16.8, 180.0), 5000.0),
        (at(78.22, 15.63), 60_000.0),
        (at(89.98, 10.0), 2000.0),
        (at(-89.9, -179.0), 9000.0),
        (at(10.0, 170.0), 6_000_000.0),
    ];
    for (seed, (centre, spread_m)) in (0..).zip(places.repeat(3)) {
        check_against_brute_force(seed, centre, spread_m);
    }
}

#[test]
fn ten_thousand_drivers_share_one_spot_and_leave_again() {
    let (stadium, mut index) = (at(23.8069, 90.3636), SpatialIndex::default());
    for driver in 0..10_000 {
        index.entry(&driver, || ()).place(stadium, driver % 2);
    }
    index.entry(&10_000, || ()).place(stadium.moved_m(30.0, 0.0), 1);
    let odd_from = |index: &SpatialIndex<u32, ()>, east_m| -> Vec<u32> {
        let found = index.nearest(stadium.moved_m(east_m, 0.0), 500.0, 3, |tag, _, _| tag == 1);
        found.map(|neighbour| *neighbour.key).collect()
    };
    assert_eq!(odd_from(&index, 0.0), [1, 3, 5]);
    assert_eq!(odd_from(&index, 20.0), [10_000, 1, 3]);
    for driver in 0..10_000 {
        assert_eq!(index.remove(&driver), Some(()));
    }
    assert_eq!(odd_from(&index, 0.0), [10_000]);
}

#[test]
fn a_driver_costs_under_100_bytes_however_long_they_drive() {
    let (mut random, mut index) = (Rng::with_seed(1), SpatialIndex::default());
    for round in 0..3 {
        for number in 0..60_000 {
            let driver = DriverId::new(&format!("driver-{number}")).unwrap();
            let centre = at(23.78, 90.40).moved_m(f64::from(round) * 6000.0, 0.0);
            index.entry(&driver, || 0_u64).place(scattered(&mut random, centre, 10_000.0), 0);
        }
        assert!(index.heap_bytes() / index.iter().len() < 100);
    }
}
