use std::convert::Infallible;

use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;

use crate::app::App;
use crate::http::ApiResult;
use crate::limiter::OpenStream;

pub(crate) fn event(name: &str, data: &impl Serialize) -> Event {
    Event::default().event(name).data(serde_json::to_string(data).expect("messages have text keys"))
}

/// Sends `events` until the server stops, or until the first error or the sign-in's revocation, which becomes a `problem` event.
pub(crate) fn event_stream(
    app: &App,
    slot: OpenStream,
    events: impl Stream<Item = ApiResult<Event>> + Send + 'static,
) -> Response {
    let revoked = Box::pin(app.revocations.wait_for(slot.sign_in.as_ref(), &app.accounts));
    let events = stream::unfold(Some((Box::pin(events), revoked, slot)), async |state| {
        let (mut events, mut revoked, slot) = state?;
        let next = tokio::select! {
            biased;
            error = &mut revoked => Err(error),
            next = events.next() => next?,
        };
        Some(match next {
            Ok(next) => (next, Some((events, revoked, slot))),
            Err(error) => (event("problem", &error.into_problem()), None),
        })
    });
    let events = events.map(Ok::<_, Infallible>).take_until(app.node.farewell());
    let comments = KeepAlive::new().interval(app.config.http.heartbeat);
    // The header asks nginx not to hold events back.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(comments)).into_response()
}
