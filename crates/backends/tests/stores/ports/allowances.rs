use std::sync::Arc;
use std::time::Duration;

use pothik_backends::{Allowance, Allowances, InProcessAllowances, RedisAllowances};

use super::{eventually, two_redis_clients};

async fn suite(one: &dyn Allowances, other: &dyn Allowances) {
    let daily =
        |key: &str| Allowance { key: key.into(), count: 3, period: Duration::from_hours(24) };
    let (ana, ben) = (daily("ana"), daily("ben"));
    for node in [one, other, one] {
        assert_eq!((one.check(&ana).await, other.check(&ana).await), (Ok(()), Ok(())));
        assert_eq!(node.take(&ana).await, Ok(()));
    }
    // A refusal spends nothing, so the wait stays at one refill.
    for refused in [one.take(&ana).await, other.take(&ana).await, other.check(&ana).await] {
        assert_eq!((refused.unwrap_err().as_secs_f64() / 3600.0).round(), 8.0);
    }
    assert_eq!(other.take(&ben).await, Ok(()));

    let brief = Allowance { key: "cara".into(), count: 1, period: Duration::from_millis(200) };
    assert_eq!(one.take(&brief).await, Ok(()));
    eventually("a refill", async || other.take(&brief).await.ok()).await;
}

#[tokio::test]
async fn in_process() {
    let allowances = InProcessAllowances::default();
    suite(&allowances, &allowances).await;
}

#[tokio::test]
async fn on_redis() {
    let Some(clients) = two_redis_clients().await else { return };
    let [one, other] = clients.map(|redis| RedisAllowances::new(redis, Arc::default()));
    suite(&one, &other).await;
}
