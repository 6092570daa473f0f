//! The value of `--policy`: a name, and any dispatch settings that differ from it.

use std::fmt;
use std::str::FromStr;

use pothik_dispatch::{DispatchSettings, Policy};
use serde_json::Value;
use strum::VariantArray;

/// Written `full`, or `full:repositioning=false:weights.waited=0.5`.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyChoice {
    policy: Policy,
    changes: Vec<(String, String)>,
}

impl PolicyChoice {
    /// The city's limits and weights with this policy's levers, whichever the city itself has set.
    pub fn applied_to(&self, city: &DispatchSettings) -> Result<DispatchSettings, String> {
        let mut settings = DispatchSettings {
            policy: self.policy,
            road_etas: None,
            joint_assignment: None,
            waiting_priority: None,
            back_to_back: None,
            repositioning: None,
            ..city.clone()
        };
        for (key, value) in &self.changes {
            settings = changed(&settings, key, value)?;
        }
        settings.validate().map_err(|invalid| invalid.to_string())?;
        Ok(settings)
    }
}

fn changed(
    settings: &DispatchSettings,
    key: &str,
    value: &str,
) -> Result<DispatchSettings, String> {
    let mut tree = serde_json::to_value(settings).map_err(|error| error.to_string())?;
    let mut place = &mut tree;
    for name in key.split('.') {
        // An unknown name is added, so that reading the tree back lists the known ones.
        let table = place.as_object_mut().ok_or_else(|| format!("there is no setting `{key}`"))?;
        place = table.entry(name).or_insert(Value::Null);
    }
    *place = value.parse().unwrap_or_else(|_| Value::from(value));
    serde_json::from_value(tree).map_err(|error| format!("{key}={value}: {error}"))
}

impl FromStr for PolicyChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split(':').map(str::trim);
        let name = parts.next().unwrap_or_default();
        let policy = name.parse().map_err(|_| {
            let names: Vec<_> = Policy::VARIANTS.iter().map(Policy::to_string).collect();
            format!("there is no policy {name:?}: use {}", names.join(", "))
        })?;
        let change = |part: &str| match part.split_once('=') {
            Some((key, value)) => Ok((key.trim().to_owned(), value.trim().to_owned())),
            None => Err(format!("{part:?} is not SETTING=VALUE, as in full:repositioning=false")),
        };
        let choice = Self { policy, changes: parts.map(change).collect::<Result<_, _>>()? };
        choice.applied_to(&DispatchSettings::default())?;
        Ok(choice)
    }
}

impl fmt::Display for PolicyChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.policy)?;
        self.changes.iter().try_for_each(|(key, value)| write!(formatter, ":{key}={value}"))
    }
}

#[cfg(test)]
mod tests {
    use pothik_dispatch::Offering;

    use super::*;

    #[test]
    fn a_policy_keeps_the_citys_limits_but_not_its_levers() {
        let city =
            DispatchSettings { candidates: 7, back_to_back: Some(true), ..Default::default() };
        let text = "batch:repositioning=true:weights.rating=2.5:offering=broadcast";
        let choice: PolicyChoice = text.parse().unwrap();
        let settings = choice.applied_to(&city).unwrap();
        assert_eq!(choice.to_string(), text);
        assert!(settings.levers().repositioning && !settings.levers().back_to_back);
        assert_eq!((settings.candidates, settings.weights.rating), (7, 2.5));
        assert_eq!(settings.offering, Offering::Broadcast);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("fastest", "use nearest, eta, batch, full"),
            ("full:repositioning", "SETTING=VALUE"),
            ("full:reposition=false", "`repositioning`"),
            ("full:window_s.x=1", "no setting `window_s.x`"),
            ("full:back_to_back=maybe", "expected a boolean"),
            ("full:candidates=0", "`candidates` is 0"),
        ] {
            let message = text.parse::<PolicyChoice>().unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
