//! Small pieces of HTML and number formats that the whole page shares.

/// The style sheet has this many series colours.
const COLOURS: usize = 8;

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The class that gives the policy at this place its colour.
pub(super) fn series_class(index: usize) -> String {
    format!("s{}", index % COLOURS)
}

pub(super) fn policy_label(index: usize, policy: &str) -> String {
    format!(r#"<span class="key {}">{}</span>"#, series_class(index), escaped(policy))
}

pub(super) fn figure(title: &str, caption: &str, body: &str) -> String {
    format!("<figure><figcaption><h3>{title}</h3><p>{caption}</p></figcaption>{body}</figure>")
}

/// A whole number with its thousands apart.
pub(super) fn grouped(number: f64) -> String {
    let digits = format!("{:.0}", number.abs());
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// With a decimal only where it is small enough to need one.
pub(super) fn amount(number: f64) -> String {
    if number < 10.0 { crate::results::rounded(number, 2).to_string() } else { grouped(number) }
}

pub(super) fn minutes(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
