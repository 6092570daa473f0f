//! Limits on each rider and driver.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pothik_accounts::{Grant, Role, SignInId, Subject};
use pothik_backends::{Allowance, Allowances, InProcessAllowances, Redis, RedisAllowances};
use pothik_wire::ErrorCode;

use crate::config::{Limits, Rate};
use crate::http::{ApiError, ApiResult};

type Person = (Role, Subject);

/// `None` for staff and services, who have no limits.
fn person(grant: &Grant) -> Option<Person> {
    grant.role.is_public().then(|| (grant.role, grant.subject.clone()))
}

/// An allowance for each person.
#[derive(Clone)]
pub(crate) struct Limiter {
    code: ErrorCode,
    what: &'static str,
    rate: Rate,
    allowances: Arc<dyn Allowances>,
}

impl Limiter {
    pub(crate) async fn check(&self, grant: &Grant) -> ApiResult<()> {
        let Some(allowance) = self.allowance(grant) else { return Ok(()) };
        self.allowances.check(&allowance).await.map_err(|wait| self.refusal(wait))
    }

    /// Spends one, if there is one to spend.
    pub(crate) async fn take(&self, grant: &Grant) -> ApiResult<()> {
        let Some(allowance) = self.allowance(grant) else { return Ok(()) };
        self.allowances.take(&allowance).await.map_err(|wait| self.refusal(wait))
    }

    /// From the allowance of something that is not a person.
    pub(crate) async fn take_for(&self, owner: &str) -> ApiResult<()> {
        self.allowances.take(&self.allowance_of(owner)).await.map_err(|wait| self.refusal(wait))
    }

    /// For what has already happened. An empty allowance goes no lower.
    pub(crate) async fn charge(&self, grant: &Grant) {
        let _ = self.take(grant).await;
    }

    fn allowance(&self, grant: &Grant) -> Option<Allowance> {
        let (role, subject) = person(grant)?;
        Some(self.allowance_of(&format!("{role}:{}", subject.as_str())))
    }

    fn allowance_of(&self, owner: &str) -> Allowance {
        Allowance {
            key: format!("{}:{owner}", self.what),
            count: self.rate.count.get(),
            period: self.rate.period,
        }
    }

    fn refusal(&self, wait: Duration) -> ApiError {
        let Rate { count, period } = self.rate;
        let limit = format!("the limit is {count} {} in {} s", self.what, period.as_secs_f64());
        ApiError::new(self.code, limit).retry_after(wait)
    }
}

pub(crate) struct Limiters {
    pub(crate) requests: Limiter,
    /// The same allowance, counted on this node alone: a round trip for each fix would cost too much.
    pub(crate) socket_messages: Limiter,
    pub(crate) quotes: Limiter,
    pub(crate) routing: Limiter,
    pub(crate) bookings: Limiter,
    pub(crate) cancellations: Limiter,
    pub(crate) cards: Limiter,
    pub(crate) calls: Limiter,
    pub(crate) share_views: Limiter,
    pub(crate) sign_ins: Limiter,
    /// For lines in this node's log that strangers can cause.
    pub(crate) warnings: Limiter,
    here: Arc<InProcessAllowances>,
    max_streams: usize,
    streams: Arc<Mutex<HashMap<Person, usize>>>,
}

impl Limiters {
    pub(crate) fn new(limits: &Limits, redis: Option<Arc<Redis>>) -> Self {
        use ErrorCode::{RateLimited, TooManyCancellations};
        let here = Arc::new(InProcessAllowances::default());
        let allowances: Arc<dyn Allowances> = match redis {
            Some(redis) => Arc::new(RedisAllowances::new(redis, here.clone())),
            None => here.clone(),
        };
        let limiter =
            |code, what, rate| Limiter { code, what, rate, allowances: allowances.clone() };
        let requests = limiter(RateLimited, "requests", limits.requests);
        Self {
            socket_messages: Limiter { allowances: here.clone(), ..requests.clone() },
            requests,
            quotes: limiter(RateLimited, "quotes", limits.quotes),
            routing: limiter(RateLimited, "routing requests", limits.routing),
            bookings: limiter(RateLimited, "bookings", limits.bookings),
            cancellations: limiter(TooManyCancellations, "cancels", limits.cancellations),
            cards: limiter(RateLimited, "tries of a card", limits.cards),
            calls: limiter(RateLimited, "calls", limits.calls),
            share_views: limiter(RateLimited, "views", limits.share_views),
            sign_ins: limiter(RateLimited, "requests to sign in", limits.sign_ins),
            warnings: Limiter {
                allowances: here.clone(),
                ..limiter(RateLimited, "warnings", Rate::new(1, 600))
            },
            here,
            max_streams: limits.max_streams.get(),
            streams: Arc::default(),
        }
    }

    pub(crate) fn forget_idle(&self) {
        self.here.forget_whole(Instant::now());
    }

    pub(crate) fn open_stream(&self, grant: &Grant) -> ApiResult<OpenStream> {
        let person = person(grant);
        if let Some(person) = &person {
            let mut streams = self.streams.lock();
            let open = streams.entry(person.clone()).or_default();
            if *open >= self.max_streams {
                let limit = format!("the limit is {open} open streams and sockets: close one");
                let error = ApiError::new(ErrorCode::RateLimited, limit);
                return Err(error.retry_after(Duration::from_secs(5)));
            }
            *open += 1;
        }
        Ok(OpenStream { sign_in: grant.sign_in.clone(), person, streams: self.streams.clone() })
    }
}

/// Counts against its owner's streams until dropped.
pub(crate) struct OpenStream {
    pub(crate) sign_in: Option<SignInId>,
    person: Option<Person>,
    streams: Arc<Mutex<HashMap<Person, usize>>>,
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let Some(person) = self.person.take() else { return };
        let mut streams = self.streams.lock();
        if let Some(open) = streams.remove(&person).filter(|open| *open > 1) {
            streams.insert(person, open - 1);
        }
    }
}
