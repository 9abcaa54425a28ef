//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Fields, parse_quote};

use crate::errors::{Errors, written};
use crate::input::Input;

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    let errors_before = errors.count();
    input.reject_lifetimes("a bundle", errors);
    let fields = input.struct_fields("a bundle", "of components or bundles", errors);
    let fields = fields
        .filter(|_| errors.count() == errors_before)
        .unwrap_or(&Fields::Unit);
    let (members, types): (Vec<_>, Vec<_>) = fields
        .members()
        .zip(fields.iter().map(|field| &field.ty))
        .unzip();
    for (at, ty) in types.iter().enumerate() {
        let name = written(ty);
        if name != "()" && types[..at].iter().any(|earlier| written(earlier) == name) {
            errors.add(
                ty,
                format!(
                    "`{name}` is in this bundle twice; an entity has at most one of each component"
                ),
            );
        }
    }

    let ecs = &input.ecs;
    let generic = types.iter().filter(|ty| input.mentions_type_parameter(ty));
    let bounds = generic.map(|ty| parse_quote!(#ty: #ecs::Bundle));
    let header = input.impl_header(quote!(Bundle), bounds.chain(input.static_lifetimes()));
    let taken = errors.as_value(errors_before);
    let taken = taken.unwrap_or_else(
        || quote!(Self { #(#members: <#types as #ecs::Bundle>::take(__source)),* }),
    );
    let (generics, _, where_clause) = input.generics.split_for_impl();
    let ty = input.ty();
    quote! {
        // Its fields are moved out, and no code of the user's may run meanwhile.
        const _: () = {
            trait ABundleCannotImplementDrop {}
            #[allow(drop_bounds)]
            impl<__T: ::core::ops::Drop> ABundleCannotImplementDrop for __T {}
            impl #generics ABundleCannotImplementDrop for #ty #where_clause {}
        };

        #[automatically_derived]
        unsafe #header {
            const LEN: #ecs::__private::usize = 0 #(+ <#types as #ecs::Bundle>::LEN)*;
            const MAY_BE_REFUSED: #ecs::__private::bool = false #(|| <#types as #ecs::Bundle>::MAY_BE_REFUSED)*;
            const IS_SLOTTED: #ecs::__private::bool = true #(&& <#types as #ecs::Bundle>::IS_SLOTTED)*;
            const REQUIRES: #ecs::__private::bool = false #(|| <#types as #ecs::Bundle>::REQUIRES)*;

            fn inspect(&self, __viewer: #ecs::__private::Viewer<'_>) {
                #(<#types as #ecs::Bundle>::inspect(&self.#members, __viewer);)*
            }

            fn list(__ids: &mut #ecs::__private::Vec<#ecs::ComponentId>) {
                #(<#types as #ecs::Bundle>::list(__ids);)*
            }

            #[inline(always)]
            fn put(self, __sink: &mut impl #ecs::__private::Sink) {
                #(<#types as #ecs::Bundle>::put(self.#members, __sink);)*
            }

            #[inline]
            fn take(__source: &mut impl #ecs::__private::Source) -> Self {
                #taken
            }
        }
    }
}
