//! A map of where riders wait, one for each policy.

use std::collections::BTreeMap;

use pothik_geo::{BoundingBox, Position};
use pothik_roads::RoadMap;

use super::markup::{figure, minutes, policy_label};
use crate::results::{RiderResult, Run};

/// The map's longer side, in SVG units.
const SIZE: f64 = 1000.0;
const MOST_STREET_POINTS: usize = 40_000;
/// Where each colour but the last ends.
const SHADE_LIMITS_MIN: [f64; 5] = [1.0, 2.0, 3.0, 5.0, 7.0];

pub(super) struct WaitMap {
    centre: Position,
    units_per_m: f64,
    width: f64,
    height: f64,
    cell: f64,
}

impl WaitMap {
    pub(super) fn around(riders: &[RiderResult]) -> Self {
        let origin = Position::wrapping(0.0, 0.0);
        let bounds = BoundingBox::around(riders.iter().map(|rider| rider.pickup))
            .map(|bounds| bounds.grown_m(300.0));
        let (width_m, height_m) = bounds
            .map_or((1.0, 1.0), |bounds| bounds.south_west().east_north_m(bounds.north_east()));
        let units_per_m = SIZE / width_m.max(height_m);
        Self {
            centre: bounds.map_or(origin, BoundingBox::centre),
            units_per_m,
            // Never a sliver.
            width: (width_m * units_per_m).max(SIZE / 2.0).round(),
            height: (height_m * units_per_m).max(SIZE / 2.0).round(),
            // Coarser with few riders, so that a cell's mean rests on several.
            cell: SIZE / (riders.len() as f64 / 4.0).sqrt().clamp(12.0, 44.0),
        }
    }

    fn place(&self, position: Position) -> (f64, f64) {
        let (east_m, north_m) = self.centre.east_north_m(position);
        (
            self.width / 2.0 + east_m * self.units_per_m,
            self.height / 2.0 - north_m * self.units_per_m,
        )
    }

    /// Drawn once, and used by every map.
    pub(super) fn street_definitions(&self, map: &RoadMap) -> String {
        let mut streets: Vec<_> = map.edges().filter(|edge| !edge.id().is_backward()).collect();
        // The most important first, since a large map draws only some.
        streets.sort_by_key(|street| street.road_class() as u8);
        let (mut path, mut points_drawn) = (String::new(), 0);
        for street in streets {
            let places = street.shape().map(|point| self.place(point.position));
            let mut points: Vec<_> = places.map(|(x, y)| (x.round(), y.round())).collect();
            points.dedup();
            let is_in_view = |(x, y): &(f64, f64)| {
                (0.0..=self.width).contains(x) && (0.0..=self.height).contains(y)
            };
            if points.len() > 1 && points.iter().any(is_in_view) {
                path.push('M');
                path.extend(points.iter().map(|(x, y)| format!("{x} {y} ")));
                points_drawn += points.len();
            }
            if points_drawn > MOST_STREET_POINTS {
                break;
            }
        }
        format!(r#"<svg class="definitions"><defs><path id="streets" d="{path}"/></defs></svg>"#)
    }

    pub(super) fn figure(&self, runs: &[Run]) -> String {
        let maps: String = (runs.iter().enumerate())
            .map(|(index, run)| {
                format!(
                    r##"<div>{}<svg viewBox="0 0 {} {}" role="img" aria-label="Waits by place"><use href="#streets"/>{}</svg></div>"##,
                    policy_label(index, &run.policy),
                    self.width,
                    self.height,
                    self.dots(&run.riders)
                )
            })
            .collect();
        let mut legend: String = (SHADE_LIMITS_MIN.iter().enumerate())
            .map(|(shade, limit)| format!(r#"<span class="key w{shade}">under {limit} min</span>"#))
            .collect();
        legend += &format!(r#"<span class="key w{}">longer</span>"#, SHADE_LIMITS_MIN.len());
        figure(
            "Where riders wait",
            "The colour is the score of the riders who booked there; larger dots stand for more riders.",
            &format!(r#"<div class="maps">{maps}</div><p class="legend">{legend}</p>"#),
        )
    }

    fn dots(&self, riders: &[RiderResult]) -> String {
        let mut cells: BTreeMap<(i32, i32), (u32, f64)> = BTreeMap::new();
        for rider in riders {
            let (x, y) = self.place(rider.pickup);
            let (count, sum_s) =
                cells.entry(((x / self.cell) as i32, (y / self.cell) as i32)).or_default();
            *count += 1;
            *sum_s += rider.score_s();
        }
        let usual_count = riders.len() as f64 / cells.len() as f64;
        let dot = |((column, row), (count, sum_s)): ((i32, i32), (u32, f64))| {
            let score_s = sum_s / f64::from(count);
            let shade = SHADE_LIMITS_MIN.partition_point(|limit| score_s >= limit * 60.0);
            let radius =
                self.cell * (0.42 * (f64::from(count) / usual_count).sqrt()).clamp(0.18, 0.5);
            let [x, y] = [column, row].map(|index| (f64::from(index) + 0.5) * self.cell);
            format!(
                r#"<circle class="w{shade}" cx="{x:.0}" cy="{y:.0}" r="{radius:.1}"><title>Riders: {count}. Score: {}</title></circle>"#,
                minutes(score_s)
            )
        };
        cells.into_iter().map(dot).collect()
    }
}
