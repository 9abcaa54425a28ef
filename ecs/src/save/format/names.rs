//! Noticing that a type's fields or variants have moved since a binary save of format 2 was written.
//!
//! Its bytes know them only by position, so a moved one would be read as another. Types can be renamed, so a name is
//! found again by the way to it from the top of a value.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::codec::outline::{Outline, OutlineToken};
use crate::codec::positional::VariantProbe;
use crate::codec::reader::{Decoded, Payload, ReadNotes};
use crate::codec::table::Codec;
use crate::component::AnyValue;

/// Past this many renamed variants in one section, the rest of its names are not checked. A forged save could
/// otherwise have the section read again for each of its names.
const MOST_RENAMED_VARIANTS: usize = 256;

/// The names of the fields and variants that a section's values had.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SectionNames {
    met: Vec<SavedName>,
    /// All the variants of each enum that was met.
    enums: Vec<Vec<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedName {
    /// The first of the section's values that has the name.
    value: u32,
    /// A hash of the way from that value to the struct or enum.
    path: u64,
    is_variant: bool,
    position: u32,
    name: String,
}

/// The names that one value has now.
#[derive(Default)]
struct PresentNames {
    /// The position of each field, by its struct's path and its name.
    fields: HashMap<(u64, &'static str), u32>,
    /// The name of each variant, by its enum's path and its position.
    variants: HashMap<(u64, u32), &'static str>,
}

/// A token of an outline whose children are being visited.
struct Ancestor<'o> {
    token: &'o OutlineToken,
    path: u64,
    children: u32,
}

/// One step of a path, as `docs/save-format.md` defines it.
fn step(path: u64, position: u32) -> u64 {
    (path ^ (u64::from(position) + 1)).wrapping_mul(0x0000_0100_0000_01b3)
}

impl PresentNames {
    fn of(outline: &Outline) -> Self {
        let mut names = Self::default();
        let mut ancestors: Vec<Ancestor<'_>> = Vec::new();
        for (depth, token) in &outline.nodes {
            ancestors.truncate(*depth);
            let mut path = 0;
            if let Some(parent) = ancestors.last_mut() {
                let position = parent.children;
                parent.children += 1;
                if let (OutlineToken::Struct(_), OutlineToken::Field(name)) = (parent.token, token)
                {
                    names.fields.insert((parent.path, name), position);
                }
                path = match parent.token {
                    OutlineToken::Struct(_) | OutlineToken::Tuple(_) => step(parent.path, position),
                    OutlineToken::Variant(variant, _) => step(parent.path, *variant),
                    _ => parent.path,
                };
            }
            if let OutlineToken::Variant(position, name) = token {
                names.variants.insert((path, *position), name);
            }
            ancestors.push(Ancestor {
                token,
                path,
                children: 0,
            });
        }
        names
    }
}

fn outline(codec: &Codec, value: &AnyValue) -> Option<Outline> {
    let mut outline = Outline::default();
    outline.trace(&codec.erase.of(value), false).ok()?;
    Some(outline)
}

/// Says which name has moved, if any has. `values` are those that were read from `bytes`.
pub(crate) fn find_moved(
    names: &SectionNames,
    codec: &Codec,
    bytes: &[u8],
    values: &dyn Decoded,
) -> Option<String> {
    let mut probes_left = MOST_RENAMED_VARIANTS;
    let mut unvisited = 0..values.len();
    for of_value in names.met.chunk_by(|a, b| a.value == b.value) {
        let at = of_value[0].value as usize;
        if !unvisited.contains(&at) {
            continue;
        }
        unvisited.start = at + 1;
        let by_position = outline(codec, values.value(at))?;
        let present = PresentNames::of(&by_position);
        for saved in of_value {
            let name = saved.name.as_str();
            if !saved.is_variant {
                let position = present.fields.get(&(saved.path, name));
                if position.is_some_and(|&position| position != saved.position) {
                    return Some(format!("field `{name}`"));
                }
                continue;
            }
            let present_name = present.variants.get(&(saved.path, saved.position));
            let Some(&present_name) = present_name.filter(|&&present| present != name) else {
                continue;
            };

            // Another variant stands at the position. Reading the old one by its name shows whether it has moved, or
            // has been renamed. The old name may also be an alias of the new one.
            probes_left = probes_left.checked_sub(1)?;
            let mut notes = ReadNotes {
                probe: Some(VariantProbe::new(saved.position, [name, present_name])),
                ..ReadNotes::default()
            };
            let read = codec
                .reader()
                .read(&Payload::Positional(bytes), values.len(), &mut notes);
            let by_name = read
                .ok()
                .and_then(|values| outline(codec, values.value(at)));
            if by_name.is_none_or(|by_name| by_name.difference(&by_position).is_some()) {
                return Some(format!("variant `{name}`"));
            }
            let enums = notes.probe?.enums.into_inner();
            let has_both = enums
                .iter()
                .any(|all| all.contains(&present_name) && all.contains(&name));
            let had_both = |all: &Vec<String>| {
                all.contains(&saved.name) && all.iter().any(|old| old == present_name)
            };
            if !has_both && names.enums.iter().any(had_both) {
                return Some(format!("variant `{present_name}`"));
            }
        }
    }
    None
}
