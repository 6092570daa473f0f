//! Translates a phone's times to the server's clock.
//!
//! Each message shows a lag, the server's time less the phone's: the error of the phone's clock
//! plus the time on the way. Telling the two apart is this module's job.

use pothik_units::Timestamp;

use crate::fix::{Fix, Report, phone_time};

/// Lags that differ by less than this come from the network and from whole-second times.
const JITTER_MS: i64 = 2_500;
/// Without a sequence number, a message sent this long before the last one means a clock set back.
const LONGEST_DELAY_MS: i64 = 60_000;
/// A sequence number further behind than this means that the app has started counting again.
const LONGEST_REORDERING: u64 = 100;
/// A lag that holds this long is the clock's: a backlog would have drained or grown.
const STEADY_FOR_MS: i64 = 6_000;
/// A fix this far ahead of the rest of its message is misdated by itself.
const STRAY_AHEAD_MS: i64 = 3_600_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct PhoneClock {
    /// Added to the phone's time, gives the server's.
    offset_ms: i64,
    /// The phone's time at its newest message.
    last_sent: Timestamp,
    last_seq: Option<u64>,
    /// A lag that does not fit `offset_ms`, and when it first showed.
    odd_lag: Option<Box<(i64, Timestamp)>>,
}

impl PhoneClock {
    /// Dates `fixes`, which are in the phone's order of time. Returns whether a newer message overtook this one.
    pub(crate) fn date(&mut self, report: &Report, fixes: &mut [Fix], now: Timestamp) -> bool {
        let Some(newest) = fixes.last().map(|fix| fix.phone_at) else { return false };
        // A `sent` well before its own fixes was read from another clock than theirs.
        let oldest_ms = fixes[0].phone_at.unix_ms();
        let stated = report.sent_s.and_then(phone_time);
        let stated = stated.filter(|sent| sent.unix_ms() + JITTER_MS >= oldest_ms);
        let sent = stated.unwrap_or(newest);
        let lag_ms = now.unix_ms() - sent.unix_ms();
        let is_overtaken = self.is_overtaken(report.seq, sent);
        if !is_overtaken {
            (self.last_sent, self.last_seq) = (sent, report.seq);
        }
        if (self.offset_ms..=self.offset_ms + JITTER_MS).contains(&lag_ms) {
            self.odd_lag = None;
        } else if (stated.is_some() && !is_overtaken) || self.is_steady(lag_ms, now) {
            (self.offset_ms, self.odd_lag) = (lag_ms, None);
            (self.last_sent, self.last_seq) = (sent, report.seq);
        } else if lag_ms.abs() <= JITTER_MS && self.offset_ms.abs() > 2 * JITTER_MS {
            // The clock has been set right.
            (self.offset_ms, self.odd_lag) = (0, None);
        }
        // No fix comes from the future: if the newest seems to, the whole message moves back.
        let ahead_ms = (newest.unix_ms() + self.offset_ms - now.unix_ms()).max(0);
        for fix in fixes {
            let at_ms = fix.phone_at.unix_ms() + self.offset_ms;
            let is_beside_a_stray = ahead_ms > STRAY_AHEAD_MS && at_ms <= now.unix_ms() + JITTER_MS;
            let back_ms = if is_beside_a_stray { 0 } else { ahead_ms };
            fix.at = Timestamp::from_unix_ms(at_ms - back_ms).min(now);
        }
        is_overtaken
    }

    fn is_overtaken(&self, seq: Option<u64>, sent: Timestamp) -> bool {
        let earlier_ms = self.last_sent.unix_ms() - sent.unix_ms();
        match seq.zip(self.last_seq) {
            Some((seq, last)) if seq > last => false,
            Some((seq, last)) if (1..=LONGEST_REORDERING).contains(&(last - seq)) => {
                earlier_ms >= 0
            }
            _ => (1..=LONGEST_DELAY_MS).contains(&earlier_ms),
        }
    }

    fn is_steady(&mut self, lag_ms: i64, now: Timestamp) -> bool {
        match self.odd_lag.as_deref() {
            Some((odd_ms, since)) if (lag_ms - odd_ms).abs() <= JITTER_MS => {
                now.unix_ms() - since.unix_ms() >= STEADY_FOR_MS
            }
            _ => {
                self.odd_lag = Some(Box::new((lag_ms, now)));
                false
            }
        }
    }
}
