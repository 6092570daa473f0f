//! Checks on a request's fields that several routes share.

use std::str::FromStr;

use pothik_city::Idempotency;
use pothik_geo::{BoundingBox, InvalidBoundingBox, Position};
use pothik_units::{Attribute, Timestamp};
use pothik_wire::ErrorCode;

use super::{ApiError, ApiResult};

const MAX_ATTRIBUTES: usize = 32;
const LONGEST_LINE_CHARS: usize = 200;
const LONGEST_PROSE_CHARS: usize = 500;

/// A name, plate, address or reference.
pub(crate) fn line(field: &str, text: String) -> ApiResult<String> {
    if text.trim().is_empty()
        || text.chars().count() > LONGEST_LINE_CHARS
        || text.contains(char::is_control)
    {
        return Err(ApiError::invalid(
            field,
            format!("use 1 to {LONGEST_LINE_CHARS} characters, on one line"),
        ));
    }
    Ok(text)
}

/// A form's blank field counts as left out.
pub(crate) fn optional_line(field: &str, text: Option<String>) -> ApiResult<Option<String>> {
    text.filter(|text| !text.trim().is_empty()).map(|text| line(field, text)).transpose()
}

/// A note, message or comment. It may be empty.
pub(crate) fn prose(field: &str, text: &str) -> ApiResult<String> {
    let text = text.trim();
    if text.chars().count() > LONGEST_PROSE_CHARS
        || text.contains(|sign: char| sign.is_control() && !sign.is_whitespace())
    {
        return Err(ApiError::invalid(
            field,
            format!("use at most {LONGEST_PROSE_CHARS} characters of text"),
        ));
    }
    Ok(text.to_owned())
}

pub(crate) fn seats(seats: u8) -> ApiResult<u8> {
    if seats == 0 { Err(ApiError::invalid("seats", "use 1 or more")) } else { Ok(seats) }
}

pub(crate) fn attributes(mut attributes: Vec<Attribute>) -> ApiResult<Vec<Attribute>> {
    attributes.sort();
    attributes.dedup();
    if attributes.len() > MAX_ATTRIBUTES {
        return Err(ApiError::invalid("attributes", format!("give at most {MAX_ATTRIBUTES}")));
    }
    Ok(attributes)
}

/// A map's view. Zoomed out, or panned over the date line, web maps count on past 180°.
pub(crate) fn view(text: &str) -> ApiResult<BoundingBox> {
    let number = |part: &str| part.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let numbers: Option<Vec<_>> = text.split(',').map(number).collect();
    let wrapped = |lon| Position::wrapping(0.0, lon).lon();
    let view = match numbers.as_deref() {
        Some(&[west, south, east, north]) if east - west > 180.0 => {
            BoundingBox::new(-180.0, south, 180.0, north)
        }
        Some(&[west, south, east, north]) => {
            BoundingBox::new(wrapped(west), south, wrapped(east), north)
        }
        _ => Err(InvalidBoundingBox::Shape(text.to_owned())),
    };
    view.map_err(|error| ApiError::invalid("bbox", error))
}

/// For requests whose repeat cannot be told from a second one.
pub(crate) fn required_key(key: Option<Idempotency>) -> ApiResult<Option<Idempotency>> {
    let mend = "send a new random Idempotency-Key with each tap, and the same one with its retries";
    key.map(Some).ok_or_else(|| ApiError::new(ErrorCode::IdempotencyKeyRequired, mend))
}

pub(crate) fn page_size(limit: Option<usize>) -> ApiResult<usize> {
    super::bounded("limit", limit, 100, 500)
}

fn bad_cursor() -> ApiError {
    ApiError::invalid("cursor", "pass the `next_cursor` of the page before")
}

pub(crate) fn cursor<T: FromStr>(text: Option<&str>) -> ApiResult<Option<T>> {
    text.map(|text| text.parse().map_err(|_| bad_cursor())).transpose()
}

/// For lists in order of time, and then of id.
pub(crate) fn timed_cursor<T: FromStr>(text: Option<&str>) -> ApiResult<Option<(Timestamp, T)>> {
    let read = |text: &str| {
        let (unix_ms, id) = text.split_once('.')?;
        Some((Timestamp::from_unix_ms(unix_ms.parse().ok()?), id.parse().ok()?))
    };
    text.map(|text| read(text).ok_or_else(bad_cursor)).transpose()
}

pub(crate) fn timed_cursor_text((at, id): &(Timestamp, impl std::fmt::Display)) -> String {
    format!("{}.{id}", at.unix_ms())
}
