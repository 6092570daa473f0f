//! The ports of a single node.

mod allowances;
mod push;
mod stream;

use std::sync::Arc;

use pothik_city::ports::{Ports, Store};

pub use allowances::InProcessAllowances;
pub use push::InProcessPush;
pub use stream::InProcessStream;

/// About a second of fixes from a million drivers.
pub(crate) const STREAM_CAPACITY_FIXES: usize = 262_144;

pub fn in_process_ports(store: Arc<dyn Store>) -> Ports {
    Ports {
        store,
        stream: Arc::new(InProcessStream::new(STREAM_CAPACITY_FIXES)),
        push: Arc::new(InProcessPush::default()),
        positions: None,
    }
}
