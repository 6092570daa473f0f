//! Stripe's webhooks.

use aws_lc_rs::hmac;
use pothik_city::ports::CardReference;
use pothik_units::Timestamp;

const TOLERANCE_S: u64 = 300;

/// What the event is about, if it is anything of Pothik's. `signature` is the `Stripe-Signature` header.
pub fn read_stripe_event(
    secret: &str,
    signature: &str,
    body: &[u8],
    now: Timestamp,
) -> Result<Option<CardReference>, &'static str> {
    let values = |name| signature.split(',').filter_map(move |part| part.trim().strip_prefix(name));
    let signed_at =
        values("t=").next().ok_or("the Stripe-Signature header is missing, or has no time")?;
    let (key, content) = (
        hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
        [signed_at.as_bytes(), b".", body].concat(),
    );
    if !values("v1=")
        .filter_map(|tag| hex::decode(tag).ok())
        .any(|tag| hmac::verify(&key, &content, &tag).is_ok())
    {
        return Err("the signature is not by stripe.webhook_secret");
    }
    if !signed_at.parse().is_ok_and(|at_s: i64| at_s.abs_diff(now.unix_ms() / 1000) <= TOLERANCE_S)
    {
        return Err("the signature is too old, or this server's clock is wrong");
    }
    let event: serde_json::Value =
        serde_json::from_slice(body).map_err(|_| "the event is not JSON")?;
    Ok(event["data"]["object"]["metadata"]["pothik"]
        .as_str()
        .and_then(|reference| reference.parse().ok()))
}
