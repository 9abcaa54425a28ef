//! Pieces of RON that keep their places, for errors. Saves and prefab files share them.

use std::fmt;
use std::marker::PhantomData;

use ron::value::RawValue;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// A string that knows where it stands.
pub(crate) struct PlacedKey<'s> {
    pub text: String,
    pub at: &'s str,
}

impl<'de: 's, 's> Deserialize<'de> for PlacedKey<'s> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        let text = raw
            .into_rust()
            .map_err(|_| D::Error::custom("expected a string in double quotes"))?;
        Ok(Self {
            text,
            at: raw.trim().get_ron(),
        })
    }
}

/// A map in the order written, with any key that comes twice.
pub(crate) struct Entries<'s, V>(pub Vec<(PlacedKey<'s>, V)>);

impl<V> Default for Entries<'_, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de: 's, 's, V: Deserialize<'de>> Deserialize<'de> for Entries<'s, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EntriesVisitor<'s, V>(PhantomData<Entries<'s, V>>);

        impl<'de: 's, 's, V: Deserialize<'de>> Visitor<'de> for EntriesVisitor<'s, V> {
            type Value = Entries<'s, V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map in braces")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Entries)
            }
        }

        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

/// Reads an optional field that is written without `Some`.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
