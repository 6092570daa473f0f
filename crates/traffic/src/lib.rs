//! What the fleet's own GPS teaches about the roads. Internal to Pothik: no stable API.

mod matching;

pub use matching::{Gaps, MatchedFix, Matching, TraceFix, match_trace};
