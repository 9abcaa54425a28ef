//! The fields and elements of a value's text, found without its type.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use ron::extensions::Extensions;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::raw::RawText;

/// The whole value, or a field or an element at any depth of it.
pub(super) struct TextPart<'s> {
    pub text: &'s str,
    /// The name of a field, or a key of a map if that is a string.
    pub name: Option<String>,
    /// The position of the part that this is in.
    pub parent: Option<usize>,
    /// A hash of the names and positions that lead here. It is only ever compared within one process.
    pub path: u64,
    /// A hash of the names that lead here and of those beside this one. The elements of a list usually share it.
    pub kin: u64,
}

/// All the parts of a value, each after the one that it is in.
pub(super) struct TextParts<'s>(pub Vec<TextPart<'s>>);

fn hash_of(data: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    data.hash(&mut hasher);
    hasher.finish()
}

impl<'s> TextParts<'s> {
    pub fn of(text: &'s str, options: &ron::Options) -> Self {
        let mut parts = vec![TextPart {
            text,
            name: None,
            parent: None,
            path: 0,
            kin: 0,
        }];
        let mut next = 0;
        while let Some(&TextPart {
            text, path, kin, ..
        }) = parts.get(next)
        {
            let children = children(text, options);
            let names: Vec<_> = children.iter().filter_map(TextChild::name).collect();
            let family = hash_of((kin, names));
            for (position, child) in children.iter().enumerate() {
                parts.push(TextPart {
                    text: child.text,
                    name: child.name().map(str::to_owned),
                    parent: Some(next),
                    path: hash_of((path, child.key.as_ref().ok_or(position))),
                    kin: hash_of((family, child.name())),
                });
            }
            next += 1;
        }
        Self(parts)
    }

    /// The innermost part whose text has this address in it, or ends there.
    pub fn at(&self, address: usize) -> Option<&TextPart<'s>> {
        self.0.iter().rfind(|part| {
            let start = part.text.as_ptr().addr();
            (start..=start + part.text.len()).contains(&address)
        })
    }

    /// The outermost part whose text begins at this address.
    pub fn starting_at(&self, address: usize) -> Option<&TextPart<'s>> {
        self.0
            .iter()
            .find(|part| part.text.as_ptr().addr() == address)
    }

    pub fn parent(&self, part: &TextPart<'_>) -> Option<&TextPart<'s>> {
        part.parent.map(|position| &self.0[position])
    }

    /// The names that lead to a part, as in `bag.coins`. `None` if it is in no field.
    pub fn field_name(&self, part: &TextPart<'_>) -> Option<String> {
        let way_up = std::iter::successors(self.parent(part), |part| self.parent(part));
        let mut names: Vec<&str> = part.name.as_deref().into_iter().collect();
        names.extend(way_up.filter_map(|part| part.name.as_deref()));
        names.reverse();
        (!names.is_empty()).then(|| names.join("."))
    }
}

struct TextChild<'s> {
    key: Option<ron::Value>,
    text: &'s str,
}

impl TextChild<'_> {
    fn name(&self) -> Option<&str> {
        match &self.key {
            Some(ron::Value::String(name)) => Some(name),
            _ => None,
        }
    }
}

/// The parts that are directly in a value. A number or a string has none, which the visitor reports as an error.
fn children<'s>(text: &'s str, options: &ron::Options) -> Vec<TextChild<'s>> {
    if !text.contains(['(', '[', '{']) {
        return Vec::new();
    }
    let Ok(mut parser) = ron::Deserializer::from_str_with_options(text, options) else {
        return Vec::new();
    };
    let lister = ChildLister(parser.extensions());
    parser.deserialize_any(lister).unwrap_or_default()
}

struct ChildLister(Extensions);

impl<'de> Visitor<'de> for ChildLister {
    type Value = Vec<TextChild<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value with parts")
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        // With this extension, the fields of the content stand directly in the brackets of `Some`.
        if self.0.contains(Extensions::UNWRAP_VARIANT_NEWTYPES) {
            return inner.deserialize_any(self);
        }
        let RawText(text) = RawText::deserialize(inner)?;
        Ok(vec![TextChild { key: None, text }])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some(RawText(text)) = elements.next_element()? {
            children.push(TextChild { key: None, text });
        }
        Ok(children)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some((key, RawText(text))) = entries.next_entry()? {
            let key = Some(key);
            children.push(TextChild { key, text });
        }
        Ok(children)
    }
}
