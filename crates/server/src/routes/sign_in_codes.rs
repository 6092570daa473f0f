//! The codes by which riders sign in, and the limits on texting and guessing them.

use std::num::NonZeroU32;
use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use pothik_accounts::{Quota, SignIn, SignInError, TextedCode};
use pothik_backends::{Sent, SmsGateway};
use pothik_units::{Phone, Timestamp, ascii_digit};
use pothik_wire::{ErrorCode, SignInCodeRequest, SignInCodeSent};

use crate::app::{App, Shared};
use crate::config::{Rate, SmsSignInSettings};
use crate::http::{ApiError, ApiResult, ClientAddress, Mutation};
use crate::now;

const TEXTS_IN_ALL: &str = "codes for everyone together";

/// A rate that holds across nodes and restarts.
struct Limit<'a> {
    what: &'static str,
    /// A number or an address.
    whose: &'a str,
    rate: Rate,
}

fn set_up(app: &App) -> ApiResult<(&SmsSignInSettings, &SmsGateway)> {
    app.config.sms_sign_in().zip(app.notices.sms.as_ref()).ok_or_else(|| {
        ApiError::new(
            ErrorCode::NotSupported,
            "signing in by SMS needs `sms.sign_in` in the config",
        )
    })
}

fn full_number(settings: &SmsSignInSettings, typed: &Phone) -> ApiResult<Phone> {
    settings.full_number(typed).map_err(|problem| ApiError::invalid("phone", problem))
}

/// Text a rider a code to sign in with
///
/// No token. It replaces the number's earlier code. The answer is the same whether or not the number has signed in before.
#[utoipa::path(post, path = "/v1/sign-in-codes", security(()), request_body = SignInCodeRequest,
    responses((status = 202, body = SignInCodeSent)))]
pub(super) async fn send_sign_in_code(
    app: Shared,
    ClientAddress(address): ClientAddress,
    Mutation(request, key): Mutation<SignInCodeRequest>,
) -> ApiResult<(StatusCode, Json<SignInCodeSent>)> {
    let (settings, gateway) = set_up(&app)?;
    let phone = full_number(settings, &request.phone)?;
    app.limiters.sign_ins.take_for(&address).await?;
    let (store, phone_hash) = (app.sign_ins.store(), app.sign_ins.hash(phone.as_str()));
    let request_hash = key.map(|key| app.sign_ins.hash(&key.key));
    if let Some(request_hash) = &request_hash
        && let Some(code) = store.code_sent_for(&phone_hash, request_hash).await?
        && code.expires_at > now()
    {
        return Ok(sent(settings, &code));
    }

    let pause = Rate { count: NonZeroU32::MIN, period: settings.resend_after };
    let (number, address) = (phone.as_str(), address.as_str());
    let limits = [
        Limit { what: "code for one number", whose: number, rate: pause },
        Limit { what: "codes for one number", whose: number, rate: settings.texts_per_number },
        Limit { what: "codes from one address", whose: address, rate: settings.texts_per_address },
        Limit { what: TEXTS_IN_ALL, whose: "", rate: settings.texts_in_all },
    ];
    spend(&app, &limits).await?;
    let (code, digits) = app.sign_ins.new_code(&phone, now(), settings.code_lifetime).await?;
    let text = settings.text(request.language.as_deref(), &digits);
    // It stays spent and valid: a gateway that gives no answer may yet send it, and charge for it.
    if let Sent::Failed(cause) | Sent::Gone(cause) = gateway.send(&code.id, &phone, &text).await {
        tracing::warn!("the SMS gateway did not take a sign-in code: {cause}");
        let error = ApiError::new(ErrorCode::ProviderUnavailable, "the code could not be sent");
        return Err(error.retry_after(settings.resend_after));
    }
    if let Some(request_hash) = &request_hash {
        store.note_sent(&phone_hash, &code.id, request_hash).await?;
    }
    Ok(sent(settings, &code))
}

fn sent(settings: &SmsSignInSettings, code: &TextedCode) -> (StatusCode, Json<SignInCodeSent>) {
    let in_s = |at: Timestamp| at.since(now()).as_secs_f64().ceil() as u32;
    let (expires_in_s, resend_in_s) =
        (in_s(code.expires_at), in_s(code.created_at + settings.resend_after));
    (StatusCode::ACCEPTED, Json(SignInCodeSent { expires_in_s, resend_in_s }))
}

pub(super) async fn redeem(
    app: &App,
    ClientAddress(address): &ClientAddress,
    phone: &Phone,
    code: &str,
    retry_key: Option<&str>,
) -> ApiResult<SignIn> {
    let (settings, _) = set_up(app)?;
    let phone = full_number(settings, phone)?;
    let digits: String = code.chars().map(ascii_digit).filter(char::is_ascii_digit).collect();
    let rate = settings.wrong_codes_per_address;
    let limits = [Limit { what: "wrong codes from one address", whose: address, rate }];
    check(app, &limits).await?;
    let signed_in = app.sign_ins.by_code(&phone, &digits, retry_key, now()).await;
    if let Err(SignInError::WrongCode { .. }) = signed_in {
        spend(app, &limits).await?;
    }
    Ok(signed_in?)
}

fn quotas(app: &App, limits: &[Limit<'_>]) -> Vec<Quota> {
    let quota = |Limit { what, whose, rate }: &Limit| Quota {
        key: app.sign_ins.hash(&format!("{what} {whose}")),
        count: rate.count.get(),
        period: rate.period,
    };
    limits.iter().map(quota).collect()
}

/// Refuses with the limit that takes longest to have room.
async fn check(app: &App, limits: &[Limit<'_>]) -> ApiResult<()> {
    let full_until = app.sign_ins.store().full_until(&quotas(app, limits), now()).await?;
    let fullest = std::iter::zip(limits, full_until).max_by_key(|(_, until)| *until);
    let Some((Limit { what, rate, .. }, Some(until))) = fullest else { return Ok(()) };
    if *what == TEXTS_IN_ALL && app.limiters.warnings.take_for(what).await.is_ok() {
        tracing::warn!("riders cannot sign in until {until}: `sms.sign_in.texts_in_all` is spent");
    }
    let detail = format!("the limit is {} {what} in {} s", rate.count, rate.period.as_secs_f64());
    Err(ApiError::new(ErrorCode::RateLimited, detail).retry_after(until.since(now())))
}

/// Looks first, so that a flood of refused requests costs no writes.
async fn spend(app: &App, limits: &[Limit<'_>]) -> ApiResult<()> {
    check(app, limits).await?;
    if app.sign_ins.store().spend(&quotas(app, limits), now()).await? {
        return Ok(());
    }
    check(app, limits).await?;
    let error = ApiError::new(ErrorCode::RateLimited, "another request has just taken the last");
    Err(error.retry_after(Duration::from_secs(1)))
}
