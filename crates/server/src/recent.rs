//! Answers that are reused for as long as they were costly to work out.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::http::ApiResult;

const MOST_ANSWERS: usize = 8;
/// So however many poll for an answer, it is being worked out for a twentieth of the time at most.
const REUSE_PER_WORK: u32 = 20;
const LONGEST_REUSE: Duration = Duration::from_secs(60);
/// Less work than this is not worth a stale answer.
const LEAST_WORK: Duration = Duration::from_millis(20);

pub(crate) struct Recent<K, V>(Mutex<VecDeque<(K, V, Instant)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    /// Callers take turns, so those who ask at once share one piece of work.
    pub(crate) async fn get_or(
        &self,
        key: K,
        work: impl Future<Output = ApiResult<V>>,
    ) -> ApiResult<V> {
        let mut answers = self.0.lock().await;
        let start = Instant::now();
        answers.retain(|(.., good_until)| start < *good_until);
        if let Some((_, answer, _)) = answers.iter().find(|(held, ..)| *held == key) {
            return Ok(answer.clone());
        }
        let answer = work.await?;
        if start.elapsed() >= LEAST_WORK {
            let reuse = LONGEST_REUSE.min(start.elapsed() * REUSE_PER_WORK);
            answers.push_front((key, answer.clone(), Instant::now() + reuse));
            answers.truncate(MOST_ANSWERS);
        }
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_costly_answer_is_reused_for_its_own_key_alone() {
        let recent = Recent::default();
        let costly = async {
            tokio::time::sleep(LEAST_WORK * 10).await;
            Ok("first")
        };
        let (first, second) = tokio::join!(
            biased;
            recent.get_or(1, costly),
            recent.get_or(1, async { Ok("second") })
        );
        assert_eq!([first.unwrap(), second.unwrap()], ["first"; 2]);
        assert_eq!(recent.get_or(2, async { Ok("other") }).await.unwrap(), "other");
    }
}
