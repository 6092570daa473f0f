//! A ride's receipt.

use axum::Json;
use axum::response::{IntoResponse, Response};
use jiff::tz::TimeZone;
use pothik_rides::{Caller, Pricing, RideStatus};
use pothik_units::RideId;
use pothik_wire::{Business, ErrorCode, Format, FormatQuery, Receipt};

use super::statements::as_business;
use crate::app::Shared;
use crate::auth::{ANY_ROLE, Allow, caller};
use crate::clock::local_text;
use crate::http::sheet::{self, SheetRow, maybe, number, text};
use crate::http::{ApiError, ApiResult, PathId, Query};
use crate::views::{self, whole_s};

/// A ride's receipt
///
/// Its rider, its driver, staff and services, once it has a fare or a fee.
#[utoipa::path(get, path = "/v1/rides/{id}/receipt", params(("id" = String, Path), FormatQuery),
    responses((status = 200, content((Receipt = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_receipt(
    app: Shared,
    Allow(grant): Allow<ANY_ROLE>,
    PathId(id): PathId<RideId>,
    Query(FormatQuery { format }): Query<FormatQuery>,
) -> ApiResult<Response> {
    let (city, caller) = (app.ride_city(&grant, &id).await?, caller(&grant));
    let ride = city.ride_for(&caller, &id).await?;
    let fare = ride.fare.as_ref().ok_or_else(|| {
        ApiError::new(ErrorCode::NoFinishedTrip, "nothing has been charged for this ride")
    })?;
    let driver = views::Drivers::of(&city, std::slice::from_ref(&ride)).await?.get(&ride);
    let company = match ride.bill.payment.company() {
        Some(company) => city.store().books().company(company).await?,
        None => None,
    };
    let contact = ride.details.contact.clone().filter(|_| !matches!(caller, Caller::Driver(_)));
    let customer = company.map(|it| Business {
        name: it.name,
        address: it.address,
        tax_number: it.tax_number,
    });
    let is_measured =
        ride.status != RideStatus::Cancelled && ride.price.pricing != Pricing::Taximeter;
    let receipt = Receipt {
        ride_id: id,
        firm: app.firm(&city),
        driver: driver.as_ref().map(as_business),
        plate: driver.map(|driver| driver.profile.vehicle.plate),
        customer: customer
            .or(contact.map(|contact| Business { name: contact.name, ..Business::default() })),
        started_at: ride.started_at,
        ended_at: ride.ended_at,
        pickup_address: ride.details.pickup_address.clone(),
        dropoff_address: ride.details.dropoff_address.clone(),
        distance_m: is_measured.then_some(ride.price.distance_m),
        duration_s: is_measured.then(|| whole_s(ride.price.duration)),
        waited_s: ride.clocks.waited.as_secs() as u32,
        fare: views::fare(fare),
        tax_percent: ride.price.terms.tax_percent.normalize().to_string(),
        tip: ride.bill.tip,
        paid: ride.bill.paid,
        refunded: ride.bill.refunded,
        refunded_tax: ride.bill.refunded_tax,
        owed: ride.owed(),
        payment: ride.bill.payment.method(),
        payment_status: ride.payment_status(),
    };
    Ok(match format {
        Some(Format::Csv) => sheet::sheet(
            "receipt",
            "item,detail,amount",
            sheet::one_page(rows(&receipt, &city.setup().time_zone)),
        ),
        _ => Json(receipt).into_response(),
    })
}

fn rows(receipt: &Receipt, zone: &TimeZone) -> Vec<SheetRow> {
    let (fare, mut facts) =
        (&receipt.fare, vec![("ride_id".to_owned(), Some(receipt.ride_id.to_string()))]);
    for (who, business) in
        [("firm", &receipt.firm), ("driver", &receipt.driver), ("customer", &receipt.customer)]
    {
        let Some(Business { name, address, tax_number }) = business.clone() else { continue };
        facts.extend(
            [("", Some(name)), ("_address", address), ("_tax_number", tax_number)]
                .map(|(part, value)| (format!("{who}{part}"), value)),
        );
    }
    let trip = [
        ("plate", receipt.plate.clone()),
        ("started_at", receipt.started_at.map(|at| local_text(at, zone))),
        ("ended_at", receipt.ended_at.map(|at| local_text(at, zone))),
        ("pickup_address", receipt.pickup_address.clone()),
        ("dropoff_address", receipt.dropoff_address.clone()),
        ("distance_m", receipt.distance_m.map(|metres| metres.to_string())),
        ("duration_s", receipt.duration_s.map(|seconds| seconds.to_string())),
        ("payment", Some(receipt.payment.to_string())),
        ("payment_status", Some(receipt.payment_status.to_string())),
        ("currency", Some(fare.currency.to_string())),
        ("tax_percent", Some(receipt.tax_percent.clone())),
    ];
    facts.extend(trip.map(|(item, value)| (item.to_owned(), value)));
    let facts = facts
        .into_iter()
        .filter_map(|(item, value)| Some(vec![text(item), text(value?), text("")]));
    let lines = fare.lines.iter().map(|line| {
        vec![text(line.kind), maybe(line.label.as_ref()), number(line.amount, fare.currency)]
    });
    let sums = [
        ("total", fare.total),
        ("tax_in_total", fare.tax),
        ("tip", receipt.tip),
        ("paid", receipt.paid),
        ("refunded", receipt.refunded),
        ("tax_in_refunded", receipt.refunded_tax),
        ("owed", receipt.owed),
    ];
    facts
        .chain(lines)
        .chain(sums.map(|(item, amount)| vec![text(item), text(""), number(amount, fare.currency)]))
        .collect()
}
