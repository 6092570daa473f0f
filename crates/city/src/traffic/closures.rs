//! Staff close roads for a period, and lift closures early.

use pothik_geo::Position;
use pothik_traffic::{Closure, roads_along};
use pothik_units::Timestamp;

use crate::{Call, City, CityError, CityResult};

pub(crate) const MOST_OPEN_CLOSURES: usize = 1000;

#[derive(Clone, Debug)]
pub struct ClosureRequest {
    /// Asking again under the same id changes nothing.
    pub id: String,
    pub along: Vec<Position>,
    pub both_ways: bool,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
    pub reason: String,
}

impl City {
    /// Returns once this process routes round it. Others follow at their next [`crate::TrafficWatch::step`].
    pub async fn close_road(&self, call: &Call, request: ClosureRequest) -> CityResult<Closure> {
        let ClosureRequest { id, along, both_ways, starts_at, ends_at, reason } = request;
        if self.store().closure(&id).await?.is_none() {
            if ends_at <= starts_at.max(call.now) {
                return Err(CityError::ClosurePeriod);
            }
            let roads = roads_along(&self.setup.roads, &along, both_ways)?;
            if self.store().open_closure_ids(call.now).await?.len() >= MOST_OPEN_CLOSURES {
                return Err(CityError::TooManyClosures);
            }
            let (created_by, created_at) = (call.caller.to_string(), call.now);
            let closure = Closure {
                id: id.clone(),
                roads,
                reason,
                starts_at,
                ends_at,
                created_by,
                created_at,
                lifted_at: None,
            };
            self.store().add_closure(&closure).await?;
        }
        self.closure_in_effect(&id, call.now).await
    }

    pub async fn lift_closure(&self, id: &str, now: Timestamp) -> CityResult<Closure> {
        self.store().lift_closure(id, now).await?;
        self.closure_in_effect(id, now).await
    }

    async fn closure_in_effect(&self, id: &str, now: Timestamp) -> CityResult<Closure> {
        self.refresh_roads(now).await?;
        self.store().closure(id).await?.ok_or(CityError::ClosureNotFound)
    }
}
