//! Finds a CSV file's separator and header, and hands out the rows below it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;

use super::columns::{ColumnNames, Columns};
use super::problems::Problem;

const SEPARATORS: [u8; 4] = *b",;\t|";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The header is looked for in this much of the file's start.
const HEAD_BYTES: u64 = 64 * 1024;
const HEAD_LINES: usize = 30;

pub(super) struct Table {
    pub columns: Columns,
    reader: csv::Reader<Box<dyn Read + Send>>,
    separator: u8,
    record: ByteRecord,
    line: u64,
    next_line: u64,
}

impl Table {
    pub(super) fn open(path: &Path, names: &ColumnNames) -> Result<Self, Problem> {
        let mut file = BufReader::new(File::open(path)?);
        let bytes: Box<dyn Read + Send> = if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        let mut text = UnixLineEnds { source: DecodeReaderBytes::new(bytes), after_return: false };
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if head.iter().take(64).any(|byte| *byte == 0) {
            return Err(Problem::NotText);
        }
        let Header { cells, separator, lines_above_rows } = find_header(&head, names)?;
        let columns = Columns::find(cells, names)?;
        let rows_start = lines(&head).take(lines_above_rows).map(<[u8]>::len).sum();
        // With a line end after the last row too, every row's line is known from where it ends.
        let rows = Cursor::new(head.split_off(rows_start)).chain(text).chain(&b"\n"[..]);
        Ok(Self {
            columns,
            reader: csv_reader(Box::new(rows), separator),
            separator,
            record: ByteRecord::new(),
            line: 0,
            next_line: lines_above_rows as u64 + 1,
        })
    }

    /// Moves to the next row that holds anything. `false` at the end.
    pub(super) fn advance(&mut self) -> Result<bool, Problem> {
        loop {
            let lines_before = self.reader.position().line();
            if !self.reader.read_byte_record(&mut self.record)? {
                return Ok(false);
            }
            self.next_line += self.reader.position().line() - lines_before;
            let inner_lines = self.record.as_slice().iter().filter(|byte| **byte == b'\n').count();
            self.line = self.next_line.saturating_sub(1 + inner_lines as u64);
            if inner_lines > 0 && self.has_swallowed_rows() {
                return Err(Problem::UnclosedQuote { line: self.line });
            }
            if self.filled_cells() > 0 {
                return Ok(true);
            }
        }
    }

    pub(super) fn line(&self) -> u64 {
        self.line
    }

    pub(super) fn cells(&self) -> usize {
        self.record.len()
    }

    /// Up to the last cell that holds anything.
    pub(super) fn filled_cells(&self) -> usize {
        let is_filled = |index: &usize| !self.record[*index].trim_ascii().is_empty();
        (0..self.record.len()).rfind(is_filled).map_or(0, |last| last + 1)
    }

    pub(super) fn cell(&self, index: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(unpadded(self.record.get(index).unwrap_or_default()))
    }

    /// A note may span lines, but its lines do not hold a whole row's separators.
    fn has_swallowed_rows(&self) -> bool {
        let separators = |line: &[u8]| line.iter().filter(|byte| **byte == self.separator).count();
        let is_row = |line| separators(line) + 1 >= self.columns.header.len();
        self.record.iter().any(|cell| lines(cell).skip(1).any(is_row))
    }
}

struct Header {
    cells: Vec<String>,
    separator: u8,
    lines_above_rows: usize,
}

/// The line and separator that give the most known column names; failing that, the most cells.
fn find_header(head: &[u8], names: &ColumnNames) -> Result<Header, Problem> {
    let candidates = (lines(head).enumerate())
        .filter(|(_, line)| !line.trim_ascii().is_empty())
        .take(HEAD_LINES)
        .flat_map(|(index, line)| {
            SEPARATORS.map(|separator| {
                let record = csv_reader(line, separator).into_byte_records().flatten().next();
                let cells = (record.iter().flatten())
                    .map(|cell| String::from_utf8_lossy(unpadded(cell)).into_owned());
                Header { cells: cells.collect(), separator, lines_above_rows: index + 1 }
            })
        });
    let is_data =
        |header: &Header| header.cells.iter().any(|cell| super::numbers::decimal(cell).is_some());
    let mut header = candidates
        .min_by_key(|header| {
            let likeness =
                if is_data(header) { 0 } else { Columns::likeness(&header.cells, names) };
            // One known word may be a title's: `Date: 1 March`.
            let is_wide = header.cells.len() > 2;
            let is_text = !is_data(header) && !names.are_all_numbers();
            std::cmp::Reverse((is_wide, likeness, is_text, header.cells.len()))
        })
        .ok_or(Problem::Empty)?;
    if names.are_all_numbers() && is_data(&header) {
        header.cells = (1..=header.cells.len()).map(|number| format!("column {number}")).collect();
        header.lines_above_rows -= 1;
    }
    Ok(header)
}

fn csv_reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

/// A quote that follows a space is not CSV's own, so it reaches us.
fn unpadded(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        cell => cell,
    }
}

/// Messages give line numbers, and the CSV reader counts only `\n`.
struct UnixLineEnds<R> {
    source: R,
    after_return: bool,
}

impl<R: Read> Read for UnixLineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let read = self.source.read(buffer)?;
            let mut kept = 0;
            for index in 0..read {
                let byte = buffer[index];
                if !(self.after_return && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.after_return = byte == b'\r';
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
