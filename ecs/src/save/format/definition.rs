//! The definition of a run-time type, as a file has it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::definition::{Definition, LONGEST_DEFINITION};

/// A binary save has the definition as RON too. postcard would read types inside each other to any depth.
#[derive(Clone, PartialEq)]
pub(crate) struct SavedDefinition(pub Definition);

impl Serialize for SavedDefinition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        let text = ron::to_string(&self.0).map_err(ser::Error::custom)?;
        serializer.serialize_str(&text)
    }
}

impl<'de> Deserialize<'de> for SavedDefinition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Definition::deserialize(deserializer).map(Self);
        }
        let text = <&str>::deserialize(deserializer)?;
        if text.len() > LONGEST_DEFINITION {
            return Err(de::Error::custom("a definition is too long"));
        }
        ron::from_str(text).map(Self).map_err(de::Error::custom)
    }
}
