//! Policies side by side, in a table and in a sentence.

use super::markup::{escaped, grouped, minutes, policy_label};
use crate::results::Summary;

struct Column {
    title: &'static str,
    /// Lower is better.
    cost: fn(&Summary) -> Option<f64>,
    text: fn(f64) -> String,
}

const COLUMNS: [Column; 7] = [
    Column { title: "Score", cost: |run| Some(run.score_s), text: minutes },
    Column {
        title: "Served",
        cost: |run| Some(-run.served_share),
        text: |cost| format!("{:.1}%", cost.abs() * 100.0),
    },
    Column { title: "Lost riders", cost: |run| Some(run.lost as f64), text: grouped },
    Column { title: "Mean wait", cost: |run| run.wait_mean_s, text: minutes },
    Column { title: "9 in 10 within", cost: |run| run.wait_p90_s, text: minutes },
    Column { title: "Empty km", cost: |run| Some(run.empty_km), text: grouped },
    Column {
        title: "Double assignments",
        cost: |run| Some(run.counts.double_assignments as f64),
        text: grouped,
    },
];

pub(super) fn table(runs: &[Summary]) -> String {
    let titles: String =
        COLUMNS.iter().map(|column| format!("<th>{}</th>", column.title)).collect();
    let cell = |run: &Summary, column: &Column| {
        let Some(cost) = (column.cost)(run) else { return "<td>–</td>".to_owned() };
        let costs = || runs.iter().filter_map(column.cost);
        let is_best = costs().all(|other| cost <= other) && costs().any(|other| cost < other);
        format!("<td{}>{}</td>", if is_best { r#" class="best""# } else { "" }, (column.text)(cost))
    };
    let rows: String = (runs.iter().enumerate())
        .map(|(index, run)| {
            let cells: String = COLUMNS.iter().map(|column| cell(run, column)).collect();
            format!("<tr><th>{}</th>{cells}</tr>", policy_label(index, &run.policy))
        })
        .collect();
    format!(
        r#"<div class="table"><table><thead><tr><th>Policy</th>{titles}</tr></thead><tbody>{rows}</tbody></table></div>"#
    )
}

pub(super) fn verdict(runs: &[Summary]) -> String {
    let by_score = |one: &&Summary, other: &&Summary| one.score_s.total_cmp(&other.score_s);
    let (Some(best), Some(worst)) = (runs.iter().min_by(by_score), runs.iter().max_by(by_score))
    else {
        return String::new();
    };
    let mut text = format!(
        "<b>{}</b> serves {:.1}% of riders",
        escaped(&best.policy),
        best.served_share * 100.0
    );
    if let Some(wait_s) = best.wait_mean_s {
        text += &format!(", with a mean wait of {} min", minutes(wait_s));
    }
    let gain_percent = (1.0 - best.score_s / worst.score_s) * 100.0;
    if gain_percent >= 0.5 {
        text += &format!(
            ". Its score is {gain_percent:.0}% below that of <b>{}</b>",
            escaped(&worst.policy)
        );
    }
    text + "."
}
