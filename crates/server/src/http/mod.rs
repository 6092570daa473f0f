//! HTTP itself: connections, bodies and errors. Nothing here knows about rides.

mod connection;
mod error;
mod extract;
mod layers;
mod listener;

pub(crate) use error::{ApiError, ApiResult};
pub(crate) use extract::{
    Body, BulkBody, Mutation, Nothing, PathId, Query, bounded, parse_json, read_body,
};
pub(crate) use layers::guarded;
pub use listener::bind;
pub(crate) use listener::serve;
