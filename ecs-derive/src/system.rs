//! `#[derive(System)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, Data, Ident, Meta, Token, Type};

use crate::attr;
use crate::errors::{Errors, written};
use crate::input::{Input, label};

const PROCESSES: [(&str, &str); 7] = [
    ("post_inject", "PostInject"),
    ("pre_init", "PreInit"),
    ("init", "Init"),
    ("run", "Run"),
    ("post_run", "PostRun"),
    ("destroy", "Destroy"),
    ("post_destroy", "PostDestroy"),
];
const OTHER_KEYS: [&str; 7] = [
    "on", "run_if", "layer", "order", "entered", "updated", "left",
];

/// `Draw = draw`.
struct Handler {
    process: Type,
    method: Ident,
}

impl Parse for Handler {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let process = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok(Self {
            process,
            method: input.parse()?,
        })
    }
}

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    input.reject_lifetimes("a system", errors);
    input.reject_inner("system", errors);
    let mut calls = declarations(input, errors);
    calls.extend(injections(input, errors));
    let ecs = &input.ecs;
    let body = quote! {
        fn declare(__declaration: &mut #ecs::__private::Declaration<Self>) {
            #(__declaration.#calls;)*
        }
    };
    input.implement_static(
        quote!(System),
        input.bound_if_generic(quote!(::core::marker::Send)),
        body,
    )
}

/// Calls on the declaration for what `#[system(...)]` says, each without its receiver.
fn declarations(input: &Input, errors: &mut Errors) -> Vec<TokenStream> {
    let keys: Vec<_> = PROCESSES
        .iter()
        .map(|&(key, _)| key)
        .chain(OTHER_KEYS)
        .collect();
    let (ecs, errors_before) = (&input.ecs, errors.count());
    let (mut handlers, mut calls) = (Vec::<Handler>::new(), Vec::new());
    for item in attr::items(&input.attrs, "system", &keys, errors) {
        if let Some((_, process)) = PROCESSES.iter().find(|(key, _)| *key == item.name) {
            let process = Ident::new(process, Span::call_site());
            let method = match item.is_bare() {
                true => Some(item.key.clone()),
                false => item.value("no value, or the name of a method", "my_method", errors),
            };
            handlers.extend(method.map(|method| Handler {
                process: syn::parse_quote!(#ecs::#process),
                method,
            }));
            continue;
        }
        let call = match item.name {
            "on" => {
                handlers.extend(item.list("processes with their methods", "Draw = draw", errors));
                None
            }
            "entered" | "updated" | "left" => {
                let trigger = Ident::new(
                    &(item.name[..1].to_uppercase() + &item.name[1..]),
                    Span::call_site(),
                );
                let aspects = item.list::<Type>("aspects", "Movers", errors).into_iter();
                calls.extend(
                    aspects.map(|aspect| quote!(reacts_to::<#aspect>(#ecs::Trigger::#trigger))),
                );
                continue;
            }
            "run_if" => {
                let method = item.value::<Ident>("the name of a method", "should_run", errors);
                method.map(|method| quote_spanned!(method.span()=> run_if(Self::#method)))
            }
            "layer" => item
                .expression(|_| false, "a `Layer`", "Layer::END", errors)
                .map(|layer| quote!(layer(#layer))),
            _ => item.order(errors).map(|order| quote!(order(#order))),
        };
        calls.extend(call);
    }
    if handlers.is_empty() && errors.count() == errors_before {
        let message = "this system takes part in no process; name its methods, as in `#[system(run)]`, \
                       `#[system(init, run)]` or `#[system(on(Draw = draw))]`";
        errors.add(&input.name, message);
    }
    for (at, Handler { process, method }) in handlers.iter().enumerate() {
        if handlers[..at]
            .iter()
            .any(|earlier| written(&earlier.process) == written(process))
        {
            errors.add(
                method,
                format!(
                    "process `{}` has a method already; call this one from that",
                    written(process)
                ),
            );
        }
        calls.push(quote_spanned!(method.span()=> on::<#process, _, _>(Self::#method)));
    }
    calls
}

fn injections(input: &Input, errors: &mut Errors) -> Vec<TokenStream> {
    let is_inject = |attribute: &&Attribute| attribute.path().is_ident("inject");
    let inside_enum: Vec<&Attribute> = match &input.data {
        Data::Enum(data) => data
            .variants
            .iter()
            .flat_map(|variant| &variant.fields)
            .flat_map(|field| &field.attrs)
            .collect(),
        _ => Vec::new(),
    };
    for attribute in input.attrs.iter().chain(inside_enum).filter(is_inject) {
        errors.add(
            attribute,
            "`#[inject]` goes on a field of a struct, whose type is `Injected<T>`",
        );
    }
    let Data::Struct(data) = &input.data else {
        return Vec::new();
    };
    let mut calls = Vec::new();
    for (member, field) in data.fields.members().zip(&data.fields) {
        let (mut attributes, ty) = (field.attrs.iter().filter(is_inject), &field.ty);
        let Some(attribute) = attributes.next() else {
            if is_injected(ty) {
                errors.add(
                    ty,
                    format!(
                        "nothing would fill field `{}`; put `#[inject]` above it",
                        label(&member)
                    ),
                );
            }
            continue;
        };
        if !matches!(attribute.meta, Meta::Path(_)) {
            errors.add(
                attribute,
                "`#[inject]` takes no arguments; for an optional value, use `Option<Injected<T>>`",
            );
        }
        attributes.for_each(|again| errors.add(again, "`#[inject]` is given twice; remove one"));
        let (name, field) = (label(&member), quote!(|__system| &mut __system.#member));
        calls.push(quote_spanned!(ty.span()=> inject::<#ty>(#name, #field)));
    }
    calls
}

/// Whether the type is spelled `Injected<..>` or `Option<Injected<..>>`.
fn is_injected(ty: &Type) -> bool {
    match crate::aspect::wrapper(ty) {
        Some((name, inner)) if name == "Option" => inner.is_some_and(is_injected),
        Some((name, inner)) => name == "Injected" && inner.is_some(),
        None => false,
    }
}
