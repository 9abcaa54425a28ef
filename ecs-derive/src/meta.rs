//! `#[meta(...)]`, which every derive accepts.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Ident, LitInt, LitStr, Meta, Path, Token};

use crate::attr::{self, Item};
use crate::errors::Errors;
use crate::input::Input;
use crate::save;

pub const KEYS: [&str; 8] = [
    "name",
    "group",
    "color",
    "description",
    "id",
    "alias",
    "tags",
    "hidden",
];

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    let ecs = &input.ecs;
    let mut description = doc_lines(input);
    let (mut fields, mut checks) = (Vec::new(), Vec::new());
    let (items, mut aliases) = (attr::items(&input.attrs, "meta", &KEYS, errors), Vec::new());
    let id_of_save = save::id(input);
    let mut id = None;
    for item in &items {
        let mut text = |example| item.value::<LitStr>("a string", example, errors);
        match item.name {
            "name" => fields.extend(
                text("\"Hit points\"").map(|name| quote!(name: #ecs::__private::Some(#name))),
            ),
            "description" => {
                description = text("\"What it is for.\"")
                    .iter()
                    .map(|text| quote!(#text))
                    .collect()
            }
            "id" => id = text("\"health\""),
            "alias" => {
                let alias = text("\"old_id\"");
                checks.extend(alias.as_ref().map(|alias| check_id(alias, ecs)));
                aliases.extend(alias);
                if id_of_save.is_none() && items.iter().all(|other| other.name != "id") {
                    errors.add(
                        &item.key,
                        "`alias` is an earlier id; add the present one, as `id = \"..\"`",
                    );
                }
            }
            "group" if !item.is_list() => {
                fields.extend(text("\"Physics/Motion\"").map(|path| quote!(group: &[#path])))
            }
            "group" | "tags" => {
                let (key, list) = (
                    Ident::new(item.name, proc_macro2::Span::call_site()),
                    item.list::<LitStr>("strings", "\"one\", \"two\"", errors),
                );
                fields.push(quote!(#key: &[#(#list),*]));
            }
            "color" => fields
                .extend(color(item, ecs, &mut checks, errors).map(|color| quote!(color: #color))),
            _ => {
                item.flag(errors);
                fields.push(quote!(hidden: true));
            }
        }
    }
    if let (Some(id), Some(other)) = (&id, &id_of_save)
        && id.value() != other.value()
    {
        let message = format!(
            "`save` gives the type the id {:?}; remove one of the two",
            other.value()
        );
        errors.add(id, message);
    }
    if let Some(id) = id.or(id_of_save) {
        checks.push(check_id(&id, ecs));
        fields.push(quote!(id: #ecs::__private::Some(#id)));
    }
    if !aliases.is_empty() {
        fields.push(quote!(aliases: &[#(#aliases),*]));
    }
    let (header, key) = (
        input.impl_header(quote!(Meta), []),
        input.with_lifetime(input.ty(), "static"),
    );
    quote! {
        #(#checks)*
        #[automatically_derived]
        #header {
            #[allow(clippy::needless_update)]
            fn meta() -> &'static #ecs::TypeMeta {
                #ecs::__private::MetaSpec {
                    description: &[#(#description),*],
                    #(#fields,)*
                    ..#ecs::__private::MetaSpec::DEFAULT
                }
                .of::<#key>()
            }
        }
    }
}

fn doc_lines(input: &Input) -> Vec<TokenStream> {
    let line = |attribute: &syn::Attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => {
            Some(quote::ToTokens::to_token_stream(&doc.value))
        }
        _ => None,
    };
    input.attrs.iter().filter_map(line).collect()
}

/// The rules for ids and colours live in the runtime, so they are checked in a constant.
fn check(literal: &LitStr, holds: TokenStream, message: &str) -> TokenStream {
    let message = message.replace('{', "{{").replace('}', "}}");
    quote_spanned!(literal.span()=> const _: () = ::core::assert!(#holds, #message);)
}

fn check_id(id: &LitStr, ecs: &Path) -> TokenStream {
    let message = format!(
        "{:?} is not a valid id; it must not be empty, or have whitespace, `,`, `<` or `>`",
        id.value()
    );
    check(id, quote!(#ecs::TypeMeta::is_valid_id(#id)), &message)
}

fn color(
    item: &Item,
    ecs: &Path,
    checks: &mut Vec<TokenStream>,
    errors: &mut Errors,
) -> Option<TokenStream> {
    if let Some(text) = item.try_value::<LitStr>() {
        let message = format!(
            "{:?} is not a colour; write a name that `Color::parse` lists, such as \"red\", or \
             \"#ff0000\", or `rgb(255, 0, 0)`",
            text.value()
        );
        checks.push(check(
            &text,
            quote!(#ecs::Color::parse(#text).is_some()),
            &message,
        ));
        return Some(quote!(#ecs::Color::parse(#text).unwrap_or(#ecs::Color::WHITE)));
    }
    let Rgb(channels) = item.value(
        "a name, \"#rrggbb\" or three channels",
        "rgb(0, 200, 0)",
        errors,
    )?;
    let errors_before = errors.count();
    for channel in channels
        .iter()
        .filter(|channel| channel.base10_parse::<u8>().is_err())
    {
        errors.add(channel, "a colour channel goes from 0 to 255");
    }
    (errors.count() == errors_before).then(|| quote!(#ecs::Color::rgb(#channels)))
}

struct Rgb(Punctuated<LitInt, Token![,]>);

impl Parse for Rgb {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (name, content): (Ident, _);
        name = input.parse()?;
        syn::parenthesized!(content in input);
        let channels = Punctuated::parse_terminated(&content)?;
        match name == "rgb" && channels.len() == 3 {
            true => Ok(Self(channels)),
            false => Err(input.error("not three channels")),
        }
    }
}
