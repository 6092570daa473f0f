//! Reads a list of drivers as spreadsheets save it.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord, Trim};
use pothik_rides::{Approval, Driver};
use pothik_units::{CityId, DriverId, VehicleClass, ascii_digit};
use pothik_wire::Registration;

use crate::http::{ApiError, ApiResult};

const MAX_ROWS: usize = 5000;
/// The header is looked for among this many rows.
const HEAD_ROWS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Column {
    Id,
    Name,
    Plate,
    Vehicle,
    Phone,
    Seats,
    Attributes,
    Rating,
    TaxNumber,
    Approval,
}

impl Column {
    fn named(heading: &str) -> Option<Self> {
        let letters: String = heading.chars().filter(|sign| sign.is_alphanumeric()).collect();
        Some(match &*letters.to_lowercase() {
            "id" | "driverid" | "callsign" => Self::Id,
            "name" | "drivername" | "fullname" => Self::Name,
            "plate" | "platenumber" | "plateno" | "numberplate" | "licenceplate"
            | "licenseplate" | "registration" => Self::Plate,
            "vehicle" | "vehicleclass" | "vehicletype" | "class" => Self::Vehicle,
            "phone" | "phonenumber" | "phoneno" | "mobile" | "mobilenumber" | "telephone" => {
                Self::Phone
            }
            "seats" => Self::Seats,
            "attributes" => Self::Attributes,
            "rating" => Self::Rating,
            "taxnumber" | "taxid" | "vatnumber" => Self::TaxNumber,
            "approval" | "status" => Self::Approval,
            _ => return None,
        })
    }
}

pub(crate) struct DriverSheet {
    pub(crate) rows: Vec<SheetRow>,
    pub(crate) ignored_columns: Vec<String>,
}

pub(crate) struct SheetRow {
    pub(crate) line: u64,
    /// Has every column of the sheet, if only as empty text.
    cells: BTreeMap<Column, String>,
    /// Whether it reaches past the header, as when a comma in a name has shifted its cells.
    is_too_long: bool,
}

/// The rows that hold anything, each with the line on which it starts.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let numbered = reader.into_records().flatten().map(move |record| {
        // A record's position is before any empty lines above it.
        let (line, byte) =
            record.position().map_or((1, 0), |start| (start.line(), start.byte() as usize));
        (line + text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count() as u64, record)
    });
    numbered.filter(|(_, record)| record.iter().any(|cell| !cell.is_empty()))
}

impl DriverSheet {
    pub(crate) fn read(text: &str) -> Result<Self, String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let known = |record: &StringRecord| record.iter().filter_map(Column::named).count();
        let headers = b",;\t|".iter().filter_map(|&separator| {
            let (place, (_, header)) = records(&text, separator)
                .take(HEAD_ROWS)
                .enumerate()
                .find(|(_, (_, record))| known(record) >= 2)?;
            Some((separator, place, header))
        });
        let (separator, place, header) = headers
            .max_by_key(|(.., header)| known(header))
            .ok_or("no row names the columns: the sheet needs id, name and plate")?;
        let columns: Vec<_> = header.iter().map(Column::named).collect();
        for needed in [Column::Id, Column::Name, Column::Plate] {
            if !columns.contains(&Some(needed)) {
                return Err(format!(
                    "the sheet has no column \"{needed}\": it needs id, name and plate"
                ));
            }
        }
        if let Some((_, twice)) = columns.iter().enumerate().find_map(|(place, column)| {
            Some((place, column.filter(|_| columns[..place].contains(column))?))
        }) {
            return Err(format!("two columns could be \"{twice}\": rename or remove one"));
        }
        let mut rows = Vec::new();
        // Some programs end every row but the header with a separator.
        let mut lengths = records(&text, separator)
            .skip(place + 1)
            .map(|(_, record)| record.len())
            .filter(|length| *length >= header.len());
        let usual_length =
            lengths.next().zip(lengths.min()).map_or(header.len(), |(first, rest)| first.min(rest));
        for (line, record) in
            records(&text, separator).skip(place + 1).filter(|(_, record)| *record != header)
        {
            if rows.len() == MAX_ROWS {
                return Err(format!("the sheet has over {MAX_ROWS} rows: import it in parts"));
            }
            if record.iter().any(|cell| {
                cell.contains('\n')
                    && cell.matches(char::from(separator)).count() + 1 >= header.len()
            }) {
                return Err(format!(
                    "line {line} opens a quotation mark that takes in the rows below it: close it, or remove it"
                ));
            }
            let cell = |place| record.get(place).unwrap_or_default().to_owned();
            let cells = columns
                .iter()
                .enumerate()
                .filter_map(|(place, column)| Some(((*column)?, cell(place))))
                .collect();
            rows.push(SheetRow {
                line,
                cells,
                is_too_long: record.len() > usual_length
                    || record.iter().skip(header.len()).any(|cell| !cell.is_empty()),
            });
        }
        let ignored =
            header.iter().filter(|heading| !heading.is_empty() && Column::named(heading).is_none());
        Ok(Self { rows, ignored_columns: ignored.map(str::to_owned).collect() })
    }
}

fn slug(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join("_").to_lowercase()
}

impl SheetRow {
    /// Without the apostrophe by which a spreadsheet is told that `+880…` or `007` is text.
    pub(crate) fn text(&self, column: Column) -> Option<&str> {
        let cell = self.cells.get(&column)?;
        let marked = cell.strip_prefix('\'').filter(|rest| {
            rest.starts_with(|sign: char| "=+-@".contains(sign) || sign.is_ascii_digit())
        });
        Some(marked.unwrap_or(cell)).filter(|text| !text.is_empty())
    }

    fn read<T, E: std::fmt::Display>(
        &self,
        column: Column,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> ApiResult<Option<T>> {
        let Some(text) = self.text(column) else { return Ok(None) };
        let number = text.replace(',', ".");
        if number.contains(['E', 'e']) && number.contains('+') && number.parse::<f64>().is_ok() {
            let mend = format!(
                "a spreadsheet has rounded it to {text}: format the column as text, and type it again"
            );
            return Err(ApiError::invalid(&column.to_string(), mend));
        }
        parse(text).map(Some).map_err(|error| ApiError::invalid(&column.to_string(), error))
    }

    fn required<T: std::str::FromStr<Err: std::fmt::Display>>(
        &self,
        column: Column,
    ) -> ApiResult<T> {
        self.read(column, str::parse)?
            .ok_or_else(|| ApiError::invalid(&column.to_string(), "it is empty"))
    }

    pub(crate) fn id(&self) -> ApiResult<DriverId> {
        if self.is_too_long {
            return Err(ApiError::invalid(
                "row",
                "it has more cells than the header: put quotes around a cell that holds the separator",
            ));
        }
        self.required(Column::Id)
    }

    /// What the sheet has no column for comes from the driver as they are `known`.
    pub(crate) fn registration(
        &self,
        city: &CityId,
        known: Option<&Driver>,
        usual_class: Option<&VehicleClass>,
    ) -> ApiResult<Registration> {
        let kept = |column| {
            known.map(|driver| &driver.profile).filter(|_| !self.cells.contains_key(&column))
        };
        let decimal = |text: &str| {
            text.chars()
                .map(ascii_digit)
                .collect::<String>()
                .replace(',', ".")
                .parse::<f32>()
                .map_err(|_| format!("{text:?} is not a number"))
        };
        let class = self
            .read(Column::Vehicle, |text| slug(text).parse())?
            .or(known.map(|driver| driver.profile.vehicle.class.clone()));
        let vehicle: VehicleClass = class
            .or(usual_class.cloned())
            .ok_or_else(|| ApiError::invalid("vehicle", "give it in a column, or as ?vehicle="))?;
        let seats = self.read(Column::Seats, |text| {
            let seats = decimal(text)?;
            if f32::from(seats as u8) == seats {
                Ok(seats as u8)
            } else {
                Err(format!("{text:?} is not a count of seats"))
            }
        })?;
        let attributes = self.read(Column::Attributes, |text| {
            text.split([',', ';', '|', '/'])
                .map(slug)
                .filter(|name| !name.is_empty())
                .map(|name| name.parse())
                .collect()
        })?;
        let approval = self.read(Column::Approval, |text| match &*slug(text) {
            "active" => Ok(Approval::Approved),
            other => other
                .parse()
                .map_err(|_| format!("{text:?} is none of approved, pending and suspended")),
        })?;
        Ok(Registration {
            seats: seats.or(kept(Column::Seats)
                .map(|it| &it.vehicle)
                .filter(|old| old.class == vehicle)
                .map(|old| old.seats)),
            attributes: attributes
                .or(kept(Column::Attributes).map(|it| it.vehicle.attributes.clone()))
                .unwrap_or_default(),
            rating: self
                .read(Column::Rating, decimal)?
                .or(kept(Column::Rating).and_then(|it| it.rating)),
            phone: self
                .read(Column::Phone, str::parse)?
                .or(kept(Column::Phone).and_then(|it| it.phone.clone())),
            tax_number: self
                .read(Column::TaxNumber, str::parse)?
                .or(kept(Column::TaxNumber).and_then(|it| it.tax_number.clone())),
            approval,
            ..Registration::new(
                city.clone(),
                vehicle,
                self.required(Column::Name)?,
                self.required(Column::Plate)?,
            )
        })
    }
}
