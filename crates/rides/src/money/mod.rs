//! What is owed for a ride, how it is paid, and how that goes into the books.

mod bill;
mod card;
mod ledger;

pub use bill::{Bill, Payment, PaymentMethod, PaymentStatus, Receiver, Tender};
pub use card::{
    Card, CardCall, CardItem, CardNews, CardRefund, Charge, ChargeProgress, ChargeState,
    RefundState, card_step,
};
pub use ledger::{Account, Book, Company, EntryKind, MAX_AMOUNT, Posting, Settlement, Transfer};
