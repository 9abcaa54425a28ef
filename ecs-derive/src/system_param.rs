//! `#[derive(SystemParam)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Index, Type, TypeParamBound, WherePredicate};

use crate::aspect::wrapper;
use crate::errors::{Errors, as_type, written};
use crate::input::{Input, label};

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    let errors_before = errors.count();
    let fields = input.struct_fields(
        "a bundle of parameters",
        "whose fields are system parameters",
        errors,
    );
    if let Some(second) = input.generics.lifetimes().nth(1) {
        errors.add(
            second,
            "a bundle of parameters has at most one lifetime; use the first for every field",
        );
    }
    for field in fields.into_iter().flatten() {
        if let Some(parameter) = bare_parameter(&field.ty, input) {
            let lifetime = input
                .generics
                .lifetimes()
                .next()
                .map(|param| param.lifetime.to_string());
            let declare = if lifetime.is_none() {
                ", and give the struct that lifetime"
            } else {
                ""
            };
            let lifetime = lifetime.unwrap_or("'w".to_owned());
            errors.add(parameter, format!("`{parameter}` borrows the world anew in each call; write `{parameter}::Param<{lifetime}>`{declare}"));
        }
    }
    let (ecs, vis, ty) = (&input.ecs, &input.vis, input.ty());
    let private = quote!(#ecs::__private);
    let implement =
        |param: TokenStream, state: TokenStream, init: TokenStream, fetch: TokenStream| {
            let header = input.impl_header(quote!(SystemParam), []);
            quote! {
                #[automatically_derived]
                unsafe #header {
                    type Param<'__w> = #param;
                    type State = #state;

                    fn init_state(__setup: &mut #private::Setup<'_>) -> Self::State {
                        #init
                    }

                    #[inline]
                    unsafe fn fetch<'__w>(
                        __state: &'__w mut Self::State,
                        __context: #private::Context<'__w>,
                    ) -> #private::Result<Self::Param<'__w>, #private::Unavailable> {
                        #fetch
                    }
                }
            }
        };
    let (None, Some(fields)) = (errors.as_value(errors_before), fields) else {
        let error = errors.as_value(errors_before).unwrap_or_default();
        return implement(as_type(&error), as_type(&error), error.clone(), error);
    };

    let members: Vec<_> = fields.members().collect();
    let (labels, positions) = (
        members.iter().map(label),
        (0..members.len()).map(Index::from),
    );
    let types_with = |lifetime| {
        fields
            .iter()
            .map(move |field| input.with_lifetime(&field.ty, lifetime))
    };
    let (types, static_types, fetched_types) = (
        fields.iter().map(|field| &field.ty),
        types_with("static"),
        types_with("__w"),
    );
    let (name, generics) = (&input.name, &input.generics);
    let (_, arguments, where_clause) = generics.split_for_impl();
    let implementation = implement(
        input.with_lifetime(&ty, "__w"),
        input.with_lifetime(quote!(__State #arguments), "static"),
        quote!(__State(#(__setup.field::<#static_types>(#labels),)* #private::PhantomData)),
        quote!(#private::Ok(#name {
            #(#members: unsafe { <#fetched_types as #ecs::SystemParam>::fetch(&mut __state.#positions, __context) }?),*
        })),
    );
    // A struct of its own, so that a public bundle can have private field types.
    quote! {
        const _: () = {
            #[doc(hidden)]
            #vis struct __State #generics (
                #(<#types as #ecs::SystemParam>::State,)*
                #private::PhantomData<fn() -> #ty>,
            ) #where_clause;

            #implementation
        };
    }
}

/// The type parameter that `ty` is, perhaps in an `Option`, if nothing could say that it borrows nothing.
fn bare_parameter<'a>(ty: &'a Type, input: &Input) -> Option<&'a Ident> {
    let name = match wrapper(ty)? {
        (name, Some(inner)) if name == "Option" => return bare_parameter(inner, input),
        (name, _) if *name == written(ty) => name,
        _ => return None,
    };
    let declared = input
        .generics
        .type_params()
        .find(|param| param.ident == *name)?;
    let predicates = input
        .generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let in_where = predicates.flat_map(|predicate| match predicate {
        WherePredicate::Type(predicate) => Some(&predicate.bounds),
        _ => None,
    });
    let is_usual = |bound: &TypeParamBound| {
        let bound = written(bound);
        let last = bound.rsplit("::").next().unwrap_or_default();
        ["SystemParam", "Aspect", "Send", "Sync", "'static"].contains(&last)
    };
    (declared.bounds.iter().chain(in_where.flatten()))
        .all(is_usual)
        .then_some(name)
}
