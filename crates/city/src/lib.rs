//! One city: commands, idempotency and the dispatch loop, through the ports. Internal to Pothik: no stable API.

pub mod ports;
