//! The mistakes in an aspect that its text shows.

use syn::{Lifetime, Type};

use super::Model;
use super::spelling::{COMPONENT_TERMS, ComponentTerm, ungrouped, wrapper};
use crate::errors::{Errors, written};
use crate::input::label;
use crate::lifetime;

const SYSTEM_PARAMETERS: [&str; 11] = [
    "EventReader",
    "EventWriter",
    "Collected",
    "Res",
    "ResMut",
    "Commands",
    "Local",
    "Lent",
    "LentRef",
    "Injected",
    "Single",
];

pub fn check(model: &Model<'_>, errors: &mut Errors) {
    if let Some(lifetime) = one_lifetime(model, errors) {
        for field in &model.fields {
            term(&field.syntax.ty, lifetime, errors);
        }
    }
    reserved_names(model, errors);
    aliasing(model, errors);
    contradictions(model, errors);
}

/// A field's type that has a reference without a lifetime. rustc reports each, with the right advice.
pub fn refused_by_rustc<'a>(model: &Model<'a>) -> Option<&'a Type> {
    let is_elided = |ty: &Type| matches!(ungrouped(ty), Type::Reference(reference) if reference.lifetime.is_none());
    let generics = &model.input.generics;
    let mut types = model.fields.iter().map(|field| &field.syntax.ty);
    let found = types.find(|ty| matches!(wrapper(ty), Some((_, Some(inner))) if is_elided(inner)));
    found.filter(|_| generics.params.len() == generics.lifetimes().count())
}

fn one_lifetime<'a>(model: &Model<'a>, errors: &mut Errors) -> Option<&'a Lifetime> {
    let name = &model.input.name;
    let mut lifetimes = model.input.generics.lifetimes();
    match (lifetimes.next(), lifetimes.next()) {
        _ if model.fields.is_empty() => {
            let message = format!(
                "an aspect needs a field; write `struct {name}<'w> {{ all: Entities<'w> }}`"
            );
            errors.add(name, message);
        }
        (Some(only), None) => return Some(&only.lifetime),
        (Some(_), Some(second)) => errors.add(
            second,
            "an aspect has one lifetime, that of the world; use the first for every field",
        ),
        (None, _) => {
            let message = format!(
                "an aspect borrows the world, so it needs a lifetime; write `struct {name}<'w>`, with \
                 terms such as `Inc<&'w Position>`"
            );
            errors.add(name, message);
        }
    }
    None
}

fn term(ty: &Type, lifetime: &Lifetime, errors: &mut Errors) {
    let not_a_term = |advice: String| format!("`{}` is not a term; {advice}", written(ty));
    let message = match (ungrouped(ty), wrapper(ty)) {
        (Type::Reference(_), _) => not_a_term(format!("write `Inc<{}>`", written(ty))),
        (_, Some((name, Some(inner @ Type::Reference(_))))) if name == "Option" => {
            not_a_term(format!("write `Opt<{}>`", written(inner)))
        }
        (_, Some((name, _))) if SYSTEM_PARAMETERS.iter().any(|known| name == known) => not_a_term(
            "make it a parameter of the system, or bundle both with `#[derive(SystemParam)]`"
                .to_owned(),
        ),
        (_, Some((name, Some(inner))))
            if COMPONENT_TERMS.iter().any(|known| name == known)
                && !lifetime::mentions(inner, lifetime) =>
        {
            let component = ComponentTerm::of(ty).map_or(inner, |term| term.component);
            let message = format!(
                "`{name}` takes a reference with the aspect's lifetime; write `{name}<&{lifetime} {0}>` to \
                 read, or `{name}<&{lifetime} mut {0}>` to write",
                written(component)
            );
            return errors.add(inner, message);
        }
        _ if lifetime::mentions(ty, lifetime) => return,
        _ => not_a_term(format!(
            "for a component, write `Inc<&{lifetime} {}>`, or likewise `Exc`, `Opt` or `AnyOf`",
            written(ty)
        )),
    };
    errors.add(ty, message);
}

fn reserved_names(model: &Model<'_>, errors: &mut Errors) {
    for field in model
        .fields
        .iter()
        .filter(|field| label(&field.member) == "entity")
    {
        errors.add(
            &field.member,
            "each row has an `entity` field already; rename this one, or remove it",
        );
    }
}

fn component_terms<'a>(model: &Model<'a>) -> Vec<(String, &'a Type, ComponentTerm<'a>)> {
    let own = model.fields.iter().filter(|field| !field.is_combined);
    own.filter_map(|field| {
        Some((
            label(&field.member),
            &field.syntax.ty,
            ComponentTerm::of(&field.syntax.ty)?,
        ))
    })
    .collect()
}

fn aliasing(model: &Model<'_>, errors: &mut Errors) {
    let mut terms = component_terms(model);
    terms.retain(|(.., term)| term.borrows_values());
    for (at, (_, ty, term)) in terms.iter().enumerate() {
        let aliases = |other: &ComponentTerm<'_>| {
            // With an `Exc` and an `Inc`, the contradiction is the better error.
            let contradicts = (other.name == "Exc") != (term.name == "Exc")
                && other.name != "Opt"
                && term.name != "Opt";
            written(other.component) == written(term.component)
                && (other.is_mutable || term.is_mutable)
                && !contradicts
        };
        if let Some((earlier, ..)) = terms[..at].iter().find(|(.., other)| aliases(other)) {
            let message = format!(
                "field `{earlier}` borrows `{}` already, and one of the two is `&mut`; remove this \
                 field, as `{earlier}[entity]` reaches any entity's value",
                written(term.component)
            );
            errors.add(ty, message);
        }
    }
}

fn contradictions(model: &Model<'_>, errors: &mut Errors) {
    let terms = component_terms(model);
    let declared = model
        .conditions
        .iter()
        .filter(|(key, _)| key != "removed" && key != "any_changed")
        .map(|(key, component)| (key == "exc", component, component));
    let filters = terms.iter().filter(|(.., term)| {
        ["Opt", "AnyChanged", "Removed"]
            .iter()
            .all(|name| term.name != name)
    });
    let conditions: Vec<_> = declared
        .chain(filters.map(|(_, ty, term)| (term.name == "Exc", term.component, *ty)))
        .collect();
    for (at, &(excludes, component, at_fault)) in conditions.iter().enumerate() {
        let name = written(component);
        if conditions[..at]
            .iter()
            .any(|&(other_excludes, other, _)| other_excludes != excludes && written(other) == name)
        {
            errors.add(at_fault, format!("`{name}` is both included and excluded; remove one of the two, or use `Opt` to allow both"));
        }
    }
}
