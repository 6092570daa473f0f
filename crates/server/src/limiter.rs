//! Limits on each rider and driver.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pothik_accounts::{Grant, Role, Subject};
use pothik_wire::ErrorCode;

use crate::config::{Limits, Rate};
use crate::http::{ApiError, ApiResult};

type Person = (Role, Subject);

/// `None` for staff and services, who have no limits.
fn person(grant: &Grant) -> Option<Person> {
    grant.role.is_public().then(|| (grant.role, grant.subject.clone()))
}

/// A leaky bucket for each person. Asking and spending are separate, so a retry can be free.
pub(crate) struct Limiter {
    code: ErrorCode,
    what: &'static str,
    rate: Rate,
    /// When each allowance is whole again.
    whole_at: Mutex<HashMap<Person, Instant>>,
}

impl Limiter {
    fn new(code: ErrorCode, what: &'static str, rate: Rate) -> Self {
        Self { code, what, rate, whole_at: Mutex::default() }
    }

    pub(crate) fn check(&self, grant: &Grant) -> ApiResult<()> {
        let whole_at = person(grant).and_then(|person| self.whole_at.lock().get(&person).copied());
        whole_at.map_or(Ok(()), |whole_at| self.has_room(whole_at, Instant::now()))
    }

    /// Spends one, if there is one to spend.
    pub(crate) fn take(&self, grant: &Grant) -> ApiResult<()> {
        self.take_at(grant, Instant::now())
    }

    /// For what has already happened. An empty allowance goes no lower.
    pub(crate) fn charge(&self, grant: &Grant) {
        let _ = self.take(grant);
    }

    fn take_at(&self, grant: &Grant, now: Instant) -> ApiResult<()> {
        let Some(person) = person(grant) else { return Ok(()) };
        let mut allowances = self.whole_at.lock();
        let whole_at = allowances.entry(person).or_insert(now);
        self.has_room(*whole_at, now)?;
        *whole_at = now.max(*whole_at) + self.cost();
        Ok(())
    }

    fn cost(&self) -> Duration {
        self.rate.period / self.rate.count.get()
    }

    fn has_room(&self, whole_at: Instant, now: Instant) -> ApiResult<()> {
        let Rate { count, period } = self.rate;
        let wait = (whole_at.saturating_duration_since(now) + self.cost()).saturating_sub(period);
        if wait.is_zero() {
            return Ok(());
        }
        let limit = format!("the limit is {count} {} in {} s", self.what, period.as_secs_f64());
        Err(ApiError::new(self.code, limit).retry_after(wait))
    }

    fn forget_whole(&self, now: Instant) {
        self.whole_at.lock().retain(|_, whole_at| *whole_at > now);
    }
}

pub(crate) struct Limiters {
    pub(crate) requests: Limiter,
    pub(crate) quotes: Limiter,
    pub(crate) routing: Limiter,
    pub(crate) bookings: Limiter,
    pub(crate) cancellations: Limiter,
    max_streams: usize,
    streams: Arc<Mutex<HashMap<Person, usize>>>,
}

impl Limiters {
    pub(crate) fn new(limits: &Limits) -> Self {
        use ErrorCode::{RateLimited, TooManyCancellations};
        Self {
            requests: Limiter::new(RateLimited, "requests", limits.requests),
            quotes: Limiter::new(RateLimited, "quotes", limits.quotes),
            routing: Limiter::new(RateLimited, "routing requests", limits.routing),
            bookings: Limiter::new(RateLimited, "bookings", limits.bookings),
            cancellations: Limiter::new(TooManyCancellations, "cancels", limits.cancellations),
            max_streams: limits.max_streams.get(),
            streams: Arc::default(),
        }
    }

    pub(crate) fn forget_idle(&self) {
        let now = Instant::now();
        [&self.requests, &self.quotes, &self.routing, &self.bookings, &self.cancellations]
            .into_iter()
            .for_each(|limiter| limiter.forget_whole(now));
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
        Ok(OpenStream { person, streams: self.streams.clone() })
    }
}

/// Counts against its owner's streams until dropped.
pub(crate) struct OpenStream {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_refills_evenly_and_is_forgotten_when_whole() {
        let limiter = Limiter::new(ErrorCode::RateLimited, "tries", Rate::new(3, 30));
        let rider = Grant::new(Role::Rider, "ana".parse().unwrap(), crate::now());
        let start = Instant::now();
        let wait_at = |second| {
            let taken = limiter.take_at(&rider, start + Duration::from_secs(second));
            taken.err().and_then(|error| error.into_problem().retry_after_s)
        };
        assert_eq!(
            [0, 0, 0, 0, 9, 10, 10].map(wait_at),
            [None, None, None, Some(10), Some(1), None, Some(10)]
        );
        limiter.forget_whole(start + Duration::from_secs(39));
        assert_eq!(limiter.whole_at.lock().len(), 1);
        limiter.forget_whole(start + Duration::from_secs(40));
        assert!(limiter.whole_at.lock().is_empty());
    }
}
