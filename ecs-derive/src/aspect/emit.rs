//! The code for an aspect.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Ident, Index, Member, Type, WherePredicate, parse_quote};

use super::spelling::{ComponentTerm, is_read_only};
use super::{Model, gate};
use crate::errors::as_type;
use crate::input::{Input, label};

/// The parts of the `Aspect` impl that differ between a real aspect and a stub.
struct Bodies {
    of: TokenStream,
    item_type: TokenStream,
    key: TokenStream,
    block_type: TokenStream,
    describe: TokenStream,
    check_terms: TokenStream,
    block: TokenStream,
    breaks: TokenStream,
    item: TokenStream,
    with_noalias: TokenStream,
    fetch: TokenStream,
}

pub fn aspect(model: &Model<'_>) -> TokenStream {
    let input = &with_component_bounds(model);
    let (ecs, vis, ty) = (&input.ecs, &input.vis, input.ty());
    let (types, gate) = (gate::field_types(model), gate::declare(model));
    let (generics, (parameters, arguments, where_clause)) =
        (&input.generics, input.generics.split_for_impl());
    let read_only = types
        .iter()
        .map(|ty| parse_quote!(#ty: #ecs::ReadOnlyAspect));
    let read_only = input.impl_header(quote!(ReadOnlyAspect), read_only);
    let (row, impls) = (row(model, input), implement(input, bodies(model, input)));
    quote! {
        #gate
        #row

        const _: () = {
            // A struct of its own, so that a public aspect can have private components.
            #[doc(hidden)]
            #vis struct __Block #generics (
                #(<#types as #ecs::Aspect>::Block,)*
                #ecs::__private::PhantomData<fn() -> #ty>,
            ) #where_clause;

            #[automatically_derived]
            impl #parameters ::core::marker::Copy for __Block #arguments #where_clause {}

            #[automatically_derived]
            impl #parameters ::core::clone::Clone for __Block #arguments #where_clause {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #[automatically_derived]
            unsafe #read_only {}

            #impls
        };
    }
}

/// An aspect made of `error`, so that its uses raise no further errors.
pub fn stub(input: &Input, error: &TokenStream) -> TokenStream {
    stub_of(input, error, as_type(error))
}

/// As [`stub`], for a struct with a type that rustc refuses. An alias of that type meets the very
/// same error, which is printed only once, and nothing that is built on it meets another.
pub fn silent_stub(input: &Input, refused: &Type) -> TokenStream {
    let alias = format_ident!("__Refused{}", input.name.unraw(), span = input.name.span());
    let (parameters, (_, arguments, _)) = (&input.generics, input.generics.split_for_impl());
    let ty = input.with_lifetime(quote!(#alias #arguments), "static");
    let stub = stub_of(
        input,
        &quote!(loop {}),
        quote!(<#ty as ::core::iter::Iterator>::Item),
    );
    quote!(type #alias #parameters = #refused; #stub)
}

fn stub_of(input: &Input, body: &TokenStream, broken: TokenStream) -> TokenStream {
    let part = || body.clone();
    let impls = implement(
        input,
        Bodies {
            of: broken.clone(),
            item_type: broken.clone(),
            key: broken.clone(),
            block_type: broken.clone(),
            describe: part(),
            check_terms: part(),
            block: part(),
            breaks: part(),
            item: part(),
            with_noalias: part(),
            fetch: part(),
        },
    );
    let (vis, row, read_only) = (
        &input.vis,
        row_name(input),
        input.impl_header(quote!(ReadOnlyAspect), []),
    );
    quote! {
        #[doc(hidden)]
        #vis type #row<'w, A = (), B = (), C = (), D = ()> = <(#broken, &'w (A, B, C, D)) as ::core::iter::IntoIterator>::Item;
        #impls
        unsafe #read_only {}
    }
}

/// A term on a type parameter implies that it is a component.
fn with_component_bounds(model: &Model<'_>) -> Input {
    let (mut input, ecs) = (model.input.clone(), &model.input.ecs);
    let terms = model
        .fields
        .iter()
        .filter_map(|field| ComponentTerm::of(&field.syntax.ty));
    let conditions = model
        .conditions
        .iter()
        .map(|(key, component)| (key, component));
    let components = terms
        .map(|term| (term.name, term.component))
        .chain(conditions);
    let generic =
        components.filter(|(_, component)| model.input.mentions_type_parameter(component));
    let bounds = generic.map(|(name, component)| -> WherePredicate {
        match name.to_string().to_lowercase().as_str() {
            "added" | "changed" | "anychanged" | "any_changed" | "removed" => {
                parse_quote!(#component: #ecs::Component<Access: #ecs::access::Tracks>)
            }
            _ => parse_quote!(#component: #ecs::Component),
        }
    });
    input.generics.make_where_clause().predicates.extend(bounds);
    input
}

fn row_name(input: &Input) -> Ident {
    format_ident!("{}Row", input.name.unraw(), span = input.name.span())
}

fn row_field(member: &Member) -> Ident {
    match member {
        Member::Named(name) => name.clone(),
        Member::Unnamed(position) => format_ident!("_{}", position),
    }
}

/// An aspect that plainly only reads has one row type, whether it is walked mutably or not.
fn only_reads(model: &Model<'_>) -> bool {
    model
        .fields
        .iter()
        .all(|field| is_read_only(&field.syntax.ty))
}

fn row(model: &Model<'_>, input: &Input) -> TokenStream {
    let (ecs, vis, name, lifetime) = (&input.ecs, &input.vis, row_name(input), lifetime(input));
    let default_mode = if only_reads(model) {
        quote!(RowRef)
    } else {
        quote!(RowMut)
    };
    let mut generics = input.generics.clone();
    generics
        .params
        .push(parse_quote!(__M: #ecs::mode::Mode = #ecs::mode::#default_mode));
    let where_clause = &generics.where_clause;
    let fields = model
        .fields
        .iter()
        .zip(gate::field_types(model))
        .map(|(field, ty)| {
            let (vis, name) = (&field.syntax.vis, row_field(&field.member));
            let doc = format!("What field `{}` yields.", label(&field.member));
            quote!(#[doc = #doc] #vis #name: <#ty as #ecs::Aspect>::Item<#lifetime, __M>)
        });
    let doc = format!(
        "What aspect `{}` yields for one entity.",
        input.name.unraw()
    );
    quote! {
        #[doc = #doc]
        #[allow(dead_code)]
        #vis struct #name #generics #where_clause {
            /// The entity.
            #vis entity: <__M as #ecs::mode::Mode>::Entity<#lifetime>,
            #(#fields,)*
        }
    }
}

fn lifetime(input: &Input) -> TokenStream {
    let first = input
        .generics
        .lifetimes()
        .next()
        .map(|param| &param.lifetime);
    first.map_or(quote!('static), |lifetime| quote!(#lifetime))
}

fn bodies(model: &Model<'_>, input: &Input) -> Bodies {
    let (ecs, row, (_, arguments, _)) =
        (&input.ecs, row_name(input), input.generics.split_for_impl());
    let (private, lifetime) = (quote!(#ecs::__private), lifetime(input));
    let members: Vec<_> = model.fields.iter().map(|field| &field.member).collect();
    let types = gate::field_types(model);
    let positions: Vec<_> = (0..types.len()).map(Index::from).collect();
    let mode = if only_reads(model) {
        quote!(<__M as #ecs::mode::Mode>::ReadOnly)
    } else {
        quote!(__M)
    };

    let row_types = types.iter().map(|ty| input.with_lifetime(ty, "__a"));
    let row_fields = members.iter().map(|member| row_field(member));
    let other_arguments = input
        .generics
        .params
        .iter()
        .filter_map(|param| match param {
            syn::GenericParam::Type(param) => Some(&param.ident),
            syn::GenericParam::Const(param) => Some(&param.ident),
            syn::GenericParam::Lifetime(_) => None,
        });

    let pages: Vec<_> = (0..types.len())
        .map(|at| format_ident!("__page{at}"))
        .collect();
    let innermost = quote!(__body(__Block(#(#pages,)* #private::PhantomData)));
    let with_noalias = types.iter().zip(&pages).zip(&positions).rfold(innermost, |inner, ((ty, page), at)| {
        quote!(<#ty as #ecs::Aspect>::with_noalias::<__C, __R>(__block.#at, #[inline(always)] move |#page| #inner))
    });

    Bodies {
        of: input.with_lifetime(input.ty(), "__w"),
        item_type: quote!(#row<'__a, #(#other_arguments,)* #mode>),
        key: input.with_lifetime(input.ty(), "static"),
        block_type: input.with_lifetime(quote!(__Block #arguments), "static"),
        describe: describe(model),
        check_terms: quote!(#(<#types as #ecs::Aspect>::check_terms(&self.#members, __check);)*),
        block: quote!(__Block(#(<#types as #ecs::Aspect>::block::<#mode>(&self.#members, __index, __slots),)* #private::PhantomData)),
        breaks: quote!(#(<#types as #ecs::Aspect>::breaks(&__block.#positions))|*),
        item: quote!(unsafe {
            #row {
                entity: <#mode as #ecs::mode::Mode>::entity(__at),
                #(#row_fields: <#row_types as #ecs::Aspect>::item::<#mode>(&__block.#positions, __at),)*
            }
        }),
        // Whatever the terms turn out to be, their blocks were loaded read-only.
        with_noalias: if only_reads(model) {
            quote!(__body(__block))
        } else {
            quote!(unsafe { #with_noalias })
        },
        fetch: quote!(Self { #(#members: <#types as #ecs::Fetch<#lifetime>>::fetch(__fetcher)),* }),
    }
}

fn describe(model: &Model<'_>) -> TokenStream {
    let ecs = &model.input.ecs;
    let fields = model
        .fields
        .iter()
        .zip(gate::field_types(model))
        .map(|(field, gated)| {
            let (name, ty) = (label(&field.member), &field.syntax.ty);
            let describe = quote!(<#gated as #ecs::Aspect>::describe);
            match (field.is_combined, field.order.clone().unwrap_or(quote!(0))) {
                (true, order) => {
                    // A constant cannot `return` past the description.
                    quote!(__own.field(#name, |__part| __part.part(const { #order }, #describe));)
                }
                // A term that is spelled out needs no check, and would only repeat any other error.
                (false, _) if ComponentTerm::of(ty).is_some() => {
                    quote!(__own.field(#name, #describe);)
                }
                (false, _) => quote!(__own.term::<#ty>(#name, #describe);),
            }
        });
    let conditions = model.conditions.iter().map(|(key, component)| {
        let key = Ident::new(&key.to_string(), Span::call_site());
        quote!(__own.#key::<#component>();)
    });
    quote!(__description.part(0, |__own| { #(#fields)* #(#conditions)* });)
}

fn implement(input: &Input, bodies: Bodies) -> TokenStream {
    let Bodies {
        of,
        item_type,
        key,
        block_type,
        describe,
        check_terms,
        block,
        breaks,
        item,
        with_noalias,
        fetch,
    } = bodies;
    let (ecs, lifetime) = (&input.ecs, lifetime(input));
    let private = quote!(#ecs::__private);
    let (aspect, fetchable) = (
        input.impl_header(quote!(Aspect), []),
        input.impl_header(quote!(Fetch<#lifetime>), []),
    );
    let shared = iteration(input, quote!(&'__a), quote!(#ecs::Read), quote!(iter));
    let exclusive = iteration(input, quote!(&'__a mut), quote!(), quote!(iter_mut));
    quote! {
        #[automatically_derived]
        unsafe #aspect {
            type Of<'__w> = #of;
            type Item<'__a, __M: #ecs::mode::Mode> = #item_type;
            type Key = #key;
            type Block = #block_type;

            fn describe(__description: &mut #private::Description) {
                #describe
            }

            #[inline(always)]
            fn check_terms<'__a>(&'__a self, __check: &mut #private::TermCheck<'__a>) {
                #check_terms
            }

            #[inline(always)]
            fn block<__M: #ecs::mode::Mode>(&self, __index: #private::usize, __slots: &mut #private::u64) -> Self::Block {
                #block
            }

            #[inline(always)]
            fn breaks(__block: &Self::Block) -> #private::u64 {
                #breaks
            }

            #[inline(always)]
            unsafe fn item<'__a, __M: #ecs::mode::Mode>(__block: &Self::Block, __at: #private::At) -> Self::Item<'__a, __M> {
                #item
            }

            #[inline(always)]
            unsafe fn with_noalias<__C: #private::Cpu, __R>(
                __block: Self::Block,
                __body: impl ::core::ops::FnOnce(Self::Block) -> __R,
            ) -> __R {
                #with_noalias
            }
        }

        #[automatically_derived]
        unsafe #fetchable {
            #[inline(always)]
            fn fetch(__fetcher: &#private::Fetcher<#lifetime>) -> Self {
                #fetch
            }
        }

        #shared
        #exclusive
    }
}

/// `IntoIterator` for a `reference` to the aspect, whose rows are those of `wrapper<Aspect>`.
fn iteration(
    input: &Input,
    reference: TokenStream,
    wrapper: TokenStream,
    method: TokenStream,
) -> TokenStream {
    let (ecs, ty) = (&input.ecs, input.ty());
    let walked = if wrapper.is_empty() {
        ty.clone()
    } else {
        quote!(#wrapper<#ty>)
    };
    let mut generics: Generics = input.generics.clone();
    generics.params.insert(0, parse_quote!('__a));
    let (parameters, _, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters ::core::iter::IntoIterator for #reference #ty #where_clause {
            type Item = #ecs::Row<'__a, #walked>;
            type IntoIter = #ecs::Rows<'__a, #walked>;

            #[inline]
            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                <#ty as #ecs::Aspect>::#method(self)
            }
        }
    }
}
