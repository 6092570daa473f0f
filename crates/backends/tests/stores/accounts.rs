//! The accounts, in both databases.

use pothik_accounts::{KeyRecord, SignInId, Tracker};
use pothik_backends::StoreLocation;
use pothik_units::{CityId, Timestamp};

use crate::Backend;
use crate::world::id;

#[tokio::test]
async fn on_sqlite() {
    accounts_are_kept(Backend::sqlite()).await;
}

#[tokio::test]
async fn on_postgres() {
    let Some(backend) = Backend::postgres() else { return };
    accounts_are_kept(backend).await;
}

async fn accounts_are_kept(backend: Backend) {
    let open = || StoreLocation { city: None, ..backend.location() }.open_accounts().unwrap();
    let (one, other, time) = (open(), open(), Timestamp::from_unix_ms);

    let sylhet: CityId = "sylhet".parse().unwrap();
    one.place_driver(id("a"), "dhaka".parse().unwrap()).await.unwrap();
    one.place_driver(id("a"), sylhet.clone()).await.unwrap();
    assert_eq!(other.cities_of(vec![id("b"), id("a")]).await.unwrap(), [(id("a"), sylhet)]);
    assert_eq!(other.cities_of(Vec::new()).await.unwrap(), []);

    let tracker = |hash: Option<&str>, ms| Tracker {
        driver: id("a"),
        secret_hash: hash.map(Into::into),
        changed_at: time(ms),
    };
    one.put_tracker(tracker(Some("new"), 2)).await.unwrap();
    one.put_tracker(tracker(Some("late"), 1)).await.unwrap();
    assert_eq!(other.driver_of_tracker("new").await.unwrap(), Some(id("a")));
    one.put_tracker(tracker(None, 3)).await.unwrap();
    assert_eq!(other.driver_of_tracker("new").await.unwrap(), None);

    for (sign_in, ms) in [("x", 1), ("y", 5), ("x", 9)] {
        one.revoke(SignInId(sign_in.into()), time(ms)).await.unwrap();
    }
    assert_eq!(other.revoked_since(time(2)).await.unwrap(), [SignInId("y".into())]);

    let record = |outcome: &str| KeyRecord {
        caller: "c".into(),
        key: "k".into(),
        request_hash: "h".into(),
        outcome: outcome.into(),
        created_at: time(1),
    };
    let (first, second) = tokio::join!(one.claim_key(record("1")), other.claim_key(record("2")));
    assert_eq!(first.unwrap(), second.unwrap());
    one.forget_keys_before(time(2)).await.unwrap();
    assert_eq!(other.claim_key(record("3")).await.unwrap(), record("3"));
}
