//! `save`, `version` and `migrate`, which components and relations share.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Ident, LitInt, Token, Type, WherePredicate};

use crate::attr::{self, Item};
use crate::errors::Errors;
use crate::input::Input;
use crate::meta;

pub const KEYS: [&str; 3] = ["save", "version", "migrate"];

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

/// A generic type is saved only with arguments that can be.
pub fn bounds(input: &Input, items: &[Item]) -> Option<WherePredicate> {
    let ecs = &input.ecs;
    items.iter().find(|item| item.name == "save")?;
    input.bound_if_generic(quote!(#ecs::__private::Saveable))
}

/// The statement that makes `__descriptor`'s type saveable through `method`, if it asks to be.
pub fn setting(
    input: &Input,
    items: &[Item],
    method: &str,
    errors: &mut Errors,
) -> Option<TokenStream> {
    let [save, version, migrate] = KEYS.map(|key| items.iter().find(|item| item.name == key));
    let Some(save) = save else {
        for item in version.iter().chain(&migrate) {
            errors.add(
                &item.key,
                format!("`{}` is about saves; add `save` beside it", item.name),
            );
        }
        return None;
    };
    save.flag(errors);
    if !attr::items(&input.attrs, "meta", &meta::KEYS, &mut Errors::default())
        .iter()
        .any(|item| item.name == "id")
    {
        let id = input.name.to_string().to_lowercase();
        errors.add(
            &save.key,
            format!(
                "saves know a type by its id, so that it can be renamed; add `#[meta(id = {id:?})]`"
            ),
        );
    }
    let current = version.map_or(Some(1), |version| version.positive_number(errors))?;
    let migrations: Vec<Migration> = migrate.map_or(Vec::new(), |item| {
        item.list("versions with their types", "1 = HealthV1", errors)
    });
    let mut seen = Vec::new();
    for Migration { version, .. } in &migrations {
        match version.base10_parse::<u32>() {
            Ok(old) if seen.contains(&old) => errors.add(
                version,
                format!("version {old} is migrated twice; remove one"),
            ),
            Ok(old) if (1..current).contains(&old) => seen.push(old),
            _ => errors.add(
                version,
                format!(
                    "this is not an earlier version than {current}; raise `version`, or correct it"
                ),
            ),
        }
    }
    let (ecs, method) = (&input.ecs, Ident::new(method, save.key.span()));
    let descriptor = Ident::new("__descriptor", Span::call_site());
    let migrations = migrations
        .iter()
        .map(|Migration { version, old }| quote_spanned!(old.span()=> .migrate::<#old>(#version)));
    let statement = quote_spanned!(save.key.span()=> #descriptor.#method(#ecs::__private::Versions::<Self>::new(#current) #(#migrations)*););
    Some(quote_spanned!(save.key.span()=> #ecs::__if_serde! { #statement }))
}
