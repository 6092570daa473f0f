//! The parts of Stripe's objects that Pothik reads.

use pothik_city::ports::{CardFace, ChargeReport, RefundReport};
use pothik_rides::{ChargeProgress, RefundState};
use pothik_units::{Currency, Money};
use serde::Deserialize;

/// Stripe's units for each minor unit of ISO 4217, as a fraction.
fn scale(currency: Currency) -> (i64, i64) {
    match currency.code() {
        "ISK" | "UGX" => (100, 1),
        "MGA" => (1, 100),
        _ => (1, 1),
    }
}

pub(super) fn stripe_amount(money: Money) -> i64 {
    let (times, over) = scale(money.currency);
    money.minor_units * times / over
}

#[derive(Deserialize)]
pub(super) struct Identified {
    pub(super) id: String,
}

#[derive(Deserialize)]
pub(super) struct Setup {
    pub(super) client_secret: String,
}

#[derive(Deserialize)]
pub(super) struct Method {
    pub(super) id: String,
    pub(super) customer: Option<String>,
    card: Option<Face>,
}

#[derive(Deserialize)]
struct Face {
    brand: String,
    last4: String,
    exp_month: u8,
    exp_year: u32,
}

impl Method {
    /// `None` for one that is not a card.
    pub(super) fn saved(self) -> Option<(String, CardFace)> {
        let Face { brand, last4, exp_month, exp_year } = self.card?;
        Some((self.id, CardFace { brand, last4, expiry_month: exp_month, expiry_year: exp_year }))
    }
}

#[derive(Deserialize)]
pub(super) struct Intent {
    id: String,
    status: String,
    currency: Currency,
    amount: i64,
    amount_capturable: Option<i64>,
    amount_received: Option<i64>,
    client_secret: Option<String>,
    last_payment_error: Option<PaymentError>,
}

#[derive(Deserialize)]
struct PaymentError {
    decline_code: Option<String>,
    code: Option<String>,
}

impl Intent {
    pub(super) fn report(self) -> ChargeReport {
        let (times, over) = scale(self.currency);
        let minor_units = |amount: i64| amount * over / times;
        let progress = match &*self.status {
            "requires_action" => ChargeProgress::NeedsCustomer,
            "requires_capture" => ChargeProgress::Held {
                capturable: minor_units(self.amount_capturable.unwrap_or(self.amount)),
            },
            "succeeded" => {
                ChargeProgress::Captured { amount: self.amount_received.map(minor_units) }
            }
            "canceled" => ChargeProgress::Released,
            "requires_payment_method" => {
                let code =
                    self.last_payment_error.and_then(|error| error.decline_code.or(error.code));
                ChargeProgress::Declined { code: code.unwrap_or_else(|| "card_declined".into()) }
            }
            _ => ChargeProgress::Processing,
        };
        ChargeReport { id: self.id, progress, client_secret: self.client_secret }
    }
}

#[derive(Deserialize)]
pub(super) struct Refund {
    id: String,
    status: Option<String>,
}

impl Refund {
    pub(super) fn report(self) -> RefundReport {
        let state = match self.status.as_deref() {
            Some("succeeded") => RefundState::Done,
            Some("failed" | "canceled") => RefundState::Failed,
            _ => RefundState::Pending,
        };
        RefundReport { id: self.id, state }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_go_out_and_come_back_in_stripes_own_units() {
        for (code, minor_units, at_stripe) in [
            ("USD", 1250, 1250),
            ("JPY", 2000, 2000),
            ("KWD", 1020, 1020),
            ("ISK", 2500, 250_000),
            ("MGA", 500_000, 5000),
        ] {
            assert_eq!(
                stripe_amount(Money { minor_units, currency: code.parse().unwrap() }),
                at_stripe
            );
            let json = serde_json::json!({"id": "pi_1", "status": "succeeded", "currency": code.to_lowercase(), "amount": 1, "amount_received": at_stripe});
            assert_eq!(
                Intent::deserialize(json).unwrap().report().progress,
                ChargeProgress::Captured { amount: Some(minor_units) }
            );
        }
    }
}
