//! Tells what a column holds from its name, however the words in it are ordered, joined or cased.

use super::columns::Field;

#[derive(Clone, Copy, PartialEq)]
enum Word {
    /// With a rank: `pickup_time` beats `start_time` where a file has both.
    Side(Side, u8),
    Holds(Quantity),
    Seconds,
    Minutes,
    Trip,
    Filler,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Request,
    Pickup,
    Dropoff,
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Lat,
    Lon,
    Date,
    Time,
    Duration,
    Polyline,
    Id,
}

const VOCABULARY: &[(Word, &str)] = &[
    (Word::Side(Side::Pickup, 3), "pickup pickedup pick pu"),
    (Word::Side(Side::Pickup, 2), "start started starting origin orig from source src begin"),
    (Word::Side(Side::Pickup, 1), "departure depart o 1"),
    (Word::Side(Side::Dropoff, 3), "dropoff droppedoff drop do"),
    (Word::Side(Side::Dropoff, 2), "end ended ending destination dest dst to target"),
    (Word::Side(Side::Dropoff, 1), "finish finished completed completion d 2"),
    (Word::Side(Side::Request, 3), "request requested"),
    (Word::Side(Side::Request, 2), "booking booked order ordered call"),
    (Word::Side(Side::Request, 1), "created"),
    (Word::Holds(Quantity::Lat), "latitude lat y"),
    (Word::Holds(Quantity::Lon), "longitude long lon lng x"),
    (Word::Holds(Quantity::Duration), "duration triptime traveltime ridetime elapsedtime elapsed"),
    (Word::Holds(Quantity::Time), "datetime timestamp time ts at dt"),
    (Word::Holds(Quantity::Date), "date"),
    (Word::Holds(Quantity::Polyline), "polyline trace trajectory"),
    (Word::Holds(Quantity::Id), "id driver vehicle taxi cab car device"),
    (Word::Seconds, "seconds secs sec s"),
    (Word::Minutes, "minutes mins min"),
    (Word::Trip, "trip ride track journey"),
    (Word::Filler, "tpep lpep centroid location loc point position gps fix degrees deg wgs84"),
    (Word::Filler, "utc local unix epoch ms recorded in of"),
];

const LONGEST_NAME: usize = 48;

/// Lower-case letters and digits only, so `Pickup Lat` equals `pickup_lat`.
pub(super) fn squashed(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The field that a column of this name holds, and how sure that is: higher is surer.
pub(super) fn recognise(name: &str) -> Option<(Field, u8)> {
    let name = squashed(name);
    if name.len() > LONGEST_NAME {
        return None;
    }
    let words = split_into_words(&name)?;
    let mut sides = words.iter().filter_map(|word| match word {
        Word::Side(side, rank) => Some((*side, *rank)),
        _ => None,
    });
    let (side, rank) = sides.next().map_or((None, 0), |(side, rank)| (Some(side), rank));
    if sides.any(|(other, _)| Some(other) != side) {
        return None;
    }
    let holds = |quantity| words.contains(&Word::Holds(quantity));
    let has_unit = words.contains(&Word::Seconds) || words.contains(&Word::Minutes);
    let is_duration = holds(Quantity::Duration)
        || has_unit && words.contains(&Word::Trip) && !holds(Quantity::Time);
    let by_side = |request, pickup, dropoff| match side {
        Some(Side::Request) => request,
        Some(Side::Pickup) | None => pickup,
        Some(Side::Dropoff) => dropoff,
    };
    let (field, rank) = match (holds(Quantity::Lat), holds(Quantity::Lon)) {
        (true, true) => return None,
        // Where a rider booked from counts only if the file has no pickup.
        (is_lat, is_lon) if is_lat || is_lon => {
            let (pickup, dropoff) = if is_lat {
                (Field::PickupLat, Field::DropoffLat)
            } else {
                (Field::PickupLon, Field::DropoffLon)
            };
            (by_side(pickup, pickup, dropoff), if side == Some(Side::Request) { 0 } else { rank })
        }
        _ if side.is_none() && holds(Quantity::Id) && !holds(Quantity::Time) => {
            (Field::Id, if words.contains(&Word::Trip) { 2 } else { u8::from(name != "id") })
        }
        // `driver_start_time` is about a shift, not a trip.
        _ if side.is_some() && holds(Quantity::Id) => return None,
        _ if side.is_none() && is_duration => {
            match (words.contains(&Word::Seconds), words.contains(&Word::Minutes)) {
                (true, false) => (Field::DurationS, 0),
                (false, true) => (Field::DurationMin, 0),
                _ => (Field::Duration, 0),
            }
        }
        _ if holds(Quantity::Time) && !words.contains(&Word::Minutes) => {
            (by_side(Field::RequestTime, Field::PickupTime, Field::DropoffTime), rank)
        }
        _ if holds(Quantity::Date) => {
            (by_side(Field::RequestDate, Field::PickupDate, Field::DropoffDate), rank)
        }
        _ if holds(Quantity::Polyline) => (Field::Polyline, 0),
        _ => return None,
    };
    Some((field, rank))
}

pub(super) fn says_seconds(name: &str) -> bool {
    let name = squashed(name);
    name.len() <= LONGEST_NAME
        && split_into_words(&name).is_some_and(|words| words.contains(&Word::Seconds))
}

/// Whatever else the name says.
pub(super) fn mentions_latitude(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("latitude")
        || name.split(|letter: char| !letter.is_alphabetic()).any(|word| word.ends_with("lat"))
}

/// `None` unless the whole name is made of known words.
fn split_into_words(name: &str) -> Option<Vec<Word>> {
    // For each place in the name, from its end: the words that spell the rest.
    let mut spellings: Vec<Option<Vec<Word>>> = vec![None; name.len() + 1];
    spellings[name.len()] = Some(Vec::new());
    for start in (0..name.len()).rev() {
        spellings[start] = VOCABULARY
            .iter()
            .flat_map(|(word, texts)| texts.split(' ').map(move |text| (*word, text)))
            .filter(|(_, text)| name.as_bytes()[start..].starts_with(text.as_bytes()))
            .filter_map(|(word, text)| {
                Some([&[word], spellings[start + text.len()].as_deref()?].concat())
            })
            .min_by_key(Vec::len);
    }
    spellings.swap_remove(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_names_are_recognised_and_others_are_not() {
        for (field, names) in [
            (Some(Field::PickupLat), "Start_Lat,Pickup Centroid Latitude,latFrom,lat1,o_lat,LAT"),
            (Some(Field::DropoffLon), "to_lng,Drop-off longitude (deg),dest_long,End_Lon"),
            (
                Some(Field::PickupTime),
                "Trip_Pickup_DateTime,Trip Start Timestamp,started_at,time_s",
            ),
            (Some(Field::RequestTime), "request_datetime,created_at,Booking time (UTC)"),
            (Some(Field::DurationS), "Trip Seconds,trip_time_in_secs,duration_s"),
            (Some(Field::DurationMin), "Duration (min)"),
            (Some(Field::Duration), "trip_duration,travel_time"),
            (Some(Field::Id), "TAXI_ID,trip id,device"),
            (None, "PULocationID,Pickup Centroid Location,total_amount,wait_time,pickup_latlon"),
            (None, "driver_start_time,tolls,status,Trip Miles,pickup_time_min,s,"),
        ] {
            for name in names.split(',') {
                assert_eq!(recognise(name).map(|(field, _)| field), field, "{name}");
            }
        }
    }
}
