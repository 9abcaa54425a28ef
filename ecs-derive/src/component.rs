//! `#[derive(Component)]` and `#[derive(TagComponent)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, ExprPath, Type, WherePredicate, parse_quote_spanned};

use crate::attr::{self, Item};
use crate::errors::{Errors, written};
use crate::input::Input;

const KEYS: [&str; 10] = [
    "storage",
    "replace_only",
    "clone",
    "copy",
    "debug",
    "copy_with",
    "on_add",
    "on_replace",
    "on_remove",
    "on_world_drop",
];
const TAG_KEYS: [&str; 5] = [
    "debug",
    "on_add",
    "on_replace",
    "on_remove",
    "on_world_drop",
];

/// What `#[component(...)]` says.
struct Options {
    storage: TokenStream,
    access: TokenStream,
    bounds: Vec<WherePredicate>,
    /// Calls on the descriptor, each without its receiver.
    settings: Vec<TokenStream>,
}

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    if let Data::Union(data) = &input.data {
        errors.add(
            data.union_token,
            "a component cannot be a union; wrap it in a struct",
        );
    }
    implement(input, parse(input, &KEYS, errors))
}

pub fn expand_tag(input: &Input, errors: &mut Errors) -> TokenStream {
    let mut options = parse(input, &TAG_KEYS, errors);
    options.settings.insert(0, quote!(tag()));
    let errors_before = errors.count();
    let fields = input.struct_fields(
        "a tag",
        "without data, or else use `#[derive(Component)]`",
        errors,
    );
    if let Some(field) = fields
        .into_iter()
        .flatten()
        .find(|field| !is_marker(&field.ty))
    {
        let message = format!(
            "a tag holds no data, but this field is a `{}`; use `#[derive(Component)]` instead",
            written(&field.ty)
        );
        errors.add(&field.ty, message);
    }
    let members = fields.into_iter().flat_map(syn::Fields::members);
    let tag = errors
        .as_value(errors_before)
        .unwrap_or_else(|| quote!(Self { #(#members: ::core::default::Default::default()),* }));
    let tag = input.implement_static(
        quote!(TagComponent),
        options.bounds.clone(),
        quote!(fn make_tag() -> Self { #tag }),
    );
    let component = implement(input, options);
    quote!(#component #tag)
}

fn is_marker(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_marker(&group.elem),
        Type::Paren(paren) => is_marker(&paren.elem),
        Type::Tuple(tuple) => tuple.elems.is_empty(),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "PhantomData"),
        _ => false,
    }
}

fn parse(input: &Input, keys: &[&'static str], errors: &mut Errors) -> Options {
    input.reject_lifetimes("a component", errors);
    input.reject_inner("component", errors);
    let (ecs, ty) = (&input.ecs, input.ty());
    let thread_safe = quote!(::core::marker::Send + ::core::marker::Sync);
    let mut options = Options {
        storage: quote!(#ecs::__private::StorageChoice::PAGED),
        access: quote!(Direct),
        bounds: input.bound_if_generic(thread_safe).into_iter().collect(),
        settings: Vec::new(),
    };
    for item in attr::items(&input.attrs, "component", keys, errors) {
        let key = &item.key;
        let mut require = |standard_trait: TokenStream| {
            item.flag(errors);
            let bound: WherePredicate = parse_quote_spanned!(key.span()=> #ty: #standard_trait);
            options.bounds.push(bound);
        };
        match item.name {
            "clone" => require(quote!(::core::clone::Clone)),
            "copy" => require(quote!(::core::marker::Copy)),
            "debug" => require(quote!(::core::fmt::Debug)),
            "storage" => options.storage = storage(&item, input, errors).unwrap_or(options.storage),
            "replace_only" => {
                item.flag(errors);
                options.access = quote!(ReplaceOnly);
            }
            _ => {
                let function =
                    item.value::<ExprPath>("the path of a function", "Self::my_function", errors);
                options
                    .settings
                    .extend(function.map(|function| quote!(#key(#function))));
            }
        }
    }
    options
}

fn storage(item: &Item, input: &Input, errors: &mut Errors) -> Option<TokenStream> {
    let storage: Type = item.value(
        "`Paged`, `Packed` or a type that implements `Storage`",
        "Packed",
        errors,
    )?;
    let ecs = &input.ecs;
    let choice = match written(&storage).as_str() {
        "Paged" => quote!(PAGED),
        "Packed" => quote!(PACKED),
        _ => quote_spanned!(item.key.span()=> custom::<#storage>()),
    };
    Some(quote!(#ecs::__private::StorageChoice::#choice))
}

fn implement(input: &Input, options: Options) -> TokenStream {
    let Options {
        storage,
        access,
        bounds,
        settings,
    } = options;
    let ecs = &input.ecs;
    let private = quote!(#ecs::__private);
    let body = quote! {
        type Access = #ecs::access::#access;

        const STORAGE: #private::StorageChoice<Self> = #storage;

        #[inline(always)]
        fn registry() -> &'static #private::PerType<#ecs::ComponentId> {
            static __REGISTRY: #private::PerType<#ecs::ComponentId> = #private::PerType::new();
            &__REGISTRY
        }

        fn describe(__descriptor: &mut #private::Descriptor<Self>) {
            use #private::probe::Lacks as _;
            #private::probe::Probe(__descriptor).find_clone();
            #private::probe::Probe(__descriptor).find_copy();
            #private::probe::Probe(__descriptor).find_debug();
            #(__descriptor.#settings;)*
        }
    };
    input.implement_static(quote!(Component), bounds, body)
}
