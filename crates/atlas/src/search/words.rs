//! Cuts text into words, and folds away the differences that people do not type.

use pothik_units::ascii_digit;
use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Letters after a number stay with it, as in `14th`, `12/A` and `1-я`.
pub(super) fn words(text: &str) -> Vec<SmolStr> {
    let letters = folded(text);
    let is_in_word = |letter: char| letter.is_alphanumeric() || is_combining_mark(letter);
    let is_letter = |letter: char| is_in_word(letter) && !letter.is_ascii_digit();
    let (mut words, mut word) = (Vec::new(), String::new());
    for (index, &letter) in letters.iter().enumerate() {
        let suffix =
            || letters[index + 1..].iter().take(3).take_while(|it| is_letter(**it)).count();
        let is_after_digit = word.ends_with(|last: char| last.is_ascii_digit());
        if is_after_digit && matches!(letter, '-' | '/') && matches!(suffix(), 1 | 2) {
            continue;
        }
        if !word.is_empty() && (!is_in_word(letter) || letter.is_ascii_digit() && !is_after_digit) {
            words.push(std::mem::take(&mut word).into());
        }
        word.extend(is_in_word(letter).then_some(letter));
    }
    words.extend((!word.is_empty()).then(|| word.into()));
    words
}

fn folded(text: &str) -> Vec<char> {
    let mut letters = Vec::new();
    for letter in text.chars().filter(|&it| it != '´').nfkd().flat_map(char::to_lowercase) {
        match letter {
            // Accents, apostrophes, joiners, and Bengali's nukta and candrabindu.
            '\u{300}'..='\u{36f}' | '\'' | '’' | 'ʼ' | '`' | '\u{ad}' | '\u{200c}' | '\u{200d}' =>
                {}
            '\u{9bc}' | '\u{981}' => {}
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
            ("1-я Тверская-Ямская", "1я тверская ямская"),
        ] {
            assert_eq!(words(one), words(other));
        }
        assert_eq!(words("7-Eleven, 12-14 মিরপুর"), ["7", "eleven", "12", "14", "মিরপুর"]);
        assert!(words(" & — ").is_empty());
    }
}
