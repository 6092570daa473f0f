//! Trip files, a generated city and the simulator. Internal to Pothik: no stable API.

pub mod behaviour;
pub mod demand;
mod driving;
pub mod engine;
pub mod live;
pub mod load;
mod phone;
pub mod policy;
mod random;
pub mod records;
pub mod report;
pub mod results;
pub mod town;
