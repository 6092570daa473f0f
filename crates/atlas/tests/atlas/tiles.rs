use fastrand::Rng;
use geo::{Contains, Distance, Euclidean, LineString, Point, Polygon};
use pothik_atlas::TileId;

use crate::decode::{EXTENT, View};
use crate::sketch::{Metres, Sketch, at, square};

fn plane((east_m, north_m): Metres) -> Point {
    Point::new(east_m.into(), north_m.into())
}

fn line(points: &[Metres]) -> LineString {
    points.iter().copied().map(plane).collect()
}

/// A pixel's width where the sketches are.
fn pixel_m(zoom: u8) -> f64 {
    40_030_000.0 * at((0, 0)).lat().to_radians().cos() / 512.0 / f64::from(1 << zoom)
}

/// Closed and anticlockwise, within `reach_m` of the origin.
fn star(random: &mut Rng, reach_m: f64) -> Vec<Metres> {
    let mut point = |step: i32| {
        let ((sin, cos), radius_m) =
            (f64::from(step * 6).to_radians().sin_cos(), reach_m * (0.5 + random.f64() / 2.0));
        ((radius_m * cos) as i32, (radius_m * sin) as i32)
    };
    let mut ring: Vec<_> = (0..60).map(&mut point).collect();
    ring.push(ring[0]);
    ring
}

/// Compares tiles at every zoom with the truth, away from the shores.
fn check_water(sketch: &Sketch, shores: &[&[Metres]], is_water: impl Fn(Point) -> bool) {
    let (atlas, mut random, mut counts) = (sketch.atlas(), Rng::with_seed(2), [0, 0]);
    for _ in 0..400 {
        let (zoom, spot) = (random.u8(9..=16), (random.i32(-2500..2500), random.i32(-2500..2500)));
        if shores
            .iter()
            .all(|shore| Euclidean.distance(&plane(spot), &line(shore)) > 2.0 + pixel_m(zoom))
        {
            let is_drawn = View::of(&atlas, zoom, at(spot)).is_water();
            assert_eq!(is_drawn, is_water(plane(spot)), "{spot:?} at zoom {zoom}");
            counts[usize::from(is_drawn)] += 1;
        }
    }
    assert!(counts.iter().all(|count| *count > 30), "{counts:?}");
}

#[test]
fn a_lake_in_pieces_keeps_its_island() {
    let (mut sketch, mut random) = (Sketch::default(), Rng::with_seed(1));
    let (shore, island) = (star(&mut random, 2400.0), star(&mut random, 1000.0));
    let backwards: Vec<_> = shore[20..].iter().rev().copied().collect();
    let ways = [&island[..], &shore[..=20], &backwards].map(|piece| sketch.way(piece, ""));
    sketch.multipolygon(&ways, "natural=water");
    let lake = Polygon::new(line(&shore), vec![line(&island)]);
    check_water(&sketch, &[&shore, &island], |spot| lake.contains(&spot));
}

#[test]
fn the_sea_is_to_the_right_of_a_coast_even_with_a_gap() {
    let (mut sketch, mut random) = (Sketch::default(), Rng::with_seed(1));
    let coast: Vec<_> = (-30..=30).map(|step| (random.i32(-900..-300), -100 * step)).collect();
    let island = square((-2400, 0), 1200);
    for piece in [&coast[..=20], &coast[20..=40], &coast[41..], &island] {
        sketch.way(piece, "natural=coastline");
    }
    sketch.way(&[(3000, -3000), (3000, 3000)], "highway=primary");
    let sea = [&coast[..], &[(-9000, -3000), (-9000, 3000)]].concat();
    let sea = Polygon::new(line(&sea), vec![line(&island)]);
    check_water(&sketch, &[&coast, &island], |spot| sea.contains(&spot));
}

#[test]
fn an_island_city_has_sea_all_round_and_a_coast_that_would_flood_it_is_left_out() {
    let mut coast = star(&mut Rng::with_seed(1), 2400.0);
    let sketch = |coast: &[Metres]| {
        let mut sketch = Sketch::default();
        sketch.way(coast, "natural=coastline");
        sketch.way(&[(0, 0), (500, 0)], "highway=primary");
        sketch
    };
    let land = Polygon::new(line(&coast), vec![]);
    check_water(&sketch(&coast), &[&coast], |spot| !land.contains(&spot));
    coast.reverse();
    assert!(!View::of(&sketch(&coast).atlas(), 14, at((0, 0))).is_water());
}

#[test]
fn a_road_is_drawn_within_a_pixel_with_fewer_points_from_afar() {
    let (mut sketch, mut random) = (Sketch::default(), Rng::with_seed(1));
    let bend = |step: i32| (300.0 * (f64::from(step) / 15.0).sin()) as i32;
    let road: Vec<_> = (0..300).map(|step| (10 * step, bend(step) + random.i32(0..5))).collect();
    for piece in road.windows(2) {
        sketch.way(piece, "highway=motorway");
    }
    let atlas = sketch.atlas();
    for zoom in 5..=16 {
        for &place in road.iter().step_by(7) {
            let view = View::of(&atlas, zoom, at(place));
            let lines = view.layer("roads").flat_map(|road| &road.parts);
            let units = lines
                .map(|line| Euclidean.distance(&Point(view.spot), line))
                .fold(f64::MAX, f64::min);
            assert!(units < EXTENT / 512.0, "{place:?} at zoom {zoom} is {units} off");
        }
    }
    let points = |zoom| {
        View::of(&atlas, zoom, at(road[150]))
            .layer("roads")
            .flat_map(|it| &it.parts)
            .flatten()
            .count()
    };
    assert!(points(6) < points(10) && points(10) < 60, "{} {}", points(6), points(10));
}

#[test]
fn small_things_appear_only_close_up() {
    let mut sketch = Sketch::default();
    sketch.way(&[(-900, 0), (900, 0)], "highway=primary|name=High Road");
    sketch.way(&[(0, -400), (0, 400)], "highway=residential|oneway=yes");
    sketch.way(&[(-900, 5), (900, 5)], "railway=rail");
    sketch.way(&[(-900, 9), (900, 9)], "railway=subway|tunnel=yes");
    sketch.way(&square((-300, -300), 600), "leisure=park|name=Long Park");
    sketch.way(&square((-10, -10), 20), "building=yes|addr:housenumber=7");
    let atlas = sketch.atlas();
    let [far, middle, close] = [10, 13, 16].map(|zoom| View::of(&atlas, zoom, at((0, 0))));
    assert_eq!(far.values("roads", "class"), ["primary"]);
    assert_eq!(middle.values("roads", "class"), ["minor", "primary"]);
    assert_eq!(close.values("rail", "class"), ["rail"]);
    assert_eq!(far.values("land", "class"), ["park"]);
    assert_eq!(middle.values("line_names", "name"), ["High Road"]);
    assert_eq!(
        [&far, &middle].map(|view| view.values("places", "name")),
        [vec![], vec!["Long Park"]]
    );
    assert_eq!([&middle, &close].map(|view| view.layer("buildings").count()), [0, 1]);
    assert_eq!(close.values("house_numbers", "name"), ["7"]);
    assert!(View::of(&atlas, 14, at((9000, 0))).features.is_empty());
}

#[test]
fn only_tiles_of_the_world_have_ids() {
    assert!(TileId::new(16, 65_535, 0).is_ok());
    for (zoom, x, y) in [(0, 1, 0), (3, 0, 8), (17, 0, 0), (255, 0, 0)] {
        assert!(TileId::new(zoom, x, y).is_err());
    }
}
