//! `#[derive(Component)]` and `#[derive(TagComponent)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, ExprPath, Type, WherePredicate, parse_quote_spanned};

use crate::attr::{self, Item};
use crate::errors::{Errors, written};
use crate::input::Input;
use crate::save::{self, Saved};
use crate::{mapping, requirements};

const KEYS: [&str; 24] = [
    "storage",
    "requires",
    "replace_only",
    "track",
    "index",
    "unique",
    "transient",
    "save",
    "version",
    "migrate",
    "keep_if_missing",
    "event_lifetime",
    "bubble",
    "clone",
    "copy",
    "debug",
    "copy_with",
    "skip_copy",
    "map_entities",
    "on_add",
    "on_replace",
    "on_remove",
    "on_despawn",
    "on_world_drop",
];
const TAG_KEYS: [&str; 14] = [
    "requires",
    "skip_copy",
    "track",
    "transient",
    "save",
    "keep_if_missing",
    "event_lifetime",
    "bubble",
    "debug",
    "on_add",
    "on_replace",
    "on_remove",
    "on_despawn",
    "on_world_drop",
];

/// What `#[component(...)]` says.
struct Options {
    storage: TokenStream,
    is_replace_only: bool,
    is_tracked: bool,
    has_requirements: bool,
    /// The type is the key of its own index.
    is_key: bool,
    /// A statement on the descriptor.
    saving: Option<TokenStream>,
    /// Statements on the descriptor.
    mapping: Option<TokenStream>,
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
    implement(input, parse(input, false, errors))
}

pub fn expand_tag(input: &Input, errors: &mut Errors) -> TokenStream {
    let mut options = parse(input, true, errors);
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

pub fn serde_skips_a_field(input: &Input) -> bool {
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data
            .variants
            .iter()
            .flat_map(|variant| &variant.fields)
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    let attributes = fields
        .into_iter()
        .flat_map(|field| &field.attrs)
        .filter(|attribute| attribute.path().is_ident("serde"));
    let mut tokens = attributes
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    tokens.any(|token| {
        ["skip", "skip_serializing", "skip_deserializing"].contains(&token.to_string().as_str())
    })
}

fn parse(input: &Input, is_tag: bool, errors: &mut Errors) -> Options {
    let keys: &[_] = if is_tag { &TAG_KEYS } else { &KEYS };
    input.reject_lifetimes("a component", errors);
    input.reject_inner("component", errors);
    let (ecs, ty) = (&input.ecs, input.ty());
    let thread_safe = quote!(::core::marker::Send + ::core::marker::Sync);
    let mut options = Options {
        storage: quote!(#ecs::__private::StorageChoice::PAGED),
        is_replace_only: false,
        is_tracked: false,
        has_requirements: false,
        is_key: false,
        saving: None,
        mapping: None,
        bounds: input.bound_if_generic(thread_safe).into_iter().collect(),
        settings: Vec::new(),
    };
    let items = attr::items(&input.attrs, "component", keys, errors);
    for item in &items {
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
            "storage" => options.storage = storage(item, input, errors).unwrap_or(options.storage),
            "replace_only" => {
                item.flag(errors);
                options.is_replace_only = true;
            }
            "track" | "index" => {
                item.flag(errors);
                options.is_tracked = true;
                options.is_key |= item.name == "index";
            }
            "unique" => {
                (options.is_tracked, options.is_replace_only) = (true, true);
                options.is_key |= item.is_bare();
                let index_key = match item.is_bare() {
                    true => Some(parse_quote_spanned!(key.span()=> Self)),
                    false => item.value::<Type>(
                        "no value, or a type that implements `IndexKey`",
                        "MyKey",
                        errors,
                    ),
                };
                options
                    .settings
                    .extend(index_key.map(|index_key| quote!(unique::<#index_key>())));
            }
            "keep_if_missing" => {
                item.flag(errors);
                options.settings.push(quote!(keep_if_missing()));
                if !save::is_saved(&items) {
                    errors.add(
                        key,
                        "`keep_if_missing` is about saves; add `save` beside it",
                    );
                }
            }
            "skip_copy" => {
                item.flag(errors);
                options.settings.push(quote!(skip_copy()));
            }
            "map_entities" => options.settings.extend(map_entities(item, errors)),
            "event_lifetime" => {
                let frames = item.positive_number(errors);
                options
                    .settings
                    .extend(frames.map(|frames| quote!(event_lifetime(#frames))));
            }
            "bubble" => {
                let relation = item.value::<Type>("a relation", "ChildOf", errors);
                options
                    .settings
                    .extend(relation.map(|relation| quote!(bubble::<#relation>())));
            }
            "requires" | "save" | "transient" | "version" | "migrate" => {}
            _ => {
                let function =
                    item.value::<ExprPath>("the path of a function", "Self::my_function", errors);
                options
                    .settings
                    .extend(function.map(|function| quote!(#key(#function))));
            }
        }
    }
    for requirement in requirements::parse(&items, errors) {
        options.has_requirements = true;
        options.settings.push(requirement.setting());
        options.bounds.extend(requirement.bound(input));
    }
    if is_tag {
        options.saving = save::setting(input, &items, Saved::Tag, errors);
    } else {
        options.saving = save::setting(input, &items, Saved::Component, errors);
        options.bounds.extend(save::bounds(input, &items));
    }
    if !is_tag && items.iter().all(|item| item.name != "map_entities") {
        options.mapping = mapping::setting(input);
    }
    if serde_skips_a_field(input) {
        options.settings.push(quote!(skips_fields()));
    }
    if options.is_key {
        options.bounds.extend(input.bound_if_generic(quote!(
            ::core::clone::Clone + ::core::cmp::Eq + ::core::hash::Hash
        )));
    }
    options
}

/// A call on the descriptor, without its receiver.
pub fn map_entities(item: &Item, errors: &mut Errors) -> Option<TokenStream> {
    let function = item.value::<ExprPath>("the path of a function", "Self::my_function", errors)?;
    Some(quote!(map_entities::<Self>(#function)))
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
        is_replace_only,
        is_tracked,
        has_requirements,
        is_key,
        saving,
        mapping,
        bounds,
        settings,
    } = options;
    let ecs = &input.ecs;
    let private = quote!(#ecs::__private);
    let access = match (is_replace_only, is_tracked) {
        (true, _) => quote!(ReplaceOnly<#is_tracked>),
        (false, true) => quote!(Tracked),
        (false, false) => quote!(Direct),
    };
    let key_body = quote! {
        type Component = Self;

        fn of(component: &Self) -> Self {
            ::core::clone::Clone::clone(component)
        }
    };
    let index_key =
        is_key.then(|| input.implement_static(quote!(IndexKey), bounds.clone(), key_body));
    let body = quote! {
        type Access = #ecs::access::#access;
        type ToWriteIt_AddTheBound_Writable<'__a> = <#ecs::access::#access as #ecs::access::Access>::Mut<'__a, Self>;

        const STORAGE: #private::StorageChoice<Self> = #storage;
        const HAS_REQUIREMENTS: #private::bool = #has_requirements;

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
            #private::probe::Probe(__descriptor).find_serde();
            #(__descriptor.#settings;)*
            #mapping
            #saving
        }
    };
    let shaped = input.impl_header(quote!(__private::Shaped), []);
    let shaped = quote!(#[automatically_derived] #shaped { type __Shape = #private::One; });
    let header = input.impl_header(quote!(Component), input.static_lifetimes().chain(bounds));
    // `#[diagnostic::do_not_recommend]` would shorten rustc's errors, but fails under `no_implicit_prelude`.
    quote!(#[automatically_derived] unsafe #header { #body } #shaped #index_key)
}
