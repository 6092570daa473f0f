//! Paying for a ride, tipping and refunding.

use axum::Json;
use pothik_accounts::{Grant, Role};
use pothik_city::ports::CardReference;
use pothik_city::{City, Idempotency};
use pothik_rides::{
    CardItem, ChargeProgress, ChargeState, Command, PaymentMethod, Receiver, Ride, Tender,
};
use pothik_units::{CityId, RideId};
use pothik_wire::{ErrorCode, Membership, NewPayment, NewRefund, RidePayment, Tip, Wallet};

use crate::app::{App, Shared};
use crate::auth::{ANY_ROLE, Allow, MID_RIDE, RIDER, STAFF, call, caller};
use crate::cell::Lane;
use crate::http::{ApiError, ApiResult, Mutation, Nothing, PathId, fields};
use crate::now;

const MAX_ACCOUNTS_LISTED: u32 = 100;

fn view(ride: &Ride, grant: &Grant) -> RidePayment {
    let decline_code = match ride.bill.latest_charge().map(|charge| &charge.state) {
        Some(ChargeState::Declined { code }) if grant.role != Role::Driver => Some(code.clone()),
        _ => None,
    };
    RidePayment {
        ride_id: ride.id.clone(),
        payment: ride.bill.payment.method(),
        payment_status: ride.payment_status(),
        currency: ride.price.currency(),
        charged: ride.charged(),
        paid: ride.bill.paid,
        refunded: ride.bill.refunded,
        repaid: ride.bill.repaid,
        owed: ride.owed(),
        decline_code,
        client_secret: None,
    }
}

async fn run(
    app: &App,
    grant: &Grant,
    key: Option<Idempotency>,
    id: &RideId,
    command: Command,
) -> ApiResult<Json<RidePayment>> {
    let city = app.ride_city(grant, id).await?;
    city.run(&call(grant, key), command).await?;
    Ok(Json(view(&city.ride_for(&caller(grant), id).await?, grant)))
}

/// How a ride's payment stands
///
/// Its rider, its driver, staff and services. A rider who has answered their bank reads it again, which tells Pothik to look.
#[utoipa::path(get, path = "/v1/rides/{id}/payment", params(("id" = String, Path)), responses((status = 200, body = RidePayment)))]
pub(super) async fn get_payment(
    app: Shared,
    Allow(grant): Allow<{ ANY_ROLE | MID_RIDE }>,
    PathId(id): PathId<RideId>,
) -> ApiResult<Json<RidePayment>> {
    let city = app.ride_city(&grant, &id).await?.shared();
    let ride = city.ride_for(&caller(&grant), &id).await?;
    let client_secret = if grant.role == Role::Rider {
        client_secret(&app, &grant, &city, &ride).await?
    } else {
        None
    };
    Ok(Json(RidePayment { client_secret, ..view(&ride, &grant) }))
}

async fn client_secret(
    app: &App,
    grant: &Grant,
    city: &City,
    ride: &Ride,
) -> ApiResult<Option<String>> {
    let mut charges = ride.bill.charges.iter().enumerate();
    let waiting = charges.rfind(|(_, charge)| charge.state == ChargeState::NeedsCustomer);
    let Some((place, Some(id))) = waiting.map(|(place, charge)| (place, &charge.provider_id))
    else {
        return Ok(None);
    };
    app.limiters.quotes.take(grant).await?;
    let report = app.cards()?.provider.charge(id).await?;
    if report.progress == ChargeProgress::NeedsCustomer {
        return Ok(report.client_secret);
    }
    city.look_at_card_again(
        CardReference { ride: ride.id.clone(), item: CardItem::Charge(place) },
        now(),
    )
    .await?;
    Ok(None)
}

/// Pay what is owed for a ride
///
/// Its rider pays by a saved card. Its driver, staff and services record cash or an external payment; for a part of what is
/// owed they must give a `reference` or an `Idempotency-Key`.
#[utoipa::path(post, path = "/v1/rides/{id}/payments", params(("id" = String, Path)),
    request_body = NewPayment, responses((status = 200, body = RidePayment)))]
pub(super) async fn pay(
    app: Shared,
    Allow(grant): Allow<{ ANY_ROLE | MID_RIDE }>,
    PathId(id): PathId<RideId>,
    Mutation(request, key): Mutation<NewPayment>,
) -> ApiResult<Json<RidePayment>> {
    let NewPayment { method, card_id, amount, reference, received_by } = request;
    let (ride, caller) = (id.clone(), caller(&grant));
    let city = app.ride_city(&grant, &id).await?;
    let current = city.ride_for(&caller, &id).await?;
    if city.replay(&call(&grant, key.clone())).await?.is_some() {
        return Ok(Json(view(&current, &grant)));
    }
    let external_goes_to = city.setup().payments.external_goes_to;
    drop(city);
    let command = match (grant.role, method) {
        (Role::Rider, PaymentMethod::Card) if amount.is_none() => {
            app.limiters.cards.take(&grant).await?;
            Command::PayByCard {
                ride,
                caller,
                card: app.saved_card(&grant.subject.as_rider(), card_id.as_deref()).await?,
            }
        }
        (Role::Rider, PaymentMethod::Card) => {
            return Err(ApiError::invalid("amount", "a card pays all that is owed"));
        }
        (Role::Rider, _) => {
            return Err(ApiError::new(
                ErrorCode::Forbidden,
                "a rider can pay only by card: others record the rest",
            ));
        }
        (_, PaymentMethod::Card | PaymentMethod::Account) => {
            return Err(ApiError::invalid("method", "use cash or external"));
        }
        (Role::Driver, _) if received_by.is_some() => {
            return Err(ApiError::invalid("received_by", "only staff and services can say"));
        }
        (role, _) => {
            let (is_cash, reference) =
                (method == PaymentMethod::Cash, fields::optional_line("reference", reference)?);
            if amount.is_some() && reference.is_none() {
                fields::required_key(key.clone())?;
            }
            let in_the_car = if is_cash { Receiver::Driver } else { external_goes_to };
            let receiver = if role == Role::Driver {
                in_the_car
            } else {
                received_by.unwrap_or(Receiver::Firm)
            };
            Command::RecordTender {
                ride,
                caller,
                tender: Tender { is_cash, amount, receiver, reference },
            }
        }
    };
    run(&app, &grant, key, &id, command).await
}

/// Tip the driver
///
/// Its rider, once, within 30 days of the trip. It is paid the way that the ride was, and all of it is the driver's.
#[utoipa::path(post, path = "/v1/rides/{id}/tip", params(("id" = String, Path)), request_body = Tip, responses((status = 200, body = RidePayment)))]
pub(super) async fn tip(
    app: Shared,
    Allow(grant): Allow<RIDER>,
    PathId(id): PathId<RideId>,
    Mutation(Tip { amount }, key): Mutation<Tip>,
) -> ApiResult<Json<RidePayment>> {
    run(&app, &grant, key, &id, Command::Tip { ride: id.clone(), caller: caller(&grant), amount })
        .await
}

/// Refund a ride, or forgive its debt
///
/// Roles: `operator`, `admin`. It needs an `Idempotency-Key`. It lessens any debt first; the rest goes back to the card, is
/// credited to the company, or is recorded as handed back by the firm.
#[utoipa::path(post, path = "/v1/rides/{id}/refunds", params(("id" = String, Path)),
    request_body = Option<NewRefund>, responses((status = 200, body = RidePayment)))]
pub(super) async fn refund(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<RideId>,
    Mutation(NewRefund { amount, from_driver }, key): Mutation<NewRefund>,
) -> ApiResult<Json<RidePayment>> {
    let command =
        Command::Refund { ride: id.clone(), amount, from_driver: from_driver.unwrap_or(0) };
    run(&app, &grant, fields::required_key(key)?, &id, command).await
}

/// Record that a refund was handed back
///
/// Roles: `operator`, `admin`. For a ride that is `refund_due`, as when a card's refund has failed.
#[utoipa::path(post, path = "/v1/rides/{id}/repay", params(("id" = String, Path)), responses((status = 200, body = RidePayment)))]
pub(super) async fn repay(
    app: Shared,
    Allow(grant): Allow<STAFF>,
    PathId(id): PathId<RideId>,
    Mutation(_, key): Mutation<Nothing>,
) -> ApiResult<Json<RidePayment>> {
    run(&app, &grant, key, &id, Command::Repay { ride: id.clone() }).await
}

/// What the rider owes in a city, and how they can pay there
///
/// Role: `rider`.
#[utoipa::path(get, path = "/v1/cities/{id}/wallet", params(("id" = String, Path)), responses((status = 200, body = Wallet)))]
pub(super) async fn get_wallet(
    app: Shared,
    Allow(grant): Allow<RIDER>,
    PathId(id): PathId<CityId>,
) -> ApiResult<Json<Wallet>> {
    let (city, rider) =
        (app.named_city(&grant, &id, Lane::Quotes).await?, grant.subject.as_rider());
    let companies = city.store().books().companies(Some(&rider), None, MAX_ACCOUNTS_LISTED).await?;
    let accounts: Vec<_> = companies
        .into_iter()
        .filter(|it| !it.is_closed)
        .map(|it| Membership { account_id: it.id, name: it.name })
        .collect();
    let mut methods = vec![PaymentMethod::Cash, PaymentMethod::External];
    methods.extend(app.cards.is_some().then_some(PaymentMethod::Card));
    methods.extend((!accounts.is_empty()).then_some(PaymentMethod::Account));
    let owed = city.store().records().rider_record(&rider).await?.owed;
    Ok(Json(Wallet { city: id, currency: city.setup().currency, owed, methods, accounts }))
}
