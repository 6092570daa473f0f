//! What only a database server can bring about.

mod connections;
mod locks;
mod moving;
mod proxy;
mod starting;

use std::time::Duration;

use pothik_test_services::Services;
use tokio_postgres::{Client, NoTls};

use crate::Backend;

/// Schemas of its own in the shared server, and a way in past the store.
struct Database {
    url: String,
    services: Services,
}

impl Database {
    fn new() -> Option<Self> {
        let services = Services::shared()?;
        Some(Self { url: services.private_store_url(), services })
    }

    fn backend(&self) -> Backend {
        Backend::Postgres(self.url.clone())
    }

    /// A name that no other test uses.
    fn prefix(&self) -> &str {
        self.url.rsplit_once("schema_prefix=").unwrap().1
    }

    /// A session in the city's schema.
    async fn session(&self) -> Client {
        let (client, socket) =
            tokio_postgres::connect(&self.services.url("POTHIK_STORE_URL"), NoTls).await.unwrap();
        tokio::spawn(socket);
        let prefix = self.prefix();
        client.batch_execute(&format!("SET search_path = {prefix}_city_dhaka")).await.unwrap();
        client
    }
}

/// Waits until the query says true.
#[expect(clippy::disallowed_methods, reason = "the server runs on real time")]
async fn until(session: &Client, query: &str) {
    for _ in 0..3000 {
        if session.query_one_scalar(query, &[]).await.unwrap() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("never true: {query}");
}
