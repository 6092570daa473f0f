//! Made-up people, who could be from anywhere and are nobody in particular.

use pothik_units::Phone;

const GIVEN_NAMES: [&str; 37] = [
    "Alex", "Amina", "Ana", "Arif", "Ben", "Carla", "Chen", "Dana", "Diego", "Elena", "Emil",
    "Farah", "Grace", "Hana", "Hugo", "Ivan", "Jamal", "Julia", "Karim", "Lena", "Leo", "Maya",
    "Mina", "Nadia", "Noah", "Olga", "Omar", "Paulo", "Priya", "Rafi", "Rosa", "Sam", "Sara",
    "Tariq", "Tom", "Yuki", "Zara",
];
const INITIALS: [char; 16] =
    ['K', 'B', 'S', 'M', 'D', 'R', 'H', 'T', 'A', 'N', 'F', 'P', 'C', 'L', 'W', 'G'];

/// The two lists' lengths share no factor, so every pairing comes before any repeats.
pub(super) fn name(number: usize) -> String {
    format!("{} {}.", GIVEN_NAMES[number % GIVEN_NAMES.len()], INITIALS[number % INITIALS.len()])
}

/// North America keeps 555-0100 to 555-0199 for fiction.
pub(super) fn phone(number: usize) -> Phone {
    format!("+120255501{:02}", number % 100).parse().expect("it has eleven digits")
}

pub(super) fn plate(number: usize) -> String {
    format!("DEMO {number:03}")
}
