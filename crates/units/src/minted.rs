//! Ids that Pothik makes: `<kind>_<city>_<milliseconds><random>`, so they sort by time and name their city.

use smol_str::{SmolStr, format_smolstr};

use crate::names::{InvalidName, checked_text, is_slug};
use crate::{CityId, Timestamp};

const SUFFIX_HEX_DIGITS: usize = 28;

fn city_part<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    let (city, suffix) = text.strip_prefix(prefix)?.rsplit_once('_')?;
    let is_suffix =
        suffix.len() == SUFFIX_HEX_DIGITS && suffix.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_suffix && is_slug(city)).then_some(city)
}

macro_rules! minted_id {
    ($name:ident, $kind:literal, $prefix:literal, $mint:ident) => {
        checked_text!(
            $name,
            $kind,
            |text| city_part($prefix, text).is_some(),
            "pass it as the server gave it"
        );

        impl $name {
            pub fn city(&self) -> CityId {
                city_part($prefix, &self.0)
                    .and_then(|city| city.parse().ok())
                    .expect("checked when it was made")
            }
        }

        impl IdMint {
            pub fn $mint(&mut self, now: Timestamp) -> $name {
                $name(self.next($prefix, now))
            }
        }
    };
}

minted_id!(RideId, "ride id", "r_", ride);
minted_id!(OfferId, "offer id", "o_", offer);
minted_id!(QuoteId, "quote id", "q_", quote);
minted_id!(SettlementId, "settlement id", "s_", settlement);

/// Makes one city's ids. Each process seeds its own, which keeps ids apart across nodes.
#[derive(Clone, Debug)]
pub struct IdMint {
    city: CityId,
    random: fastrand::Rng,
}

impl IdMint {
    pub fn new(city: CityId, seed: u64) -> Self {
        Self { city, random: fastrand::Rng::with_seed(seed) }
    }

    fn next(&mut self, prefix: &str, now: Timestamp) -> SmolStr {
        format_smolstr!(
            "{prefix}{}_{:012x}{:016x}",
            self.city,
            now.unix_ms().max(0),
            self.random.u64(..)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_sort_by_time_and_name_their_city() {
        let mut mint = IdMint::new("new_york".parse().unwrap(), 1);
        let ids: Vec<_> =
            (0..50).map(|step| mint.ride(Timestamp::from_unix_ms(step * step * 999))).collect();
        assert!(ids.is_sorted());
        assert_eq!(RideId::new(ids[7].as_str()).unwrap().city().as_str(), "new_york");
        assert!(OfferId::new(ids[7].as_str()).is_err());
        assert!(RideId::new("r_new_york_12").is_err());
    }
}
