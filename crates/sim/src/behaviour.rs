//! How far drivers, phones and riders fall short of the ideal.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    /// The chance that a driver accepts an offer.
    pub accept: f64,
    /// The mean time to answer one. An answer may come after the offer has expired.
    pub answer: Duration,
    /// The chance that a driver follows a suggestion to move.
    pub follow: f64,
    /// At the pickup, and again at the drop-off.
    pub stop: Duration,
    /// How much a drive's time differs from the router's: the deviation of the ratio's logarithm.
    pub drive_spread: f64,
    /// The share of the time that a phone has no connection, below 1.
    pub signal_loss: f64,
    /// The root mean square of a fix's distance from the car.
    pub gps_error_m: f64,
    /// The share of fixes that are hundreds of metres off.
    pub wild_fixes: f64,
    /// How long the average rider waits for the car before cancelling.
    pub patience: Option<Duration>,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            accept: 1.0,
            answer: Duration::ZERO,
            follow: 1.0,
            stop: Duration::from_secs(30),
            drive_spread: 0.0,
            signal_loss: 0.0,
            gps_error_m: 5.0,
            wild_fixes: 0.0,
            patience: None,
        }
    }
}

/// Names what differs from the ideal.
impl fmt::Display for Behaviour {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ideal = Self::default().traits();
        let mut flaws = self.traits().to_vec();
        flaws.retain(|flaw| !ideal.contains(flaw));
        formatter.write_str(&if flaws.is_empty() { "ideal".to_owned() } else { flaws.join(", ") })
    }
}

impl Behaviour {
    fn traits(&self) -> [String; 9] {
        let percent = |share: f64| crate::results::rounded(share * 100.0, 2);
        [
            format!("{}% of offers accepted", percent(self.accept)),
            format!("answers take {} s", self.answer.as_secs_f64()),
            format!("{}% of suggestions followed", percent(self.follow)),
            format!("stops take {} s", self.stop.as_secs_f64()),
            format!("drives vary by {}%", percent(self.drive_spread)),
            format!("no signal {}% of the time", percent(self.signal_loss)),
            format!("fixes {} m off", self.gps_error_m),
            format!("{}% wild fixes", percent(self.wild_fixes)),
            format!("riders give up after {} s", self.patience.unwrap_or_default().as_secs_f64()),
        ]
    }
}
