//! Writes version 2 of the Mapbox vector tile format.

use std::collections::BTreeMap;

use prost::Message;
use rustc_hash::FxHashMap;

use crate::plane::Point;

/// A tile's width in its own units.
pub(super) const EXTENT: f64 = 4096.0;

const MOVE_TO: u32 = 1;
const LINE_TO: u32 = 2;
const CLOSE_PATH: u32 = 7;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Point = 1,
    Line = 2,
    Polygon = 3,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Property<'a> {
    Text(&'a str),
    Number(u8),
    True,
}

pub(super) type Properties<'a> = Vec<(&'static str, Property<'a>)>;

#[derive(Message)]
struct Tile {
    #[prost(message, repeated, tag = "3")]
    layers: Vec<Layer>,
}

#[derive(Message)]
struct Layer {
    #[prost(string, required, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    features: Vec<Feature>,
    #[prost(string, repeated, tag = "3")]
    keys: Vec<String>,
    #[prost(message, repeated, tag = "4")]
    values: Vec<Value>,
    #[prost(uint32, required, tag = "5")]
    extent: u32,
    #[prost(uint32, required, tag = "15")]
    version: u32,
}

#[derive(Message)]
struct Feature {
    #[prost(uint32, repeated, tag = "2")]
    tags: Vec<u32>,
    #[prost(uint32, tag = "3")]
    form: u32,
    #[prost(uint32, repeated, tag = "4")]
    geometry: Vec<u32>,
}

#[derive(Message)]
struct Value {
    #[prost(string, optional, tag = "1")]
    text: Option<String>,
    #[prost(uint64, optional, tag = "5")]
    number: Option<u64>,
    #[prost(bool, optional, tag = "7")]
    flag: Option<bool>,
}

#[derive(Default)]
pub(super) struct TileWriter<'a>(BTreeMap<&'static str, LayerWriter<'a>>);

#[derive(Default)]
struct LayerWriter<'a> {
    features: Vec<Feature>,
    keys: Vec<String>,
    values: Vec<Value>,
    value_numbers: FxHashMap<Property<'a>, u32>,
    /// Where the last feature's geometry ended.
    pen: (i32, i32),
}

impl<'a> TileWriter<'a> {
    /// A polygon's rings are closed. With no parts, nothing is added.
    pub(super) fn add(
        &mut self,
        layer: &'static str,
        properties: Properties<'a>,
        form: Form,
        parts: &[Vec<Point>],
    ) {
        if parts.is_empty() {
            return;
        }
        let layer = self.0.entry(layer).or_default();
        let tags =
            properties.into_iter().flat_map(|(key, value)| [layer.key(key), layer.value(value)]);
        let feature = Feature { tags: tags.collect(), form: form as u32, geometry: Vec::new() };
        // Lines that look alike go out as one feature, which is smaller and quicker to draw.
        let is_like = |last: &Feature| last.form == feature.form && last.tags == feature.tags;
        if form != Form::Line || !layer.features.last().is_some_and(is_like) {
            layer.features.push(feature);
            layer.pen = (0, 0);
        }
        parts.iter().for_each(|part| layer.trace(part, form));
    }

    pub(super) fn finish(self) -> Option<Vec<u8>> {
        let layer = |(name, LayerWriter { features, keys, values, .. }): (&str, _)| Layer {
            name: name.to_owned(),
            features,
            keys,
            values,
            extent: EXTENT as u32,
            version: 2,
        };
        let layers: Vec<_> = self.0.into_iter().map(layer).collect();
        (!layers.is_empty()).then(|| Tile { layers }.encode_to_vec())
    }
}

impl<'a> LayerWriter<'a> {
    fn key(&mut self, key: &str) -> u32 {
        let known = self.keys.iter().position(|known| known == key);
        known.unwrap_or_else(|| {
            self.keys.push(key.to_owned());
            self.keys.len() - 1
        }) as u32
    }

    fn value(&mut self, property: Property<'a>) -> u32 {
        *self.value_numbers.entry(property).or_insert_with(|| {
            self.values.push(match property {
                Property::Text(text) => Value { text: Some(text.to_owned()), ..Value::default() },
                Property::Number(number) => {
                    Value { number: Some(number.into()), ..Value::default() }
                }
                Property::True => Value { flag: Some(true), ..Value::default() },
            });
            self.values.len() as u32 - 1
        })
    }

    /// Adds to the last feature.
    fn trace(&mut self, part: &[Point], form: Form) {
        let Some(Feature { geometry, .. }) = self.features.last_mut() else { return };
        let command = |command: u32, count: usize| command | (count as u32) << 3;
        let zigzag = |step: i32| ((step << 1) ^ (step >> 31)) as u32;
        let points = if form == Form::Polygon { &part[..part.len() - 1] } else { part };
        for (index, point) in points.iter().enumerate() {
            match index {
                0 => geometry.push(command(MOVE_TO, 1)),
                1 => geometry.push(command(LINE_TO, points.len() - 1)),
                _ => {}
            }
            geometry.extend([zigzag(point.x - self.pen.0), zigzag(point.y - self.pen.1)]);
            self.pen = (point.x, point.y);
        }
        if form == Form::Polygon {
            geometry.push(command(CLOSE_PATH, 1));
        }
    }
}
