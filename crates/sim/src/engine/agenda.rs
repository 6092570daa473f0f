//! What is due when, on virtual time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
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
    TakeFix {
        car: usize,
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
    /// Apart from the rest, since there are dozens of fixes for every other action.
    fixes: BinaryHeap<Reverse<(Timestamp, usize)>>,
}

impl Agenda {
    pub(super) fn add(&mut self, at: Timestamp, action: Action) {
        if let Action::TakeFix { car } = action {
            return self.fixes.push(Reverse((at, car)));
        }
        self.added += 1;
        self.actions.insert((at, self.added), action);
    }

    pub(super) fn next(&mut self) -> Option<(Timestamp, Action)> {
        let action = self.actions.first_entry()?;
        match self.fixes.peek() {
            Some(&Reverse((at, car))) if at <= action.key().0 => {
                self.fixes.pop();
                Some((at, Action::TakeFix { car }))
            }
            _ => Some((action.key().0, action.remove())),
        }
    }

    /// Everything but the next rider's coming happens that much later.
    pub(super) fn postpone(&mut self, delay: Duration) {
        let later = |((at, number), action)| match action {
            Action::Appear { .. } => ((at, number), action),
            _ => ((at + delay, number), action),
        };
        self.actions = std::mem::take(&mut self.actions).into_iter().map(later).collect();
        self.fixes =
            self.fixes.drain().map(|Reverse((at, car))| Reverse((at + delay, car))).collect();
    }
}
