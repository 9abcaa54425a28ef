//! What every derive needs to know about its type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Fields, Generics, Ident, LitStr, Path, Visibility};
use syn::{WherePredicate, parse_quote};

use crate::attr;
use crate::errors::Errors;
use crate::lifetime;

#[derive(Clone)]
pub struct Input {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub name: Ident,
    /// The type's own, with `'static` on each type parameter.
    pub generics: Generics,
    pub data: Data,
    /// The path to the runtime crate.
    pub ecs: Path,
}

impl Input {
    pub fn new(mut syntax: DeriveInput, errors: &mut Errors) -> Self {
        let mut ecs = parse_quote!(::ecs);
        for item in attr::items(&syntax.attrs, "ecs", &["crate"], errors) {
            let quoted = item
                .try_value::<LitStr>()
                .and_then(|text| text.parse().ok());
            ecs = quoted
                .or_else(|| item.value("a path", "my_engine::ecs", errors))
                .unwrap_or(ecs);
        }
        let parameters: Vec<_> = syntax
            .generics
            .type_params()
            .map(|param| param.ident.clone())
            .collect();
        let bounds = parameters
            .iter()
            .map(|param| -> WherePredicate { parse_quote!(#param: 'static) });
        syntax
            .generics
            .make_where_clause()
            .predicates
            .extend(bounds);
        let input = Self {
            attrs: syntax.attrs,
            vis: syntax.vis,
            name: syntax.ident,
            generics: syntax.generics,
            data: syntax.data,
            ecs,
        };
        input.reject_inner("meta", errors);
        input.reject_inner("ecs", errors);
        input
    }

    /// The type with its parameters.
    pub fn ty(&self) -> TokenStream {
        let (name, (_, arguments, _)) = (&self.name, self.generics.split_for_impl());
        quote!(#name #arguments)
    }

    /// `tokens`, with each of the type's lifetimes replaced by `replacement`.
    pub fn with_lifetime(&self, tokens: impl ToTokens, replacement: &str) -> TokenStream {
        let replace = |tokens, param: &syn::LifetimeParam| {
            lifetime::replace(tokens, &param.lifetime, replacement)
        };
        self.generics
            .lifetimes()
            .fold(tokens.into_token_stream(), replace)
    }

    /// `impl<..> Trait for Type<..> where ..`, with further bounds.
    pub fn impl_header(
        &self,
        of: TokenStream,
        bounds: impl IntoIterator<Item = WherePredicate>,
    ) -> TokenStream {
        let mut generics = self.generics.clone();
        generics.make_where_clause().predicates.extend(bounds);
        let ((parameters, _, where_clause), ty, ecs) =
            (generics.split_for_impl(), self.ty(), &self.ecs);
        quote!(impl #parameters #ecs::#of for #ty #where_clause)
    }

    /// An impl of a trait that needs `'static`, which holds even after `reject_lifetimes` has failed.
    pub fn implement_static(
        &self,
        of: TokenStream,
        bounds: impl IntoIterator<Item = WherePredicate>,
        body: TokenStream,
    ) -> TokenStream {
        let header = self.impl_header(of, self.static_lifetimes().chain(bounds));
        quote!(#[automatically_derived] #header { #body })
    }

    pub fn static_lifetimes(&self) -> impl Iterator<Item = WherePredicate> {
        let lifetimes = self.generics.lifetimes().map(|param| &param.lifetime);
        lifetimes.map(|lifetime| parse_quote!(#lifetime: 'static))
    }

    /// `Self: bound`, if the type is generic. A concrete type is better checked where it is used.
    pub fn bound_if_generic(&self, bound: TokenStream) -> Option<WherePredicate> {
        let ty = self.ty();
        (!self.generics.params.is_empty()).then(|| parse_quote!(#ty: #bound))
    }

    pub fn mentions_type_parameter(&self, tokens: impl ToTokens) -> bool {
        let types = self.generics.type_params().map(|param| &param.ident);
        let mut names = types.chain(self.generics.const_params().map(|param| &param.ident));
        names.any(|name| lifetime::mentions_ident(tokens.to_token_stream(), name))
    }

    pub fn reject_lifetimes(&self, what: &str, errors: &mut Errors) {
        if let Some(param) = self.generics.lifetimes().next() {
            let message = format!(
                "{what} must be `'static`, so it cannot borrow; own the data, or share it with an `Arc`"
            );
            errors.add(param, message);
        }
    }

    /// The fields, if this is a struct. `content` completes "it must be a struct ...".
    pub fn struct_fields(&self, what: &str, content: &str, errors: &mut Errors) -> Option<&Fields> {
        let (keyword, kind) = match &self.data {
            Data::Struct(data) => {
                // The `unsafe` impls repeat each type, and a macro could mean another each time.
                let mut with_macros = data
                    .fields
                    .iter()
                    .filter(|field| lifetime::calls_macro(field.ty.to_token_stream()));
                let Some(field) = with_macros.next() else {
                    return Some(&data.fields);
                };
                errors.add(&field.ty, format!("a field of {what} cannot have a macro in its type; name the type with an alias"));
                return None;
            }
            Data::Enum(data) => (data.enum_token.to_token_stream(), "an enum"),
            Data::Union(data) => (data.union_token.to_token_stream(), "a union"),
        };
        errors.add(
            keyword,
            format!("{what} cannot be {kind}; it must be a struct {content}"),
        );
        None
    }

    /// Reports each `#[name]` on a field or a variant.
    pub fn reject_inner(&self, name: &str, errors: &mut Errors) {
        let inner: Vec<&Vec<Attribute>> = match &self.data {
            Data::Struct(data) => data.fields.iter().map(|field| &field.attrs).collect(),
            Data::Union(data) => data.fields.named.iter().map(|field| &field.attrs).collect(),
            Data::Enum(data) => (data.variants.iter())
                .flat_map(|variant| {
                    variant
                        .fields
                        .iter()
                        .map(|field| &field.attrs)
                        .chain([&variant.attrs])
                })
                .collect(),
        };
        for attribute in inner
            .into_iter()
            .flatten()
            .filter(|attribute| attribute.path().is_ident(name))
        {
            errors.add(
                attribute,
                format!(
                    "`#[{name}(...)]` describes a whole type; move it above `{}`",
                    self.name
                ),
            );
        }
    }
}

/// A field's name or position as a person reads it.
pub fn label(member: &syn::Member) -> String {
    member
        .to_token_stream()
        .to_string()
        .trim_start_matches("r#")
        .to_owned()
}
