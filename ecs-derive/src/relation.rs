//! `#[derive(Relation)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

use crate::errors::Errors;
use crate::input::Input;
use crate::{attr, save};

const KEYS: [&str; 4] = [
    "many_to_many",
    "hierarchy",
    "on_target_despawn",
    "map_entities",
];

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    input.reject_lifetimes("a relation", errors);
    input.reject_inner("relation", errors);
    let items = attr::items(
        &input.attrs,
        "relation",
        &[&KEYS[..], &save::KEYS].concat(),
        errors,
    );
    let [many_to_many, hierarchy, policy, mapping] =
        KEYS.map(|key| items.iter().find(|item| item.name == key));
    many_to_many
        .iter()
        .chain(&hierarchy)
        .for_each(|item| item.flag(errors));
    if let (Some(_), Some(hierarchy)) = (many_to_many, hierarchy) {
        errors.add(&hierarchy.key, "in a hierarchy a source has one target, so it cannot be `many_to_many`; remove one of the two");
    }
    let despawns = policy.is_some_and(|policy| match policy.try_value::<Ident>() {
        Some(value) if value == "despawn" || value == "unlink" => value == "despawn",
        _ => {
            policy.reject("`unlink` or `despawn`", "despawn", errors);
            false
        }
    });

    let (ecs, saving) = (
        &input.ecs,
        save::setting(input, &items, save::Saved::Relation, errors),
    );
    let (is_many_to_many, is_hierarchy) = (many_to_many.is_some(), hierarchy.is_some());
    let thread_safe = input.bound_if_generic(quote!(::core::marker::Send + ::core::marker::Sync));
    let bounds: Vec<_> = thread_safe
        .into_iter()
        .chain(save::bounds(input, &items))
        .collect();
    let saving = saving.iter();
    let derived_mapping = mapping
        .is_none()
        .then(|| crate::mapping::setting(input))
        .flatten();
    let mapping = mapping
        .and_then(|item| crate::component::map_entities(item, errors))
        .into_iter();
    let skipping =
        crate::component::serde_skips_a_field(input).then(|| quote!(__descriptor.skips_fields();));
    let body = quote! {
        const IS_MANY_TO_MANY: #ecs::__private::bool = #is_many_to_many;
        const IS_HIERARCHY: #ecs::__private::bool = #is_hierarchy;
        const DESPAWNS_SOURCES: #ecs::__private::bool = #despawns;

        fn describe(__descriptor: &mut #ecs::__private::Descriptor<#ecs::__private::LinkStore<Self>>) {
            use #ecs::__private::probe::Lacks as _;
            #ecs::__private::probe::Probe(__descriptor).find_link_clone();
            #ecs::__private::probe::Probe(__descriptor).find_link_copy();
            #ecs::__private::probe::Probe(__descriptor).find_link_serde();
            #(__descriptor.#mapping;)*
            #derived_mapping
            #skipping
            #(#saving)*
        }
    };
    let hierarchy =
        is_hierarchy.then(|| input.implement_static(quote!(Hierarchy), bounds.clone(), quote!()));
    let relation = input.implement_static(quote!(Relation), bounds, body);
    quote!(#relation #hierarchy)
}
