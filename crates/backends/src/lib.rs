//! One folder for each outside system. Internal to Pothik: no stable API.

mod in_process;
mod memory;
mod sql;
mod sqlite;

pub use in_process::{InProcessPush, InProcessStream, in_process_ports};
pub use memory::MemoryStore;
pub use sqlite::{OpenError, open_sqlite_accounts, open_sqlite_city};
