//! Double entry: every amount leaves one account and reaches another.

use std::fmt;
use std::str::FromStr;

use pothik_units::{CompanyId, DriverId, RiderId, Timestamp};

use crate::named_enum;

/// The most that a person may type in, in minor units.
pub const MAX_AMOUNT: i64 = 1_000_000_000_000;

/// A balance is credits less debits: above zero the firm owes it, and below zero it is owed to the firm.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Account {
    Rider(RiderId),
    /// All who ride with no account: callers, and people in the street.
    Guests,
    Company(CompanyId),
    /// Earnings, less the cash that the driver holds.
    Driver(DriverId),
    Commission,
    Tax,
    /// The firm's own share of refunds.
    Refunds,
    /// Captured, and with the card provider or paid on by it.
    Cards,
    /// The firm's bank, till and wallets.
    Bank,
}

named_enum!(
    "snake_case",
    /// The accounts of one kind.
    Book { Rider, Guests, Company, Driver, Commission, Tax, Refunds, Cards, Bank }
);

impl Account {
    /// With the id of its holder, which is empty for the firm's own.
    pub fn parts(&self) -> (Book, &str) {
        match self {
            Self::Rider(id) => (Book::Rider, id.as_str()),
            Self::Company(id) => (Book::Company, id.as_str()),
            Self::Driver(id) => (Book::Driver, id.as_str()),
            Self::Guests => (Book::Guests, ""),
            Self::Commission => (Book::Commission, ""),
            Self::Tax => (Book::Tax, ""),
            Self::Refunds => (Book::Refunds, ""),
            Self::Cards => (Book::Cards, ""),
            Self::Bank => (Book::Bank, ""),
        }
    }

    pub fn from_parts(book: Book, holder: &str) -> Option<Self> {
        match book {
            Book::Rider => holder.parse().ok().map(Self::Rider),
            Book::Company => holder.parse().ok().map(Self::Company),
            Book::Driver => holder.parse().ok().map(Self::Driver),
            _ => {
                [Self::Guests, Self::Commission, Self::Tax, Self::Refunds, Self::Cards, Self::Bank]
                    .into_iter()
                    .find(|own| own.parts() == (book, holder))
            }
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (book, "") => write!(formatter, "{book}"),
            (book, holder) => write!(formatter, "{book}:{holder}"),
        }
    }
}

impl FromStr for Account {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (book, holder) = text.split_once(':').unwrap_or((text, ""));
        let account = book.parse().ok().and_then(|book| Self::from_parts(book, holder));
        account.ok_or(
            "use rider:ID, driver:ID, company:ID, guests, commission, tax, refunds, cards or bank",
        )
    }
}

named_enum!(
    "snake_case",
    EntryKind {
        Fare,
        /// For a cancellation or a no-show.
        Fee,
        Tax,
        Commission,
        Tip,
        Cash,
        External,
        Card,
        /// A refund granted, or a debt forgiven.
        Refund,
        /// Money going back to the rider.
        Repayment,
        Settlement,
    }
);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The id of the ride or settlement. With `number`, it is unique.
    pub source: String,
    pub number: u32,
    pub at: Timestamp,
    pub kind: EntryKind,
    pub debit: Account,
    pub credit: Account,
    /// In minor units, above zero.
    pub amount: i64,
    /// Another system's id for it.
    pub reference: Option<String>,
}

/// One of a transfer's two rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Posting {
    pub source: String,
    pub number: u32,
    pub at: Timestamp,
    pub kind: EntryKind,
    pub account: Account,
    /// Above zero for a credit.
    pub amount: i64,
    pub reference: Option<String>,
}

impl Transfer {
    pub fn postings(&self) -> [Posting; 2] {
        [(&self.debit, -self.amount), (&self.credit, self.amount)].map(|(account, amount)| {
            Posting {
                source: self.source.clone(),
                number: self.number,
                at: self.at,
                kind: self.kind,
                account: account.clone(),
                amount,
                reference: self.reference.clone(),
            }
        })
    }
}

/// Money that has changed hands between the firm and a driver or company.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settlement {
    pub with: Account,
    /// Above zero when the firm received it.
    pub paid_in: i64,
    pub reference: Option<String>,
}

/// A customer whose rides are billed by the month.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Company {
    pub id: CompanyId,
    pub version: u64,
    pub name: String,
    pub address: Option<String>,
    pub tax_number: Option<String>,
    /// No more rides can be put on it.
    pub is_closed: bool,
    /// Who may put their own rides on it, in id order. Staff may put anybody's.
    pub riders: Vec<RiderId>,
}
