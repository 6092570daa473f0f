//! The outside services that take payments and carry messages.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use pothik_backends::{Reach, SmsGateway, WebhookSecret};
use pothik_units::seconds;
use serde::Deserialize;

use super::{Config, SmsSignInSettings};

/// A setting that debug output leaves out.
#[derive(Clone, Default, Deserialize)]
pub struct Hidden<T>(pub T);

impl<T> fmt::Debug for Hidden<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("..")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StripeSettings {
    pub secret_key: Hidden<String>,
    pub publishable_key: String,
    /// Without it, changes at Stripe are found only by asking.
    pub webhook_secret: Option<Hidden<String>>,
    pub api_url: String,
    #[serde(with = "seconds", rename = "timeout_s")]
    pub timeout: Duration,
}

impl Default for StripeSettings {
    fn default() -> Self {
        Self {
            secret_key: Hidden::default(),
            publishable_key: String::new(),
            webhook_secret: None,
            api_url: "https://api.stripe.com".into(),
            timeout: Duration::from_secs(10),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookSettings {
    /// Also allows plain HTTP.
    pub allow_private_addresses: bool,
    #[serde(with = "seconds", rename = "timeout_s")]
    pub timeout: Duration,
    /// After the last, a delivery has failed.
    pub retry_delays_s: Vec<f64>,
}

impl Default for WebhookSettings {
    fn default() -> Self {
        let retry_delays_s = vec![
            5.0, 60.0, 300.0, 1800.0, 7200.0, 18_000.0, 36_000.0, 50_400.0, 72_000.0, 86_400.0,
        ];
        Self { allow_private_addresses: false, timeout: Duration::from_secs(15), retry_delays_s }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PushSettings {
    /// A Firebase service account's key file. It turns FCM on.
    pub fcm_key_file: Option<PathBuf>,
    pub fcm_url: String,
    /// A `mailto:` or `https:` address at which push services can reach the operator. It turns Web Push on.
    pub web_push_contact: Option<String>,
    /// For browsers' endpoints, which any rider can name.
    pub allow_private_addresses: bool,
}

impl Default for PushSettings {
    fn default() -> Self {
        Self {
            fcm_key_file: None,
            fcm_url: "https://fcm.googleapis.com".into(),
            web_push_contact: None,
            allow_private_addresses: false,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SmsSettings {
    pub url: Hidden<String>,
    #[serde(default)]
    pub headers: Hidden<BTreeMap<String, String>>,
    pub body: Option<Hidden<String>>,
    #[serde(default)]
    pub texts: SmsTexts,
    /// It lets anyone have a text sent, so it is off unless it is set up.
    pub sign_in: Option<SmsSignInSettings>,
}

impl SmsSettings {
    pub(crate) fn gateway(&self) -> Result<SmsGateway, String> {
        SmsGateway::new(&self.url.0, &self.headers.0, self.body.as_ref().map(|body| &*body.0))
    }
}

/// What a caller is sent. An empty one is not.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SmsTexts {
    pub assigned: String,
    pub arrived: String,
    pub no_driver: String,
}

impl SmsTexts {
    pub(crate) const NAMES: [&str; 4] = ["name", "driver", "plate", "link"];
}

impl Default for SmsTexts {
    fn default() -> Self {
        Self {
            assigned: "{driver} is on the way in {plate}. Follow the car: {link}".into(),
            arrived: "Your car, {plate}, is here.".into(),
            no_driver: "We are sorry: we found no car for your booking.".into(),
        }
    }
}

/// The operator's own service that joins two people by phone, and shows neither the other's number.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallSettings {
    pub url: String,
    pub secret: WebhookSecret,
}

impl Config {
    pub(crate) fn sms_sign_in(&self) -> Option<&SmsSignInSettings> {
        self.sms.as_ref()?.sign_in.as_ref()
    }

    /// The error starts with the key.
    pub(super) fn validate_services(&self) -> Result<(), String> {
        let check_url = |key: &str, url: &str| {
            Reach::Anywhere.check(url).map(drop).map_err(|problem| format!("{key}: {problem}"))
        };
        let require =
            |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
        if let Some(stripe) = &self.stripe {
            let secret_key = &stripe.secret_key.0;
            let is_key = (secret_key.starts_with("sk_") || secret_key.starts_with("rk_"))
                && secret_key.bytes().all(|byte| byte.is_ascii_graphic());
            require(
                is_key,
                "stripe.secret_key must be a secret or restricted key from Stripe's dashboard",
            )?;
            // It is handed to every rider.
            require(
                stripe.publishable_key.starts_with("pk_"),
                "stripe.publishable_key must start with pk_",
            )?;
            require(
                stripe.webhook_secret.as_ref().is_none_or(|it| it.0.starts_with("whsec_")),
                "stripe.webhook_secret must be the endpoint's signing secret",
            )?;
            require(stripe.timeout.as_millis() > 0, "stripe.timeout_s must be above 0")?;
            check_url("stripe.api_url", &stripe.api_url)?;
        }
        require(self.webhooks.timeout.as_millis() > 0, "webhooks.timeout_s must be above 0")?;
        let are_delays =
            self.webhooks.retry_delays_s.iter().all(|delay_s| (0.0..=1e7).contains(delay_s));
        require(are_delays, "webhooks.retry_delays_s: use seconds from 0 to 10000000")?;
        check_url("push.fcm_url", &self.push.fcm_url)?;
        let is_contact = self
            .push
            .web_push_contact
            .as_ref()
            .is_none_or(|it| it.starts_with("mailto:") || it.starts_with("https://"));
        require(is_contact, "push.web_push_contact must start with mailto: or https://")?;
        if let Some(sign_in) = self.sms_sign_in() {
            sign_in.validate().map_err(|problem| format!("sms.sign_in.{problem}"))?;
        }
        if let Some(sms) = &self.sms {
            sms.gateway().map_err(|problem| format!("sms.{problem}"))?;
            let SmsTexts { assigned, arrived, no_driver } = &sms.texts;
            for (key, text) in
                [("assigned", assigned), ("arrived", arrived), ("no_driver", no_driver)]
            {
                let rest = pothik_backends::fill_in(text, |name| {
                    SmsTexts::NAMES.contains(&name).then(String::new)
                });
                require(
                    !rest.contains('{'),
                    &format!(
                        "sms.texts.{key}: in braces it may have only {}",
                        SmsTexts::NAMES.join(", ")
                    ),
                )?;
                require(
                    self.public_url.is_some() || !text.contains("{link}"),
                    &format!("sms.texts.{key} has {{link}}, which needs public_url"),
                )?;
            }
        }
        self.calls.as_ref().map_or(Ok(()), |calls| check_url("calls.url", &calls.url))
    }
}
