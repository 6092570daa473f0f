//! How far the runs have come: a bar on a terminal, and otherwise a line now and then.

use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const LINE_EVERY_S: u64 = 10;

pub(super) struct Progress {
    bar: ProgressBar,
    lines_due: AtomicU64,
}

impl Progress {
    pub(super) fn new(requests: usize) -> Self {
        let style = ProgressStyle::with_template("simulating {wide_bar} {percent}%, {eta} left")
            .expect("a valid template");
        let bar = ProgressBar::new(requests as u64).with_style(style);
        Self { bar: bar.with_finish(ProgressFinish::AndClear), lines_due: AtomicU64::new(0) }
    }

    pub(super) fn advance(&self) {
        self.bar.inc(1);
        let due = self.bar.elapsed().as_secs() / LINE_EVERY_S;
        if self.bar.is_hidden() && self.lines_due.fetch_max(due, Ordering::Relaxed) < due {
            eprintln!(
                "simulating: {}%",
                self.bar.position() * 100 / self.bar.length().unwrap_or(1)
            );
        }
    }
}
