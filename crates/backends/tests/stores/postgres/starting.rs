//! Opening a schema.

use std::sync::Barrier;

use super::Database;
use crate::Backend;

#[tokio::test]
async fn nodes_that_start_together_migrate_once() {
    let Some(database) = Database::new() else { return };
    let (location, together) = (database.backend().location(), Barrier::new(6));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                together.wait();
                location.open_city().unwrap();
            });
        }
    });
    let session = database.session().await;
    assert_eq!(session.query("SELECT FROM dispatcher, schema_state", &[]).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_missing_or_newer_schema_is_refused() {
    let Some(database) = Database::new() else { return };
    let location = database.backend().location();
    let problem = || location.open_existing_city().err().unwrap().to_string();
    assert!(problem().contains("Pothik has not run on this database"), "{}", problem());
    location.open_city().unwrap();
    location.open_existing_city().unwrap();
    database.session().await.batch_execute("UPDATE schema_state SET version = 999").await.unwrap();
    assert!(
        problem().contains("version 999") && problem().contains("upgrade Pothik"),
        "{}",
        problem()
    );
}

#[tokio::test]
async fn a_role_needs_no_more_than_its_own_schema() {
    let Some(database) = Database::new() else { return };
    let role = database.prefix();
    let setup = format!(
        "CREATE ROLE {role} LOGIN PASSWORD 'p@ss/word'; CREATE SCHEMA {role}_city_dhaka AUTHORIZATION {role}"
    );
    database.session().await.batch_execute(&setup).await.unwrap();
    let (_, address) = database.url.split_once('@').unwrap();
    let store = Backend::Postgres(format!("postgres://{role}:p%40ss%2Fword@{address}")).open();
    store.commit(&crate::many_writers::event(1)).await.unwrap();
}

#[tokio::test]
async fn a_database_that_cannot_hold_every_name_is_refused() {
    let Some(database) = Database::new() else { return };
    let name = database.prefix();
    let create = format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1'");
    database.session().await.batch_execute(&create).await.unwrap();
    let latin = Backend::Postgres(database.url.replace("/postgres?", &format!("/{name}?")));
    let problem = latin.location().open_city().err().unwrap().to_string();
    assert!(problem.contains("its encoding is LATIN1"), "{problem}");
}
