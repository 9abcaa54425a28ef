//! Laying a save out for people, with one value to a line.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::document::{Document, LiveValues, Role, Section};
use super::extras::{Extra, ExtraWriter};
use crate::codec::handles::Label;
use crate::codec::text::write_value;
use crate::error::{Error, ErrorKind};
use crate::progress::{SavedProgress, keys};

fn written(value: &dyn erased_serde::Serialize, what: &dyn Display) -> Result<String, Error> {
    write_value(value).map_err(|cause| {
        let message = format!("`{what}` cannot be written: {cause}");
        Error::new(ErrorKind::BadSave, message)
    })
}

/// `head`, then each item on a line of its own, then `tail`.
fn nest(head: &str, items: impl IntoIterator<Item = String>, tail: &str) -> String {
    let mut text = head.to_owned();
    for item in items {
        text += "\n    ";
        text += &item.replace('\n', "\n    ");
        text += ",";
    }
    if text.len() > head.len() {
        text += "\n";
    }
    text + tail
}

/// The entries of the maps that hold a save's values.
#[derive(Default)]
struct ValueLines {
    versions: BTreeMap<String, u32>,
    resources: Vec<String>,
    /// The lines of each entity.
    components: Vec<Vec<String>>,
    links: Vec<String>,
    events: Vec<String>,
}

impl ValueLines {
    fn add(&mut self, section: &Section<LiveValues<'_>>, labels: &[Label]) -> Result<(), Error> {
        let LiveValues { of_type, values } = &section.values;
        let key = written(&section.id, &of_type.id)?;
        let values = values
            .iter()
            .map(|value| written(&of_type.codec.erase.of(*value), &of_type.id));
        let values: Vec<String> = values.collect::<Result<_, _>>()?;
        match &section.role {
            Role::Components(owners) => {
                for (at, value) in owners.positions().zip(values) {
                    self.components[at].push(format!("{key}: {value}"));
                }
            }
            Role::Resource => self.resources.push(format!("{key}: {}", values[0])),
            Role::Links(ends) => {
                let lines = ends.iter().zip(values).map(|(ends, data)| {
                    let [source, target] = ends.map(|end| &labels[end as usize]);
                    format!("(\"{source}\", {data}, \"{target}\")")
                });
                self.links.push(nest(&format!("{key}: ["), lines, "]"));
            }
            Role::Events {
                first, read_by_all, ..
            } => {
                let head = format!("{key}: (first: {first}, read_by_all: {read_by_all}, values: [");
                self.events.push(nest(&head, values, "])"));
            }
        }
        if section.version != 1 {
            self.versions.insert(key, section.version);
        }
        Ok(())
    }

    /// Each map that is not empty, as a field of the save.
    fn into_fields(self, labels: &[Label]) -> impl Iterator<Item = String> {
        let versions = self
            .versions
            .iter()
            .map(|(key, version)| format!("{key}: {version}"));
        let entities = labels.iter().zip(self.components);
        let entities = entities.map(|(label, lines)| nest(&format!("\"{label}\": {{"), lines, "}"));
        let maps = [
            ("versions", versions.collect()),
            ("resources", self.resources),
            ("entities", entities.collect()),
            ("links", self.links),
            ("events", self.events),
        ];
        let maps = maps.into_iter().filter(|(_, entries)| !entries.is_empty());
        maps.map(|(name, entries)| nest(&format!("{name}: {{"), entries, "}"))
    }
}

/// Writes each optional part as a field of the save.
struct TextExtras<'d> {
    labels: &'d [Label],
    fields: Vec<Result<String, Error>>,
}

impl ExtraWriter for TextExtras<'_> {
    fn write<T: Extra>(&mut self, tag: &'static str, content: &T) {
        if let Some(content) = content.to_text(self.labels) {
            let field = written(&content, &tag).map(|text| format!("{tag}: {text}"));
            self.fields.push(field);
        }
    }
}

pub(crate) fn write(document: &Document<LiveValues<'_>>) -> Result<String, Error> {
    let labels = &document.entities;
    let mut lines = ValueLines {
        components: vec![Vec::new(); labels.len()],
        ..ValueLines::default()
    };
    for section in &document.sections {
        lines.add(section, labels)?;
    }
    let mut fields = vec![format!("format: {}", document.format)];
    fields.extend(lines.into_fields(labels));

    let mut progress = Vec::new();
    for saved in &document.progress {
        let numbered = SavedProgress {
            key: keys::numbered(&saved.key, saved.order),
            ..saved.clone()
        };
        progress.push(written(&numbered, &"progress")?);
    }
    if !progress.is_empty() {
        fields.push(nest("progress: [", progress, "]"));
    }

    let mut extras = TextExtras {
        labels,
        fields: Vec::new(),
    };
    document.extras.write(&mut extras);
    for field in extras.fields {
        fields.push(field?);
    }

    if let Some(layout) = &document.layout {
        let blocks = layout.iter().map(|block| written(block, &"layout"));
        let blocks: Vec<String> = blocks.collect::<Result<_, _>>()?;
        fields.push(nest("layout: [", blocks, "]"));
    }
    Ok(nest("(", fields, ")\n"))
}
