use std::fmt::Display;
use std::time::Duration;

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use pothik_wire::{ErrorCode, PROBLEM_MEDIA_TYPE, Problem};

/// Details may quote a request, which may be large.
const LONGEST_DETAIL_CHARS: usize = 400;

pub(crate) type ApiResult<T> = Result<T, ApiError>;

#[derive(Clone, Debug)]
pub(crate) struct ApiError(Box<Problem>);

fn shortened(text: impl Display) -> String {
    text.to_string().chars().take(LONGEST_DETAIL_CHARS).collect()
}

impl ApiError {
    pub(crate) fn new(code: ErrorCode, detail: impl Display) -> Self {
        let error = Self(Box::new(Problem::new(code, shortened(detail))));
        if code.status() == 503 { error.retry_after(Duration::from_secs(1)) } else { error }
    }

    pub(crate) fn invalid(field: &str, detail: impl Display) -> Self {
        Self::new(ErrorCode::InvalidField, format_args!("{field}: {detail}")).at(field)
    }

    /// From a message that starts with its field.
    pub(crate) fn keyed(problem: String) -> Self {
        Self::new(ErrorCode::InvalidField, &problem)
            .at(problem.split([' ', ':']).next().unwrap_or_default())
    }

    pub(crate) fn not_found(what: &str) -> Self {
        Self::new(ErrorCode::NotFound, format_args!("there is no such {what}"))
    }

    pub(crate) fn internal() -> Self {
        Self::new(ErrorCode::Internal, "the server's log has the cause; a retry is safe")
    }

    pub(crate) fn at(mut self, field: &str) -> Self {
        self.0.field = Some(shortened(field));
        self
    }

    pub(crate) fn retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after_s = Some(wait.as_secs_f64().ceil().max(1.0) as u32);
        self
    }

    pub(crate) fn code(&self) -> ErrorCode {
        self.0.code
    }

    pub(crate) fn into_problem(self) -> Problem {
        *self.0
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).expect("the table holds HTTP statuses");
        let mut response = (status, Json(&self.0)).into_response();
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(PROBLEM_MEDIA_TYPE));
        if let Some(wait_s) = self.0.retry_after_s {
            headers.insert(RETRY_AFTER, wait_s.into());
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
