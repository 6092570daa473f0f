//! A bounded set of tasks, at most one for each key.

use std::collections::HashMap;

use tokio::task::{AbortHandle, JoinSet};

/// Dropping it ends them all.
pub(crate) struct Errands<Key, Outcome> {
    most: usize,
    tasks: JoinSet<Outcome>,
    running: HashMap<Key, AbortHandle>,
}

impl<Key: Eq + std::hash::Hash, Outcome: Send + 'static> Errands<Key, Outcome> {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, tasks: JoinSet::new(), running: HashMap::default() }
    }

    /// How long a list must be to fill every free place, should it also hold all that are running.
    pub(crate) fn capacity(&self) -> u32 {
        self.most as u32
    }

    /// Does nothing when the key has a task, or there is no room.
    pub(crate) fn start<Work>(&mut self, key: Key, work: impl FnOnce() -> Work)
    where
        Work: Future<Output = Outcome> + Send + 'static,
    {
        if self.running.len() < self.most {
            self.running.entry(key).or_insert_with(|| self.tasks.spawn(work()));
        }
    }

    pub(crate) fn stop_unless(&mut self, is_wanted: impl Fn(&Key) -> bool) {
        self.running.extract_if(|key, _| !is_wanted(key)).for_each(|(_, task)| task.abort());
    }

    /// Waits for one to end, and gives the outcomes of all that have, but for any that panicked. Safe to cancel.
    pub(crate) async fn ended(&mut self) -> Vec<Outcome> {
        let Some(first) = self.tasks.join_next_with_id().await else {
            return std::future::pending().await;
        };
        let mut outcomes = Vec::new();
        for result in
            std::iter::once(first).chain(std::iter::from_fn(|| self.tasks.try_join_next_with_id()))
        {
            let id = result.as_ref().map_or_else(|error| error.id(), |(id, _)| *id);
            self.running.retain(|_, task| task.id() != id);
            outcomes.extend(result.ok().map(|(_, outcome)| outcome));
        }
        outcomes
    }
}
