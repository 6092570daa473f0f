use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a way, part of one or a turn restriction was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dropped {
    NotForMotorVehicles,
    NoAccess,
    NotBuilt,
    Area,
    Reversible,
    Impassable,
    TooNarrowOrLow,
    Repeated,
    MissingNodes,
    OutsideBounds,
    CutAtBounds,
    BrokenRestriction,
    RestrictionOffRoads,
    ConditionalRestriction,
}

impl fmt::Display for Dropped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotForMotorVehicles => "ways that are not for motor vehicles",
            Self::NoAccess => "roads closed to every vehicle class",
            Self::NotBuilt => "roads that are planned, being built or disused",
            Self::Area => "ways that outline an area",
            Self::Reversible => "roads whose direction changes with the hour",
            Self::Impassable => "impassable roads",
            Self::TooNarrowOrLow => "roads too narrow, low or weak for every vehicle class",
            Self::Repeated => "repeats of a way",
            Self::MissingNodes => "roads, wholly or in part, whose nodes the file lacks",
            Self::OutsideBounds => "ways outside the area",
            Self::CutAtBounds => "parts of roads that leave the area",
            Self::BrokenRestriction => "turn restrictions whose members are missing or do not meet",
            Self::RestrictionOffRoads => "turn restrictions on ways that were not imported",
            Self::ConditionalRestriction => "turn restrictions that hold only at some times",
        })
    }
}

/// What an import kept, and what it dropped and why.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportReport {
    pub ways: usize,
    pub junctions: usize,
    pub road_km: f64,
    pub turn_restrictions: usize,
    pub dropped: BTreeMap<Dropped, usize>,
}

impl ImportReport {
    pub(super) fn count(&mut self, reason: Dropped) {
        *self.dropped.entry(reason).or_default() += 1;
    }
}

impl fmt::Display for ImportReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ways, junctions, road_km, turn_restrictions, dropped } = self;
        write!(
            formatter,
            "{road_km:.0} km of road: {ways} ways, {junctions} junctions, {turn_restrictions} turn restrictions"
        )?;
        dropped
            .iter()
            .try_for_each(|(reason, count)| write!(formatter, "\n  left out {count} {reason}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportStage {
    ReadingWays,
    ReadingNodes,
    JoiningRoads,
    BuildingHierarchy,
}

impl fmt::Display for ImportStage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::ReadingWays => "reading ways",
            Self::ReadingNodes => "reading nodes",
            Self::JoiningRoads => "joining roads",
            Self::BuildingHierarchy => "building the hierarchy",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImportProgress {
    pub stage: ImportStage,
    /// Of the whole import, from 0 to 1. It never falls.
    pub fraction: f32,
}
