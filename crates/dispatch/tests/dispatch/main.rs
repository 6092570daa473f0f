#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod back_to_back;
mod candidates;
mod hot_spots;
mod matching;
mod moves;
mod offering;
mod queues;
mod solver;
mod surge;
mod town;
mod zones;
