//! The result, for a terminal.

use std::fmt;

use pothik_sim::results::Summary;

use super::Outcome;

type Column = (&'static str, fn(&Summary) -> String);

const COLUMNS: [Column; 9] = [
    ("cars", |run| run.fleet.to_string()),
    ("served", |run| run.served.to_string()),
    ("lost", |run| run.lost.to_string()),
    ("served %", |run| format!("{:.1}", run.served_share * 100.0)),
    ("mean wait", |run| seconds(run.wait_mean_s)),
    ("p90 wait", |run| seconds(run.wait_p90_s)),
    ("score", |run| seconds(Some(run.score_s))),
    ("empty km", |run| format!("{:.0}", run.empty_km)),
    ("double assignments", |run| run.counts.double_assignments.to_string()),
];

fn seconds(span_s: Option<f64>) -> String {
    span_s.map_or("-".to_owned(), |span_s| format!("{span_s:.0} s"))
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { requests, first_request, last_request, speed, .. } = self;
        writeln!(formatter, "{requests} requests from {first_request} to {last_request}, {speed}")?;
        if self.skipped.total() > 0 {
            writeln!(formatter, "{} rows skipped:", self.skipped.total())?;
            self.skipped.lines().try_for_each(|line| writeln!(formatter, "  {line}"))?;
        }
        let name_width = self.runs.iter().map(|run| run.policy.len()).fold(6, usize::max);
        let mut row = |name: &str, cell: &dyn Fn(&Column) -> String| {
            write!(formatter, "\n{name:name_width$}")?;
            COLUMNS.iter().try_for_each(|column| {
                write!(formatter, "  {:>width$}", cell(column), width = column.0.len().max(7))
            })
        };
        row("policy", &|(title, _)| (*title).to_owned())?;
        self.runs.iter().try_for_each(|run| row(&run.policy, &|(_, cell)| cell(run)))?;
        let refused = self.runs.iter().map(|run| run.lost_refused).max().unwrap_or(0);
        if refused > 0 {
            write!(
                formatter,
                "\n\nOf the lost, up to {refused} could not book: outside the service area, in a no-pickup zone, \
                 or turned away by a backlog."
            )?;
        }
        write!(formatter, "\n\nThe score is the mean wait with each lost rider counted as 600 s.")
    }
}
