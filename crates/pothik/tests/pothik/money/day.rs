//! An operator's whole day, on the night that New York's clocks go back.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use pothik_accounts::{Grant, Role};
use pothik_test_services::Services;
use serde_json::{Value, json};

use super::stripe_double::StripeDouble;
use super::{all_pages, save_card, stripe_settings};
use crate::harness::{Client, Has, Installation, Pothik, at, changed, now_s, text};

const CITY: &str = "/v1/cities/dhaka";
const SETTINGS: &str = "
    currency = 'USD'
    timezone = 'America/New_York'
    firm = { name = 'Night Cabs', tax_number = 'FIRM-1' }
    rides = { max_days_ahead = 400, late_fixes_wait_s = 0.2 }
    [cities.dhaka.tariffs.car]
    base = 3
    per_km = 1.75
    minimum = 5
    tax_percent = 8.875
    tax_on_top = true
    commission_percent = 17.5
    cash_rounding = 0.25
    no_show_fee = 6
    no_show_after_s = 0
    windows = [{ name = 'night', from = '22:00', until = '06:00', surcharge = 1 }]";

struct Day {
    pothik: Pothik,
    date: Date,
    /// Those that were charged for on the day.
    rides: Vec<String>,
}

impl Day {
    fn person(&self, role: Role, id: &str) -> Client {
        self.pothik.granted(&Grant {
            expires_at: pothik_server::now() + Duration::from_hours(24 * 800),
            ..Pothik::grant(role, id)
        })
    }

    /// Restarts the server at a time of the day, given with its offset, and has both drivers report.
    fn jump_to(&mut self, days: i32, time: &str) {
        let instant: jiff::Timestamp =
            format!("{}T{time}", self.date + jiff::Span::new().days(days)).parse().unwrap();
        self.pothik.restart_ahead_by(Duration::from_secs_f64(instant.as_second() as f64 - now_s()));
        for (name, column) in [("karim", 4.0), ("lena", 16.0)] {
            let point =
                json!({"ts": now_s(), "lat": at(column, 5.0).lat(), "lon": at(column, 5.0).lon()});
            self.person(Role::Driver, name)
                .post("/v1/driver/locations", json!({"sent": now_s(), "pts": [point]}))
                .ok();
        }
    }

    /// Karim is offered it, and drives it.
    fn ride(&mut self, booker: &Client, booking: Value) -> String {
        let (ride, karim) =
            (booker.book_with(json!({}), booking), self.person(Role::Driver, "karim"));
        karim.accept_next_offer();
        karim.steps(&ride, "arrive start complete");
        self.rides.push(ride.clone());
        ride
    }
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not a whole number"))
}

fn play(installation: Installation) {
    let stripe = StripeDouble::start();
    installation.set(&stripe_settings(&stripe.url, 30.0));
    installation.set_in_city("dhaka", SETTINGS);
    let zone = TimeZone::get("America/New_York").unwrap();
    let soon = jiff::Timestamp::now() + Duration::from_hours(72);
    let change = zone.following(soon).find(|change| change.abbreviation() == "EST").unwrap();
    let mut day = Day {
        pothik: Pothik::serve(installation),
        date: zone.to_datetime(change.timestamp()).date(),
        rides: Vec::new(),
    };
    let [admin, desk, ana, bob, karim, lena] = [
        (Role::Admin, "root"),
        (Role::Operator, "desk"),
        (Role::Rider, "ana"),
        (Role::Rider, "bob"),
        (Role::Driver, "karim"),
        (Role::Driver, "lena"),
    ]
    .map(|(role, id)| day.person(role, id));

    // Beforehand: drivers, a company, a card, and a booking for the hour that comes twice.
    let sheet =
        "ID;Name;Plate;Vehicle;Tax number\nkarim;Karim;T 1;Car;K-1\nlena;=SUM(A1);T 2;car;\n";
    admin.send("POST", &format!("{CITY}/driver-imports"), sheet).ok().has(json!({"imported": 2}));
    for driver in [&karim, &lena] {
        driver.act("/v1/driver/online").ok();
    }
    admin
        .put(
            &format!("{CITY}/accounts/acme"),
            json!({"name": "Acme", "tax_number": "ACME-1", "riders": ["bob"]}),
        )
        .ok();
    save_card(&ana, "pm_ana");
    let trip = json!({"pickup": at(15.0, 5.0), "dropoff": at(5.0, 5.0), "vehicle": "car"});
    let twice = bob.post(
        "/v1/fare-quotes",
        changed(trip.clone(), &json!({"pickup_at": format!("{}T01:30", day.date)})),
    );
    let second = format!("{}T01:30:00-05:00", day.date);
    assert!(text(&twice.refused(422, "invalid_field")["detail"]).contains(&second));
    let later = bob.book_with(
        changed(trip, &json!({"pickup_at": second})),
        json!({"payment": "account", "account_id": "acme"}),
    );
    lena.get("/v1/driver/bookings")
        .ok()
        .has(json!({"bookings": [{"quoted_fare": {"total": 817}}]}));
    lena.steps(&later, "claim").has(json!({"status": "REQUESTED"}));

    day.jump_to(-1, "23:30-04:00");
    day.ride(&ana, json!({}));
    day.rides.clear();

    // The first 01:28: a cash ride at the night rate, with a tip. The booking is still an hour off.
    day.jump_to(0, "01:28-04:00");
    let cash = day.ride(&ana, json!({}));
    ana.post(&format!("{cash}/tip"), json!({"amount": 200})).ok();
    let lines = json!([{"amount": 300}, {"amount": 350}, {"amount": 0}, {"kind": "surcharge", "label": "night", "amount": 100}, {"kind": "tax", "amount": 67}, {"kind": "rounding", "amount": 8}]);
    let receipt = json!({"fare": {"total": 825, "lines": lines}, "tip": 200, "paid": 1025, "firm": {"tax_number": "FIRM-1"}, "driver": {"tax_number": "K-1"}});
    ana.get(&format!("{cash}/receipt")).ok().has(receipt);
    bob.get(&later).ok().has(json!({"status": "REQUESTED"}));

    day.jump_to(0, "01:28-05:00");
    bob.wait_for(&later, json!({"status": "ACCEPTED", "driver": {"id": "lena"}}));
    lena.steps(&later, "arrive start complete");
    bob.get(&format!("{later}/receipt"))
        .ok()
        .has(json!({"payment_status": "billed", "customer": {"tax_number": "ACME-1"}}));
    day.rides.push(later);

    // By day: a card ride and its refund, a no-show, a dearer tariff, a phone booking and a street hail.
    day.jump_to(0, "09:00-05:00");
    let card = day.ride(&ana, json!({"payment": "card"}));
    ana.wait_for(&card, json!({"status": "PAID", "fare": {"total": 708}}));
    let refund = || {
        desk.keyed("refund")
            .post(&format!("{card}/refunds"), json!({"amount": 333, "from_driver": 100}))
            .ok()
    };
    for _ in 0..2 {
        refund().has(json!({"refunded": 333}));
    }
    ana.wait_for(&card, json!({"payment_status": "partly_refunded"}));
    let missed = ana.book_with(json!({}), json!({"payment": "card"}));
    karim.accept_next_offer();
    karim.steps(&missed, "arrive no-show").has(json!({"status": "CANCELLED"}));
    ana.wait_for(
        &missed,
        json!({"cancelled_by": "no_show", "payment_status": "paid", "fare": {"total": 653}}),
    );
    day.rides.push(missed);

    let tariff = admin.get(&format!("{CITY}/tariffs/car")).ok()["tariffs"][0]["tariff"].clone();
    admin.put(&format!("{CITY}/tariffs/car"), changed(tariff, &json!({"base": "4.10"}))).ok();
    let phoned = desk.book_with(
        json!({}),
        json!({"payment": "external", "contact": {"name": "@caller", "phone": "+1 212 555 0100"}}),
    );
    karim.offer();
    let version =
        desk.get(&phoned).ok().has(json!({"channel": "phone", "tariff_version": 2}))["version"]
            .clone();
    desk.post(&format!("{phoned}/assign"), json!({"driver_id": "lena", "version": version})).ok();
    lena.steps(&phoned, "arrive start complete");
    let wallet = day.person(Role::Service, "wallet");
    for _ in 0..2 {
        wallet
            .post(&format!("{phoned}/payments"), json!({"method": "external", "reference": "W-77"}))
            .ok()
            .has(json!({"paid": 827}));
    }
    let hailed = text(
        &lena
            .keyed("hail")
            .post("/v1/driver/street-hail", json!({"dropoff": at(6.0, 5.0)}))
            .is(201)["ride_id"],
    );
    lena.steps(&format!("/v1/rides/{hailed}"), "complete");
    lena.wait_for(
        &format!("/v1/rides/{hailed}"),
        json!({"status": "PAID", "pricing": "metered", "channel": "street"}),
    );
    day.rides.extend([phoned, format!("/v1/rides/{hailed}")]);

    // The day's twenty-fifth hour, and then the next day's first.
    day.jump_to(0, "23:30-05:00");
    day.ride(&bob, json!({"payment": "account", "account_id": "acme"}));
    for (who, direction) in
        [(json!({"driver_id": "lena"}), "from_firm"), (json!({"account_id": "acme"}), "to_firm")]
    {
        let settlement = changed(who, &json!({"direction": direction, "amount": 500}));
        for _ in 0..2 {
            desk.keyed(direction).post(&format!("{CITY}/settlements"), settlement.clone()).is(201);
        }
    }
    day.jump_to(1, "00:10-05:00");
    day.ride(&ana, json!({}));
    day.rides.pop();

    check_the_books(&day, &desk, &stripe);
    day.pothik.run("verify").ok();
}

fn sheet(client: &Client, path: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(client.text(&format!("{path}&format=csv")).as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn cents(dollars: &str) -> i64 {
    dollars.replace('.', "").parse().unwrap()
}

fn check_the_books(day: &Day, desk: &Client, stripe: &StripeDouble) {
    let period = format!("date={}", day.date);
    let ledger = all_pages(desk, &format!("{CITY}/ledger?{period}&limit=7"), "postings");
    let posted = |account: &str| {
        ledger.iter().filter(|it| it["account"] == account).cloned().collect::<Vec<_>>()
    };
    let sum =
        |postings: &[Value]| postings.iter().map(|posting| number(&posting["amount"])).sum::<i64>();
    assert_eq!(sum(&ledger), 0);
    let exported = sheet(desk, &format!("{CITY}/ledger?{period}"));
    assert!(
        exported
            .iter()
            .map(|row| cents(&row["amount"]))
            .eq(ledger.iter().map(|posting| number(&posting["amount"])))
    );

    let receipts: Vec<_> =
        day.rides.iter().map(|ride| desk.get(&format!("{ride}/receipt")).ok()).collect();
    let over_receipts = |figure: &dyn Fn(&Value) -> i64| receipts.iter().map(figure).sum::<i64>();
    let paid_by = |method: &str| {
        over_receipts(&|it| if it["payment"] == method { number(&it["paid"]) } else { 0 })
    };
    for (ride, receipt) in day.rides.iter().zip(&receipts) {
        let (total, lines) =
            (number(&receipt["fare"]["total"]), receipt["fare"]["lines"].as_array().unwrap());
        let credits: Vec<_> = ledger
            .iter()
            .filter(|it| {
                it["source"] == receipt["ride_id"]
                    && ["fare", "fee"].contains(&&*text(&it["kind"]))
                    && number(&it["amount"]) > 0
            })
            .cloned()
            .collect();
        let rows = sheet(desk, &format!("{ride}/receipt?"));
        assert_eq!(
            [
                sum(lines),
                sum(&credits),
                cents(&rows.iter().find(|row| row["item"] == "total").unwrap()["amount"])
            ],
            [total; 3]
        );
    }
    let at_stripe = |prefix, field: &str| {
        stripe.objects(prefix).iter().map(|object| number(&object[field])).sum::<i64>()
    };
    assert_eq!(
        (paid_by("card"), sum(&posted("cards"))),
        (at_stripe("pi_", "amount_received"), at_stripe("re_", "amount") - paid_by("card"))
    );
    let summary = desk.get(&format!("{CITY}/summary?{period}")).ok().has(json!({
        "rides_by_status": {"PAID": 6, "CANCELLED": 1},
        "rides_by_channel": {"app": 5, "phone": 1, "street": 1},
        "money": {
            "fares": over_receipts(&|it| number(&it["fare"]["total"])) - 653, "fees": 653, "tips": 200, "refunds": 333, "repaid": 333,
            "tax": over_receipts(&|it| number(&it["fare"]["tax"]) - number(&it["refunded_tax"])), "commission": sum(&posted("commission")),
            "cash": paid_by("cash"), "card": paid_by("card"), "external": 827, "on_account": 817 + 936, "settled": 0,
        },
        "books": {"rider": 0, "guests": 0, "tax": sum(&posted("tax")), "bank": -827},
    }));
    let [from, until] = ["from", "until"]
        .map(|end| text(&summary[end]).parse::<jiff::Timestamp>().unwrap().as_second());
    assert_eq!(until - from, 25 * 3600);
    let rows = sheet(desk, &format!("{CITY}/summary?{period}"));
    rows.iter()
        .filter(|row| row["section"] == "money")
        .for_each(|row| assert_eq!(cents(&row["value"]), summary["money"][&row["item"]]));

    // Worked out by hand: Karim's ride of the night before leaves him owing 0.67 of tax and 1.33 of commission.
    for (holder, account, opening) in [
        ("drivers/karim", "driver:karim", -200),
        ("drivers/lena", "driver:lena", 0),
        ("accounts/acme", "company:acme", 0),
    ] {
        let (path, own) = (format!("{CITY}/{holder}/statement?{period}"), posted(account));
        let statement = desk.get(&path).ok().has(json!({"opening_balance": opening, "closing_balance": opening + sum(&own), "postings": own}));
        assert_eq!(
            statement["totals"].as_object().unwrap().values().map(number).sum::<i64>(),
            sum(&own)
        );
        assert_eq!(
            sheet(desk, &path).iter().map(|row| cents(&row["amount"])).sum::<i64>(),
            statement["closing_balance"]
        );
    }
    desk.get(&format!("{CITY}/accounts/acme/statement?month={}", day.date.strftime("%Y-%m")))
        .ok()
        .has(json!({"closing_balance": 500 - 817 - 936}));
    let lena = day.person(Role::Driver, "lena");
    assert_eq!(
        lena.get("/v1/driver").ok()["balance"],
        lena.get(&format!("/v1/driver/statement?{period}")).ok()["closing_balance"]
    );

    assert_eq!(sheet(&lena, &format!("/v1/driver/statement?{period}"))[0]["name"], "'=SUM(A1)");
    let rides = sheet(desk, &format!("{CITY}/history?{period}"));
    assert_eq!(
        rides.iter().map(|row| cents(&row["fare"])).sum::<i64>(),
        over_receipts(&|it| number(&it["fare"]["total"]))
    );
    let phoned = rides.iter().find(|row| row["channel"] == "phone").unwrap();
    assert_eq!(
        [&phoned["name"], &phoned["phone"], &phoned["driver_name"]],
        ["'@caller", "'+12125550100", "'=SUM(A1)"]
    );
}

#[test]
fn a_whole_day_agrees_with_the_ledger_on_sqlite() {
    play(Installation::new());
}

#[test]
fn a_whole_day_agrees_with_the_ledger_on_postgresql() {
    let Some(services) = Services::shared() else { return };
    let installation = Installation::new();
    installation.set(&format!("store.url = '{}'\nnode.lease_s = 2", services.private_store_url()));
    play(installation);
}
