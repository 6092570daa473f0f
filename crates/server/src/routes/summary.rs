//! A city's day in figures.

use std::collections::BTreeMap;

use axum::Json;
use axum::response::{IntoResponse, Response};
use pothik_city::ports::Total;
use pothik_rides::{Book, EntryKind};
use pothik_units::CityId;
use pothik_wire::{Format, FormatQuery, PeriodQuery, Summary};

use crate::app::Shared;
use crate::auth::{Allow, SERVICE, STAFF};
use crate::cell::Lane;
use crate::clock::{self, local_text, read_period};
use crate::http::sheet::{self, number, text};
use crate::http::{ApiResult, PathId, Query};

/// Each figure is one side of its transfers, so that none is counted twice.
fn money(totals: &[Total]) -> BTreeMap<String, i64> {
    use EntryKind::*;
    const PAYERS: &[Book] = &[Book::Rider, Book::Guests, Book::Company];
    let credited = |books: &[Book], kinds: &[EntryKind]| -> i64 {
        totals
            .iter()
            .filter(|total| books.contains(&total.book) && kinds.contains(&total.kind))
            .map(|total| total.amount)
            .sum()
    };
    let figures = [
        ("fares", -credited(PAYERS, &[Fare])),
        ("fees", -credited(PAYERS, &[Fee])),
        ("tips", -credited(PAYERS, &[Tip])),
        ("tax", credited(&[Book::Tax], &[Tax, Refund])),
        ("commission", credited(&[Book::Commission], &[Commission])),
        ("refunds", credited(PAYERS, &[Refund])),
        ("cash", credited(PAYERS, &[Cash])),
        ("external", credited(PAYERS, &[External])),
        ("card", credited(PAYERS, &[Card])),
        ("on_account", -credited(&[Book::Company], &[Fare, Fee, Refund])),
        ("repaid", -credited(PAYERS, &[Repayment])),
        ("settled", -credited(&[Book::Bank], &[Settlement])),
    ];
    figures.into_iter().map(|(name, amount)| (name.to_owned(), amount)).collect()
}

/// A day's rides and money
///
/// Roles: `operator`, `admin`, `service`. By default, for today in the city.
#[utoipa::path(get, path = "/v1/cities/{id}/summary", params(("id" = String, Path), PeriodQuery, FormatQuery),
    responses((status = 200, content((Summary = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_summary(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(period): Query<PeriodQuery>,
    Query(FormatQuery { format }): Query<FormatQuery>,
) -> ApiResult<Response> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    let (zone, currency) = (&city.setup().time_zone, city.setup().currency);
    let period =
        read_period(&period, zone)?.unwrap_or_else(|| clock::day(clock::today(zone), zone));
    let totals = city.store().books().totals(None, period.clone()).await?;
    let (mut rides_by_status, mut rides_by_channel, mut books) =
        (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (channel, status, count) in city.store().records().ride_counts(period.clone()).await? {
        *rides_by_status.entry(status).or_default() += count;
        *rides_by_channel.entry(channel).or_default() += count;
    }
    totals
        .iter()
        .for_each(|total| *books.entry(total.book.to_string()).or_default() += total.amount);
    let summary = Summary {
        city: id,
        currency,
        from: period.start,
        until: period.end,
        rides_by_status,
        rides_by_channel,
        money: money(&totals),
        books,
    };
    if format != Some(Format::Csv) {
        return Ok(Json(summary).into_response());
    }
    let heading = [
        ("city", summary.city.to_string()),
        ("currency", currency.to_string()),
        ("from", local_text(period.start, zone)),
        ("until", local_text(period.end, zone)),
    ];
    let rows =
        (heading.into_iter().map(|(item, value)| vec![text("period"), text(item), text(value)]))
            .chain(
                summary.rides_by_status.iter().map(|(status, count)| {
                    vec![text("rides_by_status"), text(status), text(count)]
                }),
            )
            .chain(
                summary.rides_by_channel.iter().map(|(channel, count)| {
                    vec![text("rides_by_channel"), text(channel), text(count)]
                }),
            )
            .chain(
                summary.money.iter().map(|(item, amount)| {
                    vec![text("money"), text(item), number(*amount, currency)]
                }),
            )
            .chain(
                summary.books.iter().map(|(book, amount)| {
                    vec![text("books"), text(book), number(*amount, currency)]
                }),
            );
    Ok(sheet::sheet("summary", "section,item,value", sheet::one_page(rows.collect())))
}
