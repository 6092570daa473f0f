//! Reads the elements of an OpenStreetMap file, whatever its format.

mod pbf;
mod xml;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::import::MapFault;

#[derive(Clone, Copy)]
pub struct Tags<'a>(pub &'a [(&'a str, &'a str)]);

impl<'a> Tags<'a> {
    pub fn get(self, key: &str) -> Option<&'a str> {
        self.find(|candidate| candidate == key)
    }

    /// The value of `key:suffix`.
    pub(crate) fn get_suffixed(self, key: &str, suffix: &str) -> Option<&'a str> {
        self.find(|candidate| {
            candidate.len() == key.len() + 1 + suffix.len()
                && candidate.strip_prefix(key).and_then(|rest| rest.strip_prefix(':'))
                    == Some(suffix)
        })
    }

    pub fn is(self, key: &str, value: &str) -> bool {
        self.get(key) == Some(value)
    }

    /// Present, and not `no`.
    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value != "no")
    }

    fn find(self, is_key: impl Fn(&str) -> bool) -> Option<&'a str> {
        let value = self.0.iter().find(|(key, _)| is_key(key))?.1.trim();
        // Exports from data frames write `nan` for a tag that a way lacks.
        (!matches!(value, "" | "nan")).then_some(value)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Node,
    Way,
    Relation,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub kind: Kind,
    pub id: i64,
    pub role: &'a str,
}

pub enum Element<'a> {
    Node { id: i64, lat_e7: i32, lon_e7: i32, tags: Tags<'a> },
    Way { id: i64, nodes: &'a [i64], tags: Tags<'a> },
    Relation { members: &'a [Member<'a>], tags: Tags<'a> },
}

/// What one reading of the file is after, since nothing says that nodes come first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Nodes,
    WaysAndRelations,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
}

impl<'a> Source<'a> {
    /// The bytes as stored, and how many there are.
    pub(crate) fn open(self) -> io::Result<(Box<dyn Read + Send + 'a>, u64)> {
        Ok(match self {
            Self::File(path) => (Box::new(File::open(path)?), path.metadata()?.len()),
            Self::Bytes(bytes) => (Box::new(bytes), bytes.len() as u64),
        })
    }

    /// Calls `progress` with the share of the file that has been read.
    pub fn read(
        self,
        pass: Pass,
        progress: &mut (dyn FnMut(f32) + Send),
        visit: &mut dyn FnMut(Element<'_>),
    ) -> Result<(), MapFault> {
        let mut content = self.content(progress)?;
        let start = content.fill_buf()?;
        if start.get(6..15) == Some(b"OSMHeader") {
            return pbf::read(content, pass, visit);
        }
        check_is_xml(start)?;
        xml::read(content, pass, visit).map_err(|fault| {
            // Lines are counted only now, to keep that work out of every good import.
            let line = self.content(&mut |_| ()).map_or(0, |content| {
                content
                    .take(fault.offset)
                    .bytes()
                    .map_while(Result::ok)
                    .filter(|&byte| byte == b'\n')
                    .count()
            });
            MapFault::Xml { line: line + 1, problem: fault.problem }
        })
    }

    fn content<'b>(
        self,
        progress: &'b mut (dyn FnMut(f32) + Send),
    ) -> io::Result<Box<dyn BufRead + Send + 'b>>
    where
        'a: 'b,
    {
        const BUFFER_BYTES: usize = 1 << 18;
        let (inner, total) = self.open()?;
        let mut stored =
            BufReader::with_capacity(BUFFER_BYTES, Counted { inner, done: 0, total, progress });
        Ok(if stored.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(stored)))
        } else {
            Box::new(stored)
        })
    }
}

/// Names the formats that people mistake for a map that Pothik reads.
fn check_is_xml(start: &[u8]) -> Result<(), MapFault> {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    Err(MapFault::Format(match text {
        [b'<', 0, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, b'<', ..] => {
            "UTF-16 text: save it as UTF-8"
        }
        [b'<', ..] => return Ok(()),
        [] => "empty: download it again",
        [b'B', b'Z', b'h', ..] => "compressed with bzip2: unpack it with bunzip2",
        [b'P', b'K', 3, 4, ..] => "a zip archive: unpack it",
        [b'{' | b'[', ..] => "JSON: export it as OSM XML (in Overpass, with [out:xml])",
        _ if text.starts_with(b"version https://git-lfs") => "a Git LFS pointer: run git lfs pull",
        _ => "in an unknown format: use an .osm.pbf, .osm or .osm.gz file",
    }))
}

struct Counted<'a, R> {
    inner: R,
    done: u64,
    total: u64,
    progress: &'a mut (dyn FnMut(f32) + Send),
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.done += count as u64;
        (self.progress)((self.done as f32 / self.total.max(1) as f32).min(1.0));
        Ok(count)
    }
}
