//! What search knows of languages: abbreviations, numbers, and words that say little.

use std::sync::LazyLock;

use smol_str::{SmolStr, format_smolstr};

use super::words::{number_in, words};

/// Kinds of street and compass points, which people often leave out. A group's words mean the same.
const GENERIC: &str = "street st str, avenue ave av, road rd রোড সড়ক, lane ln লেন, drive dr, \
    boulevard blvd, place pl, square sq, court ct, terrace ter, highway hwy, parkway pkwy, \
    expressway expy, plaza plz, alley aly, crescent cres, north n, south s, east e, west w, \
    rua r, avenida av, travessa tv trav, praça pc pç pca, largo lg lgo, estrada estr, alameda al, \
    rodovia rod, via v, viale vle, piazza pza pzza, piazzale ple, corso cso, calle c, улица ул, \
    проспект пр просп прт пркт, переулок пер, бульвар бул бр, площадь пл, набережная наб, шоссе ш, \
    проезд пр прд, тупик туп, এভিনিউ অ্যাভিনিউ";
const OTHER: &str = "saint st, mount mt, fort ft, bridge br, station stn sta, center centre ctr, \
    building bldg, hospital hosp, university univ, international intl, theatre theater, \
    junior jr, doctor doutor dr, professor prof, são santo s, santa sta, dom d, broadway bway, \
    bazar bazaar, большая большой б бол, малая малый м мал, \
    1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth, \
    9th ninth, 10th tenth, 11th eleventh, 12th twelfth";
/// Words of a written address that are no part of any name in it.
const FILLERS: &str = "and at the of near corner house no number apt apartment flat floor suite unit \
    de da do das dos e com esquina apto andar di del dell della \
    и дом д угол кв квартира подъезд ও এবং বাড়ি বাসা নং নম্বর মোড়";
/// Streets that start so have the house number after them.
const BEFORE_NUMBERS: &str = "rua avenida travessa praça praceta largo estrada alameda rodovia \
    via viale piazza piazzale corso calle carrer paseo";

type Groups = LazyLock<Vec<Vec<SmolStr>>>;

static GENERIC_GROUPS: Groups = LazyLock::new(|| GENERIC.split(',').map(words).collect());
static OTHER_GROUPS: Groups = LazyLock::new(|| OTHER.split(',').map(words).collect());
static FILLER_WORDS: LazyLock<Vec<SmolStr>> = LazyLock::new(|| words(FILLERS));
static WORDS_BEFORE_NUMBERS: LazyLock<Vec<SmolStr>> = LazyLock::new(|| words(BEFORE_NUMBERS));

pub(super) fn is_filler(word: &SmolStr) -> bool {
    FILLER_WORDS.contains(word)
}

pub(super) fn is_generic(word: &SmolStr) -> bool {
    is_filler(word) || GENERIC_GROUPS.iter().any(|group| group.contains(word))
}

/// The other ways to write a word of a name.
pub(super) fn synonyms(word: &SmolStr) -> Vec<SmolStr> {
    let number = number_in(word);
    let ordinal = (number == word).then(|| english_ordinal(number));
    let groups = GENERIC_GROUPS.iter().chain(&*OTHER_GROUPS);
    let groups = groups.filter(|group| group.contains(ordinal.as_ref().unwrap_or(word)));
    let mut synonyms: Vec<_> = groups.flatten().chain(&ordinal).cloned().collect();
    let bare = synonyms.iter().chain([word]).find_map(|it| bare_number(it));
    synonyms.extend(bare);
    synonyms.retain(|synonym| synonym != word);
    synonyms
}

/// `12` for `12a` or `12th`.
pub(super) fn bare_number(word: &str) -> Option<SmolStr> {
    Some(number_in(word)).filter(|number| !number.is_empty() && *number != word).map(SmolStr::new)
}

fn english_ordinal(number: &str) -> SmolStr {
    let suffix = match number.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    };
    format_smolstr!("{number}{suffix}")
}

/// In the order that the street's language has.
pub(super) fn address(number: &str, street: &str) -> SmolStr {
    let words = words(street);
    let is_cyrillic = street.contains(|letter| ('\u{400}'..='\u{4ff}').contains(&letter));
    if is_cyrillic
        || words.first().is_some_and(|first| WORDS_BEFORE_NUMBERS.contains(first))
        || words.last().is_some_and(|last| last.ends_with("strasse"))
    {
        format_smolstr!("{street}, {number}")
    } else if street.starts_with(char::is_numeric) && bare_number(&words[0]).is_none() {
        format_smolstr!("{number}, {street}")
    } else {
        format_smolstr!("{number} {street}")
    }
}
