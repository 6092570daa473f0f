use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Rider,
    Driver,
    /// Watches and steers rides.
    Operator,
    /// An operator who also manages drivers and sign-ins.
    Admin,
    /// The operator's own backend.
    Service,
}

impl Role {
    /// Members of the public, as against the operator's own people and programs.
    pub fn is_public(self) -> bool {
        matches!(self, Self::Rider | Self::Driver)
    }
}
