//! Everything that tiles show, each with the zoom at which it appears.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::mvt::{Form, Properties, Property};
use super::{labels, sea, zoom_to_show};
use crate::chains::{self, Direction};
use crate::extract::{Class, Feature, Geometry, Group, Level, Meaning, Polygon};
use crate::plane::{Frame, Point, signed_area};

/// An area appears once it covers a square of this side.
const SMALLEST_AREA_PIXELS: f64 = 4.0;
const SHORTEST_NAMED_LINE_PIXELS: f64 = 40.0;
const BUILDINGS_ZOOM: u8 = 15;
const ONE_WAY_ZOOM: u8 = 15;

#[derive(Serialize, Deserialize)]
pub(crate) struct Drawing {
    /// Within a layer, in drawing order.
    pub(super) shapes: Vec<Shape>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    pub look: Look,
    pub min_zoom: u8,
    /// One point, one line, or one polygon's rings.
    pub parts: Vec<Vec<Point>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Look {
    Area(Class),
    Line(Stroke),
    LineName(Class, SmolStr),
    Label(Group, SmolStr, u8),
    HouseNumber(SmolStr),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stroke {
    is_main: bool,
    class: Class,
    level: Level,
    is_one_way: bool,
}

impl Drawing {
    pub(crate) fn new(features: Vec<Feature>) -> Self {
        let mut shapes = labels::place(&features);
        shapes.extend(lines(&features));
        shapes.extend(line_names(&features));
        let mut areas: Vec<_> =
            sea::polygons(&features).into_iter().map(|it| (Class::Water, it)).collect();
        for Feature { meaning, geometry } in features {
            if let (Some(class), Geometry::Polygons(polygons)) = (meaning.class, geometry)
                && meaning.level != Level::Tunnel
            {
                areas.extend(polygons.into_iter().map(|polygon| (class, polygon)));
            }
        }
        areas.sort_by_key(|(class, _)| *class);
        shapes.extend(areas.into_iter().map(|(class, polygon)| area(class, polygon)));
        Self { shapes }
    }
}

fn area(class: Class, parts: Polygon) -> Shape {
    let earliest = match class {
        Class::Building => BUILDINGS_ZOOM,
        Class::Pitch | Class::Paved => 13,
        _ => 0,
    };
    let min_zoom = zoom_to_show(signed_area(&parts[0]).sqrt(), SMALLEST_AREA_PIXELS).max(earliest);
    Shape { look: Look::Area(class), min_zoom, parts }
}

/// Of underground lines, only roads matter to a driver.
fn drawn_class(meaning: &Meaning) -> Option<Class> {
    let is_hidden = |class| meaning.level == Level::Tunnel && class < Class::Minor;
    meaning
        .class
        .filter(|&class| !meaning.is_area && class != Class::Coastline && !is_hidden(class))
}

fn first_zoom(class: Class) -> u8 {
    match class {
        Class::Motorway => 5,
        Class::Primary | Class::River => 8,
        Class::Secondary | Class::Rail | Class::Runway => 9,
        Class::Tertiary => 11,
        Class::Minor => 12,
        Class::Stream | Class::Taxiway | Class::Tram => 13,
        Class::Service => 14,
        _ => 15,
    }
}

/// Ways are joined first: a road in many short pieces could not be simplified.
fn lines(features: &[Feature]) -> Vec<Shape> {
    let mut alike = BTreeMap::<Stroke, Vec<Vec<Point>>>::new();
    for Feature { meaning, geometry } in features {
        let Some(class) = drawn_class(meaning) else { continue };
        let stroke = Stroke {
            is_main: !meaning.is_link,
            class,
            level: meaning.level,
            is_one_way: meaning.one_way != 0,
        };
        for mut line in geometry.lines().iter().cloned() {
            if meaning.one_way < 0 {
                line.reverse();
            }
            alike.entry(stroke).or_default().push(line);
        }
    }
    let shapes = alike.into_iter().flat_map(|(stroke, lines)| {
        let direction = if stroke.is_one_way { Direction::Matters } else { Direction::Either };
        let min_zoom = first_zoom(stroke.class).max(if stroke.is_main { 0 } else { 11 });
        let shape = move |line| Shape { look: Look::Line(stroke), min_zoom, parts: vec![line] };
        chains::join(lines, direction).into_iter().map(shape)
    });
    shapes.collect()
}

/// A name runs on over bridges and changes of direction, so that it has room.
fn line_names(features: &[Feature]) -> Vec<Shape> {
    let mut alike = BTreeMap::<_, Vec<Vec<Point>>>::new();
    for Feature { meaning, geometry } in features {
        let class = drawn_class(meaning).filter(|&it| it > Class::Path || it <= Class::River);
        if let Some((class, name)) = class.zip(meaning.name()).filter(|_| !meaning.is_link) {
            alike
                .entry((std::cmp::Reverse(class), name))
                .or_default()
                .extend_from_slice(geometry.lines());
        }
    }
    let shapes = alike.into_iter().flat_map(|((std::cmp::Reverse(class), name), lines)| {
        chains::join(lines, Direction::Either).into_iter().map(move |line| {
            let roomy =
                zoom_to_show(Frame::around(&line).longer_side(), SHORTEST_NAMED_LINE_PIXELS);
            let min_zoom = roomy.max((first_zoom(class) + 2).clamp(11, 15));
            Shape { look: Look::LineName(class, name.clone()), min_zoom, parts: vec![line] }
        })
    });
    shapes.collect()
}

impl Shape {
    pub(super) fn frame(&self) -> Frame {
        Frame::around(&self.parts[0])
    }
}

impl Look {
    pub(super) fn layer(&self) -> &'static str {
        match self {
            Self::Area(Class::Water) => "water",
            Self::Area(Class::Building) => "buildings",
            Self::Area(_) => "land",
            Self::Line(Stroke { class, .. }) => match class {
                Class::River | Class::Stream => "waterways",
                Class::Runway | Class::Taxiway => "runways",
                Class::Rail | Class::Tram => "rail",
                _ => "roads",
            },
            Self::LineName(..) => "line_names",
            Self::Label(..) => "places",
            Self::HouseNumber(_) => "house_numbers",
        }
    }

    pub(super) fn form(&self) -> Form {
        match self {
            Self::Area(_) => Form::Polygon,
            Self::Line(_) | Self::LineName(..) => Form::Line,
            Self::Label(..) | Self::HouseNumber(_) => Form::Point,
        }
    }

    pub(super) fn properties(&self, zoom: u8) -> Properties<'_> {
        let class_of = |class: &Class| ("class", Property::Text(class.into()));
        match self {
            Self::Area(Class::Water | Class::Building) => Vec::new(),
            Self::Area(class) => vec![class_of(class)],
            Self::Line(stroke) => {
                let mut properties =
                    vec![class_of(&stroke.class), ("level", Property::Text(stroke.level.into()))];
                properties.extend((!stroke.is_main).then_some(("link", Property::True)));
                let shows_way = stroke.is_one_way && zoom >= ONE_WAY_ZOOM;
                properties.extend(shows_way.then_some(("one_way", Property::True)));
                properties
            }
            Self::LineName(class, name) => vec![class_of(class), ("name", Property::Text(name))],
            Self::Label(group, name, rank) => vec![
                ("class", Property::Text(group.into())),
                ("name", Property::Text(name)),
                ("rank", Property::Number(*rank)),
            ],
            Self::HouseNumber(number) => vec![("name", Property::Text(number))],
        }
    }
}
