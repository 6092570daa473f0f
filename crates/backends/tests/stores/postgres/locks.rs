//! A commit that is held up after it has written its events.

use std::time::Duration;

use pothik_city::ports::{Change, Document};
use pothik_units::Timestamp;
use tokio_postgres::Client;

use super::{Database, until};
use crate::many_writers::event;
use crate::world::whole_feed;

const LONG: Duration = Duration::from_hours(1);

/// Documents are written last, so a commit with this one waits until the session rolls back.
async fn block_a_document(session: &Client) -> Option<Document> {
    session.batch_execute("BEGIN; INSERT INTO documents VALUES ('gate', '')").await.unwrap();
    Some(Document { name: "gate".into(), body: Vec::new() })
}

async fn until_it_blocks_a_commit(session: &Client) {
    until(session, "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))").await;
}

#[tokio::test]
async fn an_event_that_commits_after_a_later_one_still_joins_the_feed() {
    let Some(database) = Database::new() else { return };
    let (store, session) = (database.backend().open(), database.session().await);
    let late = Change { document: block_a_document(&session).await, ..event(1) };
    let overtake = async {
        until_it_blocks_a_commit(&session).await;
        store.commit(&event(2)).await.unwrap();
        assert_eq!(whole_feed(store.as_ref()).await.len(), 1);
        session.batch_execute("ROLLBACK").await.unwrap();
    };
    tokio::join!(store.commit(&late), overtake).0.unwrap();

    let feed: Vec<_> =
        whole_feed(store.as_ref()).await.iter().map(|placed| placed.event.at).collect();
    assert_eq!(feed, [2, 1].map(Timestamp::from_unix_ms));
    let drawn: Vec<i64> =
        session.query_scalar("SELECT at FROM events ORDER BY id", &[]).await.unwrap();
    assert_eq!(drawn, [1, 2], "the late one should have drawn its id first");
}

#[tokio::test]
async fn a_commit_under_way_holds_off_a_takeover_but_no_renewal_or_other_commit() {
    let Some(database) = Database::new() else { return };
    let (store, session) = (database.backend().open(), database.session().await);
    let lease = store.take_lease("a", LONG).await.unwrap();
    let slow = Change { lease, document: block_a_document(&session).await, ..event(1) };
    let meanwhile = async {
        until_it_blocks_a_commit(&session).await;
        store.commit(&Change { lease, ..event(2) }).await.unwrap();
        assert_eq!(store.renew_lease(lease.unwrap(), Duration::ZERO).await, Ok(true));
        let take_over = async {
            store.take_lease("b", LONG).await.unwrap().unwrap();
            whole_feed(store.as_ref()).await.len()
        };
        let open_the_gate = async {
            let is_queued_behind_that_commit =
                "SELECT EXISTS (SELECT FROM pg_locks, unnest(pg_blocking_pids(pid)) AS blocker
                WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(blocker)))";
            until(&session, is_queued_behind_that_commit).await;
            session.batch_execute("ROLLBACK").await.unwrap();
        };
        tokio::join!(take_over, open_the_gate).0
    };
    assert_eq!(tokio::join!(store.commit(&slow), meanwhile), (Ok(()), 2));
}

#[tokio::test]
async fn a_full_pool_does_not_hold_up_the_lease() {
    let Some(database) = Database::new() else { return };
    let store = crate::Backend::Postgres(format!("{}&pool_size=1", database.url)).open();
    let session = database.session().await;
    let slow = Change { document: block_a_document(&session).await, ..event(1) };
    let meanwhile = async {
        until_it_blocks_a_commit(&session).await;
        let lease = store.take_lease("a", LONG).await.unwrap().unwrap();
        let is_renewed = store.renew_lease(lease, LONG).await.unwrap();
        session.batch_execute("ROLLBACK").await.unwrap();
        is_renewed
    };
    assert_eq!(tokio::join!(store.commit(&slow), meanwhile), (Ok(()), true));
}
