//! Stripe's requests, and what each kind of failure says of whether the call took effect.

use std::time::Duration;

use pothik_city::ports::{CardError, CardReference, CardResult};
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::outbound::{Answer, Outbound, Reach};

/// The shapes read here are this version's, whatever the account's default is.
const API_VERSION: &str = "2024-06-20";
const MOST_PAGES: usize = 50;

type Fields<'a> = &'a [(&'a str, &'a str)];

pub(super) struct Api {
    outbound: Outbound,
    url: String,
    secret_key: String,
}

/// A rider supplies some of the ids, and none may lead to another path.
pub(super) fn path(collection: &str, id: &str, action: &str) -> CardResult<String> {
    let is_an_id = (1..=255).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_an_id {
        Ok(format!("{collection}/{id}{action}"))
    } else {
        Err(CardError::Rejected { code: "resource_missing".into() })
    }
}

fn unreadable(_: serde_json::Error) -> CardError {
    CardError::Unknown("its answer could not be read".into())
}

fn failure(Answer { status, headers, body }: &Answer) -> CardError {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let error = &serde_json::from_slice::<Value>(body).unwrap_or_default()["error"];
    let code = ["decline_code", "code", "type"].iter().find_map(|field| error[field].as_str());
    let is_refusal = matches!(status, 400 | 402 | 404)
        && error.is_object()
        && error["type"] != "idempotency_error";
    if is_refusal && header("stripe-should-retry") != Some("true") {
        CardError::Rejected { code: code.unwrap_or("refused").chars().take(64).collect() }
    } else if *status >= 500 && header("idempotent-replayed") == Some("true") {
        CardError::KeySpent
    } else {
        // A wrong key is among these, so that payments go on once it is mended.
        CardError::Unknown(format!("HTTP {status}"))
    }
}

impl Api {
    pub(super) fn new(url: &str, secret_key: &str, timeout: Duration) -> Self {
        let url = format!("{}/v1", url.trim_end_matches('/'));
        Self {
            outbound: Outbound::new(Reach::Anywhere, timeout),
            url,
            secret_key: secret_key.to_owned(),
        }
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> CardResult<Vec<u8>> {
        let signed = |request| {
            fill(request).bearer_auth(&self.secret_key).header("stripe-version", API_VERSION)
        };
        let answer = self
            .outbound
            .call(method, &format!("{}/{path}", self.url), signed)
            .await
            .map_err(CardError::Unknown)?;
        if answer.status == 200 { Ok(answer.body) } else { Err(failure(&answer)) }
    }

    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: Fields<'_>,
    ) -> CardResult<T> {
        serde_json::from_slice(&self.call(Method::GET, path, |request| request.query(query)).await?)
            .map_err(unreadable)
    }

    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        form: Fields<'_>,
        key: Option<&str>,
    ) -> CardResult<T> {
        let keyed = |request: RequestBuilder| {
            key.into_iter()
                .fold(request.form(form), |request, key| request.header("idempotency-key", key))
        };
        serde_json::from_slice(&self.call(Method::POST, path, keyed).await?).map_err(unreadable)
    }

    /// The object of a list that carries the reference.
    pub(super) async fn find<T: DeserializeOwned>(
        &self,
        collection: &str,
        filter: Fields<'_>,
        reference: &CardReference,
    ) -> CardResult<Option<T>> {
        let (reference, mut last_id) = (reference.to_string(), None::<String>);
        for _ in 0..MOST_PAGES {
            let mut query = [filter, &[("limit", "100")]].concat();
            query.extend(last_id.as_deref().map(|id| ("starting_after", id)));
            let page: Value = self.get(collection, &query).await?;
            let objects =
                page["data"].as_array().ok_or(CardError::Unknown("a list had no data".into()))?;
            if let Some(found) =
                objects.iter().find(|object| object["metadata"]["pothik"] == *reference)
            {
                return T::deserialize(found).map(Some).map_err(unreadable);
            }
            if page["has_more"] != true {
                return Ok(None);
            }
            last_id = objects.last().and_then(|object| object["id"].as_str().map(str::to_owned));
        }
        Err(CardError::Unknown("a list was too long to look through".into()))
    }
}
