//! Reading one value of a file, and placing what is wrong with it.

use std::sync::Arc;

use super::context::FileContext;
use super::tokens::trimmed;
use super::written::{FilePlace, WrittenValue};
use crate::codec::fault::offset_in;
use crate::codec::single;
use crate::codec::text::RawText;
use crate::component::{AnyValue, ComponentId};
use crate::error::{Error, ErrorKind};
use crate::prefab::values::check_copyable;
use crate::save::format::syntax::PlacedKey;

/// Reading this much inherited text again counts towards the file's limit as one component does.
const BYTES_PER_COMPONENT: usize = 16;

pub(super) struct LabelledValue {
    pub value: Box<AnyValue>,
    /// The label of each placeholder in the value.
    pub labels: Vec<String>,
    pub written: WrittenValue,
}

/// Why a type has not read a text.
pub(super) struct Misreading {
    place: FilePlace,
    cause: String,
    /// The text has the right shape, but the type's own code has refused the value.
    pub is_own_check: bool,
}

/// Reads one entry of `components` or `links`, with or without what it inherits.
pub(super) struct PrefabValueReader<'r> {
    pub context: &'r FileContext<'r>,
    pub id: ComponentId,
    pub key: &'r PlacedKey<'r>,
    /// The entry's own text in the file.
    pub text: &'r str,
}

impl<'r> PrefabValueReader<'r> {
    pub fn new(
        context: &'r FileContext<'r>,
        id: ComponentId,
        key: &'r PlacedKey<'r>,
        text: RawText<'r>,
    ) -> Result<Self, Error> {
        check_copyable([id].into_iter())
            .map_err(|error| context.error(error.kind(), key.at, error))?;
        Ok(Self {
            context,
            id,
            key,
            text: trimmed(text.0),
        })
    }

    /// The entry's own text.
    pub fn written(&self) -> Result<WrittenValue, Error> {
        let version = self.context.version(self.id, self.key)?;
        let place = self.context.place(self.text);
        let extensions = self.context.extensions;
        Ok(WrittenValue::new(self.text, place, version, extensions))
    }

    pub fn read(&self, written: WrittenValue) -> Result<LabelledValue, Error> {
        let outcome = self.decode(written);
        outcome.map_err(|misreading| self.refusal(&misreading))
    }

    /// Reads text that has inherited fields. The outer error is that of the file's limit.
    pub fn try_reading(
        &self,
        written: WrittenValue,
    ) -> Result<Result<LabelledValue, Misreading>, Error> {
        self.count(&written)?;
        Ok(self.decode(written))
    }

    /// Counts inherited text towards the file's limit, as a short file can have a long value read many times.
    pub fn count(&self, written: &WrittenValue) -> Result<(), Error> {
        let amount = written.text.len().div_ceil(BYTES_PER_COMPONENT);
        self.context.spend(amount, self.key.at)
    }

    fn decode(&self, written: WrittenValue) -> Result<LabelledValue, Misreading> {
        let WrittenValue {
            ref text,
            version,
            extensions,
            ..
        } = written;
        let read = single::read_labelled(self.id, &self.key.text, version, text, extensions);
        let (value, labels) = read.map_err(|fault| Misreading {
            place: written.origin(offset_in(text.as_bytes(), fault.at)),
            cause: fault.to_string(),
            is_own_check: fault.is_own_check,
        })?;
        Ok(LabelledValue {
            value,
            labels,
            written,
        })
    }

    /// A fault in inherited text is the heir's, as that text was read before. So its error has both places.
    pub fn refusal(&self, Misreading { place, cause, .. }: &Misreading) -> Error {
        let own = self.context.place(self.text);
        let is_same_file = Arc::ptr_eq(&place.file, &own.file);
        let own_range = own.offset..=own.offset + self.text.len();
        if is_same_file && own_range.contains(&place.offset) {
            let cause = format!("in {:?} (`{}`): {cause}", self.key.text, self.id);
            return own.file.source.error(place.offset, cause);
        }
        let is_unnamed = !is_same_file && place.file.path.is_none();
        let file = if is_unnamed {
            " of an earlier file"
        } else {
            ""
        };
        let cause = format!(
            "in {:?} (`{}`), with what it inherits from {place}{file}: {cause}",
            self.key.text, self.id
        );
        self.context.error(ErrorKind::BadSave, self.text, cause)
    }
}
