//! Company accounts, and settling up.

use axum::Json;
use axum::http::StatusCode;
use pothik_city::{City, CityError};
use pothik_rides::{Account, Company, MAX_AMOUNT, Refusal, Settlement};
use pothik_units::{CityId, CompanyId, Timestamp};
use pothik_wire::{
    self as wire, CompanyDetails, CompanyPage, Direction, NewSettlement, PageQuery,
    SettlementReceipt,
};

use crate::app::Shared;
use crate::auth::{ADMIN, Allow, SERVICE, STAFF, call};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, Mutation, PathId, PathIds, Query, fields};

const MAX_RIDERS: usize = 5000;

pub(super) async fn find_company(city: &City, id: &CompanyId) -> ApiResult<Company> {
    city.store().books().company(id).await?.ok_or_else(|| ApiError::not_found("account"))
}

async fn view(city: &City, company: Company) -> ApiResult<wire::Company> {
    let Company { id, version, name, address, tax_number, is_closed, riders } = company;
    let balance =
        city.store().books().balance(&Account::Company(id.clone()), Timestamp::MAX).await?;
    Ok(wire::Company {
        account_id: id,
        version,
        name,
        address,
        tax_number,
        riders,
        closed: is_closed,
        balance,
    })
}

/// Open a company account, or change one
///
/// Role: `admin`.
#[utoipa::path(put, path = "/v1/cities/{id}/accounts/{account}", params(("id" = String, Path), ("account" = String, Path)),
    request_body = CompanyDetails, responses((status = 200, body = wire::Company)))]
pub(super) async fn put_company(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathIds(city, id): PathIds<CityId, CompanyId>,
    Mutation(details, key): Mutation<CompanyDetails>,
) -> ApiResult<Json<wire::Company>> {
    let CompanyDetails { name, address, tax_number, mut riders, closed, version } = details;
    riders.sort();
    riders.dedup();
    if riders.len() > MAX_RIDERS {
        return Err(ApiError::invalid("riders", format!("give at most {MAX_RIDERS}")));
    }
    let company = Company {
        id,
        version: 0,
        name: fields::line("name", name)?,
        address: fields::optional_line("address", address)?,
        tax_number: fields::optional_line("tax_number", tax_number)?,
        is_closed: closed,
        riders,
    };
    let city = app.named_city(&grant, &city, Lane::Trips).await?;
    city.put_company(&call(&grant, key), &company, version).await?;
    Ok(Json(view(&city, find_company(&city, &company.id).await?).await?))
}

/// Read a company account
///
/// Roles: `operator`, `admin`, `service`.
#[utoipa::path(get, path = "/v1/cities/{id}/accounts/{account}", params(("id" = String, Path), ("account" = String, Path)),
    responses((status = 200, body = wire::Company)))]
pub(super) async fn get_company(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathIds(city, id): PathIds<CityId, CompanyId>,
) -> ApiResult<Json<wire::Company>> {
    let city = app.named_city(&grant, &city, Lane::Quotes).await?;
    Ok(Json(view(&city, find_company(&city, &id).await?).await?))
}

/// List a city's company accounts
///
/// Roles: `operator`, `admin`, `service`. In order of id.
#[utoipa::path(get, path = "/v1/cities/{id}/accounts", params(("id" = String, Path), PageQuery), responses((status = 200, body = CompanyPage)))]
pub(super) async fn list_companies(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Query(PageQuery { cursor, limit }): Query<PageQuery>,
) -> ApiResult<Json<CompanyPage>> {
    let (city, limit) =
        (app.named_city(&grant, &id, Lane::Quotes).await?, fields::page_size(limit)?);
    let page = city
        .store()
        .books()
        .companies(None, fields::cursor(cursor.as_deref())?.as_ref(), limit as u32)
        .await?;
    let (next_cursor, mut accounts) =
        (page.get(limit - 1).map(|last| last.id.to_string()), Vec::new());
    for company in page {
        accounts.push(view(&city, company).await?);
    }
    Ok(Json(CompanyPage { accounts, next_cursor }))
}

/// Record money between the firm and a driver or company
///
/// Roles: `operator`, `admin`, `service`. It needs an `Idempotency-Key`. A mistake is undone by another, the other way.
#[utoipa::path(post, path = "/v1/cities/{id}/settlements", params(("id" = String, Path)),
    request_body = NewSettlement, responses((status = 201, body = SettlementReceipt)))]
pub(super) async fn settle(
    app: Shared,
    Allow(grant): Allow<{ STAFF | SERVICE }>,
    PathId(id): PathId<CityId>,
    Mutation(request, key): Mutation<NewSettlement>,
) -> ApiResult<(StatusCode, Json<SettlementReceipt>)> {
    let NewSettlement { driver_id, account_id, direction, amount, reference } = request;
    let call = call(&grant, fields::required_key(key)?);
    let with = match (driver_id, account_id) {
        (Some(driver), None) => Account::Driver(driver),
        (None, Some(company)) => Account::Company(company),
        _ => return Err(ApiError::invalid("driver_id", "give either it or account_id")),
    };
    if !(1..=MAX_AMOUNT).contains(&amount) {
        return Err(Refusal::WrongAmount { most: MAX_AMOUNT, step: 1 }.into());
    }
    let paid_in = if direction == Direction::ToFirm { amount } else { -amount };
    let settlement = Settlement {
        with: with.clone(),
        paid_in,
        reference: fields::optional_line("reference", reference)?,
    };
    let city = app.named_city(&grant, &id, Lane::Trips).await?;
    let done = match city.settle(&call, settlement).await {
        Err(CityError::Refused(refusal @ Refusal::DriverNotFound { .. })) => {
            return Err(ApiError::invalid("driver_id", refusal));
        }
        done => done?,
    };
    let settlement_id = done.receipt.settlement.ok_or_else(ApiError::internal)?;
    let balance = city.store().books().balance(&with, Timestamp::MAX).await?;
    Ok((StatusCode::CREATED, Json(SettlementReceipt { settlement_id, balance })))
}
