//! One error for a field that only rustc can tell is no term, such as `Inc<&NotAComponent>`.
//!
//! The generated code names each field's type about ten times. So one constant checks the types, and
//! the rest reach them through an alias that depends on it. If the constant fails, the alias is an
//! error type, about which rustc says no more.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use super::Model;

fn name(model: &Model<'_>) -> Ident {
    format_ident!("__Checked{}", model.input.name.unraw().to_string())
}

pub fn declare(model: &Model<'_>) -> TokenStream {
    let (input, name) = (model.input, name(model));
    let types = model.fields.iter().map(|field| &field.syntax.ty);
    let concrete = types.filter(|ty| !input.mentions_type_parameter(ty));
    let (checked, ecs) = (
        concrete.map(|ty| input.with_lifetime(ty, "static")),
        &input.ecs,
    );
    quote!(type #name = [(); #(#ecs::__private::check_aspect::<#checked>() |)* 0];)
}

pub fn field_types(model: &Model<'_>) -> Vec<TokenStream> {
    let (ecs, name) = (&model.input.ecs, name(model));
    let types = model.fields.iter().map(|field| &field.syntax.ty);
    types
        .map(|ty| quote!(<#name as #ecs::__private::Gate>::Pass<#ty>))
        .collect()
}
