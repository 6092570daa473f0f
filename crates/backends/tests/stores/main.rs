//! Every suite here runs once on each store, so that the simulator's store is held to the server's.
#![cfg(test)]

mod back_to_back;
mod conformance;
mod guidance;
mod leases;
mod meddler;
mod offers;
mod positions;
mod races;
mod random_histories;
mod retries;
mod traffic;
mod trips;
mod verify;
mod world;

use std::sync::Arc;

use pothik_backends::{MemoryStore, open_sqlite_city};
use pothik_city::ports::Store;
use tempfile::TempDir;

/// An empty database that can be opened many times, as by a restart or a second process.
enum Backend {
    Memory(Arc<MemoryStore>),
    Sqlite(TempDir),
}

impl Backend {
    fn memory() -> Self {
        Self::Memory(Arc::default())
    }

    fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    fn open(&self) -> Arc<dyn Store> {
        match self {
            Self::Memory(store) => store.clone(),
            Self::Sqlite(folder) => open_sqlite_city(&folder.path().join("city.db")).unwrap(),
        }
    }
}

/// Makes a test for each store out of each named `async fn(Backend)`.
macro_rules! on_every_store {
    ($($name:ident),* $(,)?) => {
        mod in_memory {$(
            #[tokio::test]
            async fn $name() {
                super::$name($crate::Backend::memory()).await;
            }
        )*}

        mod on_sqlite {$(
            #[tokio::test]
            async fn $name() {
                super::$name($crate::Backend::sqlite()).await;
            }
        )*}
    };
}
use on_every_store;
