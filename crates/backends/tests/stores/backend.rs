//! An empty database of each kind.

use std::sync::Arc;

use pothik_backends::{MemoryStore, SharedDatabase, StoreLocation};
use pothik_city::ports::Store;
use pothik_test_services::Services;
use tempfile::TempDir;

/// It can be opened many times, as by a restart or a second process.
pub(crate) enum Backend {
    Memory(Arc<MemoryStore>),
    Sqlite(TempDir),
    /// The URL, with schemas of its own in the shared server.
    Postgres(String),
}

impl Backend {
    pub(crate) fn memory() -> Self {
        Self::Memory(Arc::default())
    }

    pub(crate) fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub(crate) fn postgres() -> Option<Self> {
        Some(Self::Postgres(Services::shared()?.private_store_url()))
    }

    pub(crate) fn open(&self) -> Arc<dyn Store> {
        match self {
            Self::Memory(store) => store.clone(),
            _ => self.location().open_city().unwrap(),
        }
    }

    pub(crate) fn location(&self) -> StoreLocation {
        let (file, shared) = match self {
            Self::Memory(_) => panic!("it is kept nowhere"),
            Self::Sqlite(folder) => (folder.path().join("city.db"), None),
            Self::Postgres(url) => {
                let shared =
                    SharedDatabase { setting: "store.url".into(), url: url.parse().unwrap() };
                (Default::default(), Some(shared))
            }
        };
        StoreLocation { city: Some("dhaka".parse().unwrap()), file, shared }
    }

    /// A round trip to a server costs several times a call, so the long runs are shorter there.
    pub(crate) fn rounds(&self, embedded: usize, on_a_server: usize) -> usize {
        if matches!(self, Self::Postgres(_)) { on_a_server } else { embedded }
    }
}
