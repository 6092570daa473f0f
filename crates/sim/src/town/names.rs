//! Names for streets, districts and places.

const WORDS: [&str; 47] = [
    "Jasmine",
    "Market",
    "Heron",
    "Mill",
    "Banyan",
    "Station",
    "Lantern",
    "Orchard",
    "Ferry",
    "Weaver",
    "Lotus",
    "Castle",
    "Monsoon",
    "Garden",
    "Indigo",
    "College",
    "Tamarind",
    "Harbour",
    "Kingfisher",
    "Foundry",
    "Willow",
    "Spice",
    "Crescent",
    "Mango",
    "Beacon",
    "Potter",
    "Cedar",
    "Library",
    "Saffron",
    "Fountain",
    "Magpie",
    "Granary",
    "Palm",
    "Clocktower",
    "Amber",
    "Canal",
    "Juniper",
    "Silk",
    "Meadow",
    "Compass",
    "Marigold",
    "Temple",
    "Copper",
    "Sunrise",
    "Bamboo",
    "Union",
    "Pearl",
];
const PREFIXES: [&str; 7] = ["", "Old ", "New ", "Upper ", "Lower ", "Little ", "Great "];

/// Differs for any 329 numbers in a row.
pub(super) fn numbered(number: i32, kind: &str) -> String {
    let word = WORDS[number.rem_euclid(WORDS.len() as i32) as usize];
    let round = (number + WORDS.len() as i32 / 2).div_euclid(WORDS.len() as i32);
    format!("{}{word} {kind}", PREFIXES[round.rem_euclid(PREFIXES.len() as i32) as usize])
}
