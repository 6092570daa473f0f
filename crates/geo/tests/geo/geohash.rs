use pothik_geo::Geohash;

use crate::at;

#[test]
fn dhaka_and_the_block_around_it() {
    assert_eq!(Geohash::new(at(23.78, 90.40), 7).to_string(), "wh0r315");
    let cell: Geohash = "WH0R31".parse().unwrap();
    let row = |north| [-1, 0, 1].map(|east| cell.neighbour(east, north).unwrap().to_string());
    assert_eq!(
        [1, 0, -1].map(|north| row(north).join(" ")),
        ["wh0r2f wh0r34 wh0r36", "wh0r2c wh0r31 wh0r33", "wh0r2b wh0r30 wh0r32"]
    );
}

#[test]
fn neighbours_cross_the_date_line_but_not_a_pole() {
    let corner = Geohash::new(at(90.0, 180.0), 3);
    assert_eq!(corner.to_string(), "zzz");
    assert_eq!(corner.neighbour(1, 0).unwrap().to_string(), "bpb");
    assert_eq!(corner.neighbour(0, 1), None);
}

#[test]
fn other_text_is_refused() {
    for text in ["", "wha", "wh0r315wh0r31", "é"] {
        assert!(text.parse::<Geohash>().is_err(), "{text}");
    }
}

#[test]
fn the_published_vectors_hold() {
    let Some(path) = pothik_units::test_data::file("geohash-testcases.csv") else { return };
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.lines().count() > 4000);
    for line in text.lines().skip(1) {
        let [hash, lat, lon] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let position = at(lat.parse().unwrap(), lon.parse().unwrap());
        for length in 1..=hash.len() {
            let cell = Geohash::new(position, length as u8);
            assert_eq!(cell.to_string(), hash[..length]);
            assert_eq!(hash[..length].parse(), Ok(cell));
            assert!(cell.centre().distance_m(position) <= Geohash::reach_m(length as u8) * 1.001);
        }
    }
}
