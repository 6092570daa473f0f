use pothik_atlas::{Atlas, PlaceKind, Query};

use crate::sketch::{Metres, Sketch, at, square};

fn city() -> Atlas {
    let mut city = Sketch::default();
    for (line, name) in [
        (&[(0, 0), (500, 0), (1000, 0)][..], "West 14th Street"),
        (&[(0, 500), (500, 500), (1000, 500)], "West 23rd Street"),
        (&[(500, -500), (500, 0), (500, 500)], "5th Avenue"),
        (&[(0, 1000), (1000, 1000)], "Saint Marks Place"),
        (&[(0, 2000), (1000, 2000)], "Avenida de São João"),
        (&[(0, 3000), (1000, 3000)], "Щёлковская улица"),
        (&[(0, 4000), (1000, 4000)], "সাত মসজিদ রোড|name:en=Satmasjid Road"),
        (&[(0, 7000), (500, 7000)], "Rue Haute|name:nl=Hoogstraat"),
        (&[(500, 7000), (1000, 7000)], "Hoogstraat"),
        (&[(0, 5000), (1000, 5000)], "Viale dell'Orso"),
        (&[(0, 6000), (1000, 6000)], "проспект Мира"),
        (&[(9000, 0), (9000, 500)], "Mill Lane"),
        (&[(9000, 500), (9500, 500)], "Hill Road"),
    ] {
        city.way(line, &format!("highway=residential|name={name}"));
    }
    for (place, number, street) in [
        ((100, 20), "23", "West 14th Street"),
        ((100, 520), "14", "West 23rd Street"),
        ((520, 200), "350;352", "5th Avenue|addr:postcode=10118|addr:state=NY"),
        ((300, 2020), "12A", "Avenida de São João"),
        ((300, 3020), "7", "Щёлковская улица"),
        ((300, 4020), "২৭", "সাত মসজিদ রোড"),
    ] {
        city.node(place, &format!("addr:housenumber={number}|addr:street={street}"));
    }
    city.node((400, 250), "place=suburb|name=Chelsea");
    city.node((800, 20), "amenity=cafe|name=Joe's Coffee");
    city.way(&square((790, 10), 30), "building=yes|amenity=cafe|name=Joe’s Coffee");
    city.node((800, 1020), "amenity=cafe|name=Joe's Coffee");
    city.node((200, 1020), "amenity=pharmacy|name=Green Cross");
    city.atlas()
}

fn names(atlas: &Atlas, text: &str, near: Metres) -> Vec<String> {
    let found = atlas.search(&Query::new(text).unwrap(), Some(at(near)), 5);
    found.iter().map(|found| format!("{} ({})", found.name, found.detail)).collect()
}

#[test]
fn it_is_found_first_however_it_is_typed() {
    let city = city();
    for (name, texts) in [
        (
            "West 14th Street",
            "WEST 14TH STREET|w 14 st|w14th|west 14t hstreet|west 14t|west 14ht street|999 w 14th st",
        ),
        ("23 West 14th Street", "23 w 14th|23west 14th|23 west 14 st|west 14th street 23"),
        ("14 West 23rd Street", "14 w 23|14 West 23rd St., Chelsea"),
        ("352 5th Avenue", "352 fifth ave|352 5 av|352 5th Avenue, Chelsea, NY 10118|352 fif"),
        ("West 14th Street & 5th Avenue", "5th ave & 14th st|14th and fifth|w 14 st at 5 av"),
        ("Saint Marks Place", "st marks pl|st. mark's|siant marks|saint makrs pla|stmarks"),
        ("Avenida de São João, 12A", "av sao joao 12a|av. s. joão, 12-A|12 sao joao"),
        ("Щёлковская улица, 7", "ул. Щелковская, д. 7|щелкавская 7|ЩЁЛК 7"),
        ("সাত মসজিদ রোড", "সাত মস|শাত মসজীদ সড়ক|সাত মজসিদ|satmasjid rd|sat masjid"),
        ("২৭ সাত মসজিদ রোড", "বাড়ি ২৭, সাত মসজিদ রোড|27 satmasjid road"),
        (
            "Green Cross",
            "gre|green corss|gren cross|gree ncross|greencross|pharmacy|green cross st marks",
        ),
        (
            "352 5th Avenue",
            "352 5th Ave, Apt 4B, Gotham, NY 99999-1234|flat 4b, 352 fifth ave|0352 05th av",
        ),
        ("Щёлковская улица, 7", "ул. Щелковская, д. 7, кв. 12, Москва, 105000"),
        ("Viale dell'Orso", "v.le dell’orso|orso|viale dellorso"),
        ("проспект Мира", "пр-т Мира|Мира пр-кт"),
        ("Chelsea", "chel|chelsae|xhelsea"),
        ("Hill Road", "hill"),
    ] {
        for text in texts.split('|') {
            let found = names(&city, text, (0, 0));
            let is_right = |first: &String| {
                let mut parts: Vec<_> = first.split(" (").next().unwrap().split(" & ").collect();
                parts.sort_by_key(|part| name.find(part));
                parts.join(" & ") == name
            };
            assert!(found.first().is_some_and(is_right), "{text}: {found:?}");
        }
    }
    for text in ["zebra", "", "&", "351", "chxxsea"] {
        assert_eq!(names(&city, text, (0, 0)), [""; 0], "{text}");
    }
}

#[test]
fn of_namesakes_the_nearer_comes_first_unless_the_street_is_named() {
    let city = city();
    let [south, north] =
        ["West 14th Street", "Saint Marks Place"].map(|it| format!("Joe's Coffee ({it}, Chelsea)"));
    assert_eq!(names(&city, "joes", (800, 100)), [&*south, &north]);
    assert_eq!(names(&city, "joes", (800, 900)), [&*north, &south]);
    assert_eq!(names(&city, "joes coffee 14th st", (800, 900))[0], south);
}

#[test]
fn a_street_is_given_where_it_is_nearest_and_by_a_side_street_where_there_is_no_district() {
    let found = city().search(&Query::new("mill lane").unwrap(), Some(at((8000, 100))), 1);
    assert!(found[0].position.distance_m(at((9000, 100))) < 2.0, "{found:?}");
    assert_eq!(found[0].detail, "Hill Road");
}

#[test]
fn a_spot_is_named_by_the_most_exact_thing_near_it() {
    let city = city();
    let kind_at = |spot| city.places_at(at(spot), 1).first().map(|found| found.kind);
    assert_eq!(city.places_at(at((110, 5)), 3)[0].name, "23 West 14th Street");
    assert_eq!(kind_at((800, 10)), Some(PlaceKind::Place));
    assert_eq!(kind_at((505, 5)), Some(PlaceKind::Junction));
    assert_eq!(kind_at((300, 5)), Some(PlaceKind::Street));
    assert_eq!(kind_at((-900, 250)), Some(PlaceKind::Area));
    assert_eq!(kind_at((-9000, 0)), None);
}

#[test]
fn a_house_that_the_map_lacks_gives_its_street_and_no_street_meets_itself() {
    let city = city();
    let found = names(&city, "5th avenue 35", (0, 0));
    assert!(found.iter().any(|name| name.starts_with("5th Avenue (")), "{found:?}");
    assert_eq!(city.places_at(at((500, 7000)), 1)[0].kind, PlaceKind::Street);
}

#[test]
fn a_query_has_limits() {
    assert!(Query::new(&"ক".repeat(200)).is_ok());
    assert!(Query::new(&"a".repeat(201)).is_err() && Query::new(&"a ".repeat(21)).is_err());
    assert!(names(&city(), &"joesmill ".repeat(20), (0, 0)).is_empty());
}
