//! Reading and writing the fields of compiled types, with the checks that nothing else changes.
//!
//! A compiled type can only be made whole, by its `Deserialize`. So a field is written by making the value anew from
//! its tree, and the new value's tree is then compared with what was asked for.

use std::fmt::{self, Write};

use super::capture::{CaptureNotes, capture};
use super::compare::{
    MOST_TRIALS, check_taken, first_difference, is_taken_as_given, unordered_hash,
};
use crate::codec::table::Codec;
use crate::component::{AnyValue, ComponentId, Debugged, SkipsFields};
use crate::value::{FieldError, FieldResult, Value};

/// Works on the values of one compiled type. It keeps its buffers from one value to the next.
pub(crate) struct TreeEditor {
    id: ComponentId,
    codec: &'static Codec,
    /// The tree of the value that was given, with any change.
    wanted: Value,
    /// The value that was last made, and its tree.
    made: Option<Box<AnyValue>>,
    taken: Value,
}

impl TreeEditor {
    pub fn new(id: ComponentId, codec: &'static Codec) -> Self {
        Self {
            id,
            codec,
            wanted: Value::Unit,
            made: None,
            taken: Value::Unit,
        }
    }

    pub fn field(&mut self, value: &AnyValue, path: &[&str]) -> FieldResult<&Value> {
        self.read(value)?;
        self.wanted.at(path)
    }

    /// As [`field`](Self::field), without copying the whole value.
    pub fn into_field(mut self, value: &AnyValue, path: &[&str]) -> FieldResult<Value> {
        self.field(value, path)?;
        self.wanted.at_mut(path).map(std::mem::take)
    }

    /// Makes a whole value.
    pub fn make(&mut self, tree: Value) -> FieldResult<&mut AnyValue> {
        self.wanted = tree;
        self.make_wanted()?;
        Ok(self.made())
    }

    /// The value that was last made.
    pub fn into_made(self) -> Box<AnyValue> {
        self.made.expect("a value has been made")
    }

    /// Makes a value that has `new` at `path`, and is otherwise equal to `value`.
    pub fn with_field(
        &mut self,
        value: &AnyValue,
        path: &[&str],
        new: Value,
    ) -> FieldResult<&mut AnyValue> {
        if path.is_empty() {
            return self.make(new);
        }
        let notes = self.read(value)?;
        let place = self.wanted.at(path);
        if place.is_ok_and(|place| std::ptr::eq(place, &self.wanted)) {
            // The path names the only field of a wrapper, so there is no other to keep.
            return self.make(new);
        }
        self.check_lossless(value, notes)?;
        *self.wanted.at_mut(path)? = new;
        let has_collection = self.make_wanted()?.has_collection;
        if !self.has_taken_all(has_collection) {
            self.check_others(path, has_collection)?;
        }
        Ok(self.made())
    }

    /// Fails if making the value anew from its tree would lose a part of it.
    pub fn check_round_trip(&mut self, value: &AnyValue) -> FieldResult {
        let notes = self.read(value)?;
        self.check_lossless(value, notes)
    }

    /// The variants of the enum at `path`. They are found by giving it an unknown one, as serde then lists them.
    pub fn variants(&mut self, value: &AnyValue, path: &[&str]) -> &'static [&'static str] {
        let mut try_unknown = || {
            self.read(value)?;
            *self.wanted.at_mut(path)? = Value::Variant("".into(), Box::default());
            (self.codec.build)(&self.wanted, &mut self.made)
        };
        try_unknown().err().map_or(&[], |error| error.variants())
    }

    fn read(&mut self, value: &AnyValue) -> FieldResult<CaptureNotes> {
        capture(&self.codec.erase.of(value), &mut self.wanted)
    }

    fn made(&mut self) -> &mut AnyValue {
        self.made.as_deref_mut().expect("a value has been made")
    }

    /// Makes the value of `wanted`, and fails if its type has misread or passed over a part.
    fn make_wanted(&mut self) -> FieldResult<CaptureNotes> {
        (self.codec.build)(&self.wanted, &mut self.made)?;
        let made = self.made.as_deref().expect("it has been built");
        let notes = capture(&self.codec.erase.of(made), &mut self.taken)?;
        let mut unwritten = Vec::new();
        check_taken(&self.wanted, &self.taken, &mut unwritten)?;
        for field in unwritten.iter().take(MOST_TRIALS) {
            let path = Vec::from_iter(field.path.iter().rev().map(String::as_str));
            if let Some((name, outer)) = path.split_last()
                && self.is_passed_over(&path)
            {
                let siblings = field.siblings.iter().map(String::as_str);
                return Err(FieldError::no_field(name, siblings).within_all(outer));
            }
        }
        Ok(notes)
    }

    /// Whether the type does not read a field. It may also go unwritten for an `alias` or `skip_serializing_if`, so the
    /// value is made again with something there that no type takes.
    fn is_passed_over(&mut self, path: &[&str]) -> bool {
        let mut poisoned = self.wanted.clone();
        let Ok(place) = poisoned.at_mut(path) else {
            return false;
        };
        *place = Value::Map(vec![(Value::from([()]), Value::Unit)]);
        (self.codec.build)(&poisoned, &mut None).is_ok()
    }

    fn has_taken_all(&self, has_collection: bool) -> bool {
        first_difference(&self.wanted, &self.taken).is_none()
            || (has_collection && unordered_hash(&self.wanted) == unordered_hash(&self.taken))
    }

    /// Fails unless the new value differs from the wanted one only in how it spells the field at `path`.
    fn check_others(&mut self, path: &[&str], has_collection: bool) -> FieldResult {
        let given = self.wanted.at_mut(path)?;
        match self.taken.at(path) {
            Ok(taken) if !is_taken_as_given(given, taken) => {
                let cause = format!("its type does not take {given:?}, but makes {taken:?} of it");
                return Err(FieldError::new(cause).within_all(path));
            }
            Ok(taken) => given.clone_from(taken),
            // serde leaves the field out, now that it has this value.
            Err(_) => remove_field(&mut self.wanted, path),
        }
        // A field that serde had left out has been added at the end, and so may be at another place now.
        if self.has_taken_all(has_collection) || self.wanted == self.taken {
            return Ok(());
        }
        let mut other = first_difference(&self.wanted, &self.taken).unwrap_or_default();
        other.reverse();
        let cause = match other.join(".").as_str() {
            "" => "writing it would change other fields too; insert a whole value".to_owned(),
            other => format!("writing it would change `{other}` too; insert a whole value"),
        };
        Err(FieldError::new(cause).within_all(path))
    }

    /// `wanted` must be the tree of `value`, and `notes` those of its capture.
    fn check_lossless(&mut self, value: &AnyValue, notes: CaptureNotes) -> FieldResult {
        let skips = || {
            FieldError::new(
                "it has data that serde skips, which writing one field would reset; insert a whole \
                 value, or keep that data in a component of its own",
            )
        };
        let vtable = &self.id.info().vtable;
        if vtable.attachments::<SkipsFields>().next().is_some() {
            return Err(skips());
        }
        // The tree accounts for every byte, so nothing can have been skipped.
        if !notes.has_indirection && notes.scalar_bytes == size_of_val(value) {
            return Ok(());
        }
        if self.id.has_debug() {
            (self.codec.build)(&self.wanted, &mut self.made)?;
            let again = ByteCounts::of(Debugged(self.id, self.made()));
            let is_same = again == ByteCounts::of(Debugged(self.id, value));
            return if is_same { Ok(()) } else { Err(skips()) };
        }
        if notes.has_inner_struct {
            return Err(FieldError::new(
                "a struct inside it may have fields that serde skips, which writing one field \
                 would reset; derive `Debug` for it, so that this can be checked",
            ));
        }
        Ok(())
    }
}

fn remove_field(tree: &mut Value, path: &[&str]) {
    let Some((name, outer)) = path.split_last() else {
        return;
    };
    let Ok(mut holder) = tree.at_mut(outer) else {
        return;
    };
    while let Value::Optional(Some(content)) | Value::Variant(_, content) = holder {
        holder = content;
    }
    if let Value::Record(fields) = holder {
        fields.retain(|(own, _)| own != name);
    }
}

/// How often each byte is in a `Debug` text. Their order is left out, as equal maps may print their entries in
/// different orders.
#[derive(PartialEq)]
struct ByteCounts([u32; 256]);

impl ByteCounts {
    fn of(value: impl fmt::Debug) -> Self {
        let mut counts = Self([0; 256]);
        // If writing fails, the part that was written is still worth comparing.
        _ = write!(counts, "{value:?}");
        counts
    }
}

impl Write for ByteCounts {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            let count = &mut self.0[usize::from(byte)];
            *count = count.wrapping_add(1);
        }
        Ok(())
    }
}
