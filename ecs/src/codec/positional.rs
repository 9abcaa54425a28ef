//! Reading the binary values of formats 1 and 2, which are plain postcard and know fields only by position.
//!
//! postcard has no bound on nesting or on length, so a monitor adds both.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use serde::de::value::{StrDeserializer, U32Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, EnumAccess};

use super::binary::{DEEPEST, explain};
use super::fault::Fault;
use super::guard::{Monitor, NameList, Nesting, guard};

/// How many more elements than bytes a section may have, as some elements take no bytes.
pub(crate) const WEIGHTLESS_ELEMENTS: usize = 1 << 16;

/// A collection is not told a greater length than this, so it cannot allocate much before its elements turn up.
const LARGEST_HINT: usize = 1 << 10;

/// Has one variant read by its name and not its position, to find out whether it has moved.
pub(crate) struct VariantProbe {
    /// In an enum that has both of `names`, the variant at this position is asked for by the first of them.
    position: u32,
    names: [String; 2],
    /// The variants of each enum that was read.
    pub enums: RefCell<BTreeSet<NameList>>,
}

impl VariantProbe {
    pub fn new(position: u32, names: [&str; 2]) -> Self {
        Self {
            position,
            names: names.map(str::to_owned),
            enums: RefCell::default(),
        }
    }

    fn name_for(&self, position: u32, variants: NameList) -> Option<&str> {
        let is_variant = |name: &String| variants.contains(&name.as_str());
        let applies = position == self.position && self.names.iter().all(is_variant);
        applies.then_some(&self.names[0])
    }
}

#[derive(Clone, Copy)]
enum Excess {
    Depth,
    Length,
}

/// Reads the values of one section in turn.
pub(super) struct PositionalReader<'p> {
    elements_left: Cell<usize>,
    /// The limit that was passed. It is kept here because postcard's errors carry no message.
    excess: Cell<Option<Excess>>,
    probe: Option<&'p VariantProbe>,
}

impl<'p> PositionalReader<'p> {
    /// `len` is the size of the section.
    pub fn new(len: usize, probe: Option<&'p VariantProbe>) -> Self {
        Self {
            elements_left: Cell::new(len.saturating_add(WEIGHTLESS_ELEMENTS)),
            excess: Cell::new(None),
            probe,
        }
    }

    /// Reads a value off the front of `bytes`.
    pub fn read<'s, T: DeserializeOwned>(&self, bytes: &mut &'s [u8]) -> Result<T, Fault<'s>> {
        let start = *bytes;
        let fault = |cause| Fault::new(start, self.explain(cause));
        let top = PositionalLevel {
            reader: self,
            depth: 0,
            nesting: Nesting::Fixed,
        };
        let mut deserializer = postcard::Deserializer::from_bytes(start);
        let value = T::deserialize(guard(top, &mut deserializer)).map_err(fault)?;
        *bytes = deserializer.finalize().map_err(fault)?;
        Ok(value)
    }

    #[cold]
    fn explain(&self, cause: postcard::Error) -> String {
        match (self.excess.get(), cause) {
            (Some(Excess::Depth), _) => format!("the value is nested more than {DEEPEST} deep"),
            (Some(Excess::Length), _) => "a collection is far longer than its data".to_owned(),
            (None, postcard::Error::WontImplement) => {
                "formats 1 and 2 cannot hold serde's `flatten`, `untagged` or `tag`".to_owned()
            }
            (None, cause) => explain(cause),
        }
    }

    #[cold]
    fn refuse<E: de::Error>(&self, excess: Excess) -> E {
        self.excess.set(Some(excess));
        E::custom("a limit was passed")
    }
}

#[derive(Clone, Copy)]
struct PositionalLevel<'r> {
    reader: &'r PositionalReader<'r>,
    depth: usize,
    nesting: Nesting,
}

impl Monitor for PositionalLevel<'_> {
    fn enter<E: de::Error>(self, nesting: Nesting) -> Result<Self, E> {
        if self.depth == DEEPEST {
            return Err(self.reader.refuse(Excess::Depth));
        }
        Ok(Self {
            depth: self.depth + 1,
            nesting,
            ..self
        })
    }

    fn note_element<E: de::Error>(self) -> Result<(), E> {
        if let Nesting::Collection = self.nesting {
            let Some(left) = self.reader.elements_left.get().checked_sub(1) else {
                return Err(self.reader.refuse(Excess::Length));
            };
            self.reader.elements_left.set(left);
        }
        Ok(())
    }

    // serde wants a hint to be exact or absent.
    fn size_hint(self, hint: Option<usize>) -> Option<usize> {
        hint.filter(|&len| len <= LARGEST_HINT)
    }

    fn read_variant<'de, A: EnumAccess<'de>, S: DeserializeSeed<'de>>(
        self,
        from: A,
        seed: S,
    ) -> Result<(S::Value, A::Variant), A::Error> {
        let (Some(probe), Nesting::Enum(variants)) = (self.reader.probe, self.nesting) else {
            return from.variant_seed(seed);
        };
        probe.enums.borrow_mut().insert(variants);
        let (position, content) = from.variant::<u32>()?;
        let variant = match probe.name_for(position, variants) {
            Some(name) => seed.deserialize(StrDeserializer::<A::Error>::new(name))?,
            None => seed.deserialize(U32Deserializer::<A::Error>::new(position))?,
        };
        Ok((variant, content))
    }
}
