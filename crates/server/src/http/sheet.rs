//! CSV answers, for spreadsheets.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use pothik_units::{Currency, Money};

use super::ApiResult;

/// Without it, Excel garbles every name that is not ASCII.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Only [`text`] and [`number`] make one, so nothing reaches a sheet unguarded.
pub(crate) struct SheetCell(String);

pub(crate) type SheetRow = Vec<SheetCell>;

/// What a spreadsheet would run as a formula gets an apostrophe before it: at the start, and wherever
/// one that splits at semicolons or tabs would start a cell.
pub(crate) fn text(value: impl ToString) -> SheetCell {
    let value = value.to_string();
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|sign: char| sign.is_whitespace() || sign == '"');
        if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    SheetCell(value.split_inclusive([';', '\t', '\r', '\n']).map(guarded).collect())
}

pub(crate) fn maybe(value: Option<impl ToString>) -> SheetCell {
    value.map_or(SheetCell(String::new()), text)
}

/// In the major unit.
pub(crate) fn number(minor_units: i64, currency: Currency) -> SheetCell {
    SheetCell(Money { minor_units, currency }.major_units().to_string())
}

fn written(rows: Vec<SheetRow>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.iter().map(|cell| &cell.0))
            .expect("a sheet's rows are of one length");
    }
    writer.into_inner().expect("memory takes every write")
}

/// A page is read only when the client has taken the one before. A failure cuts the connection, so that
/// half a file never passes for a whole one.
pub(crate) fn sheet(
    name: &'static str,
    columns: &str,
    pages: impl Stream<Item = ApiResult<Vec<SheetRow>>> + Send + 'static,
) -> Response {
    let head = format!("{BYTE_ORDER_MARK}{columns}\n").into_bytes();
    let rows =
        pages.map_ok(written).map_err(|error| std::io::Error::other(error.into_problem().detail));
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\"")),
    ];
    (headers, Body::from_stream(stream::iter([Ok(head)]).chain(rows))).into_response()
}

/// The pages that `read` gives, each with the cursor of the next.
pub(crate) fn pages<Cursor, Read>(
    read: impl Fn(Option<Cursor>) -> Read,
) -> impl Stream<Item = ApiResult<Vec<SheetRow>>>
where
    Read: Future<Output = ApiResult<(Vec<SheetRow>, Option<Cursor>)>>,
{
    stream::try_unfold(Some(None), move |cursor| {
        let page = cursor.map(&read);
        async move {
            let Some(page) = page else { return Ok(None) };
            let (rows, next) = page.await?;
            Ok(Some((rows, next.map(Some))))
        }
    })
}

pub(crate) fn one_page(rows: Vec<SheetRow>) -> impl Stream<Item = ApiResult<Vec<SheetRow>>> {
    stream::iter([Ok(rows)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_starts_a_formula_and_a_debt_stays_a_number() {
        let cells = ["=1+1", " @x", "x;=1+1;y", "a\t-b", "Jean-Luc"]
            .map(text)
            .into_iter()
            .chain([number(-1250, "USD".parse().unwrap())]);
        assert_eq!(
            written(vec![cells.collect()]),
            b"'=1+1,' @x,x;'=1+1;y,a\t'-b,Jean-Luc,-12.50\n"
        );
    }
}
