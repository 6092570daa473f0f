//! Numbers as people write them.

/// A finite number, with either decimal mark and no thousands separator.
pub(super) fn decimal(text: &str) -> Option<f64> {
    let tidied = || text.trim().replace(',', ".").replace('\u{2212}', "-").parse().ok();
    text.parse().ok().or_else(tidied).filter(|number: &f64| number.is_finite())
}

/// `1,234` is over a thousand in a file whose decimal mark is a point, and so is `1.234` in the other kind.
pub(super) fn grouped_decimal(text: &str, decimal_mark: char) -> Option<f64> {
    let whole = text.split(decimal_mark).next()?;
    let mut groups = whole.split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\'']);
    let leading = groups.next()?;
    if (1..=3).contains(&leading.len()) && leading != "0" && groups.all(|group| group.len() == 3) {
        let digits: String = whole.chars().filter(|c| c.is_alphanumeric() || *c == '-').collect();
        decimal(&(digits + &text[whole.len()..]))
    } else {
        decimal(text)
    }
}

/// The seconds in `h:mm:ss`. Two parts could be hours or minutes, so they are refused.
pub(super) fn clock_span_s(text: &str) -> Option<f64> {
    let parts: Vec<_> = text.split(':').map(decimal).collect::<Option<_>>()?;
    let [hours, minutes, seconds] = parts[..] else { return None };
    (!text.starts_with('-')).then_some(hours * 3600.0 + minutes * 60.0 + seconds)
}

/// The seconds in `700 s` or `12.5 min`.
pub(super) fn span_with_unit_s(text: &str, decimal_mark: char) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let unit_s = match unit.to_lowercase().as_str() {
        "s" | "sec" | "secs" | "seconds" => 1.0,
        "min" | "mins" | "minutes" => 60.0,
        _ => return None,
    };
    Some(grouped_decimal(number.trim_end(), decimal_mark)? * unit_s)
}

/// What exports write where there is no value.
pub(super) fn is_blank(text: &str) -> bool {
    ["", "na", "n/a", "nan", "nat", "null", "none", "-", "\\N"]
        .iter()
        .any(|blank| text.eq_ignore_ascii_case(blank))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_decimal_mark_decides_what_a_group_is() {
        for (text, mark, number) in [
            ("1,234", '.', 1234.0),
            ("1,234", ',', 1.234),
            ("1.234", ',', 1234.0),
            ("1.234,5", ',', 1234.5),
            ("12,5", '.', 12.5),
            ("-5", '.', -5.0),
            ("1e3", '.', 1000.0),
        ] {
            assert_eq!(grouped_decimal(text, mark), Some(number), "{text}");
        }
        assert_eq!(decimal("inf"), None);
    }

    #[test]
    fn a_cell_may_give_its_own_unit() {
        let spans_s =
            ["1,090 s", "12.5min", "3 m", "1 min 5 s"].map(|text| span_with_unit_s(text, '.'));
        assert_eq!(spans_s, [Some(1090.0), Some(750.0), None, None]);
    }
}
