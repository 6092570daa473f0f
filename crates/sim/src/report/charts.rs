//! The report's charts.

use jiff::tz::TimeZone;
use pothik_units::Timestamp;

use super::markup::{amount, figure, grouped};
use super::plot::{self, Axis, Bars};
use crate::results::{Run, Summary, mean, quantile};

type Series<'a> = Vec<(&'a str, Vec<(f64, f64)>)>;

/// Steps on a clock or calendar: from a minute to a quarter.
const TIME_STEPS_S: [i64; 14] = [
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    7200,
    10_800,
    21_600,
    43_200,
    DAY_S,
    7 * DAY_S,
    91 * DAY_S,
];
const DAY_S: i64 = 86_400;

fn percent(value: f64) -> String {
    format!("{value}%")
}

fn in_minutes(value: f64) -> String {
    format!("{value} min")
}

fn heights(series: &Series) -> impl Iterator<Item = f64> {
    series.iter().flat_map(|(_, points)| points).map(|(_, height)| *height)
}

/// Up to 100%, from a little below the lowest share.
fn share_axis(series: &Series) -> Axis {
    Axis::covering(heights(series).fold(95.0, f64::min), 100.0, percent)
}

fn line_chart(title: &str, caption: &str, across: &Axis, up: &Axis, series: &Series) -> String {
    figure(title, caption, &plot::lines(title, across, up, series))
}

pub(super) fn fleet_sizing(fleets: &[Vec<Summary>]) -> String {
    let mut fleets: Vec<_> = fleets.iter().collect();
    fleets.sort_by_key(|runs| runs[0].fleet);
    let by_policy = |height: fn(&Summary) -> f64| -> Series {
        let points = |index| {
            let runs = fleets.iter().filter_map(move |runs| runs.get(index));
            runs.map(|run: &Summary| (run.fleet as f64, height(run))).collect()
        };
        fleets[0].iter().enumerate().map(|(index, run)| (&*run.policy, points(index))).collect()
    };
    let cars =
        Axis::covering(fleets[0][0].fleet as f64, fleets[fleets.len() - 1][0].fleet as f64, amount);
    let (served, scores) =
        (by_policy(|run| run.served_share * 100.0), by_policy(|run| run.score_s / 60.0));
    let score_axis = Axis::covering(0.0, heights(&scores).fold(0.0, f64::max), in_minutes);
    format!(
        r#"<section><h2>How many cars do I need?</h2><div class="grid">{}{}</div></section>"#,
        line_chart("Riders served", "By the number of cars.", &cars, &share_axis(&served), &served),
        line_chart("Score", "By the number of cars. Lower is better.", &cars, &score_axis, &scores),
    )
}

pub(super) fn waits(runs: &[Run]) -> String {
    let waits_s: Vec<_> = runs.iter().map(Run::sorted_waits_s).collect();
    let longest_s =
        waits_s.iter().filter_map(|waits_s| quantile(waits_s, 0.995)).fold(60.0, f64::max);
    let across = Axis::covering(0.0, longest_s / 60.0, in_minutes);
    let curve = |run: &Run, waits_s: &[f64]| {
        let point = |step| {
            let minutes = across.to * f64::from(step) / 120.0;
            let within = waits_s.partition_point(|wait_s| *wait_s <= minutes * 60.0);
            (minutes, within as f64 / run.riders.len().max(1) as f64 * 100.0)
        };
        (0..=120).map(point).collect()
    };
    let series =
        runs.iter().zip(&waits_s).map(|(run, waits_s)| (&*run.policy, curve(run, waits_s)));
    line_chart(
        "How long riders wait",
        "Share of all riders, lost ones included, picked up within each time.",
        &across,
        &Axis::covering(0.0, 100.0, percent),
        &series.collect(),
    )
}

pub(super) fn served_over_time(runs: &[Run], zone: &TimeZone) -> String {
    let (Some(first), Some(last)) = (runs[0].riders.first(), runs[0].riders.last()) else {
        return String::new();
    };
    // On the local clock, so that steps fall on its hours and midnights.
    let local_s =
        |at: Timestamp| at.unix_ms() / 1000 + i64::from(zone.to_offset(at.into()).seconds());
    let (start_s, end_s) = (local_s(first.booked_at), local_s(last.booked_at));
    let step_s = |most: i64| {
        let fits = |step_s: &i64| (end_s - start_s) / step_s < most;
        TIME_STEPS_S.into_iter().find(fits).unwrap_or((end_s - start_s) / most)
    };
    let (bin_s, tick_s) = (step_s((runs[0].riders.len() as i64 / 40).clamp(6, 36)), step_s(6));
    let (from_s, to_s) = (start_s / bin_s * bin_s, (end_s / bin_s + 1) * bin_s);
    let label = |at_s: i64| {
        let format = if to_s - from_s > DAY_S && at_s % DAY_S == 0 { "%-d %b" } else { "%H:%M" };
        jiff::Timestamp::from(Timestamp::from_unix_ms(at_s * 1000)).strftime(format).to_string()
    };
    let ticks =
        (from_s / tick_s..=to_s / tick_s).map(|tick| tick * tick_s).filter(|at_s| *at_s >= from_s);
    let across = Axis {
        from: from_s as f64,
        to: to_s as f64,
        ticks: ticks.map(|at_s| (at_s as f64, label(at_s))).collect(),
    };
    let shares = |run: &Run| {
        let bin_of = |at| local_s(at) / bin_s;
        let bins = run.riders.chunk_by(|one, next| bin_of(one.booked_at) == bin_of(next.booked_at));
        bins.filter_map(|riders| {
            let share =
                mean(riders.iter().map(|rider| if rider.wait.is_ok() { 100.0 } else { 0.0 }))?;
            Some(((bin_of(riders[0].booked_at) as f64 + 0.5) * bin_s as f64, share))
        })
        .collect()
    };
    let series = runs.iter().map(|run| (&*run.policy, shares(run))).collect();
    let caption = "Share of riders picked up, by the time at which they booked.";
    line_chart("Served over time", caption, &across, &share_axis(&series), &series)
}

fn bar_chart(title: &str, caption: &str, rows: &[Bars]) -> String {
    let most = rows.iter().map(|row| row.pale.1).fold(0.0, f64::max);
    figure(title, caption, &plot::bars(title, &Axis::covering(0.0, most, amount), rows))
}

pub(super) fn empty_kilometres(runs: &[Summary]) -> String {
    let rows = runs.iter().map(|run| Bars {
        policy: &run.policy,
        note: format!(
            "{} km, {:.0}% of all driving",
            grouped(run.empty_km),
            run.empty_km / (run.empty_km + run.with_rider_km).max(0.1) * 100.0
        ),
        pale: (0.0, run.empty_km),
        solid: (0.0, (run.empty_km - run.repositioning_km).max(0.0)),
        mark: None,
    });
    let caption = "Solid: on the way to a pickup. Pale: following a suggestion to move.";
    bar_chart("Empty kilometres", caption, &rows.collect::<Vec<_>>())
}

pub(super) fn earnings(runs: &[Run]) -> String {
    let rows = runs.iter().map(|run| {
        let earnings = run.sorted_earnings();
        let at = |share| quantile(&earnings, share).unwrap_or(0.0);
        let idle =
            earnings.partition_point(|earned| *earned <= 0.0) as f64 / earnings.len().max(1) as f64;
        Bars {
            policy: &run.policy,
            note: format!(
                "median {} {}, {:.0}% had no ride",
                amount(at(0.5)),
                run.currency,
                idle * 100.0
            ),
            pale: (at(0.05), at(0.95)),
            solid: (at(0.25), at(0.75)),
            mark: Some(at(0.5)),
        }
    });
    let caption = "Fares per driver. Solid: the middle half. Pale: nine in ten. Line: the median.";
    bar_chart("Drivers’ earnings", caption, &rows.collect::<Vec<_>>())
}
