//! What is due when, on virtual time.

use std::collections::BTreeMap;
use std::mem::take;
use std::time::Duration;

use pothik_rides::Step;
use pothik_units::{OfferId, Timestamp};

use super::drivers::News;

/// Cars and riders are known by their places in the run's lists.
#[derive(Clone, Debug)]
pub(super) enum Action {
    Appear {
        rider: usize,
    },
    Book {
        rider: usize,
    },
    GiveUp {
        rider: usize,
    },
    DispatchWindow,
    ApplyDeadlines,
    ExpirePositions,
    WatchTraffic,
    TakeFixes {
        cars: Vec<usize>,
    },
    /// Void unless the car's job is still the one with this number.
    FinishStage {
        car: usize,
        job: u64,
    },
    /// Waits for the phone to have a connection.
    Exchange {
        car: usize,
        message: Message,
    },
}

/// Between a phone and the city.
#[derive(Clone, Debug)]
pub(super) enum Message {
    News(News),
    Answer { offer: OfferId, accepts: bool },
    Step { rider: usize, step: Step, taken_at: Timestamp },
    HandBack { rider: usize },
}

/// Actions of one moment come in the order in which they were added, after that moment's fixes.
#[derive(Default)]
pub(super) struct Agenda {
    actions: BTreeMap<(Timestamp, u64), Action>,
    added: u64,
    /// The cars whose phones take a fix, gathered by moment: there are dozens for every other action.
    fixes: BTreeMap<Timestamp, Vec<usize>>,
}

impl Agenda {
    pub(super) fn add(&mut self, at: Timestamp, action: Action) {
        self.added += 1;
        self.actions.insert((at, self.added), action);
    }

    pub(super) fn add_fix(&mut self, at: Timestamp, car: usize) {
        self.fixes.entry(at).or_default().push(car);
    }

    pub(super) fn next(&mut self) -> Option<(Timestamp, Action)> {
        let action = self.actions.first_entry()?;
        Some(match self.fixes.first_entry().filter(|fixes| *fixes.key() <= action.key().0) {
            Some(fixes) => (*fixes.key(), Action::TakeFixes { cars: fixes.remove() }),
            None => (action.key().0, action.remove()),
        })
    }

    /// Everything but the next rider's coming happens that much later.
    pub(super) fn postpone(&mut self, delay: Duration) {
        let later = |((at, number), action)| match action {
            Action::Appear { .. } => ((at, number), action),
            _ => ((at + delay, number), action),
        };
        self.actions = take(&mut self.actions).into_iter().map(later).collect();
        self.fixes =
            take(&mut self.fixes).into_iter().map(|(at, cars)| (at + delay, cars)).collect();
    }
}
