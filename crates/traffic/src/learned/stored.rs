//! Learned speeds as JSON. Every later release must read what this one writes.

use serde::{Deserialize, Serialize};

use super::{Curve, Grouping, Key, LearnedSpeeds, WIDEST};

const FORMAT: u32 = 1;
const STEPS_PER_UNIT: f32 = 1000.0;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnreadableSpeeds {
    #[error(
        "the learned speeds are in format {0}, from a newer Pothik: upgrade, or run `pothik roads learn` again"
    )]
    Newer(u32),
    #[error("the learned speeds are damaged ({0}): run `pothik roads learn` again")]
    Damaged(String),
}

#[derive(Deserialize)]
struct Head {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    layers: Vec<StoredLayer>,
}

#[derive(Serialize, Deserialize)]
struct StoredLayer {
    grouping: Grouping,
    curves: Vec<Curve>,
    /// Each key with the knots of its curves, in thousandths.
    groups: Vec<(Key, Vec<i16>)>,
}

impl LearnedSpeeds {
    pub fn to_json(&self) -> Vec<u8> {
        let layers = self.layers.iter().map(|layer| {
            let steps = |start: u32| {
                let weights = self.weights[start as usize..][..layer.width()].iter();
                weights.map(|weight| (weight * STEPS_PER_UNIT).round() as i16).collect::<Vec<_>>()
            };
            let mut groups: Vec<_> =
                layer.groups.iter().map(|(&key, &start)| (key, steps(start))).collect();
            groups.retain(|(_, steps)| steps.iter().any(|&step| step != 0));
            groups.sort_unstable();
            StoredLayer { grouping: layer.grouping, curves: layer.curves.clone(), groups }
        });
        serde_json::to_vec(&Stored { format: FORMAT, layers: layers.collect() })
            .expect("numbers and lists serialise")
    }

    pub fn from_json(json: &[u8]) -> Result<Self, UnreadableSpeeds> {
        let damaged = |error: serde_json::Error| UnreadableSpeeds::Damaged(error.to_string());
        let Head { format } = serde_json::from_slice(json).map_err(damaged)?;
        if format > FORMAT {
            return Err(UnreadableSpeeds::Newer(format));
        }
        let Stored { layers, .. } = serde_json::from_slice(json).map_err(damaged)?;
        let mut speeds =
            Self::blank(layers.iter().map(|layer| (layer.grouping, layer.curves.clone())));
        for (number, layer) in layers.into_iter().enumerate() {
            let width = speeds.layers[number].width();
            let is_whole = width <= WIDEST
                && layer.curves.iter().all(|curve| curve.knots > 0 && curve.period_h > 0)
                && layer.groups.iter().all(|(_, steps)| steps.len() == width);
            if !is_whole {
                return Err(UnreadableSpeeds::Damaged(format!(
                    "layer {number} does not fit its curves"
                )));
            }
            for (key, steps) in layer.groups {
                let start = speeds.ensure_group(number, key) as usize;
                for (weight, step) in speeds.weights[start..].iter_mut().zip(steps) {
                    *weight = f32::from(step) / STEPS_PER_UNIT;
                }
            }
        }
        Ok(speeds)
    }
}
