use std::borrow::Cow;
use std::io::BufRead;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use smol_str::SmolStr;

use super::{Element, Kind, Member, Pass, Tags};

pub(super) struct XmlFault {
    pub offset: u64,
    pub problem: String,
}

pub(super) fn read(
    content: impl BufRead,
    pass: Pass,
    visit: &mut dyn FnMut(Element<'_>),
) -> Result<(), XmlFault> {
    let mut reader = Reader::from_reader(content);
    reader.config_mut().expand_empty_elements = true;
    let mut parser =
        Parser { pass, visit, depth: 0, has_root: false, in_remark: false, open: None };
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        let outcome = match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) if parser.has_root && parser.depth == 0 => return Ok(()),
            Ok(Event::Eof) => {
                Err("the file ends before </osm>: download or export it again".to_owned())
            }
            Ok(Event::Start(tag)) => parser.start(&tag),
            Ok(Event::End(_)) => {
                parser.end();
                Ok(())
            }
            Ok(Event::Text(text)) if parser.in_remark && text.contains("runtime error") => {
                Err("Overpass gave up partway, so roads are missing: export a smaller area"
                    .to_owned())
            }
            Ok(_) => Ok(()),
            Err(error) => Err(explain(error)),
        };
        outcome.map_err(|problem| XmlFault { offset: reader.buffer_position(), problem })?;
    }
}

fn explain(error: impl Into<quick_xml::Error>) -> String {
    match error.into() {
        quick_xml::Error::Io(cause) => {
            format!("the file is cut short or damaged ({cause}): download it again")
        }
        error => {
            let cause = std::error::Error::source(&error).unwrap_or(&error).to_string();
            format!("{cause:.200}: mend it, or export the file again as UTF-8")
        }
    }
}

/// The element whose children are being read.
struct Open {
    kind: Kind,
    id: i64,
    place: Option<(i32, i32)>,
    tags: Vec<(SmolStr, SmolStr)>,
    nodes: Vec<i64>,
    members: Vec<(Kind, i64, SmolStr)>,
}

struct Parser<'a> {
    pass: Pass,
    visit: &'a mut dyn FnMut(Element<'_>),
    depth: usize,
    has_root: bool,
    in_remark: bool,
    open: Option<Open>,
}

impl Parser<'_> {
    fn start(&mut self, tag: &BytesStart<'_>) -> Result<(), String> {
        self.depth += 1;
        let name = tag.name().0;
        match (self.depth, name, &mut self.open) {
            (1, "osm", _) => self.has_root = true,
            (1, _, _) => {
                return Err(format!(
                    "this is <{name:.40}>, not <osm>: use an OpenStreetMap data file"
                ));
            }
            (2, "remark", _) => self.in_remark = true,
            (2, _, _) => self.open = self.begin(tag)?,
            (3, "nd", Some(open)) => {
                let [id, lat, lon] = attributes(tag, ["ref", "lat", "lon"])?;
                let id = whole_number("ref", id)?;
                open.nodes.push(id);
                // Overpass's `out geom` writes positions here in place of nodes.
                if self.pass == Pass::Nodes
                    && let Some((lat_e7, lon_e7)) = place(lat, lon)?
                {
                    (self.visit)(Element::Node { id, lat_e7, lon_e7, tags: Tags(&[]) });
                }
            }
            (3, "tag", Some(open)) if (open.kind == Kind::Node) == (self.pass == Pass::Nodes) => {
                if let [Some(key), Some(value)] = attributes(tag, ["k", "v"])? {
                    open.tags.push((key.into(), value.into()));
                }
            }
            (3, "member", Some(open)) => {
                let [kind, id, role] = attributes(tag, ["type", "ref", "role"])?;
                if let Some(kind) = kind.as_deref().and_then(kind_named) {
                    open.members.push((
                        kind,
                        whole_number("ref", id)?,
                        role.unwrap_or_default().into(),
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn begin(&self, tag: &BytesStart<'_>) -> Result<Option<Open>, String> {
        let kind = match (kind_named(tag.name().0), self.pass) {
            (None, _)
            | (Some(Kind::Node), Pass::WaysAndRelations)
            | (Some(Kind::Relation), Pass::Nodes) => return Ok(None),
            (Some(kind), _) => kind,
        };
        let [id, lat, lon, action, visible] =
            attributes(tag, ["id", "lat", "lon", "action", "visible"])?;
        if action.as_deref() == Some("delete") || visible.as_deref() == Some("false") {
            return Ok(None);
        }
        let (id, place) = (whole_number("id", id)?, place(lat, lon)?);
        Ok(Some(Open { kind, id, place, tags: Vec::new(), nodes: Vec::new(), members: Vec::new() }))
    }

    fn end(&mut self) {
        self.depth -= 1;
        self.in_remark = false;
        let Some(open) = self.open.take_if(|_| self.depth == 1) else { return };
        let tags: Vec<_> =
            open.tags.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        let (id, tags) = (open.id, Tags(&tags));
        match (open.kind, open.place, self.pass) {
            (Kind::Node, Some((lat_e7, lon_e7)), _) => {
                (self.visit)(Element::Node { id, lat_e7, lon_e7, tags })
            }
            (Kind::Way, _, Pass::WaysAndRelations) => {
                (self.visit)(Element::Way { id, nodes: &open.nodes, tags })
            }
            (Kind::Relation, ..) => {
                let members: Vec<_> = open
                    .members
                    .iter()
                    .map(|(kind, id, role)| Member { kind: *kind, id: *id, role })
                    .collect();
                (self.visit)(Element::Relation { members: &members, tags });
            }
            _ => {}
        }
    }
}

fn kind_named(name: &str) -> Option<Kind> {
    match name {
        "node" => Some(Kind::Node),
        "way" => Some(Kind::Way),
        "relation" => Some(Kind::Relation),
        _ => None,
    }
}

type Value<'a> = Option<Cow<'a, str>>;

fn attributes<'a, const N: usize>(
    tag: &'a BytesStart<'_>,
    names: [&str; N],
) -> Result<[Value<'a>; N], String> {
    let mut values = [const { None }; N];
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(explain)?;
        if let Some(slot) = names.iter().position(|&name| name == attribute.key.0) {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            values[slot] =
                Some(value.map_err(|error| format!("in {}: {}", names[slot], explain(error)))?);
        }
    }
    Ok(values)
}

fn whole_number(name: &str, value: Value<'_>) -> Result<i64, String> {
    let text = value.ok_or_else(|| format!("the attribute {name} is missing"))?;
    text.trim().parse().map_err(|_| format!("{name}=\"{text:.40}\" is not a whole number"))
}

fn place(lat: Value<'_>, lon: Value<'_>) -> Result<Option<(i32, i32)>, String> {
    let degrees_e7 = |name: &str, value: Value<'_>, limit: f64| {
        let text = value.unwrap_or_default();
        match text.trim().parse::<f64>() {
            Ok(degrees) if degrees.abs() <= limit => Ok((degrees * 1e7).round() as i32),
            _ => Err(format!(
                "{name}=\"{text:.40}\" is not a number of degrees from -{limit} to {limit}: write WGS 84, with a decimal point"
            )),
        }
    };
    if lat.is_none() && lon.is_none() {
        return Ok(None);
    }
    Ok(Some((degrees_e7("lat", lat, 90.0)?, degrees_e7("lon", lon, 180.0)?)))
}
