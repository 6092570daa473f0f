//! Tariffs and fares.
#![cfg(test)]

use std::time::Duration;

use pothik_rides::{Fare, FareLineKind, Price, Pricing, Surge, Tariff, TripZones};
use pothik_units::{Currency, Timestamp};
use rust_decimal::Decimal;
use serde_json::{Value, json};

const NOON: &str = "2027-03-01T12:00";

fn read(changes: Value) -> Result<Tariff, String> {
    let mut tariff = json!({"base": 40, "per_km": 18, "per_minute": 3, "minimum": 120});
    tariff.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let tariff: Tariff = serde_json::from_value(tariff).map_err(|error| error.to_string())?;
    tariff.validate("BDT".parse().unwrap()).map(|()| tariff)
}

fn price(
    tariff: &Tariff,
    currency: &str,
    at: &str,
    zones: &TripZones,
    trip: (u32, u64),
    surge: f64,
) -> Price {
    let currency: Currency = currency.parse().unwrap();
    let terms = tariff.terms(currency, at.parse().unwrap(), zones);
    let trip = (trip.0, Duration::from_secs(trip.1));
    Price::new(
        currency,
        (1, tariff.pricing),
        (Timestamp::MIN, terms),
        trip,
        Surge::from_multiplier(surge),
    )
}

/// The lines, and then the total.
fn amounts(fare: &Fare) -> Vec<i64> {
    fare.lines.iter().map(|line| line.minor_units).chain([fare.total().minor_units]).collect()
}

fn quoted(changes: Value, currency: &str, trip: (u32, u64), surge: f64) -> Vec<i64> {
    amounts(
        &price(&read(changes).unwrap(), currency, NOON, &TripZones::default(), trip, surge).fare,
    )
}

#[test]
fn a_fare_is_base_distance_and_time_and_is_topped_up_before_surge() {
    assert_eq!(quoted(json!({}), "BDT", (6250, 1230), 1.0), [4000, 11250, 6150, 21400]);
    assert_eq!(quoted(json!({}), "BDT", (500, 60), 1.5), [4000, 900, 300, 6800, 6000, 18000]);
}

#[test]
fn lines_round_in_the_currencys_own_decimals() {
    let yen = json!({"base": 500, "per_km": "400.5", "per_minute": 40, "minimum": 0});
    assert_eq!(quoted(yen, "JPY", (3000, 447), 1.0), [500, 1202, 298, 2000]);
    let dinars = json!({"base": "0.35", "per_km": "0.125", "per_minute": "0.02", "minimum": 0});
    assert_eq!(quoted(dinars, "KWD", (4004, 500), 1.0), [350, 501, 167, 1018]);
}

#[test]
fn waiting_is_charged_by_the_second_once_the_free_time_is_over() {
    let price = price(
        &read(json!({"waiting_per_minute": 6})).unwrap(),
        "BDT",
        NOON,
        &TripZones::default(),
        (6250, 1230),
        1.0,
    );
    let total = |waited_ms| {
        price
            .fare_for(price.distance_m, price.duration, Duration::from_millis(waited_ms))
            .total()
            .minor_units
    };
    assert_eq!(
        [299_000, 300_000, 300_999, 301_000, 360_000].map(total),
        [21400, 21400, 21400, 21410, 22000]
    );
}

#[test]
fn tax_is_within_the_prices_or_on_top_and_commission_leaves_it_alone() {
    for (is_on_top, total, tax, commission) in
        [(false, 21400, 2791, 4222), (true, 24610, 3210, 4780)]
    {
        let tariff = read(json!({"tax_percent": 15, "tax_on_top": is_on_top, "commission_percent": 20, "commission_per_ride": 5})).unwrap();
        let Price { fare, terms, .. } =
            price(&tariff, "BDT", NOON, &TripZones::default(), (6250, 1230), 1.0);
        assert_eq!(
            (fare.total().minor_units, fare.tax, terms.commission(&fare)),
            (total, tax, commission)
        );
    }
}

#[test]
fn a_window_belongs_to_the_day_on_which_it_begins() {
    let tariff = read(json!({
        "holidays": ["2027-03-26", "*-12-16"],
        "windows": [
            {"name": "holiday", "days": ["holiday"], "base": 90},
            {"name": "friday night", "days": ["Fri"], "from": "22:00", "until": "6:00", "base": 80},
            {"name": "night", "from": "22:00", "until": "06:00", "base": 60},
            {"name": "evening", "days": ["monday"], "from": "18:00", "until": "24:00", "surcharge": 5},
        ],
    }))
    .unwrap();
    for (at, window) in [
        ("2027-03-02T21:59:59", None),
        ("2027-03-02T22:00", Some("night")),
        ("2027-03-03T05:59:59", Some("night")),
        ("2027-03-03T06:00", None),
        ("2027-03-05T03:00", Some("night")),
        ("2027-03-05T23:00", Some("friday night")),
        ("2027-03-06T03:00", Some("friday night")),
        ("2027-03-01T18:00", Some("evening")),
        ("2027-03-26T00:00", Some("holiday")),
        ("2027-03-26T23:59", Some("holiday")),
        ("2027-03-27T00:00", Some("friday night")),
        ("2028-03-26T12:00", None),
        ("2031-12-16T12:00", Some("holiday")),
    ] {
        let terms = price(&tariff, "BDT", at, &TripZones::default(), (1000, 60), 1.0).terms;
        assert_eq!(terms.window.as_deref(), window, "{at}");
    }
    assert_eq!(serde_json::from_value::<Tariff>(json!(tariff)).unwrap(), tariff);
}

#[test]
fn a_fixed_fare_is_upfront_never_surges_and_keeps_its_surcharges() {
    let tariff = read(json!({
        "pricing": "metered",
        "fixed_fares": [{"from": "airport", "to": "centre", "amount": 700}, {"from": "port", "to": "centre", "amount": 500, "one_way": true}],
        "surcharges": [{"zone": "airport", "at": "pickup", "amount": 50}],
    }))
    .unwrap();
    let between = |from: &str, to: &str, is_direct| {
        let zones = TripZones {
            pickup: vec![from.parse().unwrap()],
            dropoff: vec![to.parse().unwrap()],
            is_direct,
        };
        let price = price(&tariff, "BDT", NOON, &zones, (6250, 1230), 2.0);
        (price.pricing, price.fare.total().minor_units)
    };
    assert_eq!(between("airport", "centre", true), (Pricing::Upfront, 75000));
    assert_eq!(between("centre", "airport", true), (Pricing::Upfront, 70000));
    assert_eq!(between("airport", "centre", false), (Pricing::Metered, 47800));
    assert_eq!(between("centre", "port", true), (Pricing::Metered, 42800));
}

#[test]
fn a_bad_tariff_is_refused_with_its_key_or_value() {
    for (changes, cause) in [
        (json!({"per_km": -2}), "per_km is -2"),
        (json!({"tax_percent": 150}), "tax_percent is 150"),
        (json!({"cash_rounding": "0.001"}), "cash_rounding is 0.001"),
        (json!({"holidays": ["03/04/2027"]}), "\"03/04/2027\" is not a date"),
        (json!({"holidays": ["03-04"]}), "\"03-04\" is not a date"),
        (json!({"windows": [{"name": "n", "from": "10pm"}]}), "\"10pm\" is not a 24-hour time"),
        (json!({"windows": [{"name": "n", "days": ["weekend"]}]}), "\"weekend\" is not a day"),
        (json!({"windows": [{"name": "n", "days": ["holiday"]}]}), "windows[0].days has holiday"),
        (json!({"windows": [{"name": "n", "base": -1}]}), "windows[0].base is -1"),
        (json!({"per_mile": 2}), "unknown field `per_mile`"),
    ] {
        let problem = read(changes).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
}

/// The total is held to the same sum done in floating point, which each line's rounding may move by a half.
#[test]
fn any_fares_lines_sum_to_its_total_and_agree_with_plain_arithmetic() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..5000 {
        let (currency, unit) = [("JPY", 1.0), ("BDT", 100.0), ("KWD", 1000.0)][random.usize(..3)];
        let [base, per_km, per_minute, minimum, waiting, surcharge] =
            [(); 6].map(|()| Decimal::new(random.i64(0..2_000_000), 4));
        let (tax, is_on_top, step) = (
            Decimal::new(random.i64(0..3000), 2),
            random.bool(),
            [1, 5, 10, 100][random.usize(..4)],
        );
        let tariff = read(json!({
            "base": base, "per_km": per_km, "per_minute": per_minute, "minimum": minimum, "waiting_per_minute": waiting,
            "windows": [{"name": "always", "surcharge": surcharge}], "tax_percent": tax, "tax_on_top": is_on_top,
            "commission_percent": random.u8(..=100), "commission_per_ride": random.u8(..),
        }))
        .unwrap();
        let (trip, waited_s, surge) = (
            (random.u32(..60_000), random.u64(..7200)),
            random.u64(..900),
            f64::from(random.u8(10..30)) / 10.0,
        );
        let price = price(&tariff, currency, NOON, &TripZones::default(), trip, surge);
        let fare =
            price.fare_for(trip.0, price.duration, Duration::from_secs(waited_s)).rounded_to(step);
        let total = fare.total().minor_units;

        let float = |amount: Decimal| f64::try_from(amount).unwrap();
        let metered = float(base)
            + float(per_km) * f64::from(trip.0) / 1000.0
            + float(per_minute) * trip.1 as f64 / 60.0;
        let untaxed = metered.max(float(minimum)) * surge
            + float(surcharge)
            + float(waiting) * waited_s.saturating_sub(300) as f64 / 60.0;
        let expected = untaxed * unit * if is_on_top { 1.0 + float(tax) / 100.0 } else { 1.0 };
        assert!(
            (total as f64 - expected).abs() <= 8.5 + step as f64,
            "{expected} against {fare:?}"
        );
        assert_eq!(fare.lines.iter().map(|line| line.minor_units).sum::<i64>(), total);
        assert_eq!(total % step, 0);
        assert!(
            fare.lines
                .iter()
                .all(|line| line.minor_units >= 0 || line.kind == FareLineKind::Rounding)
        );
        assert!((0..=total - fare.tax).contains(&price.terms.commission(&fare)), "{fare:?}");
    }
}
