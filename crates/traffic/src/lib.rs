//! What the fleet's own GPS teaches about the roads. Internal to Pothik: no stable API.
//!
//! [`match_trace`] puts fixes on roads. From that come a trip's [`DrivenRoute`], the live delays
//! that [`Probes`] measure, and the [`LearnedSpeeds`] that [`Lessons`] fit. [`Conditions`] joins
//! speeds, delays and [`Closure`]s into the metric that a city's queries use.

mod check;
mod closure;
mod conditions;
mod driven;
mod learned;
mod learning;
mod live;
mod matching;
mod passages;
mod past_trip;
mod usual;
mod week;

pub use check::{Check, Score};
pub use closure::{ClosedRoad, Closure, UnclearLine, roads_along};
pub use conditions::{Conditions, HinderedRoad, Summary};
pub use driven::{DrivenRoute, FinishedTrip};
pub use learned::{LearnedSpeeds, UnreadableSpeeds};
pub use learning::Lessons;
pub use live::{Probes, TrafficSettings, Window};
pub use matching::{Gaps, MatchedFix, Matching, TraceFix, match_trace};
pub use past_trip::{PastTrip, Unusable};
pub use usual::{UsualSpeeds, reference_router};
pub use week::Slot;
