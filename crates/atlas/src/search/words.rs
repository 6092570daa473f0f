//! Cuts text into words, and folds away the differences that people do not type.

use pothik_units::ascii_digit;
use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Abbreviations that are written with a point or a hyphen inside.
const CONTRACTIONS: [&str; 10] =
    ["v.le", "p.le", "p.za", "p.zza", "c.so", "l.go", "пр-т", "пр-кт", "пр-д", "б-р"];
/// Words that an apostrophe joins to the next, as in `dell'Orso`.
const ELIDED: [&str; 7] = ["d", "l", "all", "dall", "dell", "nell", "sant"];

/// Letters after a number stay with it, as in `14th`, `12/A` and `1-я`.
pub(super) fn words(text: &str) -> Vec<SmolStr> {
    let letters = folded(text);
    let is_in_word = |letter: char| letter.is_alphanumeric() || is_combining_mark(letter);
    let is_letter = |letter: char| is_in_word(letter) && !letter.is_ascii_digit();
    let (mut words, mut word) = (Vec::new(), String::new());
    for (index, &letter) in letters.iter().enumerate() {
        let following = || letters[index + 1..].iter().take_while(|it| is_letter(**it));
        let is_after_digit = word.ends_with(|last: char| last.is_ascii_digit());
        let is_inside_word = match letter {
            '-' | '/' if is_after_digit => matches!(following().take(3).count(), 1 | 2),
            '.' | '-' => {
                let whole = || word.chars().chain([letter]).chain(following().copied());
                CONTRACTIONS.iter().any(|it| it.chars().eq(whole()))
            }
            '\'' => {
                let is_before_vowel = following().next().is_some_and(|it| "aeiouh".contains(*it));
                !(is_before_vowel && ELIDED.contains(&word.as_str()))
            }
            _ => false,
        };
        if is_inside_word {
            continue;
        }
        if !word.is_empty() && (!is_in_word(letter) || letter.is_ascii_digit() && !is_after_digit) {
            words.push(std::mem::take(&mut word).into());
        }
        if word == "0" && letter.is_ascii_digit() {
            word.clear();
        }
        word.extend(is_in_word(letter).then_some(letter));
    }
    words.extend((!word.is_empty()).then(|| word.into()));
    words
}

fn folded(text: &str) -> Vec<char> {
    let mut letters = Vec::new();
    for letter in text.replace(['´', '’', 'ʼ', '`'], "'").nfkd().flat_map(char::to_lowercase) {
        match letter {
            // Accents, joiners, and Bengali's nukta and candrabindu.
            '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{9bc}' | '\u{981}' => {}
            'ß' => letters.extend(['s', 's']),
            'æ' => letters.extend(['a', 'e']),
            'œ' => letters.extend(['o', 'e']),
            'ৎ' => letters.extend(['ত', '্']),
            _ => letters.push(match letter {
                'ø' => 'o',
                'ł' => 'l',
                'đ' => 'd',
                'ı' => 'i',
                'ς' => 'σ',
                // Bengali letters that sound alike, which spellings of a name swap freely.
                'ী' => 'ি',
                'ূ' => 'ু',
                'ঈ' => 'ই',
                'ঊ' => 'উ',
                'ণ' => 'ন',
                'শ' | 'ষ' => 'স',
                _ => ascii_digit(letter),
            }),
        }
    }
    letters
}

/// Such as `12` or `12a`.
pub(super) fn is_number(word: &str) -> bool {
    !number_in(word).is_empty()
}

/// The digits that it starts with.
pub(super) fn number_in(word: &str) -> &str {
    &word[..word.bytes().take_while(u8::is_ascii_digit).count()]
}

#[cfg(test)]
mod tests {
    use super::words;

    #[test]
    fn spellings_of_one_name_give_the_same_words() {
        for (one, other) in [
            ("Praça de São João", "praca de sao joao"),
            ("Joe’s  PIZZA!", "joes pizza"),
            ("Große Straße", "grosse strasse"),
            ("Щёлковское шоссе", "щелковское ШОССЕ"),
            ("ধানমণ্ডী ২৭", "ধানমন্ডি 27"),
            ("12/A, W14th", "12a w 14th"),
            ("Road 02, House 007/A", "road 2 house 7a"),
            ("V.le dell’Orso, пр-т", "vle dell orso прт"),
            ("1-я Тверская-Ямская", "1я тверская ямская"),
        ] {
            assert_eq!(words(one), words(other));
        }
        assert_eq!(words("7-Eleven, 12-14 মিরপুর"), ["7", "eleven", "12", "14", "মিরপুর"]);
        assert!(words(" & — ").is_empty());
    }
}
