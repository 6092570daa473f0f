//! The street grid: arterials, one-way streets downtown, gaps in the suburbs and a few bridges.

use rustc_hash::FxHashMap;

use super::names;
use super::osm::{NodeId, Osm};
use super::plan::{Corner, DISTRICT_BLOCKS, Plan, SOUTH_BANK};

/// Only these streets cross the river and reach the ring road.
pub(super) const PRIMARY_EVERY: i32 = 2 * DISTRICT_BLOCKS;
const DOWNTOWN: f64 = 0.45;
const SUBURBAN_GAP_SHARE: f64 = 0.4;
const NUMBERED_BLOCK_SHARE: f64 = 0.15;

pub(super) type Junctions = FxHashMap<Corner, NodeId>;

pub(super) struct Grid {
    pub junctions: Junctions,
    pub frontages: Vec<Frontage>,
}

/// One block's length of a street, from `step` to the next corner.
pub(super) struct Frontage {
    pub runs_north: bool,
    pub line: i32,
    pub step: i32,
    pub name: String,
}

/// One whole row or column of the grid.
#[derive(Clone, Copy)]
struct Street {
    runs_north: bool,
    line: i32,
}

/// How one block of a street is tagged. Like blocks in one district share a way.
#[derive(Clone, Copy, PartialEq)]
struct Block {
    district: i32,
    is_bridge: bool,
    is_one_way: bool,
}

pub(super) fn lay(plan: &Plan, osm: &mut Osm, random: &mut fastrand::Rng) -> Grid {
    let (mut junctions, mut frontages) = (Junctions::default(), Vec::new());
    for runs_north in [false, true] {
        for line in plan.lines() {
            let street = Street { runs_north, line };
            let blocks: Vec<_> =
                plan.lines().map(|step| (step, street.block(plan, step, random))).collect();
            for run in blocks.chunk_by(|one, next| one.1 == next.1) {
                let (first, Some(block)) = run[0] else { continue };
                let nodes: Vec<_> = (first..=first + run.len() as i32)
                    .map(|step| street.corner(step))
                    .map(|corner| {
                        *junctions
                            .entry(corner)
                            .or_insert_with(|| junction(plan, osm, corner, random))
                    })
                    .collect();
                street.write(osm, &nodes, block);
                for (step, _) in run {
                    frontages.push(Frontage { runs_north, line, step: *step, name: street.name() });
                    if !block.is_bridge && random.f64() < NUMBERED_BLOCK_SHARE {
                        street.number_houses(plan, osm, *step);
                    }
                }
            }
        }
    }
    Grid { junctions, frontages }
}

/// Of the middle of a frontage. Even numbers are to the north and east.
pub(super) fn house_number(plan: &Plan, step: i32, is_even: bool) -> i32 {
    10 * (step + plan.radius_blocks) + 1 + i32::from(is_even)
}

fn junction(plan: &Plan, osm: &mut Osm, corner: Corner, random: &mut fastrand::Rng) -> NodeId {
    let mut shaken = |line: i32| {
        let is_straight = line % DISTRICT_BLOCKS == 0 || is_bank(line);
        let reach = if is_straight { 0.0 } else { 0.3 * plan.outwardness(corner) };
        f64::from(line) + (random.f64() - 0.5) * reach
    };
    let position = plan.position(shaken(corner.0), shaken(corner.1));
    let has_signals = corner.0 % DISTRICT_BLOCKS == 0 && corner.1 % DISTRICT_BLOCKS == 0;
    osm.node(position, if has_signals { &[("highway", "traffic_signals")] } else { &[] })
}

fn is_bank(row: i32) -> bool {
    row == SOUTH_BANK || row == SOUTH_BANK + 1
}

impl Street {
    fn corner(self, step: i32) -> Corner {
        if self.runs_north { (self.line, step) } else { (step, self.line) }
    }

    fn is_quay(self) -> bool {
        !self.runs_north && is_bank(self.line)
    }

    fn class(self) -> &'static str {
        match self.line {
            line if line % PRIMARY_EVERY == 0 => "primary",
            line if line % DISTRICT_BLOCKS == 0 => "secondary",
            _ if self.is_quay() => "tertiary",
            _ => "residential",
        }
    }

    fn name(self) -> String {
        let kind = match (self.class(), self.runs_north) {
            ("tertiary", _) => "Quay",
            ("residential", true) => "Lane",
            ("residential", false) => "Street",
            (_, true) => "Avenue",
            (_, false) => "Road",
        };
        names::numbered(if self.runs_north { -self.line - 7 } else { self.line }, kind)
    }

    /// The block from `step` to the next corner, where there is one.
    fn block(self, plan: &Plan, step: i32, random: &mut fastrand::Rng) -> Option<Block> {
        let ends = [self.corner(step), self.corner(step + 1)];
        let is_bridge = self.runs_north && step == SOUTH_BANK;
        let is_side_street = self.class() == "residential";
        let is_downtown = plan.outwardness(ends[0]) < DOWNTOWN;
        let district = step.div_euclid(DISTRICT_BLOCKS);
        // In each district the gaps all lie one way, so the streets across them connect every corner.
        let may_have_gap =
            ((district + self.line.div_euclid(DISTRICT_BLOCKS)) % 2 == 0) == self.runs_north;
        let is_missing = ends
            .iter()
            .any(|end| !plan.is_built_up(*end) || plan.is_inside_park(*end))
            || is_bridge && self.line % PRIMARY_EVERY != 0
            || is_side_street && !is_downtown && may_have_gap && random.f64() < SUBURBAN_GAP_SHARE;
        (!is_missing).then_some(Block {
            district,
            is_bridge,
            is_one_way: is_side_street && is_downtown,
        })
    }

    fn write(self, osm: &mut Osm, nodes: &[NodeId], block: Block) {
        let name =
            if block.is_bridge { self.name().replace("Avenue", "Bridge") } else { self.name() };
        let mut tags = vec![("highway", self.class()), ("name", &name)];
        match self.class() {
            "primary" => tags.extend([("maxspeed", "50"), ("lanes", "4")]),
            "secondary" | "tertiary" => tags.push(("maxspeed", "40")),
            _ => {}
        }
        if block.is_bridge {
            tags.extend([("bridge", "yes"), ("layer", "1")]);
        }
        if block.is_one_way {
            tags.push(("oneway", if self.line % 2 == 0 { "yes" } else { "-1" }));
        }
        osm.way(nodes, &tags);
    }

    fn number_houses(self, plan: &Plan, osm: &mut Osm, step: i32) {
        for (is_even, side) in [(false, -0.18), (true, 0.18)] {
            let (along, across) = (f64::from(step) + 0.5, f64::from(self.line) + side);
            let (column, row) = if self.runs_north { (across, along) } else { (along, across) };
            if row.floor() as i32 != SOUTH_BANK {
                let number = house_number(plan, step, is_even).to_string();
                let tags = [("addr:housenumber", &*number), ("addr:street", &self.name())];
                osm.node(plan.position(column, row), &tags);
            }
        }
    }
}
