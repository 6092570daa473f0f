//! Paying for rides. Amounts are in minor units.

use pothik_rides::{PaymentMethod, PaymentStatus, Receiver};
use pothik_units::{CityId, CompanyId, Currency, RideId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Holder, Method, Settlement};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RidePayment {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    #[schema(value_type = Method)]
    pub payment: PaymentMethod,
    #[schema(value_type = Settlement)]
    pub payment_status: PaymentStatus,
    #[schema(value_type = String)]
    pub currency: Currency,
    /// The fare or fee, and the tip.
    pub charged: i64,
    pub paid: i64,
    pub refunded: i64,
    /// What has gone back to the rider.
    pub repaid: i64,
    /// Still to pay, beyond any card payment that is under way.
    pub owed: i64,
    /// The provider's reason, when the latest charge was declined. Not for the driver.
    pub decline_code: Option<String>,
    /// For the rider, while the status is `action_required`: pass it to Stripe's `handleNextAction`.
    pub client_secret: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPayment {
    /// A rider pays by `card`. Drivers, staff and services record `cash` and `external`.
    #[schema(value_type = Method)]
    pub method: PaymentMethod,
    pub card_id: Option<String>,
    /// All that is owed, if left out.
    pub amount: Option<i64>,
    /// The wallet's or terminal's id for it. A second payment with the same one is a repeat.
    pub reference: Option<String>,
    /// Who has the money. For staff and services, whose default is `firm`.
    #[schema(value_type = Option<Holder>)]
    pub received_by: Option<Receiver>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tip {
    pub amount: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRefund {
    /// All that is not yet refunded, if left out.
    pub amount: Option<i64>,
    /// The part that comes out of the driver's earnings. The firm bears the rest.
    pub from_driver: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CardSetup {
    /// Of a SetupIntent, for Stripe's card form.
    pub client_secret: String,
    pub publishable_key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCard {
    /// What Stripe's card form gave, such as `pm_…`. Never a card's number.
    pub payment_method: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Card {
    pub card_id: String,
    pub brand: String,
    pub last4: String,
    pub expiry_month: u8,
    pub expiry_year: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CardList {
    /// The default first.
    pub cards: Vec<Card>,
}

/// How a rider stands with one city.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Wallet {
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = String)]
    pub currency: Currency,
    /// For rides that have ended.
    pub owed: i64,
    /// The ways in which they can pay.
    #[schema(value_type = Vec<Method>)]
    pub methods: Vec<PaymentMethod>,
    pub accounts: Vec<Membership>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Membership {
    #[schema(value_type = String)]
    pub account_id: CompanyId,
    pub name: String,
}
