use smallvec::SmallVec;

use super::access::Vehicle;
use crate::import::Dropped;
use crate::network::{ClassSet, class_set};
use crate::osm::{Kind, Member, Tags};

type Ids = SmallVec<[i64; 2]>;

pub(crate) enum Via {
    Node(i64),
    Ways(Ids),
}

/// A turn restriction, by OSM ids.
pub(crate) struct Restriction {
    pub from_ways: Ids,
    pub via: Via,
    pub to_ways: Ids,
    /// The classes that may not take this path.
    pub banned: ClassSet,
    /// The classes that may take no other.
    pub commanded: ClassSet,
    pub is_u_turn: bool,
}

impl Restriction {
    /// `None` for a relation that is no restriction, or one that binds none of the vehicles.
    pub(crate) fn new(
        members: &[Member<'_>],
        tags: Tags<'_>,
        vehicles: &[Vehicle],
    ) -> Result<Option<Self>, Dropped> {
        let kind = tags.get("type").and_then(|kind| kind.strip_prefix("restriction"));
        let Some(only_for) = kind.map(|suffix| suffix.strip_prefix(':')) else { return Ok(None) };
        let values: SmallVec<[&str; 4]> = vehicles
            .iter()
            .map(|vehicle| {
                let is_exempt = tags.get("except").is_some_and(|modes| {
                    modes.split([';', ',']).any(|mode| vehicle.is_a(mode.trim()))
                }) || only_for
                    .is_some_and(|mode| mode == "bus" || !vehicle.is_a(mode));
                let value =
                    vehicle.own_value(tags, "restriction").or_else(|| tags.get("restriction"));
                value.filter(|value| !is_exempt && !value.ends_with("_on_red")).unwrap_or_default()
            })
            .collect();
        let starting = |prefix| class_set(values.iter().map(|value| value.starts_with(prefix)));
        let (banned, commanded) = (starting("no_"), starting("only_"));
        if banned | commanded == 0 {
            let is_conditional = tags.get("restriction:conditional").is_some();
            return if is_conditional { Err(Dropped::ConditionalRestriction) } else { Ok(None) };
        }

        let ids = |kind, role| -> Ids {
            members
                .iter()
                .filter(|member| member.kind == kind && member.role == role)
                .map(|member| member.id)
                .collect()
        };
        let (from_ways, to_ways, via_ways) =
            (ids(Kind::Way, "from"), ids(Kind::Way, "to"), ids(Kind::Way, "via"));
        let via = match (&ids(Kind::Node, "via")[..], via_ways.len()) {
            (&[node], 0) => Via::Node(node),
            ([], 1..=MOST_MEMBERS) => Via::Ways(via_ways),
            _ => return Err(Dropped::BrokenRestriction),
        };
        let is_sound = |ways: &Ids, several_under| {
            ways.len() == 1
                || (values.contains(&several_under) && (1..=MOST_MEMBERS).contains(&ways.len()))
        };
        if !is_sound(&from_ways, "no_entry") || !is_sound(&to_ways, "no_exit") {
            return Err(Dropped::BrokenRestriction);
        }
        let is_u_turn = values.iter().any(|value| value.ends_with("_u_turn"));
        Ok(Some(Self { from_ways, via, to_ways, banned, commanded, is_u_turn }))
    }
}

const MOST_MEMBERS: usize = 32;
