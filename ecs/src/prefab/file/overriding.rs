//! The value that an heir gets by overriding an inherited one, and what the labels in it mean.

use std::collections::{HashMap, HashSet};

use ron::extensions::Extensions;

use super::blueprint::PartValue;
use super::merge::merge;
use super::reading::{LabelledValue, PrefabValueReader};
use super::tokens::{Compound, strings};
use super::written::{TextEdit, WrittenValue};
use crate::error::{Error, ErrorKind};

/// The part that each label of an inherited value means.
pub(super) type InheritedLabels = HashMap<String, u32>;

/// Reads an entry that overrides `inherited`. `resolve` says what a label means if the heir writes it.
pub(super) fn read_override(
    inherited: &PartValue,
    reader: &PrefabValueReader<'_>,
    resolve: &dyn Fn(&str) -> Option<u32>,
) -> Result<(LabelledValue, InheritedLabels), Error> {
    let mut own = reader.written()?;
    if Compound::of(&own.text).is_none() {
        return Ok((reader.read(own)?, InheritedLabels::new()));
    }
    reader.count(&inherited.source.written)?;
    let mut written = inherited.source.written.clone();
    check_compatible(&written, &own, reader)?;
    // Text that spells out `Some` means the same with this extension.
    own.extensions |= written.extensions;
    written.extensions = own.extensions;

    let targets = inherited.template.targets.iter().copied();
    let labels = inherited.source.labels.iter().cloned();
    let mut labels = InheritedLabels::from_iter(labels.zip(targets));
    let renamings = rename_clashes(&written, &mut labels, reader, resolve)?;
    let merged = merge(&written.edited(&renamings), &own, reader)?;
    Ok((merged, labels))
}

/// Fields from two files can only be read as one text if both files write values in the same way.
fn check_compatible(
    inherited: &WrittenValue,
    own: &WrittenValue,
    reader: &PrefabValueReader<'_>,
) -> Result<(), Error> {
    let different_extensions = (inherited.extensions ^ own.extensions) - Extensions::IMPLICIT_SOME;
    let difference = if inherited.version != own.version {
        format!("version {}, not {}", inherited.version, own.version)
    } else if !different_extensions.is_empty() {
        "other extensions of RON".to_owned()
    } else {
        return Ok(());
    };
    let id = &reader.key.text;
    let mut cause = format!(
        "{id:?} cannot inherit fields from a file that is written for {difference}; make the files agree"
    );
    if !reader.id.is_internal() {
        cause += &format!(", or give the whole value and add `remove_components: [{id:?}]`");
    }
    let context = reader.context;
    Err(context.error(ErrorKind::Conflict, reader.key.at, cause))
}

/// Finds another name for each inherited label that the heir writes too, with another meaning. It changes `labels`,
/// and returns the edits for the inherited text.
fn rename_clashes(
    inherited: &WrittenValue,
    labels: &mut InheritedLabels,
    reader: &PrefabValueReader<'_>,
    resolve: &dyn Fn(&str) -> Option<u32>,
) -> Result<Vec<TextEdit>, Error> {
    let own: HashSet<_> = strings(reader.text).map(|(_, string)| string).collect();
    let mut new_names = HashMap::new();
    let mut edits = Vec::new();
    for (token, string) in strings(&inherited.text) {
        let means_another = |&part: &u32| own.contains(&string) && resolve(&string) != Some(part);
        if let Some(part) = labels.get(&string).copied().filter(means_another) {
            let mut name = string.clone();
            while own.contains(&name) || labels.contains_key(&name) {
                name.insert(0, '/');
            }
            labels.remove(&string);
            labels.insert(name.clone(), part);
            new_names.insert(string.clone(), name);
        }
        let Some(name) = new_names.get(&string) else {
            continue;
        };
        let range = inherited.range_of(token);
        let edit = TextEdit {
            origin: inherited.origin(range.start),
            range,
            text: format!("{name:?}"),
        };
        // The same string may also be in a field of text, which must stay. Only the type can tell which this is.
        let trial = reader.try_reading(inherited.edited([&edit]))?;
        if trial.is_ok_and(|trial| trial.labels.contains(name)) {
            edits.push(edit);
        }
    }
    Ok(edits)
}
