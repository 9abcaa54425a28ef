//! `save`, `transient`, `version` and `migrate`, which components and relations share.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Ident, LitBool, LitInt, LitStr, Token, Type, WherePredicate};

use crate::attr::{self, Item};
use crate::errors::Errors;
use crate::input::Input;

pub const KEYS: [&str; 4] = ["save", "transient", "version", "migrate"];

/// `1 = HealthV1`.
struct Migration {
    version: LitInt,
    old: Type,
}

impl Parse for Migration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let version = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok(Self {
            version,
            old: input.parse()?,
        })
    }
}

/// The `save` key, unless it is absent or `false`.
fn asks_to_save(items: &[Item]) -> Option<&Item> {
    let save = items.iter().find(|item| item.name == "save")?;
    let is_refused = save.try_value::<LitBool>().is_some_and(|flag| !flag.value);
    (!is_refused).then_some(save)
}

pub fn is_saved(items: &[Item]) -> bool {
    asks_to_save(items).is_some()
}

/// The id that `save = "health"` gives a component or a relation.
pub fn id(input: &Input) -> Option<LitStr> {
    ["component", "relation"].into_iter().find_map(|attribute| {
        // The type's own derive reports any mistakes in the attribute.
        let items = attr::items(&input.attrs, attribute, &["save"], &mut Errors::default());
        items.first()?.try_value()
    })
}

/// A generic type is saved only with arguments that can be.
pub fn bounds(input: &Input, items: &[Item]) -> Option<WherePredicate> {
    let ecs = &input.ecs;
    asks_to_save(items)?;
    input.bound_if_generic(quote!(#ecs::__private::Saveable))
}

/// What kind of type is saved, which decides how its descriptor is told.
#[derive(Clone, Copy)]
pub enum Saved {
    Component,
    Tag,
    Relation,
}

/// The statement that tells `__descriptor` what snapshots and saves do with its type, if the type says.
pub fn setting(
    input: &Input,
    items: &[Item],
    saved: Saved,
    errors: &mut Errors,
) -> Option<TokenStream> {
    let [save, transient, version, migrate] =
        KEYS.map(|key| items.iter().find(|item| item.name == key));
    if let Some(transient) = transient {
        transient.flag(errors);
        if save.is_some() {
            let message = "saves leave a `transient` type out, so it cannot have `save`; remove \
                           one of the two";
            errors.add(&transient.key, message);
        }
    }
    if let Some(save) = asks_to_save(items) {
        check_id(input, save, errors);
        return saving(input, save, [version, migrate], saved, errors);
    }
    for item in version.iter().chain(&migrate) {
        let message = format!("`{}` is about saves; add `save` beside it", item.name);
        errors.add(&item.key, message);
    }
    if transient.is_some() {
        return Some(quote!(__descriptor.transient();));
    }
    save.map(|_| quote!(__descriptor.unsaved();))
}

fn check_id(input: &Input, save: &Item, errors: &mut Errors) {
    if save.try_value::<LitStr>().is_some() {
        return;
    }
    let example = format!("{:?}", input.name.to_string().to_lowercase());
    if !save.is_bare() && save.try_value::<LitBool>().is_none() {
        save.reject("the type's id, or `false`", &example, errors);
        return;
    }
    if attr::items(&input.attrs, "meta", &["id"], &mut Errors::default()).is_empty() {
        let message = format!(
            "saves know a type by its id, so that it can be renamed; write `save = {example}`"
        );
        errors.add(&save.key, message);
    }
}

fn saving(
    input: &Input,
    save: &Item,
    [version, migrate]: [Option<&Item>; 2],
    saved: Saved,
    errors: &mut Errors,
) -> Option<TokenStream> {
    let current = match version {
        Some(version) => version.positive_number(errors)?,
        None => 1,
    };
    let migrations = migrate.map_or(Vec::new(), |item| migrations(item, current, errors));
    let migrations = migrations
        .iter()
        .map(|Migration { version, old }| quote_spanned!(old.span()=> .migrate::<#old>(#version)));

    // Errors point at `save`, but the variable must be the one that the rest of the derive has made.
    let span = save.key.span();
    let descriptor = Ident::new("__descriptor", Span::call_site());
    let ecs = &input.ecs;
    let versions =
        quote_spanned!(span=> #ecs::__private::Versions::<Self>::new(#current) #(#migrations)*);
    let statement = match saved {
        Saved::Component => quote_spanned!(span=> #descriptor.save(#versions);),
        Saved::Tag => quote_spanned!(span=> #descriptor.save_tag();),
        Saved::Relation => quote_spanned!(span=> #descriptor.save_links(#versions);),
    };
    Some(quote_spanned!(span=> #ecs::__if_serde! { #statement }))
}

fn migrations(item: &Item, current: u32, errors: &mut Errors) -> Vec<Migration> {
    let migrations: Vec<Migration> = item.list("versions with their types", "1 = HealthV1", errors);
    let mut seen = Vec::new();
    for Migration { version, .. } in &migrations {
        match version.base10_parse::<u32>() {
            Ok(old) if seen.contains(&old) => {
                let message = format!("version {old} is migrated twice; remove one");
                errors.add(version, message);
            }
            Ok(old) if (1..current).contains(&old) => seen.push(old),
            _ => {
                let message = format!(
                    "this is not an earlier version than {current}; raise `version`, or correct it"
                );
                errors.add(version, message);
            }
        }
    }
    migrations
}
