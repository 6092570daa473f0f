//! One folder for each outside system. Internal to Pothik: no stable API.

mod in_process;
mod location;
mod memory;
mod postgres;
mod sql;
mod sqlite;

pub use in_process::{InProcessPush, InProcessStream, in_process_ports};
pub use location::{OpenError, SharedDatabase, StoreLocation};
pub use memory::MemoryStore;
pub use postgres::{Moved, PostgresUrl};
