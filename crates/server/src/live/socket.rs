//! The driver's WebSocket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use pothik_accounts::Grant;
use pothik_city::ports::Topic;
use pothik_city::{City, CityError};
use pothik_rides::Refusal;
use pothik_units::{DriverId, OfferId};
use pothik_wire::{ErrorCode, FromDriver, LocationReport, ToDriver};
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep_until};

use super::driver_news::DriverNews;
use crate::app::App;
use crate::auth::{call, check_current, check_mid_ride, is_revoked};
use crate::cell::{Cell, Lane};
use crate::fixes::checked_report;
use crate::http::{ApiError, ApiResult, parse_json};
use crate::{now, views};

/// A phone that sends nothing for this many heartbeats, not even a pong, has gone.
const SILENT_HEARTBEATS: u32 = 4;
/// How long a phone that is over its rate goes unread, and a failed look waits.
const PAUSE: Duration = Duration::from_secs(1);
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct DriverSocket {
    app: Arc<App>,
    grant: Arc<Grant>,
    driver: DriverId,
    cell: Arc<Cell>,
    city: Arc<City>,
    socket: WebSocket,
    news: DriverNews,
    /// Set while a failed look waits to be tried again.
    look_at: Option<Instant>,
    read_at: Option<Instant>,
}

enum End {
    Gone,
    Stopping,
    Refused(ApiError),
}

impl From<ApiError> for End {
    fn from(error: ApiError) -> Self {
        Self::Refused(error)
    }
}

async fn due(at: Option<Instant>) {
    match at {
        Some(at) => sleep_until(at).await,
        None => std::future::pending().await,
    }
}

impl DriverSocket {
    pub(crate) fn new(
        app: Arc<App>,
        grant: Arc<Grant>,
        cell: Arc<Cell>,
        city: Arc<City>,
        socket: WebSocket,
    ) -> Self {
        let (driver, news) = (grant.subject.as_driver(), DriverNews::default());
        Self { app, grant, driver, cell, city, socket, news, look_at: None, read_at: None }
    }

    pub(crate) async fn run(mut self) {
        let Err(end) = self.converse().await;
        let (code, reason) = match end {
            End::Gone => return,
            End::Stopping => (close_code::RESTART, "the server is stopping".to_owned()),
            End::Refused(error) => {
                let code = error.code();
                let _ = self.send(ToDriver::Error(error.into_problem())).await;
                (
                    if code.status() >= 500 { close_code::AGAIN } else { close_code::POLICY },
                    code.to_string(),
                )
            }
        };
        let _ = self
            .socket
            .send(Message::Close(Some(CloseFrame { code, reason: reason.into() })))
            .await;
        // Closing on unread input would reset the connection, and lose the last messages.
        let drain = async { while let Some(Ok(_)) = self.socket.recv().await {} };
        let _ = tokio::time::timeout(CLOSE_PATIENCE, drain).await;
    }

    async fn converse(&mut self) -> Result<std::convert::Infallible, End> {
        let mut wakeups = self.city.subscribe(Topic::Driver(self.driver.clone()));
        let heartbeat = self.app.config.http.heartbeat;
        let mut farewell = std::pin::pin!(self.app.node.farewell());
        let revoked =
            self.app.revocations.wait_for(self.grant.sign_in.as_ref(), &self.app.accounts);
        let mut revoked = std::pin::pin!(revoked);
        let mut heartbeats = interval_at(Instant::now() + heartbeat, heartbeat);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut silent_heartbeats = 0;
        self.look().await?;
        loop {
            tokio::select! {
                message = self.socket.recv(), if self.read_at.is_none() => {
                    silent_heartbeats = 0;
                    self.receive(message).await?;
                }
                () = due(self.read_at) => self.read_at = None,
                () = wakeups.next() => self.look().await?,
                () = due(self.look_at) => self.look().await?,
                _ = heartbeats.tick() => {
                    silent_heartbeats += u32::from(self.read_at.is_none());
                    if silent_heartbeats > SILENT_HEARTBEATS {
                        return Err(End::Gone);
                    }
                    check_mid_ride(&self.app, &self.grant).await?;
                    self.socket.send(Message::Ping(Default::default())).await.map_err(|_| End::Gone)?;
                }
                error = &mut revoked => return Err(error.into()),
                () = &mut farewell => return Err(End::Stopping),
            }
        }
    }

    async fn send(&mut self, message: ToDriver) -> Result<(), End> {
        let text = serde_json::to_string(&message).expect("messages have text keys");
        self.socket.send(Message::Text(text.into())).await.map_err(|_| End::Gone)
    }

    async fn look(&mut self) -> Result<(), End> {
        self.look_at = None;
        if is_revoked(&self.app, &self.grant) {
            check_current(&self.app, &self.grant)?;
        }
        // Boxed, like every large future here, so that an idle socket stays small.
        match Box::pin(self.news.look(&self.city, &self.driver)).await {
            Ok(news) => {
                for message in news {
                    self.send(message).await?;
                }
            }
            // Dropping every socket at once would only add to a store's trouble.
            Err(error) if error.code().status() == 503 => {
                self.look_at = Some(Instant::now() + PAUSE)
            }
            Err(error) => return Err(error.into()),
        }
        // After the news, so that a token which outlived its time for a ride hears how the ride ended.
        Ok(check_mid_ride(&self.app, &self.grant).await?)
    }

    async fn receive(&mut self, message: Option<Result<Message, axum::Error>>) -> Result<(), End> {
        let parsed = match message.ok_or(End::Gone)? {
            Ok(Message::Text(text)) => parse_json(text.as_bytes()),
            Ok(Message::Binary(_)) => {
                Err(ApiError::new(ErrorCode::NotSupported, "send JSON in text frames"))
            }
            // The library answers these itself. After a close, the next read ends the stream.
            Ok(Message::Ping(_) | Message::Pong(_) | Message::Close(_)) => return Ok(()),
            Err(error) => return Err(ApiError::new(ErrorCode::MalformedRequest, error).into()),
        };
        if let Err(error) = self.app.limiters.socket_messages.take(&self.grant).await {
            // The message is still served: not reading slows the phone down and loses nothing.
            self.read_at = Some(Instant::now() + PAUSE);
            self.send(ToDriver::Error(error.into_problem())).await?;
        }
        let answer = match parsed {
            Ok(FromDriver::Loc(report)) => return self.take_report(report).await,
            Ok(FromDriver::Accept { offer_id }) => {
                Box::pin(self.answer_offer(offer_id, true)).await
            }
            Ok(FromDriver::Decline { offer_id }) => {
                Box::pin(self.answer_offer(offer_id, false)).await
            }
            Err(error) => Err(error),
        };
        self.send(answer.unwrap_or_else(|error| ToDriver::Error(error.into_problem()))).await
    }

    /// A failure closes the socket: the next `ack` would otherwise cover fixes that were never stored.
    async fn take_report(&mut self, report: LocationReport) -> Result<(), End> {
        check_mid_ride(&self.app, &self.grant).await?;
        let report = checked_report(report, &self.app.config.limits)?;
        let stored =
            self.city.report(&self.driver, &report, now()).await.map_err(ApiError::from)?;
        if let Some(seq) = report.seq {
            self.send(ToDriver::Ack { seq }).await?;
        }
        match self.news.rate(stored.report_every) {
            Some(rate) => self.send(rate).await,
            None => Ok(()),
        }
    }

    async fn answer_offer(&mut self, offer_id: String, accepts: bool) -> ApiResult<ToDriver> {
        check_current(&self.app, &self.grant)?;
        let Ok(offer) = offer_id.parse::<OfferId>() else {
            return Err(Refusal::OfferNotFound.into());
        };
        let (city, call) = (self.cell.enter(Lane::Trips).await?, call(&self.grant, None));
        let done = if accepts {
            city.accept(&call, &offer).await
        } else {
            city.decline(&call, &offer).await
        };
        let won = match done {
            Ok(done) => Some(views::receipt(done)?.ride_id).filter(|_| accepts),
            Err(CityError::Refused(Refusal::OfferGone | Refusal::OfferNotFound)) => None,
            Err(error) => return Err(error.into()),
        };
        // A repeated accept wakes nobody, though the ride may have gone to another since.
        self.look_at = Some(Instant::now());
        Ok(self.news.answer(offer_id, won))
    }
}
