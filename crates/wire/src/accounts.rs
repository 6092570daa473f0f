use pothik_units::{CityId, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    /// `rider` or `driver`.
    pub role: String,
    pub id: String,
    /// The caller's own cities, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<String>>)]
    pub cities: Option<Vec<CityId>>,
    /// At most, and by default, the installation's `auth.token_lifetime_s`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifetime_s: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub token: String,
    /// What to revoke in order to end the token early.
    pub sign_in_id: String,
    #[schema(value_type = Time)]
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TicketRequest {
    /// The one stream or socket that the ticket opens, without a query.
    #[schema(example = "/v1/driver/socket")]
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ticket {
    /// Pass it as `?ticket=`.
    pub ticket: String,
    pub expires_in_s: u32,
}
