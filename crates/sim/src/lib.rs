//! Trip files, a generated city and the simulator. Internal to Pothik: no stable API.

pub mod records;
pub mod town;
