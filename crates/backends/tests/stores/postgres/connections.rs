//! Connections that drop, freeze or are encrypted.

use std::time::Duration;

use pothik_city::ports::{Change, CommitError, StoreError};
use pothik_city::{Call, CityError, Idempotency};
use pothik_rides::Payment;

use super::proxy::{Fault, Proxy};
use super::{Database, until};
use crate::Backend;
use crate::many_writers::event;
use crate::world::{World, at, whole_feed};

#[tokio::test]
async fn a_retry_finds_out_what_became_of_a_commit_whose_connection_dropped() {
    let Some(database) = Database::new() else { return };
    let proxy = Proxy::before(&database.url);
    let (world, session) =
        (World::new(&Backend::Postgres(proxy.url.clone())).await, database.session().await);
    for (rider, fault) in [("ann", Fault::LoseCommit), ("bob", Fault::LoseReply)] {
        let quote = world.quote(rider, &[at(0.5), at(9.5)]).await.unwrap().id;
        let idempotency = Some(Idempotency { key: "k".into(), fingerprint: "f".into() });
        let call = Call { idempotency, ..world.rider(rider) };
        proxy.spoil_next_commit(fault);
        let dropped = world.city.book(&call, &quote, Payment::Cash).await;
        assert!(
            matches!(dropped, Err(CityError::Store(StoreError::Unavailable(_)))),
            "{dropped:?}"
        );
        if fault == Fault::LoseReply {
            until(&session, "SELECT COUNT(*) = 2 FROM rides").await;
        }
        let retry = world.city.book(&call, &quote, Payment::Cash).await.unwrap();
        assert_eq!(retry.had_effect, fault == Fault::LoseCommit);
    }
    assert_eq!(world.city.store().rides(None, 9).await.unwrap().len(), 2);
    world.assert_sound().await;
}

#[tokio::test]
async fn a_node_that_freezes_in_a_commit_times_out_and_holds_up_no_takeover() {
    let Some(database) = Database::new() else { return };
    let (standby, session) = (database.backend().open(), database.session().await);
    let proxy = Proxy::before(&format!("{}&timeout_s=5", database.url));
    let frozen = Backend::Postgres(proxy.url.clone()).open();
    let lease = standby.take_lease("frozen", Duration::ZERO).await.unwrap();

    proxy.spoil_next_commit(Fault::Freeze);
    let take_over = async {
        until(&session, "SELECT xmax <> '0' FROM dispatcher").await;
        standby.take_lease("standby", Duration::from_hours(1)).await.unwrap()
    };
    let offer = Change { lease, ..event(1) };
    let (commit, taken) = tokio::join!(frozen.commit(&offer), take_over);
    assert!(matches!(commit, Err(CommitError::Store(_))) && taken > lease, "{commit:?} {taken:?}");
    assert_eq!(frozen.commit(&offer).await, Err(CommitError::Fenced));
    assert_eq!(whole_feed(standby.as_ref()).await, []);
}

#[tokio::test]
async fn text_that_the_server_refuses_commits_nothing() {
    let Some(database) = Database::new() else { return };
    let store = database.backend().open();
    let document = Some(pothik_city::ports::Document { name: "nul \0".into(), body: Vec::new() });
    assert!(matches!(
        store.commit(&Change { document, ..event(1) }).await,
        Err(CommitError::Store(_))
    ));
    assert_eq!(whole_feed(store.as_ref()).await, []);
}

#[tokio::test]
async fn each_tls_mode_checks_what_it_promises() {
    let Some(database) = Database::new() else { return };
    let session = database.session().await;
    let file = |name: &str| database.services.path(name).display().to_string();
    let (authority, not_the_authority) = (file("postgres/ca.pem"), file("postgres/server.pem"));
    // The certificate is for 127.0.0.1, which `hostaddr` reaches under any name.
    for (host, parameters, expected) in [
        ("127.0.0.1", "sslmode=disable".to_owned(), Ok(false)),
        ("127.0.0.1", String::new(), Ok(true)),
        ("wrong.invalid", "sslmode=require&channel_binding=require".to_owned(), Ok(true)),
        ("127.0.0.1", format!("sslmode=verify-full&sslrootcert={authority}"), Ok(true)),
        ("wrong.invalid", format!("sslmode=verify-ca&sslrootcert={authority}"), Ok(true)),
        (
            "wrong.invalid",
            format!("sslmode=verify-full&sslrootcert={authority}"),
            Err("not valid for name"),
        ),
        (
            "127.0.0.1",
            format!("sslmode=require&sslrootcert={not_the_authority}"),
            Err("UnknownIssuer"),
        ),
        ("127.0.0.1", "sslmode=verify-full".to_owned(), Err("certificate")),
        ("127.0.0.1", format!("sslrootcert={}", file("none.pem")), Err("sslrootcert")),
    ] {
        let name = format!("tls-{}", parameters.len());
        let url = database.url.replace("127.0.0.1", host).replace("sslmode=disable", &parameters);
        let opened = Backend::Postgres(format!("{url}&hostaddr=127.0.0.1&application_name={name}"))
            .location()
            .open_city();
        match (opened, expected) {
            (Ok(store), Ok(is_encrypted)) => {
                store.feed_end().await.unwrap();
                let sql = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = $1";
                let found: bool = session.query_one_scalar(sql, &[&name]).await.unwrap();
                assert_eq!(found, is_encrypted, "{parameters}");
            }
            (Err(error), Err(cause)) => assert!(error.to_string().contains(cause), "{error}"),
            (opened, _) => panic!("{host} {parameters}: {:?}", opened.err()),
        }
    }
}
