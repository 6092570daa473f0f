//! Reads vector tiles as the specification says, with nothing from the writer.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use geo::{Area, Contains, Coord, LineString, Polygon};
use pothik_atlas::{Atlas, TileId};
use pothik_geo::Position;

pub(crate) const EXTENT: f64 = 4096.0;

#[derive(Debug, Default)]
pub(crate) struct Feature {
    pub layer: String,
    pub properties: BTreeMap<String, String>,
    pub parts: Vec<LineString>,
}

/// The tile at a position, and where in it the position is.
pub(crate) struct View {
    pub features: Vec<Feature>,
    pub spot: Coord,
}

impl View {
    pub(crate) fn of(atlas: &Atlas, zoom: u8, position: Position) -> Self {
        let (tiles, lat) = (f64::from(1 << zoom), position.lat().to_radians());
        let x = (position.lon() + 180.0) / 360.0 * tiles;
        let y = (1.0 - (lat.tan() + 1.0 / lat.cos()).ln() / PI) / 2.0 * tiles;
        let tile = atlas.tile(TileId::new(zoom, x as u32, y as u32).unwrap());
        let bytes = tile.map(|tile| tile.unpacked()).unwrap_or_default();
        let features = fields(&bytes, 3).into_iter().flat_map(layer).collect();
        Self { features, spot: Coord { x: x.fract(), y: y.fract() } * EXTENT }
    }

    pub(crate) fn layer(&self, name: &str) -> impl Iterator<Item = &Feature> {
        self.features.iter().filter(move |feature| feature.layer == name)
    }

    pub(crate) fn values(&self, layer: &str, key: &str) -> Vec<&str> {
        self.layer(layer).map(|feature| feature.properties[key].as_str()).collect()
    }

    pub(crate) fn is_water(&self) -> bool {
        self.layer("water").any(|feature| {
            Polygon::new(feature.parts[0].clone(), feature.parts[1..].to_vec()).contains(&self.spot)
        })
    }
}

fn varint(bytes: &mut &[u8]) -> usize {
    prost::encoding::decode_varint(bytes).unwrap() as usize
}

fn varints(mut bytes: &[u8]) -> Vec<usize> {
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| varint(&mut bytes))).collect()
}

fn fields(mut message: &[u8], number: usize) -> Vec<&[u8]> {
    let mut found = Vec::new();
    while !message.is_empty() {
        let key = varint(&mut message);
        let length = match key & 7 {
            0 => message.iter().position(|byte| *byte < 128).unwrap() + 1,
            2 => varint(&mut message),
            other => panic!("wire type {other}"),
        };
        found.extend(message.split_off(..length).filter(|_| key >> 3 == number));
    }
    found
}

fn layer(message: &[u8]) -> Vec<Feature> {
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    assert_eq!([15, 5].map(|number| varints(fields(message, number)[0])[0]), [2, EXTENT as usize]);
    let (name, keys, values) =
        (text(fields(message, 1)[0]), fields(message, 3), fields(message, 4));
    let value =
        |value: &[u8]| fields(value, 1).first().map_or_else(|| value[1].to_string(), |it| text(it));
    let feature = |feature: &[u8]| {
        let tags = varints(&fields(feature, 2).concat());
        Feature {
            layer: name.clone(),
            properties: tags
                .chunks(2)
                .map(|tag| (text(keys[tag[0]]), value(values[tag[1]])))
                .collect(),
            parts: geometry(fields(feature, 3)[0][0], &varints(fields(feature, 4)[0])),
        }
    };
    fields(message, 2).into_iter().map(feature).collect()
}

fn geometry(form: u8, mut commands: &[usize]) -> Vec<LineString> {
    let (mut parts, mut pen) = (Vec::<LineString>::new(), Coord::zero());
    let step = |zigzag: usize| ((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)) as f64;
    while let Some(&command) = commands.split_off_first() {
        match command & 7 {
            1 => parts.push(LineString(Vec::new())),
            2 => assert!(command >> 3 > 0),
            7 => {
                parts.last_mut().unwrap().close();
                continue;
            }
            other => panic!("command {other}"),
        }
        for steps in commands.split_off(..2 * (command >> 3)).unwrap().chunks(2) {
            assert!(command & 7 == 1 || steps != [0, 0]);
            pen = pen + Coord { x: step(steps[0]), y: step(steps[1]) };
            assert!(pen.x.min(pen.y) > -EXTENT / 8.0 && pen.x.max(pen.y) < EXTENT * 1.125);
            parts.last_mut().unwrap().0.push(pen);
        }
    }
    for (number, part) in parts.iter().enumerate() {
        match form {
            1 => assert_eq!(part.0.len(), 1),
            2 => assert!(part.0.len() > 1),
            _ => assert_eq!(Polygon::new(part.clone(), vec![]).signed_area() > 0.0, number == 0),
        }
    }
    parts
}
