//! Map files as people really bring them.

use std::io::Write;

use flate2::write::GzEncoder;
use pothik_geo::BoundingBox;
use pothik_roads::test_maps::{AsciiMap, StreetGrid};
use pothik_roads::{Dropped, ImportOptions, ImportReport, RoadMap};

fn clean() -> String {
    let drawing = AsciiMap::new("abc\n.d").ways("ab bd").way("bc", "oneway=yes");
    drawing.restriction("ab", "b", "bd", "restriction=no_right_turn").xml()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn import_with(bytes: &[u8], options: &ImportOptions) -> Result<RoadMap, String> {
    let file = tempfile::Builder::new().suffix("-city.osm.pbf").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    RoadMap::import(file.path(), options, |_| ()).map_err(|error| error.to_string())
}

pub(crate) fn import(bytes: impl AsRef<[u8]>) -> Result<ImportReport, String> {
    import_with(bytes.as_ref(), &ImportOptions::default()).map(|map| map.report().clone())
}

fn with_lines(change: impl FnOnce(&mut Vec<&str>)) -> String {
    let xml = clean();
    let mut lines: Vec<_> = xml.lines().skip(2).filter(|&line| line != "</osm>").collect();
    change(&mut lines);
    format!("<osm>{}</osm>", lines.concat())
}

#[test]
fn other_spellings_of_a_file_give_the_same_map() {
    let (xml, expected) = (clean(), import(clean()).unwrap());
    assert_eq!((expected.ways, expected.junctions, expected.turn_restrictions), (3, 4, 1));
    let deleted = r#"<way id="9" action="delete"><nd ref="97"/><nd ref="100"/><tag k="highway" v="primary"/></way>"#;
    for (spelling, bytes) in [
        ("gzip", gzipped(&xml)),
        ("two gzip members", [gzipped(&xml[..200]), gzipped(&xml[200..])].concat()),
        ("byte order mark", format!("\u{feff}{xml}").into()),
        ("blank lines first", format!("\n\n{xml}").into()),
        ("CRLF", xml.replace('\n', "\r\n").into()),
        ("single quotes", xml.replace('"', "'").into()),
        ("negative ids", xml.replace(" id=\"", " id=\"-").replace(" ref=\"", " ref=\"-").into()),
        (
            "ids past 32 bits",
            xml.replace(" id=\"", " id=\"9000000000")
                .replace(" ref=\"", " ref=\"9000000000")
                .into(),
        ),
        ("relations, ways, nodes", with_lines(|lines| lines.reverse()).into()),
        ("a deleted way", with_lines(|lines| lines.push(deleted)).into()),
        (
            "comments and notes",
            with_lines(|lines| lines.insert(0, "<!-- é --><note>x</note><meta/>")).into(),
        ),
    ] {
        assert_eq!(import(bytes).as_ref(), Ok(&expected), "{spelling}");
    }
}

#[test]
fn merged_extracts_may_repeat_everything() {
    let report = import(with_lines(|lines| lines.extend_from_within(..))).unwrap();
    assert_eq!((report.ways, report.junctions, report.dropped[&Dropped::Repeated]), (3, 4, 3));
}

#[test]
fn ways_may_carry_their_own_positions() {
    let xml = r#"<osm><way id="1"><nd ref="1" lat="1" lon="1"/><nd ref="2" lat="1.01" lon="1"/>
        <tag k="highway" v="primary"/></way></osm>"#;
    assert!((import(xml).unwrap().road_km - 1.112).abs() < 0.001);
}

#[test]
fn a_file_that_is_no_map_is_refused_with_its_name_and_the_cause() {
    let xml = clean();
    let utf16: Vec<u8> =
        format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let gave_up = "<remark> runtime error: Query timed out </remark>";
    let packed = gzipped(&xml);
    for (bytes, cause) in [
        (Vec::new(), "is empty"),
        (gzipped(""), "is empty"),
        (b"BZh91AY&SY".into(), "bunzip2"),
        (b"PK\x03\x04".into(), "zip archive"),
        (br#"{"elements": []}"#.into(), "JSON"),
        (b"version https://git-lfs.github.com/spec/v1".into(), "git lfs pull"),
        (b"lat,lon\n1,2".into(), "unknown format"),
        (utf16, "UTF-16"),
        (b"<osm>\n<way id='1'><tag k='name' v='Stra\xdfe'/></way></osm>".into(), "again as UTF-8"),
        (
            b"<!DOCTYPE html>\n<html><body>404</body></html>".into(),
            "line 2: this is <html>, not <osm>",
        ),
        (b"<osmChange/>".into(), "this is <osmChange>"),
        (b"<osm/>".into(), "holds no road"),
        (xml.replace("highway", "waterway").into(), "holds no road"),
        (
            with_lines(|lines| lines.retain(|line| !line.starts_with("<node"))).into(),
            "nodes that it lacks",
        ),
        (with_lines(|lines| lines.push(gave_up)).into(), "Overpass gave up"),
        (xml.replace("</osm>", "").into(), "ends before </osm>"),
        (packed[..packed.len() - 30].into(), "cut short or damaged"),
        (xml.replacen("23.78", "23,78", 1).into(), "line 3: lat=\"23,78"),
        (xml.replacen("23.78", "123.78", 1).into(), "from -90 to 90"),
        (xml.replacen("id=\"98\"", "id=\"b\"", 1).into(), "line 4: id=\"b\" is not a whole number"),
        (xml.replacen("</way>", "</node>", 1).into(), "line 7: expected `</way>`"),
    ] {
        let message = import(bytes).unwrap_err();
        assert!(
            message.contains("-city.osm.pbf: ") && message.contains(cause),
            "{cause}: {message}"
        );
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let xml = clean();
    for whole in [xml.trim_end().as_bytes(), &gzipped(&xml)] {
        for length in 0..whole.len() {
            assert!(
                RoadMap::import_xml(&whole[..length], &ImportOptions::default()).is_err(),
                "{length}"
            );
        }
    }
}

#[test]
fn a_missing_file_or_a_folder_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("absent.osm")] {
        let error = RoadMap::import(path, &ImportOptions::default(), |_| ()).unwrap_err();
        assert!(error.to_string().starts_with(&format!("{}: cannot read it", path.display())));
    }
}

#[test]
fn a_city_is_cut_out_of_a_larger_map() {
    let grid = StreetGrid::new(30, 30, 100.0);
    let cut_to = |bounds| {
        import_with(grid.xml().as_bytes(), &ImportOptions { bounds, ..ImportOptions::default() })
    };
    let city = cut_to(BoundingBox::around([grid.at(9.5, 9.5), grid.at(14.5, 14.5)])).unwrap();
    let report = city.report();
    assert_eq!((report.ways, report.junctions), (10, 25));
    assert_eq!(report.dropped[&Dropped::OutsideBounds], 50);
    let elsewhere = cut_to(BoundingBox::new(23.0, 89.0, 24.0, 90.0).ok()).unwrap_err();
    assert!(elsewhere.contains("west,south,east,north"), "{elsewhere}");
}

#[test]
fn progress_rises_to_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, StreetGrid::new(80, 80, 100.0).xml()).unwrap();
    let mut fractions = Vec::new();
    RoadMap::import(file.path(), &ImportOptions::default(), |step| fractions.push(step.fraction))
        .unwrap();
    fractions.dedup();
    assert!(fractions.is_sorted() && fractions.len() > 5, "{fractions:?}");
    assert_eq!(fractions.last(), Some(&1.0));
}

#[test]
fn impossible_options_are_refused() {
    let mut options = ImportOptions::default();
    options.vehicles.values_mut().for_each(|profile| profile.top_speed_kmh = Some(0.0));
    assert!(
        import_with(clean().as_bytes(), &options)
            .unwrap_err()
            .contains("top_speed_kmh of bike is 0")
    );
    options.vehicles.clear();
    assert!(
        import_with(clean().as_bytes(), &options).unwrap_err().contains("1 to 16 vehicle classes")
    );
}
