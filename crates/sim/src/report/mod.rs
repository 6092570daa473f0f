//! The simulator's report: one HTML page that needs no script and no network.

mod charts;
mod comparison;
mod markup;
mod plot;
mod wait_map;

use jiff::tz::TimeZone;
use pothik_roads::RoadMap;

use crate::results::{Run, Summary};
use markup::{escaped, grouped};
use wait_map::WaitMap;

pub struct Report<'a> {
    /// What was replayed and how, as labels and values.
    pub facts: Vec<(&'static str, String)>,
    /// Every policy with the first fleet, then with the next. They share their riders.
    pub runs: &'a [Run],
    pub map: &'a RoadMap,
    pub time_zone: &'a TimeZone,
}

impl Report<'_> {
    pub fn to_html(&self) -> String {
        let fleets: Vec<_> =
            self.runs.chunk_by(|one, next| one.cars.len() == next.cars.len()).collect();
        let summaries: Vec<Vec<Summary>> =
            fleets.iter().map(|runs| runs.iter().map(Run::summary).collect()).collect();
        let riders = self.runs.first().map_or(&[][..], |run| &run.riders);
        let map = WaitMap::around(riders);
        let facts: String = (self.facts.iter())
            .map(|(label, value)| format!("<div><dt>{label}</dt><dd>{}</dd></div>", escaped(value)))
            .collect();
        let sections: String = (fleets.iter().zip(&summaries))
            .map(|(runs, summaries)| self.fleet_section(runs, summaries, &map))
            .collect();
        format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>Pothik simulation</title><style>{style}</style></head>
<body>{streets}<header><p class="product">Pothik simulation</p><h1>{requests} requests, replayed</h1>
<dl>{facts}</dl></header><main>{sizing}{sections}</main>
<footer>A wait runs from booking to the car’s arrival. The score is the mean wait with each lost rider
counted as 10 minutes, so dropping hard riders does not flatter it.
Map data from OpenStreetMap is © its contributors, under the ODbL.</footer></body></html>
"#,
            style = include_str!("style.css"),
            streets = map.street_definitions(self.map),
            requests = grouped(riders.len() as f64),
            sizing =
                if fleets.len() > 1 { charts::fleet_sizing(&summaries) } else { String::new() },
        )
    }

    fn fleet_section(&self, runs: &[Run], summaries: &[Summary], map: &WaitMap) -> String {
        format!(
            r#"<section><h2>With {cars} cars</h2><p class="verdict">{verdict}</p>{table}
<div class="grid">{waits}{served}{empty}{earnings}</div>{maps}</section>"#,
            cars = grouped(runs[0].cars.len() as f64),
            verdict = comparison::verdict(summaries),
            table = comparison::table(summaries),
            waits = charts::waits(runs),
            served = charts::served_over_time(runs, self.time_zone),
            empty = charts::empty_kilometres(summaries),
            earnings = charts::earnings(runs),
            maps = map.figure(runs),
        )
    }
}
