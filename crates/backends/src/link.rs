//! Whether an outside system answers.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

/// Logs each change once. It starts up, since a node does not start without its dependencies.
pub struct Link {
    name: String,
    is_up: AtomicBool,
}

impl Link {
    pub fn new(name: impl Display) -> Self {
        Self { name: name.to_string(), is_up: AtomicBool::new(true) }
    }

    pub fn is_up(&self) -> bool {
        self.is_up.load(Ordering::Relaxed)
    }

    pub fn note<T>(&self, outcome: &Result<T, impl Display>) {
        match (self.is_up.swap(outcome.is_ok(), Ordering::Relaxed), outcome) {
            (true, Err(cause)) => tracing::error!("{} is down: {cause}", self.name),
            (false, Ok(_)) => tracing::info!("{} is back", self.name),
            _ => {}
        }
    }
}
