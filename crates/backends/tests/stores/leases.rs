//! Who may dispatch. A term of zero has run out at once, so no test waits.

use std::time::Duration;

use futures_util::future::join_all;
use pothik_city::ports::{Candidate, Candidates, Change, CommitError, Document};

use crate::Backend;
use crate::conformance::{rewrite, three_rides};

crate::on_every_store!(
    a_lease_is_taken_only_when_free_expired_or_ones_own,
    of_many_takers_one_wins,
    only_the_latest_lease_commits,
    a_fenced_dispatcher_writes_no_document,
    candidates_see_each_other_until_they_expire_or_leave,
);

const LONG: Duration = Duration::from_hours(1);

async fn a_lease_is_taken_only_when_free_expired_or_ones_own(backend: Backend) {
    let (a, b) = (backend.open(), backend.open());
    let first = a.take_lease("a", LONG).await.unwrap().unwrap();
    assert_eq!(b.take_lease("b", LONG).await, Ok(None));
    let restarted = a.take_lease("a", Duration::ZERO).await.unwrap().unwrap();
    assert_eq!(a.renew_lease(first, LONG).await, Ok(false));

    // A late renewal holds, as long as nobody has taken over.
    assert_eq!(a.renew_lease(restarted, LONG).await, Ok(true));
    assert_eq!(b.take_lease("b", LONG).await, Ok(None));
    assert_eq!(a.renew_lease(restarted, Duration::ZERO).await, Ok(true));
    let taken = b.take_lease("b", LONG).await.unwrap().unwrap();
    assert_eq!(a.renew_lease(restarted, LONG).await, Ok(false));

    a.release_lease(restarted).await.unwrap();
    assert_eq!(a.take_lease("a", LONG).await, Ok(None));
    b.release_lease(taken).await.unwrap();
    assert_eq!(b.renew_lease(taken, LONG).await, Ok(false));
    let last = a.take_lease("a", LONG).await.unwrap().unwrap();
    assert!(first < restarted && restarted < taken && taken < last);
}

async fn of_many_takers_one_wins(backend: Backend) {
    let nodes = ["a", "b", "c", "d"].map(|name| (name, backend.open()));
    for _ in 0..20 {
        let takes = join_all(nodes.iter().map(|(name, store)| store.take_lease(name, LONG))).await;
        let won: Vec<u64> = takes.into_iter().filter_map(Result::unwrap).collect();
        assert_eq!(won.len(), 1);
        nodes[0].1.release_lease(won[0]).await.unwrap();
    }
}

async fn only_the_latest_lease_commits(backend: Backend) {
    let (world, [.., waiting]) = three_rides(&backend).await;
    let (store, old) = (world.city.store(), world.dispatcher.lease());
    let under = |lease| Change { lease: Some(lease), ..rewrite(&[&waiting], &[]) };
    store.release_lease(old).await.unwrap();
    assert_eq!(store.commit(&under(old)).await, Err(CommitError::Fenced));
    let new = backend.open().take_lease("b", LONG).await.unwrap().unwrap();
    assert_eq!(store.commit(&under(old)).await, Err(CommitError::Fenced));
    assert_eq!(store.commit(&under(new)).await, Ok(()));
    assert_eq!(store.commit(&under(new)).await, Err(CommitError::Conflict));
}

async fn a_fenced_dispatcher_writes_no_document(backend: Backend) {
    let store = backend.open();
    let write = |lease, body: &[u8]| Change {
        lease,
        document: Some(Document { name: "queues".into(), body: body.into() }),
        ..Change::default()
    };
    let old = store.take_lease("a", Duration::ZERO).await.unwrap();
    let new = store.take_lease("b", LONG).await.unwrap();
    assert_eq!(store.commit(&write(new, b"new")).await, Ok(()));
    assert_eq!(store.commit(&write(old, b"old")).await, Err(CommitError::Fenced));
    assert_eq!(store.document("queues").await, Ok(Some(b"new".into())));
}

async fn candidates_see_each_other_until_they_expire_or_leave(backend: Backend) {
    let store = backend.open();
    let node = |name: &str, cities_held| Candidate { name: name.into(), cities_held };
    store.stand_by("b", 2, LONG).await.unwrap();
    store.stand_by("dead", 1, Duration::ZERO).await.unwrap();
    let lease = store.take_lease("b", LONG).await.unwrap().unwrap();
    assert_eq!(
        store.stand_by("a", 0, LONG).await,
        Ok(Candidates { holder: Some("b".into()), nodes: vec![node("a", 0), node("b", 2)] })
    );
    store.renew_lease(lease, Duration::ZERO).await.unwrap();
    store.stand_down("b").await.unwrap();
    assert_eq!(
        store.stand_by("a", 1, LONG).await,
        Ok(Candidates { holder: None, nodes: vec![node("a", 1)] })
    );
}
