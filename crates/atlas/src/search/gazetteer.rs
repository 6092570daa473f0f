//! Everything that can be found, each thing once, with the words for where it is.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

use super::names::{NameBook, NameId, Names};
use super::streets::Streets;
use super::words::words;
use super::{PlaceKind, lexicon};
use crate::extract::{Category, Class, Feature, Group, Identity};
use crate::plane::{Frame, FrameIndex, Point};

/// Things of one name that are this close are one: a shop and its building, or a junction's carriageways.
const SAME_THING_M: f64 = 100.0;
/// A place without an address is said to be on a street this near.
const ON_STREET_M: f64 = 80.0;
/// A house takes its street's other names from a street this near.
const OWN_STREET_M: f64 = 300.0;
pub(super) const IN_DISTRICT_M: f64 = 2_000.0;
const IN_TOWN_M: f64 = 15_000.0;
/// Districts are points, so a place near a border may be in any of the nearest few.
const DISTRICTS_IN_CONTEXT: usize = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Gazetteer {
    pub(super) entries: Vec<Entry>,
    pub(super) names: Names,
    /// The map's towns, states and countries, which may follow any address.
    pub(super) regions: Vec<NameId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub kind: PlaceKind,
    pub title: SmolStr,
    pub detail: SmolStr,
    /// From 0, for a town, to 7, for what is seldom a destination.
    pub obscurity: u8,
    pub point: Point,
    /// Only a street has any.
    pub lines: Vec<Vec<Point>>,
    pub name: NameId,
    /// An address's street, or a junction's other one. A query must name both.
    pub second_name: Option<NameId>,
    /// What a query may add: its street, districts, postcode and category.
    pub context: Vec<NameId>,
}

impl Entry {
    pub(super) fn frame(&self) -> Frame {
        Frame::around(self.lines.iter().flatten().chain([&self.point]))
    }

    pub(super) fn point_nearest(&self, near: Point) -> Point {
        near.nearest_of(self.lines.iter().filter_map(|line| near.nearest_on(line)))
            .unwrap_or(self.point)
    }
}

struct Area {
    title: SmolStr,
    name: NameId,
    point: Point,
    is_town: bool,
}

struct Compiler {
    book: NameBook,
    entries: Vec<Entry>,
    streets: Streets,
    street_names: Vec<NameId>,
    areas: Vec<Area>,
    area_index: FrameIndex,
    taken: FxHashMap<(PlaceKind, Vec<SmolStr>), Vec<Point>>,
}

impl Gazetteer {
    pub(crate) fn new(features: &[Feature]) -> Self {
        let identified = features
            .iter()
            .filter_map(|it| Some((it.meaning.identity.as_deref()?, it.geometry.anchor())));
        let identified: Vec<_> = identified.collect();
        let places =
            identified.iter().filter_map(|&(it, point)| Some((it, it.category.as_ref()?, point)));
        let mut places: Vec<_> = places.collect();
        // Of two that are one thing, the better known stays, and then the one with an address.
        places.sort_by_key(|(identity, category, _)| (category.zoom, identity.street.is_none()));

        let mut compiler = Compiler::new(Streets::new(features), &places);
        for &(identity, category, point) in &places {
            compiler.add_place(identity, category, point);
        }
        for &(identity, point) in &identified {
            compiler.add_addresses(identity, point);
        }
        let meetings = compiler.streets.meetings();
        compiler.add_junctions(&meetings);
        compiler.add_streets(&meetings);

        let Compiler { mut book, entries, areas, .. } = compiler;
        let regions: BTreeSet<_> =
            identified.iter().flat_map(|(identity, _)| &identity.regions).collect();
        let regions =
            regions.into_iter().map(|region| book.name(std::slice::from_ref(region), None));
        let regions =
            regions.chain(areas.iter().filter(|it| it.is_town).map(|it| it.name)).collect();
        Self { entries, names: book.kept, regions }
    }
}

impl Compiler {
    fn new(streets: Streets, places: &[(&Identity, &Category, Point)]) -> Self {
        let mut book = NameBook::default();
        let street_names =
            streets.all.iter().map(|street| book.name(&street.names, None)).collect();
        let areas = places.iter().filter(|(_, category, _)| category.is_area());
        let area = |&(identity, category, point): &(&Identity, &Category, Point)| Area {
            title: identity.names[0].clone(),
            name: book.name(&identity.names, None),
            point,
            is_town: category.group == Group::Town,
        };
        let areas: Vec<_> = areas.map(area).collect();
        let area_index =
            FrameIndex::new(areas.iter().map(|it| Frame::within_m(it.point, it.reach_m())));
        Self {
            book,
            entries: Vec::new(),
            streets,
            street_names,
            areas,
            area_index,
            taken: FxHashMap::default(),
        }
    }

    /// In its district, or else its town. `None` if it is there already.
    fn add(
        &mut self,
        kind: PlaceKind,
        title: SmolStr,
        name: NameId,
        point: Point,
    ) -> Option<&mut Entry> {
        let namesakes = self.taken.entry((kind, words(&title))).or_default();
        if namesakes.iter().any(|other| other.distance_m(point) < SAME_THING_M) {
            return None;
        }
        namesakes.push(point);
        let around =
            self.area_index.touching(Frame::around([&point])).into_iter().map(|at| &self.areas[at]);
        let mut around: Vec<_> = around
            .filter(|area| area.point.distance_m(point) <= area.reach_m() && area.title != title)
            .filter(|area| area.is_town || kind != PlaceKind::Area)
            .collect();
        around.sort_by_key(|area| (area.is_town, area.point.units_to(point) as u64));
        self.entries.push(Entry {
            kind,
            title,
            detail: around.first().map(|area| area.title.clone()).unwrap_or_default(),
            obscurity: 2,
            point,
            lines: Vec::new(),
            name,
            second_name: None,
            context: around.iter().take(DISTRICTS_IN_CONTEXT).map(|area| area.name).collect(),
        });
        self.entries.last_mut()
    }

    /// With all the names of the street itself, where the map has it.
    fn street_name(&mut self, street: &SmolStr, point: Point) -> NameId {
        match self.streets.nearest(point, OWN_STREET_M, |it| it.names.contains(street)) {
            Some(found) => self.street_names[found],
            None => self.book.name(std::slice::from_ref(street), None),
        }
    }

    fn plain_name(&mut self, text: Option<&SmolStr>) -> Option<NameId> {
        text.map(|text| self.book.name(std::slice::from_ref(text), None))
    }

    fn add_place(&mut self, identity: &Identity, category: &Category, point: Point) {
        let is_sought_by_category = !category.is_area() && category.group != Group::Minor;
        let word = is_sought_by_category.then_some(&category.word);
        let name = self.book.name(&identity.names, word.map(SmolStr::as_str));
        let street = match (&identity.street, identity.house_numbers.first()) {
            _ if category.is_area() => None,
            (Some(street), Some(number)) => {
                Some((lexicon::address(number, street), self.street_name(street, point)))
            }
            (Some(street), None) => Some((street.clone(), self.street_name(street, point))),
            (None, _) => (self.streets.nearest(point, ON_STREET_M, |it| it.class > Class::Path))
                .map(|street| {
                    (self.streets.all[street].names[0].clone(), self.street_names[street])
                }),
        };
        let number = identity.house_numbers.first().map(|number| self.book.house_number(number));
        let context = [number, self.plain_name(word), self.plain_name(identity.postcode.as_ref())];
        let kind = if category.is_area() { PlaceKind::Area } else { PlaceKind::Place };
        let Some(entry) = self.add(kind, identity.names[0].clone(), name, point) else { return };
        entry.obscurity = match category.group {
            Group::Town => 0,
            Group::District | Group::Transport => 1,
            Group::Landmark | Group::Park => 2,
            Group::Business => 4,
            Group::Water | Group::Minor => 7,
        };
        entry.context.extend(context.into_iter().flatten());
        if let Some((text, name)) = street {
            entry.detail = if entry.detail.is_empty() {
                text
            } else {
                format_smolstr!("{text}, {}", entry.detail)
            };
            entry.context.push(name);
        }
    }

    fn add_addresses(&mut self, identity: &Identity, point: Point) {
        let Some(street) = &identity.street else { return };
        for number in &identity.house_numbers {
            let (name, street_name) =
                (self.book.house_number(number), self.street_name(street, point));
            let postcode = self.plain_name(identity.postcode.as_ref());
            if let Some(entry) =
                self.add(PlaceKind::Address, lexicon::address(number, street), name, point)
            {
                entry.second_name = Some(street_name);
                entry.context.extend(postcode);
            }
        }
    }

    fn add_junctions(&mut self, meetings: &[(Point, [usize; 2])]) {
        for &(point, streets) in meetings {
            let [one, other] = streets.map(|street| &self.streets.all[street].names[0]);
            let (title, [name, second_name]) =
                (format_smolstr!("{one} & {other}"), streets.map(|it| self.street_names[it]));
            if let Some(entry) = self.add(PlaceKind::Junction, title, name, point) {
                (entry.second_name, entry.obscurity) = (Some(second_name), 4);
            }
        }
    }

    /// Where the map has no districts, the greatest street that it meets tells one from its namesakes.
    fn add_streets(&mut self, meetings: &[(Point, [usize; 2])]) {
        let mut greatest_met = vec![None; self.streets.all.len()];
        for (one, other) in
            meetings.iter().flat_map(|&(_, [one, other])| [(one, other), (other, one)])
        {
            let met = &self.streets.all[other];
            greatest_met[one] =
                greatest_met[one].take().max(Some((met.class, met.names[0].clone())));
        }
        for (number, street) in std::mem::take(&mut self.streets.all).into_iter().enumerate() {
            let centre = Frame::around(street.lines.iter().flatten()).centre();
            let middle =
                centre.nearest_of(street.lines.iter().filter_map(|line| centre.nearest_on(line)));
            let (title, name) = (street.names[0].clone(), self.street_names[number]);
            if let Some(entry) = self.add(PlaceKind::Street, title, name, middle.unwrap_or(centre))
            {
                entry.obscurity = if street.class >= Class::Minor { 1 } else { 5 };
                entry.lines = street.lines;
                if let Some((_, met)) =
                    greatest_met[number].take().filter(|_| entry.detail.is_empty())
                {
                    entry.detail = met;
                }
            }
        }
    }
}

impl Area {
    fn reach_m(&self) -> f64 {
        if self.is_town { IN_TOWN_M } else { IN_DISTRICT_M }
    }
}
