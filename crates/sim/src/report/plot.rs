//! Axes, lines and bars, as inline SVG.

use super::markup::{escaped, policy_label, series_class};

const WIDTH: f64 = 480.0;
const LINES_HEIGHT: f64 = 250.0;
const ROW_HEIGHT: f64 = 46.0;
const AXIS_HEIGHT: f64 = 26.0;

pub(super) struct Axis {
    pub from: f64,
    pub to: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Spans the values, and ends on round numbers.
    pub(super) fn covering(least: f64, most: f64, label: impl Fn(f64) -> String) -> Self {
        let span = if most > least { most - least } else { 1.0 };
        let power = 10_f64.powf((span / 5.0).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        let step = steps.into_iter().find(|step| span / step <= 6.0).unwrap_or(10.0 * power);
        let (first, last) = ((least / step).floor() as i64, ((least + span) / step).ceil() as i64);
        let values = (first..=last).map(|index| crate::results::rounded(index as f64 * step, 6));
        let ticks = values.map(|value| (value, label(value))).collect();
        Self { from: first as f64 * step, to: last as f64 * step, ticks }
    }

    fn place(&self, value: f64, start: f64, end: f64) -> f64 {
        start + (value - self.from) / (self.to - self.from).max(f64::MIN_POSITIVE) * (end - start)
    }

    fn labels_below(&self, x: impl Fn(f64) -> f64, top: f64, bottom: f64) -> String {
        let tick = |(value, label): &(f64, String)| {
            let (x, y) = (x(*value), bottom + 18.0);
            format!(
                r#"<path class="rule" d="M{x:.1} {top}V{bottom}"/><text x="{x:.1}" y="{y}" text-anchor="middle">{label}</text>"#
            )
        };
        self.ticks.iter().map(tick).collect()
    }
}

fn svg(title: &str, height: f64, body: &str) -> String {
    format!(r#"<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{title}">{body}</svg>"#)
}

/// One line for each policy, with a legend. Few points are also marked.
pub(super) fn lines(
    title: &str,
    across: &Axis,
    up: &Axis,
    series: &[(&str, Vec<(f64, f64)>)],
) -> String {
    let (left, right, top, bottom) = (50.0, WIDTH - 26.0, 10.0, LINES_HEIGHT - AXIS_HEIGHT);
    let (x, y) = (|value| across.place(value, left, right), |value| up.place(value, bottom, top));
    let mut body = across.labels_below(x, bottom + 4.0, bottom);
    for (value, label) in &up.ticks {
        let y = y(*value);
        body += &format!(
            r#"<path class="rule" d="M{left} {y:.1}H{right}"/><text x="42" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"#
        );
    }
    let mut legend = String::new();
    for (index, (policy, points)) in series.iter().enumerate() {
        let class = series_class(index);
        let places = || points.iter().map(|(across, up)| (x(*across), y(*up)));
        let path: String = places().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        body += &format!(r#"<polyline class="line {class}" points="{path}"/>"#);
        for (x, y) in places().filter(|_| points.len() <= 10) {
            body += &format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3.5"/>"#);
        }
        legend += &policy_label(index, policy);
    }
    format!(r#"{}<p class="legend">{legend}</p>"#, svg(title, LINES_HEIGHT, &body))
}

/// One policy's row in a chart of bars.
pub(super) struct Bars<'a> {
    pub policy: &'a str,
    pub note: String,
    pub pale: (f64, f64),
    pub solid: (f64, f64),
    pub mark: Option<f64>,
}

pub(super) fn bars(title: &str, across: &Axis, rows: &[Bars]) -> String {
    let (left, right, bottom) = (14.0, WIDTH - 26.0, rows.len() as f64 * ROW_HEIGHT + 4.0);
    let x = |value| across.place(value, left, right);
    let mut body = across.labels_below(x, bottom + 4.0, bottom);
    body += &format!(r#"<path class="rule" d="M{left} {bottom}H{right}"/>"#);
    for (index, row) in rows.iter().enumerate() {
        let (class, top) = (series_class(index), index as f64 * ROW_HEIGHT + 22.0);
        body += &format!(
            r#"<text x="{left}" y="{}"><tspan class="name">{}</tspan><tspan dx="8">{}</tspan></text>"#,
            top - 6.0,
            escaped(row.policy),
            row.note
        );
        for ((from, to), shade) in [(row.pale, "pale"), (row.solid, "solid")] {
            let (start, width) = (x(from), x(to) - x(from));
            body += &format!(
                r#"<rect class="{shade} {class}" x="{start:.1}" y="{top}" width="{width:.1}" height="16"/>"#
            );
        }
        if let Some(mark) = row.mark {
            body += &format!(r#"<path class="mark" d="M{:.1} {}v20"/>"#, x(mark), top - 2.0);
        }
    }
    svg(title, bottom + AXIS_HEIGHT, &body)
}
