//! What can be told about a type from how it is written.
//!
//! This only makes errors earlier and clearer. Whatever an alias hides is left to the trait bounds,
//! and to the checks that run when a pipeline is built.

use syn::{GenericArgument, Ident, PathArguments, Type};

pub const COMPONENT_TERMS: [&str; 8] = [
    "Inc",
    "Exc",
    "Opt",
    "AnyOf",
    "Added",
    "Changed",
    "AnyChanged",
    "Removed",
];

pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        other => other,
    }
}

/// The last name in a path type, and its first type argument.
pub fn wrapper(ty: &Type) -> Option<(&Ident, Option<&Type>)> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(bracketed) = &last.arguments else {
        return Some((&last.ident, None));
    };
    let first_type = bracketed.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ungrouped(ty)),
        _ => None,
    });
    Some((&last.ident, first_type))
}

/// A term such as `Inc<&'w mut Position>`.
pub struct ComponentTerm<'a> {
    pub name: &'a Ident,
    pub is_mutable: bool,
    pub component: &'a Type,
}

impl<'a> ComponentTerm<'a> {
    pub fn of(ty: &'a Type) -> Option<Self> {
        let (name, Some(Type::Reference(reference))) = wrapper(ty)? else {
            return None;
        };
        COMPONENT_TERMS
            .iter()
            .any(|term| name == term)
            .then_some(Self {
                name,
                is_mutable: reference.mutability.is_some(),
                component: &reference.elem,
            })
    }

    pub fn borrows_values(&self) -> bool {
        self.is_mutable || ["Inc", "Opt", "AnyOf"].iter().any(|name| self.name == name)
    }
}

pub fn is_read_only(ty: &Type) -> bool {
    match ComponentTerm::of(ty) {
        Some(term) => !term.is_mutable,
        None => wrapper(ty)
            .is_some_and(|(name, _)| name == "Read" || name == "Matching" || name == "Entities"),
    }
}
