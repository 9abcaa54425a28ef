//! Names, groups, colours and descriptions of types, for people and tools.

mod color;
mod id;
mod name;

use std::any::{TypeId, type_name};

pub use color::Color;
pub(crate) use name::{portable_id, short_name};

use crate::util::per_type::PerType;

/// A type with metadata.
///
/// Every derive of this crate implements it, so `#[derive(Meta)]` is for types that have no other.
///
/// ```
/// # use ecs::prelude::*;
/// /// Moves things.
/// #[derive(Meta)]
/// #[meta(group = "Game/Physics", color = "#00c800", tags("core"))]
/// struct Physics;
///
/// assert_eq!(Physics::meta().description(), "Moves things.");
/// assert_eq!(Physics.type_meta().group(), ["Game", "Physics"]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no metadata",
    note = "add `#[derive(Meta)]` to `{Self}`"
)]
pub trait Meta {
    /// This type's metadata.
    fn meta() -> &'static TypeMeta;

    /// The metadata of this value's type.
    fn type_meta(&self) -> &'static TypeMeta {
        Self::meta()
    }
}

/// What `#[meta(...)]` and the doc comment say about a type.
#[derive(Debug)]
pub struct TypeMeta {
    name: String,
    declared_name: String,
    type_name: &'static str,
    group: Vec<&'static str>,
    color: Color,
    description: String,
    id: Option<String>,
    aliases: Vec<String>,
    portable_name: String,
    tags: &'static [&'static str],
    hidden: bool,
}

impl TypeMeta {
    /// The name to show: by default the type's own, with its generic arguments and no paths.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The full Rust path, as [`std::any::type_name`] gives it.
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// The path under which tools file the type, outermost first.
    pub fn group(&self) -> &[&'static str] {
        &self.group
    }

    /// Whether the type is in the group at `path`, such as `"Physics/Motion"`, or in one below it.
    pub fn is_in_group(&self, path: &str) -> bool {
        let wanted: Vec<&str> = segments(path).collect();
        self.group.starts_with(&wanted)
    }

    /// The colour to show; white by default.
    pub fn color(&self) -> Color {
        self.color
    }

    /// What the type is for; its doc comment by default.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The id that outlasts renaming. That of a generic type ends with its arguments.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The ids that the type has had before, which saves and prefab files may still use.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(String::as_str)
    }

    /// The id and the aliases.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.id().into_iter().chain(self.aliases())
    }

    /// Free-form labels.
    pub fn tags(&self) -> &[&'static str] {
        self.tags
    }

    /// Whether tools should leave the type out.
    pub fn is_hidden(&self) -> bool {
        self.hidden
    }

    /// The name as written in code, which is what error messages use.
    pub(crate) fn declared_name(&self) -> &str {
        &self.declared_name
    }

    /// As [`stable_name`](Self::stable_name), without the paths of generic arguments, which may be
    /// private and differ between platforms.
    pub(crate) fn portable_name(&self) -> &str {
        &self.portable_name
    }

    /// The id, or else the name.
    pub(crate) fn stable_name(&self) -> &str {
        self.id().unwrap_or(&self.declared_name)
    }
}

/// The metadata of a type that is defined at run time.
#[cfg(feature = "serde")]
pub(crate) struct DefinedMeta {
    pub id: &'static str,
    pub name: &'static str,
    pub group: &'static str,
    pub color: Color,
    pub description: &'static str,
    pub tags: &'static [&'static str],
    pub hidden: bool,
}

#[cfg(feature = "serde")]
impl From<DefinedMeta> for TypeMeta {
    /// The id stands in for the Rust name, which such a type lacks.
    fn from(meta: DefinedMeta) -> Self {
        Self {
            name: meta.name.to_owned(),
            declared_name: meta.id.to_owned(),
            type_name: meta.id,
            group: segments(meta.group).collect(),
            color: meta.color,
            description: meta.description.to_owned(),
            id: Some(meta.id.to_owned()),
            aliases: Vec::new(),
            portable_name: meta.id.to_owned(),
            tags: meta.tags,
            hidden: meta.hidden,
        }
    }
}

/// Splits a group's path at either kind of slash.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\'])
        .map(str::trim)
        .filter(|segment| !segment.is_empty())
}

/// The [`TypeMeta::portable_name`] of a type with this id and name.
fn portable_name(id: Option<&str>, declared_name: &str) -> String {
    match id {
        Some(id) => portable_id(id),
        None => declared_name.to_owned(),
    }
}

/// Joins the pieces of a doc comment, without the space that follows each `///`.
fn join_doc_lines(docs: &[&str]) -> String {
    let lines: Vec<&str> = docs
        .iter()
        .flat_map(|doc| doc.split('\n'))
        .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
        .collect();
    lines.join("\n").trim().to_owned()
}

/// Implements [`Meta`] for a type of the library's own, from fields of [`MetaSpec`].
macro_rules! built_in_meta {
    ($Type:ty $(, $field:ident: $value:expr)* $(,)?) => {
        impl $crate::meta::Meta for $Type {
            fn meta() -> &'static $crate::meta::TypeMeta {
                use $crate::meta::MetaSpec;
                MetaSpec { $($field: $value,)* ..MetaSpec::DEFAULT }.of::<Self>()
            }
        }
    };
}
pub(crate) use built_in_meta;

/// `#[meta(...)]` as it was written.
#[allow(missing_docs, reason = "the fields are the attribute's keys")]
pub struct MetaSpec {
    pub name: Option<&'static str>,
    pub group: &'static [&'static str],
    pub color: Color,
    pub description: &'static [&'static str],
    pub id: Option<&'static str>,
    pub aliases: &'static [&'static str],
    pub tags: &'static [&'static str],
    pub hidden: bool,
}

impl MetaSpec {
    /// The spec of a type that tools leave out.
    pub(crate) const HIDDEN: Self = Self {
        hidden: true,
        ..Self::DEFAULT
    };

    /// The spec of a type without the attribute.
    pub const DEFAULT: Self = Self {
        name: None,
        group: &[],
        color: Color::WHITE,
        description: &[],
        id: None,
        aliases: &[],
        tags: &[],
        hidden: false,
    };

    /// The metadata of `T`, made from this spec on first use.
    pub fn of<T: ?Sized + 'static>(&self) -> &'static TypeMeta {
        self.cached(TypeId::of::<T>(), type_name::<T>())
    }

    /// As [`of`](Self::of), for a generic type with one argument, whose own id goes into the type's.
    pub(crate) fn wrapping<T: 'static>(&self, argument: &TypeMeta) -> &'static TypeMeta {
        static ALL: PerType<TypeMeta> = PerType::new();
        ALL.get_or_init(TypeId::of::<T>(), &|| {
            let wrap = |argument_id| self.id.map(|own_id| format!("{own_id}<{argument_id}>"));
            let id = argument.id().and_then(wrap);
            let aliases = argument.aliases().filter_map(wrap).collect();
            let meta = self.resolve(type_name::<T>());
            let portable_name = portable_name(id.as_deref(), &meta.declared_name);
            TypeMeta {
                id,
                aliases,
                portable_name,
                ..meta
            }
        })
    }

    fn cached(&self, key: TypeId, type_name: &'static str) -> &'static TypeMeta {
        static ALL: PerType<TypeMeta> = PerType::new();
        ALL.get_or_init(key, &|| self.resolve(type_name))
    }

    /// Fills in the defaults for the type at the path `type_name`.
    pub fn resolve(&self, type_name: &'static str) -> TypeMeta {
        let declared_name = short_name(type_name);
        let with_arguments = |id: &str| id.to_owned() + &name::arguments(type_name);
        let id = self.id.map(with_arguments);
        TypeMeta {
            portable_name: portable_name(id.as_deref(), &declared_name),
            name: self.name.unwrap_or(&declared_name).to_owned(),
            declared_name,
            type_name,
            aliases: self.aliases.iter().copied().map(with_arguments).collect(),
            group: self.group.iter().copied().flat_map(segments).collect(),
            color: self.color,
            description: join_doc_lines(self.description),
            id,
            tags: self.tags,
            hidden: self.hidden,
        }
    }
}
