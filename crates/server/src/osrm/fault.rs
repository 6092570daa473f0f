use std::fmt::Display;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) enum Code {
    InvalidUrl,
    InvalidService,
    InvalidVersion,
    /// The coordinates or an option cannot be read.
    InvalidQuery,
    /// Options that do not fit the coordinates, or that Pothik does not support.
    InvalidOptions,
    InvalidValue,
    TooBig,
    NoSegment,
    NoRoute,
    NoMatch,
}

/// An error as OSRM's clients expect it.
#[derive(Debug)]
pub(super) struct Fault {
    code: Code,
    message: String,
}

impl Fault {
    pub(super) fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(super) fn unsupported(option: impl Display) -> Self {
        Self::new(Code::InvalidOptions, format_args!("Pothik does not support {option}"))
    }

    pub(super) fn check_size(what: &str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit {
            return Err(Self::new(
                Code::TooBig,
                format_args!("{count} {what}: the limit is {limit}"),
            ));
        }
        Ok(())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        super::reply(StatusCode::BAD_REQUEST, self.code, json!({ "message": self.message }))
    }
}
