//! Laying the fields that an heir gives over the text of the value that it inherits.
//!
//! Text does not show all that matters: a struct with `flatten` looks like a map, a field may have an alias, and two
//! variants of an `untagged` enum look like one struct. So where there is doubt, the type is asked to read a trial.

use std::collections::{HashMap, HashSet};

use ron::extensions::Extensions;

use super::reading::{LabelledValue, PrefabValueReader};
use super::tokens::{Compound, CompoundField};
use super::written::{TextEdit, WrittenValue};
use crate::error::Error;

/// The value that `own` makes of `inherited`. Both are in the same version, with the same extensions.
pub(super) fn merge(
    inherited: &WrittenValue,
    own: &WrittenValue,
    reader: &PrefabValueReader<'_>,
) -> Result<LabelledValue, Error> {
    let mut merger = FieldMerger {
        inherited,
        own,
        reader,
        edits: Vec::new(),
    };
    merger.overlay(&inherited.text, &own.text)?;
    let misreading = match reader.try_reading(inherited.edited(&merger.edits))? {
        Ok(value) => return Ok(value),
        Err(misreading) => misreading,
    };
    merger.edits.clear();
    // If nothing fits, the first reading has the error that says most.
    if !merger.fit(&inherited.text, &own.text).unwrap_or(false) {
        return Err(reader.refusal(&misreading));
    }
    reader.read(inherited.edited(&merger.edits))
}

/// In its methods, `old` is a part of the inherited text, and `new` is the heir's text for that part.
struct FieldMerger<'m> {
    inherited: &'m WrittenValue,
    own: &'m WrittenValue,
    reader: &'m PrefabValueReader<'m>,
    /// The changes to the inherited text so far.
    edits: Vec<TextEdit>,
}

/// An inherited compound, and the heir's, which gives some of its fields.
struct CompoundPair<'t> {
    old: Compound<'t>,
    new: Compound<'t>,
    /// For each new field, the position of the old one that it overrides.
    overridden: Vec<Option<usize>>,
}

impl<'t> CompoundPair<'t> {
    /// `None` if they are different variants, or differ in shape.
    fn new(old: Compound<'t>, new: Compound<'t>) -> Option<Self> {
        // The name of a struct may be left out, and an extension lets `Some` stand in its place.
        let is_nameless = |name| matches!(name, "" | "Some");
        if old.name != new.name && !is_nameless(old.name) && !is_nameless(new.name) {
            return None;
        }
        let overridden = if new.is_tuple() {
            if !old.is_tuple() || old.fields.len() < new.fields.len() {
                return None;
            }
            (0..new.fields.len()).map(Some).collect()
        } else {
            if old.is_tuple() && !new.fields.is_empty() {
                return None;
            }
            let names = old.fields.iter().map(|field| &field.name);
            let mut positions: HashMap<_, _> = names.zip(0..).collect();
            let position = |field: &'_ CompoundField<'t>| positions.remove(&field.name);
            new.fields.iter().map(position).collect()
        };
        Some(Self {
            old,
            new,
            overridden,
        })
    }

    /// Each new field, with the text of the value that it overrides.
    fn given(&self) -> impl Iterator<Item = (&CompoundField<'t>, Option<&'t str>)> {
        let value = |at: &Option<usize>| Some(self.old.fields[(*at)?].value);
        let overridden = self.overridden.iter().map(value);
        self.new.fields.iter().zip(overridden)
    }

    /// The name and the colon of a new field, as the old brackets need them.
    fn key_for(&self, field: &CompoundField<'t>) -> String {
        let name = field.name.as_deref().unwrap_or_default();
        match (self.old.is_in_braces(), self.new.is_in_braces()) {
            (true, false) => format!("{name:?}:"),
            (false, true) => format!("r#{name}:"),
            _ => field.key().to_owned(),
        }
    }

    /// The old fields that the heir does not name.
    fn others(&self) -> Vec<&CompoundField<'t>> {
        let overridden: HashSet<_> = self.overridden.iter().flatten().collect();
        let others = (0..self.old.fields.len()).filter(|at| !overridden.contains(at));
        others.map(|at| &self.old.fields[at]).collect()
    }
}

impl<'m> FieldMerger<'m> {
    /// Changes the fields that `new` gives, at any depth, and keeps all others.
    fn overlay(&mut self, old: &'m str, new: &'m str) -> Result<(), Error> {
        match self.pair(old, new)? {
            Some(pair) => self.overlay_fields(&pair),
            None => {
                self.replace(old, new);
                Ok(())
            }
        }
    }

    fn overlay_fields(&mut self, pair: &CompoundPair<'m>) -> Result<(), Error> {
        self.rename(pair);
        for (field, old) in pair.given() {
            match old {
                Some(old) => self.overlay(old, field.value)?,
                None => self.add(pair, field),
            }
        }
        Ok(())
    }

    /// `None` if `new` takes the place of `old` as a whole.
    fn pair(&self, old: &'m str, new: &'m str) -> Result<Option<CompoundPair<'m>>, Error> {
        let (Some(mut old), Some(mut new)) = (Compound::of(old), Compound::of(new)) else {
            return Ok(None);
        };
        let may_omit_some = self.own.extensions.contains(Extensions::IMPLICIT_SOME);
        if may_omit_some && (old.name == "Some") != (new.name == "Some") {
            old = old.content_of_some().unwrap_or(old);
            new = new.content_of_some().unwrap_or(new);
        }
        if old.is_in_braces() && self.is_map(&old)? {
            return Ok(None);
        }
        Ok(CompoundPair::new(old, new))
    }

    /// A map takes a key twice, and a struct refuses that.
    fn is_map(&self, old: &Compound<'m>) -> Result<bool, Error> {
        let fields = old.fields.iter().flat_map(|field| [field.text, ","]);
        let repeat = self.edit(&old.opening[1..], fields.collect(), &self.own.text);
        let trial = self.reader.try_reading(self.inherited.edited([&repeat]))?;
        Ok(trial.is_ok())
    }

    /// As [`overlay`](Self::overlay), but leaves out the old fields that cannot stand beside the new ones. Says whether
    /// the type then reads the text. If it does not, no edit is left.
    fn fit(&mut self, old: &'m str, new: &'m str) -> Result<bool, Error> {
        if self.attempt(|this| this.overlay(old, new).map(|()| true))? {
            return Ok(true);
        }
        let Some(pair) = self.pair(old, new)? else {
            return Ok(false);
        };
        Ok(self.attempt(|this| this.fit_each_field(&pair))?
            || self.attempt(|this| this.change_variant(&pair, Self::overlay_fields))?
            || self.attempt(|this| this.change_variant(&pair, Self::replace_fields))?)
    }

    fn fit_each_field(&mut self, pair: &CompoundPair<'m>) -> Result<bool, Error> {
        self.rename(pair);
        let mut others = pair.others();
        for (field, old) in pair.given() {
            let fits = match old {
                Some(old) => self.fit(old, field.value)?,
                None => self.fit_added_field(pair, field, &mut others)?,
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A field that cannot be added may be one of `others` under an alias, and then takes its place.
    fn fit_added_field(
        &mut self,
        pair: &CompoundPair<'m>,
        field: &CompoundField<'m>,
        others: &mut Vec<&CompoundField<'m>>,
    ) -> Result<bool, Error> {
        let is_added = self.attempt(|this| {
            this.add(pair, field);
            Ok(true)
        })?;
        if is_added {
            return Ok(true);
        }
        for at in 0..others.len() {
            // The old value goes under the new name, so that the fields in it are inherited too.
            let old = others[at];
            let is_alias = self.attempt(|this| {
                let renaming = this.edit(old.key(), pair.key_for(field), field.text);
                this.edits.push(renaming);
                this.fit(old.value, field.value)
            })?;
            if is_alias {
                others.remove(at);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Begins with the heir's fields alone, and takes back each other field that the new variant has too.
    fn change_variant(
        &mut self,
        pair: &CompoundPair<'m>,
        give_fields: fn(&mut Self, &CompoundPair<'m>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        give_fields(self, pair)?;
        let first_removal = self.edits.len();
        for field in pair.others() {
            let removal = self.edit(field.with_comma, String::new(), &self.own.text);
            self.edits.push(removal);
        }
        if !self.is_read()? {
            return Ok(false);
        }
        for at in (first_removal..self.edits.len()).rev() {
            let removal = self.edits.swap_remove(at);
            if !self.is_read()? {
                self.edits.push(removal);
            }
        }
        Ok(true)
    }

    fn replace_fields(&mut self, pair: &CompoundPair<'m>) -> Result<(), Error> {
        self.rename(pair);
        for (field, old) in pair.given() {
            match old {
                Some(old) => self.replace(old, field.value),
                None => self.add(pair, field),
            }
        }
        Ok(())
    }

    /// Keeps the edits of `change` only if it succeeds and the type reads the result.
    fn attempt(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let earlier_edits = self.edits.len();
        let has_succeeded = change(self)? && self.is_read()?;
        if !has_succeeded {
            self.edits.truncate(earlier_edits);
        }
        Ok(has_succeeded)
    }

    /// If the type's own check refuses the value, the search ends, as leaving out a field would only hide that.
    fn is_read(&self) -> Result<bool, Error> {
        let trial = self.inherited.edited(&self.edits);
        match self.reader.try_reading(trial)? {
            Ok(_) => Ok(true),
            Err(misreading) if misreading.is_own_check => Err(self.reader.refusal(&misreading)),
            Err(_) => Ok(false),
        }
    }

    fn replace(&mut self, old: &str, new: &str) {
        self.edits.push(self.edit(old, new.to_owned(), new));
    }

    /// The heir's name for the compound is the one that is read, so that a mistake in it is found.
    fn rename(&mut self, pair: &CompoundPair<'m>) {
        self.replace(pair.old.name, pair.new.name);
    }

    /// Makes two edits, for the name and for the value, so that each has its own place.
    fn add(&mut self, pair: &CompoundPair<'m>, field: &CompoundField<'m>) {
        let key = pair.key_for(field);
        let start = &pair.old.opening[1..];
        let value = format!("{},", field.value);
        self.edits.push(self.edit(start, key, field.text));
        self.edits.push(self.edit(start, value, field.value));
    }

    /// Puts `text` in place of `old`. An error in it is placed at `new`.
    fn edit(&self, old: &str, text: String, new: &str) -> TextEdit {
        TextEdit {
            range: self.inherited.range_of(old),
            text,
            origin: self.own.origin(self.own.range_of(new).start),
        }
    }
}
