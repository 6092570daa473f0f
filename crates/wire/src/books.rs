//! The ledger, and the papers drawn from it. Amounts are in minor units.

use std::collections::BTreeMap;

use pothik_rides::{Channel, EntryKind, PaymentMethod, PaymentStatus, RideStatus};
use pothik_units::{
    CityId, CompanyId, Currency, DriverId, RideId, RiderId, SettlementId, Timestamp,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Fare;
use crate::schema::{Entry, Method, Settlement, Takings, Time};

/// Give `date`, `month`, or either or both of the others. Dates, and times without an offset, are the city's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PeriodQuery {
    /// One day, such as `2027-03-14`.
    pub date: Option<String>,
    /// Such as `2027-03`.
    pub month: Option<String>,
    pub from: Option<String>,
    /// Not included.
    pub until: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Json,
    Csv,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FormatQuery {
    /// CSV is whole, not paged, and has amounts in the major unit.
    #[param(inline)]
    pub format: Option<Format>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LedgerQuery {
    /// Such as `commission` or `driver:karim`.
    pub account: Option<String>,
}

/// Somebody named on a receipt or statement.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Business {
    pub name: String,
    pub address: Option<String>,
    pub tax_number: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    #[schema(value_type = String)]
    pub ride_id: RideId,
    /// Null unless the config names the firm.
    pub firm: Option<Business>,
    pub driver: Option<Business>,
    pub plate: Option<String>,
    /// The company, or else the contact.
    pub customer: Option<Business>,
    #[schema(value_type = Option<Time>)]
    pub started_at: Option<Timestamp>,
    #[schema(value_type = Option<Time>)]
    pub ended_at: Option<Timestamp>,
    pub pickup_address: Option<String>,
    pub dropoff_address: Option<String>,
    /// What was priced. Null for a fee or a taximeter's fare.
    pub distance_m: Option<u32>,
    pub duration_s: Option<u32>,
    pub waited_s: u32,
    pub fare: Fare,
    /// A decimal number.
    pub tax_percent: String,
    pub tip: i64,
    pub paid: i64,
    pub refunded: i64,
    /// The part of `refunded` that was tax.
    pub refunded_tax: i64,
    pub owed: i64,
    #[schema(value_type = Method)]
    pub payment: PaymentMethod,
    #[schema(value_type = Settlement)]
    pub payment_status: PaymentStatus,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Posting {
    #[schema(value_type = Time)]
    pub at: Timestamp,
    /// The id of the ride or settlement. With `number`, it names the transfer that this is one side of.
    pub source: String,
    pub number: u32,
    #[schema(value_type = Entry)]
    pub kind: EntryKind,
    pub account: String,
    /// Above zero for a credit.
    pub amount: i64,
    pub reference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LedgerPage {
    #[schema(value_type = String)]
    pub currency: Currency,
    /// Oldest first.
    pub postings: Vec<Posting>,
    pub next_cursor: Option<String>,
}

/// One account over one period. A balance above zero is owed by the firm, and one below zero to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Statement {
    pub account: String,
    pub firm: Option<Business>,
    pub holder: Business,
    #[schema(value_type = Time)]
    pub from: Timestamp,
    #[schema(value_type = Time)]
    pub until: Timestamp,
    pub opening_balance: i64,
    /// Of the whole period, by kind. They sum to the change in the balance.
    #[schema(value_type = BTreeMap<String, i64>)]
    pub totals: BTreeMap<EntryKind, i64>,
    pub closing_balance: i64,
    #[serde(flatten)]
    pub page: LedgerPage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    #[schema(value_type = String)]
    pub city: CityId,
    #[schema(value_type = String)]
    pub currency: Currency,
    #[schema(value_type = Time)]
    pub from: Timestamp,
    #[schema(value_type = Time)]
    pub until: Timestamp,
    /// The rides that were wanted in the period.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub rides_by_status: BTreeMap<RideStatus, u64>,
    #[schema(value_type = BTreeMap<String, u64>)]
    pub rides_by_channel: BTreeMap<Channel, u64>,
    /// What was posted in the period.
    #[schema(value_type = Takings)]
    pub money: BTreeMap<String, i64>,
    /// How each book's balance moved. They sum to zero.
    pub books: BTreeMap<String, i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CompanyDetails {
    pub name: String,
    pub address: Option<String>,
    pub tax_number: Option<String>,
    /// Who may put their own rides on it.
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    pub riders: Vec<RiderId>,
    #[serde(default)]
    pub closed: bool,
    /// As last read, or 0 for one that must be new.
    pub version: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Company {
    #[schema(value_type = String)]
    pub account_id: CompanyId,
    pub version: u64,
    pub name: String,
    pub address: Option<String>,
    pub tax_number: Option<String>,
    #[schema(value_type = Vec<String>)]
    pub riders: Vec<RiderId>,
    pub closed: bool,
    /// Below zero it owes the firm.
    pub balance: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CompanyPage {
    pub accounts: Vec<Company>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    ToFirm,
    FromFirm,
}

/// Money that has changed hands. Give one of the two ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSettlement {
    #[schema(value_type = Option<String>)]
    pub driver_id: Option<DriverId>,
    #[schema(value_type = Option<String>)]
    pub account_id: Option<CompanyId>,
    pub direction: Direction,
    pub amount: i64,
    /// Such as the bank's id for it. It can never be erased, so it should name nobody.
    pub reference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SettlementReceipt {
    #[schema(value_type = String)]
    pub settlement_id: SettlementId,
    /// The driver's or company's, now.
    pub balance: i64,
}
