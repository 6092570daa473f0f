//! A city's store in memory, for the simulator. It passes the same conformance suite as the SQL store.

mod books;
mod closures;
mod editions;
mod leases;
mod overviews;
mod records;
mod store;
mod tables;
mod trips;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use pothik_traffic::Closure;

use tables::Tables;
use trips::Trips;

#[derive(Default)]
pub struct MemoryStore {
    tables: Mutex<Tables>,
    trips: Mutex<Trips>,
    closures: Mutex<BTreeMap<String, Closure>>,
    discards_traces: bool,
}

impl MemoryStore {
    /// Keeps no trip fixes, routes or dispatch records, which would be most of a long simulation's memory.
    pub fn without_traces() -> Self {
        Self { discards_traces: true, ..Self::default() }
    }
}
