//! Laying a document out for people: one value to a line.

use std::collections::BTreeMap;

use super::document::{Document, Extras, Role};
use super::version::FORMAT;
use crate::codec::table::Live;
use crate::codec::value::write_value;
use crate::error::{Error, ErrorKind};
use crate::progress::{SavedProgress, keys};

fn written(
    value: &dyn erased_serde::Serialize,
    what: &dyn std::fmt::Display,
) -> Result<String, Error> {
    write_value(value).map_err(|cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{what}` cannot be written: {cause}"),
        )
    })
}

/// `head`, then each item on a line of its own, then `tail`.
fn nest(head: &str, items: impl IntoIterator<Item = String>, tail: char) -> String {
    let lines: String = items
        .into_iter()
        .map(|item| format!("\n    {},", item.replace('\n', "\n    ")))
        .collect();
    format!(
        "{head}{lines}{}{tail}",
        if lines.is_empty() { "" } else { "\n" }
    )
}

pub(crate) fn write(document: &Document<Live<'_>>) -> Result<String, Error> {
    let mut versions = BTreeMap::new();
    let mut components = vec![Vec::new(); document.entities.len()];
    let (mut resources, mut links, mut events) = (Vec::new(), Vec::new(), Vec::new());
    for section in &document.sections {
        let Live { id, codec, values } = &section.values;
        let key = written(&section.id, id)?;
        let values = values
            .iter()
            .map(|value| written((codec.to_text)(*value), id));
        let values = values.collect::<Result<Vec<_>, _>>()?.into_iter();
        match &section.role {
            Role::Components(owners) => {
                owners
                    .positions()
                    .zip(values)
                    .for_each(|(at, value)| components[at].push(format!("{key}: {value}")));
            }
            Role::Resource => resources.extend(values.map(|value| format!("{key}: {value}"))),
            Role::Links(ends) => {
                let link = |(ends, data): (&[u32; 2], String)| {
                    let [source, target] = ends.map(|end| &document.entities[end as usize]);
                    format!("(\"{source}\", {data}, \"{target}\")")
                };
                let lines = ends.iter().zip(values).map(link);
                links.push(nest(&format!("{key}: ["), lines, ']'));
            }
            Role::Events {
                first, read_by_all, ..
            } => {
                let head = format!("{key}: (first: {first}, read_by_all: {read_by_all}, values: [");
                events.push(nest(&head, values, ']') + ")");
            }
        }
        versions.extend((section.version != 1).then_some((key, section.version)));
    }
    let versions = versions
        .iter()
        .map(|(key, version)| format!("{key}: {version}"));
    let entities = document
        .entities
        .iter()
        .zip(components)
        .map(|(label, lines)| nest(&format!("\"{label}\": {{"), lines, '}'));
    let maps = [
        ("versions", versions.collect()),
        ("resources", resources),
        ("entities", entities.collect()),
        ("links", links),
        ("events", events),
    ];

    let mut fields = vec![format!("format: {FORMAT}")];
    fields.extend((document.extras.game_version).map(|version| format!("game_version: {version}")));
    fields.extend(
        maps.into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(name, items)| nest(&format!("{name}: {{"), items, '}')),
    );
    if !document.progress.is_empty() {
        let progress = document.progress.iter().map(|saved| {
            let key = keys::numbered(&saved.key, saved.order);
            written(
                &SavedProgress {
                    key,
                    ..saved.clone()
                },
                &"progress",
            )
        });
        let lines = progress.collect::<Result<Vec<_>, _>>()?;
        fields.push(nest("progress: [", lines, ']'));
    }
    let Extras {
        is_started,
        moved,
        recent,
        spared,
        left_out,
        event_ages,
        requires,
        ..
    } = &document.extras;
    let spared = Vec::from_iter(
        spared
            .positions()
            .map(|at| document.entities[at].to_string()),
    );
    let extras: [(&str, &dyn erased_serde::Serialize, bool); 7] = [
        ("event_ages", event_ages, event_ages.is_empty()),
        ("is_started", is_started, !is_started),
        ("left_out", left_out, left_out.is_empty()),
        ("moved", moved, moved.is_empty()),
        ("recent", recent, recent.is_empty()),
        ("requires", requires, requires.is_empty()),
        ("spared", &spared, spared.is_empty()),
    ];
    for (name, content, _) in extras.into_iter().filter(|&(.., is_empty)| !is_empty) {
        fields.push(format!("{name}: {}", written(content, &name)?));
    }
    if let Some(layout) = &document.layout {
        let blocks = layout.iter().map(|block| written(block, &"layout"));
        let lines = blocks.collect::<Result<Vec<_>, _>>()?;
        fields.push(nest("layout: [", lines, ']'));
    }
    Ok(nest("(", fields, ')') + "\n")
}
