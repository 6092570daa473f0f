//! The ledger, whole or one account at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use pothik_city::City;
use pothik_city::ports::LedgerCursor;
use pothik_rides::{Account, Driver, EntryKind, Posting};
use pothik_units::{CityId, CompanyId, DriverId, Timestamp};
use pothik_wire::{
    self as wire, Business, Format, FormatQuery, LedgerPage, LedgerQuery, PageQuery, PeriodQuery,
    Statement,
};

use super::companies::find_company;
use crate::app::{App, Shared};
use crate::auth::{Allow, DRIVER, SERVICE, STAFF};
use crate::cell::Lane;
use crate::clock::{self, local_text, read_period};
use crate::http::sheet::{self, SheetRow, maybe, number, text};
use crate::http::{ApiError, ApiResult, PathId, PathIds, Query, fields};

const EXPORT_PAGE_ROWS: u32 = 1000;

type Asked = (Query<PeriodQuery>, Query<PageQuery>, Query<FormatQuery>);

/// What a list of postings is drawn from.
#[derive(Clone)]
struct Extract {
    city: Arc<City>,
    account: Option<Account>,
    period: Range<Timestamp>,
}

impl Extract {
    async fn read(
        &self,
        after: Option<LedgerCursor>,
        limit: u32,
    ) -> ApiResult<(Vec<Posting>, Option<LedgerCursor>)> {
        let page = self
            .city
            .store()
            .books()
            .postings(self.account.as_ref(), self.period.clone(), after, limit)
            .await?;
        let next = page.get(limit as usize - 1).map(|(cursor, _)| *cursor);
        Ok((page.into_iter().map(|(_, posting)| posting).collect(), next))
    }

    async fn page(&self, query: PageQuery) -> ApiResult<LedgerPage> {
        let (postings, next) = self
            .read(
                fields::timed_cursor(query.cursor.as_deref())?,
                fields::page_size(query.limit)? as u32,
            )
            .await?;
        let view =
            |Posting { source, number, at, kind, account, amount, reference }| wire::Posting {
                at,
                source,
                number,
                kind,
                account: account.to_string(),
                amount,
                reference,
            };
        let next_cursor = next.as_ref().map(fields::timed_cursor_text);
        Ok(LedgerPage {
            currency: self.city.setup().currency,
            postings: postings.into_iter().map(view).collect(),
            next_cursor,
        })
    }

    /// `holder` is named on every row, after any `opening` one.
    fn into_sheet(self, name: &'static str, holder: Business, opening: Option<i64>) -> Response {
        let (zone, currency) = (self.city.setup().time_zone.clone(), self.city.setup().currency);
        let row = move |at,
                        source: &str,
                        kind: &str,
                        account: Option<&Account>,
                        amount,
                        reference: Option<&str>|
              -> SheetRow {
            let (name, tax_number) = (text(&holder.name), maybe(holder.tax_number.as_ref()));
            vec![
                text(local_text(at, &zone)),
                maybe(account),
                name,
                tax_number,
                text(source),
                text(kind),
                number(amount, currency),
                text(currency),
                maybe(reference),
            ]
        };
        let opening = opening.map(|balance| {
            row(self.period.start, "", "opening_balance", self.account.as_ref(), balance, None)
        });
        let postings = sheet::pages(move |after| {
            let (extract, row) = (self.clone(), row.clone());
            async move {
                let (postings, next) = extract.read(after, EXPORT_PAGE_ROWS).await?;
                let rows = postings.iter().map(|it| {
                    row(
                        it.at,
                        &it.source,
                        it.kind.into(),
                        Some(&it.account),
                        it.amount,
                        it.reference.as_deref(),
                    )
                });
                Ok((rows.collect(), next))
            }
        });
        sheet::sheet(
            name,
            "time,account,name,tax_number,source,kind,amount,currency,reference",
            sheet::one_page(opening.into_iter().collect()).chain(postings),
        )
    }
}

async fn statement(
    app: &App,
    city: Arc<City>,
    account: Account,
    holder: Business,
    asked: Asked,
) -> ApiResult<Response> {
    let (Query(period), Query(page), Query(FormatQuery { format })) = asked;
    let (zone, books) = (&city.setup().time_zone, city.store().books());
    let period =
        read_period(&period, zone)?.unwrap_or_else(|| clock::month(clock::today(zone), zone));
    let opening_balance = books.balance(&account, period.start).await?;
    let extract =
        Extract { city: city.clone(), account: Some(account.clone()), period: period.clone() };
    if format == Some(Format::Csv) {
        return Ok(extract.into_sheet("statement", holder, Some(opening_balance)));
    }
    let totals = books.totals(Some(&account), period.clone()).await?;
    let totals: BTreeMap<EntryKind, i64> =
        totals.into_iter().map(|total| (total.kind, total.amount)).collect();
    let statement = Statement {
        account: account.to_string(),
        firm: app.firm(&city),
        holder,
        from: period.start,
        until: period.end,
        opening_balance,
        closing_balance: opening_balance + totals.values().sum::<i64>(),
        totals,
        page: extract.page(page).await?,
    };
    Ok(Json(statement).into_response())
}

pub(super) fn as_business(driver: &Driver) -> Business {
    Business {
        name: driver.profile.name.clone(),
        address: None,
        tax_number: driver.profile.tax_number.clone(),
    }
}

async fn driver_statement(
    app: &App,
    city: Arc<City>,
    id: DriverId,
    asked: Asked,
) -> ApiResult<Response> {
    // One who has moved to another city still has their account in this one.
    let driver = city.store().driver(&id).await?.ok_or_else(|| ApiError::not_found("driver"))?;
    statement(app, city, Account::Driver(id), as_business(&driver), asked).await
}

/// The driver's own earnings statement
///
/// Role: `driver`. By default, for this month.
#[utoipa::path(get, path = "/v1/driver/statement", params(PeriodQuery, PageQuery, FormatQuery),
    responses((status = 200, content((Statement = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_own_statement(
    app: Shared,
    Allow(grant): Allow<DRIVER>,
    asked: Asked,
) -> ApiResult<Response> {
    let (city, driver) = app.own_city(&grant, Lane::Quotes).await?;
    driver_statement(&app, city.shared(), driver, asked).await
}

/// A driver's earnings statement
///
/// Roles: `operator`, `admin`, `service`. By default, for this month.
#[utoipa::path(get, path = "/v1/cities/{id}/drivers/{driver}/statement",
    params(("id" = String, Path), ("driver" = String, Path), PeriodQuery, PageQuery, FormatQuery),
    responses((status = 200, content((Statement = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_driver_statement(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathIds(id, driver): PathIds<CityId, DriverId>,
    asked: Asked,
) -> ApiResult<Response> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    driver_statement(&app, city.shared(), driver, asked).await
}

/// A company's statement
///
/// Roles: `operator`, `admin`, `service`. By default, for this month.
#[utoipa::path(get, path = "/v1/cities/{id}/accounts/{account}/statement",
    params(("id" = String, Path), ("account" = String, Path), PeriodQuery, PageQuery, FormatQuery),
    responses((status = 200, content((Statement = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_company_statement(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathIds(id, company): PathIds<CityId, CompanyId>,
    asked: Asked,
) -> ApiResult<Response> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    let found = find_company(&city, &company).await?;
    let holder =
        Business { name: found.name, address: found.address, tax_number: found.tax_number };
    statement(&app, city.shared(), Account::Company(company), holder, asked).await
}

/// Read the ledger
///
/// Roles: `operator`, `admin`, `service`. By default, all of it.
#[utoipa::path(get, path = "/v1/cities/{id}/ledger", params(("id" = String, Path), LedgerQuery, PeriodQuery, PageQuery, FormatQuery),
    responses((status = 200, content((LedgerPage = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_ledger(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(LedgerQuery { account }): Query<LedgerQuery>,
    (Query(period), Query(page), Query(FormatQuery { format })): Asked,
) -> ApiResult<Response> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    let account = account
        .map(|name| name.parse().map_err(|problem| ApiError::invalid("account", problem)))
        .transpose()?;
    let period =
        read_period(&period, &city.setup().time_zone)?.unwrap_or(Timestamp::MIN..Timestamp::MAX);
    let extract = Extract { city: city.shared(), account, period };
    match format {
        Some(Format::Csv) => Ok(extract.into_sheet("ledger", Business::default(), None)),
        _ => Ok(Json(extract.page(page).await?).into_response()),
    }
}
