//! Why an offer went where it did.

use pothik_dispatch::{Explanation, LeftOut, RankedDriver};
use pothik_wire as wire;

pub(crate) fn explanation(explanation: Explanation) -> wire::Explanation {
    let Explanation { method, waited_s, candidates, left_out, farther_for, queue } = explanation;
    let candidate = |RankedDriver { driver, distance_m, eta_s, cost, free_in_s, given_to }| {
        wire::Candidate { driver, distance_m, eta_s, cost, free_in_s, given_to }
    };
    let unfit =
        |LeftOut { driver, distance_m, reason }| wire::LeftOut { driver, distance_m, reason };
    wire::Explanation {
        method,
        waited_s,
        candidates: candidates.into_iter().map(candidate).collect(),
        left_out: left_out.into_iter().map(unfit).collect(),
        farther_for,
        queue,
    }
}
