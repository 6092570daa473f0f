//! Cards through Stripe's PaymentIntents.

mod api;
mod events;
mod objects;

use std::time::Duration;

use async_trait::async_trait;
use pothik_city::ports::{
    CardError, CardFace, CardProvider, CardReference, CardResult, ChargeReport, RefundReport,
};
use pothik_rides::Card;
use pothik_units::{Money, Timestamp};
use serde::de::IgnoredAny;

use api::{Api, path};
pub use events::read_stripe_event;
use objects::{Identified, Intent, Method, Refund, Setup, stripe_amount};

/// The key of the metadata that names what a Stripe object is for.
const REFERENCE_FIELD: &str = "metadata[pothik]";
/// Between this server's clock and Stripe's.
const CLOCK_ALLOWANCE: Duration = Duration::from_hours(1);

pub struct Stripe(Api);

impl Stripe {
    pub fn new(api_url: &str, secret_key: &str, timeout: Duration) -> Self {
        Self(Api::new(api_url, secret_key, timeout))
    }
}

#[async_trait]
impl CardProvider for Stripe {
    async fn add_customer(&self) -> CardResult<String> {
        Ok(self.0.post::<Identified>("customers", &[], None).await?.id)
    }

    async fn begin_saving(&self, customer: &str) -> CardResult<String> {
        let form =
            [("customer", customer), ("usage", "off_session"), ("payment_method_types[]", "card")];
        Ok(self.0.post::<Setup>("setup_intents", &form, None).await?.client_secret)
    }

    async fn save(&self, card: &Card) -> CardResult<(String, CardFace)> {
        let mut method: Method =
            self.0.get(&path("payment_methods", &card.method, "")?, &[]).await?;
        if method.customer.is_none() {
            method = self
                .0
                .post(
                    &path("payment_methods", &method.id, "/attach")?,
                    &[("customer", &card.customer)],
                    None,
                )
                .await?;
        }
        let is_theirs = method.customer.as_ref() == Some(&card.customer);
        method
            .saved()
            .filter(|_| is_theirs)
            .ok_or(CardError::Rejected { code: "resource_missing".into() })
    }

    async fn forget(&self, card: &Card) -> CardResult<()> {
        self.0
            .post::<IgnoredAny>(&path("payment_methods", &card.method, "/detach")?, &[], None)
            .await
            .map(drop)
    }

    async fn hold(
        &self,
        reference: &CardReference,
        card: &Card,
        amount: Money,
        key: &str,
    ) -> CardResult<ChargeReport> {
        let (currency, amount, reference) = (
            amount.currency.code().to_lowercase(),
            stripe_amount(amount).to_string(),
            reference.to_string(),
        );
        // Not marked off-session, so that a bank that wants the customer leaves the hold open for them.
        let form = [
            ("amount", &*amount),
            ("currency", &currency),
            ("customer", &card.customer),
            ("payment_method", &card.method),
            ("payment_method_types[]", "card"),
            ("capture_method", "manual"),
            ("confirm", "true"),
            (REFERENCE_FIELD, &reference),
        ];
        self.0.post("payment_intents", &form, Some(key)).await.map(Intent::report)
    }

    async fn find_charge(
        &self,
        reference: &CardReference,
        card: &Card,
        since: Timestamp,
    ) -> CardResult<Option<ChargeReport>> {
        // A list is up to date, which a search is not.
        let since_s = ((since - CLOCK_ALLOWANCE).unix_ms() / 1000).to_string();
        match self
            .0
            .find::<Intent>(
                "payment_intents",
                &[("customer", &card.customer), ("created[gte]", &since_s)],
                reference,
            )
            .await
        {
            // The customer has gone, and the hold will be refused for that.
            Err(CardError::Rejected { .. }) => Ok(None),
            found => Ok(found?.map(Intent::report)),
        }
    }

    async fn charge(&self, id: &str) -> CardResult<ChargeReport> {
        self.0.get(&path("payment_intents", id, "")?, &[]).await.map(Intent::report)
    }

    async fn capture(&self, id: &str, amount: Money, key: &str) -> CardResult<ChargeReport> {
        let form = [("amount_to_capture", &*stripe_amount(amount).to_string())];
        self.0
            .post(&path("payment_intents", id, "/capture")?, &form, Some(key))
            .await
            .map(Intent::report)
    }

    async fn release(&self, id: &str, key: &str) -> CardResult<ChargeReport> {
        self.0
            .post(&path("payment_intents", id, "/cancel")?, &[], Some(key))
            .await
            .map(Intent::report)
    }

    async fn refund(
        &self,
        reference: &CardReference,
        charge: &str,
        amount: Money,
        key: &str,
    ) -> CardResult<RefundReport> {
        let (amount, reference) = (stripe_amount(amount).to_string(), reference.to_string());
        let form = [("payment_intent", charge), ("amount", &amount), (REFERENCE_FIELD, &reference)];
        self.0.post("refunds", &form, Some(key)).await.map(Refund::report)
    }

    async fn find_refund(
        &self,
        reference: &CardReference,
        charge: &str,
    ) -> CardResult<Option<RefundReport>> {
        Ok(self
            .0
            .find::<Refund>("refunds", &[("payment_intent", charge)], reference)
            .await?
            .map(Refund::report))
    }
}
