//! Noticing that a type's fields or variants have moved since a binary save was written.
//!
//! The bytes know them only by position, so a moved one would be read as another. Types can be
//! renamed, so a name is found again by the way to it from the top of a value.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::document::{Name, Names};
use crate::codec::guard::Probe;
use crate::codec::shape::{Shape, Token};
use crate::codec::table::{Codec, Decoded, Live};
use crate::error::{Error, ErrorKind};

/// Past this many renamed variants in one section, the rest of its names are not checked.
const MOST_RENAMED_VARIANTS: usize = 256;

/// The path of a struct or an enum, whether this is a variant, its position, and its name.
type Found = (u64, bool, u32, &'static str);

/// One step of a path, as `docs/save-format.md` defines it.
fn step(path: u64, position: u32) -> u64 {
    (path ^ (u64::from(position) + 1)).wrapping_mul(0x0000_0100_0000_01b3)
}

/// Calls `visit` with each name in the shape, and with the name of its struct if it is a field's.
fn each_name(shape: &Shape, mut visit: impl FnMut(Found, &'static str)) {
    // For each token above the present one: its path, and how many children it has had.
    let mut above: Vec<(&Token, u64, u32)> = Vec::new();
    for (depth, token) in &shape.nodes {
        above.truncate(*depth);
        let path = above.last_mut().map_or(0, |(parent, path, children)| {
            let position = std::mem::replace(children, *children + 1);
            if let (Token::Struct(owner), Token::Field(name)) = (&parent, token) {
                visit((*path, false, position, name), owner);
            }
            match parent {
                Token::Struct(_) | Token::Tuple(_) => step(*path, position),
                Token::Variant(variant, _) => step(*path, *variant),
                _ => *path,
            }
        });
        if let Token::Variant(position, name) = token {
            visit((path, true, *position, name), "");
        }
        above.push((token, path, 0));
    }
}

/// The names in a section's values. It is an error if one of them has left a field out.
pub(crate) fn record(live: &Live<'_>) -> Result<Names, Error> {
    let refusal = |cause| {
        Error::new(
            ErrorKind::BadSave,
            format!("`{}` cannot be written: {cause}", live.id),
        )
    };
    let (mut names, mut seen, mut enums) = (Names::default(), HashSet::new(), BTreeSet::new());
    let (mut shape, mut previous) = (Shape::default(), Shape::default());
    for (at, &value) in live.values.iter().enumerate() {
        shape
            .trace((live.codec.to_text)(value), false)
            .map_err(|cause| refusal(cause.to_string()))?;
        if shape.nodes == previous.nodes {
            continue;
        }
        if let Some((_, Token::Skipped(field))) = shape
            .nodes
            .iter()
            .find(|(_, token)| matches!(token, Token::Skipped(_)))
        {
            return Err(refusal(format!(
                "the binary form cannot hold `skip_serializing_if`, which field `{field}` has"
            )));
        }
        let before = names.met.len();
        each_name(&shape, |(path, is_variant, position, name), owner| {
            if seen.insert((owner, position, name)) {
                names.met.push(Name {
                    value: at as u32,
                    path,
                    is_variant,
                    position,
                    name: name.to_owned(),
                });
            }
        });
        if names.met[before..].iter().any(|name| name.is_variant) {
            let bytes = (live.codec.to_binary)(&[value], Vec::new()).unwrap_or_default();
            enums.append(
                live.codec
                    .probe(&bytes, 1, Probe::default())
                    .1
                    .enums
                    .get_mut(),
            );
        }
        if !shape.may_vary() {
            break;
        }
        std::mem::swap(&mut shape, &mut previous);
    }
    let owned = |variants: &[&str]| variants.iter().map(|&name| name.to_owned()).collect();
    names.enums = enums.into_iter().map(owned).collect();
    Ok(names)
}

/// Says which name has moved, if any has. `values` are the `count` that were read from `bytes`.
pub(crate) fn find_moved(
    names: &Names,
    codec: &Codec,
    bytes: &[u8],
    values: &dyn Decoded,
    count: usize,
) -> Option<String> {
    // A forged save could otherwise have the section read again for each of its names.
    let mut probes_left = MOST_RENAMED_VARIANTS;
    let (mut shape, mut unvisited) = (Shape::default(), 0..count);
    for met in names.met.chunk_by(|a, b| a.value == b.value) {
        let at = met[0].value as usize;
        if !unvisited.contains(&at) {
            continue;
        }
        unvisited.start = at + 1;
        shape.trace((codec.to_text)(values.value(at)), false).ok()?;
        let (mut positions, mut variants) = (HashMap::new(), HashMap::new());
        each_name(
            &shape,
            |(path, is_variant, position, name), _| match is_variant {
                true => _ = variants.insert((path, position), name),
                false => _ = positions.insert((path, name), position),
            },
        );
        for Name {
            path,
            is_variant,
            position,
            name,
            ..
        } in met
        {
            if !is_variant {
                if positions
                    .get(&(*path, name))
                    .is_some_and(|now| now != position)
                {
                    return Some(format!("field `{name}`"));
                }
            } else if let Some(&now) = variants.get(&(*path, *position)).filter(|&now| now != name)
            {
                probes_left = probes_left.checked_sub(1)?;
                let probe = Probe::by_name(*position, [name, now]);
                let (by_name, mut probe) = codec.probe(bytes, count, probe);
                // The old name may be an alias of the new one, which is a rename too.
                if by_name.is_none_or(|by_name| !have_equal_shapes(codec, values, &*by_name, at)) {
                    return Some(format!("variant `{name}`"));
                }
                let is_still_there = probe
                    .enums
                    .get_mut()
                    .iter()
                    .any(|all| all.contains(&now) && all.contains(&name.as_str()));
                let had_both =
                    |all: &Vec<String>| all.contains(name) && all.iter().any(|old| old == now);
                if !is_still_there && names.enums.iter().any(had_both) {
                    return Some(format!("variant `{now}`"));
                }
            }
        }
    }
    None
}

fn have_equal_shapes(codec: &Codec, ours: &dyn Decoded, theirs: &dyn Decoded, at: usize) -> bool {
    let [ours, theirs] = [ours, theirs].map(|values| {
        let mut shape = Shape::default();
        shape
            .trace((codec.to_text)(values.value(at)), false)
            .map(|()| shape)
            .ok()
    });
    ours.zip(theirs)
        .is_some_and(|(ours, theirs)| ours.difference(&theirs).is_none())
}
