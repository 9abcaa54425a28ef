//! The derive macros of `aspect-ecs`. Use them through that crate.
//!
//! Each derive parses into a small model, gathers every error, and emits a thin impl that calls the
//! runtime. After an error it still emits an impl, so that uses of the type raise no more.

mod aspect;
mod attr;
mod bundle;
mod component;
mod errors;
mod input;
mod lifetime;
mod meta;
mod relation;
mod requirements;
mod save;
mod system;
mod system_param;

use proc_macro::TokenStream;
use quote::quote;

use errors::Errors;
use input::Input;

/// Implements `Component` and `Meta` for a struct or an enum.
///
/// `#[component(...)]` takes `storage = ..`, `requires(..)`, `replace_only`, `track`, `index`, `unique`,
/// `transient`, `save`, `version = ..`, `migrate(..)`, `keep_if_missing`, `event_lifetime = ..`,
/// `clone`, `copy`, `debug`, `copy_with = ..`, `skip_copy`, `map_entities = ..`,
/// `on_add = ..`, `on_replace = ..`, `on_remove = ..`, `on_despawn = ..` and `on_world_drop = ..`.
#[proc_macro_derive(Component, attributes(component, meta, ecs))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    derive(input, component::expand)
}

/// Implements `TagComponent`, `Component` and `Meta` for a struct without data.
///
/// `#[component(...)]` takes `requires(..)`, `skip_copy`, `track`, `transient`, `save`, `keep_if_missing`, `event_lifetime = ..`,
/// `debug`, `on_add = ..`, `on_replace = ..`, `on_remove = ..`, `on_despawn = ..` and `on_world_drop = ..`.
#[proc_macro_derive(TagComponent, attributes(component, meta, ecs))]
pub fn derive_tag_component(input: TokenStream) -> TokenStream {
    derive(input, component::expand_tag)
}

/// Implements `Aspect` and `Meta` for a struct of terms with one lifetime, and declares its row:
/// `MoversRow` for `Movers`.
///
/// On the struct, `#[aspect(...)]` adds conditions that need no field: `inc(..)`, `exc(..)`,
/// `any(..)`, `added(..)`, `changed(..)`, `any_changed(..)` and `removed(..)`. On a field,
/// `#[aspect(combine, order = ..)]` nests another aspect.
#[proc_macro_derive(Aspect, attributes(aspect, meta, ecs))]
pub fn derive_aspect(input: TokenStream) -> TokenStream {
    derive(input, aspect::expand)
}

/// Implements `Bundle` and `Meta` for a struct whose fields are components or bundles.
#[proc_macro_derive(Bundle, attributes(meta, ecs))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    derive(input, bundle::expand)
}

/// Implements `System` and `Meta`.
///
/// `#[system(...)]` names the methods to call (`post_inject`, `pre_init`, `init`, `run`, `post_run`,
/// `destroy`, `post_destroy`, `on(Process = method)`), and takes `run_if = method`, `layer = ..`,
/// `order = ..`, and aspects to react to in `entered(..)`, `updated(..)` and `left(..)`.
/// `#[inject]` marks each `Injected` field.
#[proc_macro_derive(System, attributes(system, inject, meta, ecs))]
pub fn derive_system(input: TokenStream) -> TokenStream {
    derive(input, system::expand)
}

/// Implements `SystemParam` and `Meta` for a struct of system parameters.
#[proc_macro_derive(SystemParam, attributes(meta, ecs))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    derive(input, system_param::expand)
}

/// Implements `Relation` and `Meta` for the data of a link.
///
/// `#[relation(...)]` takes `many_to_many`, `hierarchy`, `on_target_despawn = unlink | despawn`, `map_entities = ..`,
/// `save`, `version = ..` and `migrate(..)`.
#[proc_macro_derive(Relation, attributes(relation, meta, ecs))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    derive(input, relation::expand)
}

/// Implements `Process` and `Meta`.
#[proc_macro_derive(Process, attributes(meta, ecs))]
pub fn derive_process(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| {
        input.reject_lifetimes("a process", errors);
        input.implement_static(quote!(Process), [], quote!())
    })
}

/// Implements `Meta`, for a type that has none of this crate's other derives.
///
/// `#[meta(...)]` takes `name = ".."`, `group = ".."`, `color = ..`, `description = ".."`,
/// `id = ".."`, `alias = ".."`, `tags(..)` and `hidden`.
#[proc_macro_derive(Meta, attributes(meta, ecs))]
pub fn derive_meta(input: TokenStream) -> TokenStream {
    derive(input, |_, _| quote!())
}

fn derive(
    tokens: TokenStream,
    expand: fn(&Input, &mut Errors) -> proc_macro2::TokenStream,
) -> TokenStream {
    let syntax = syn::parse_macro_input!(tokens as syn::DeriveInput);
    let mut errors = Errors::default();
    let input = Input::new(syntax, &mut errors);
    let meta = meta::expand(&input, &mut errors);
    let own = expand(&input, &mut errors);
    quote!(#errors #meta #own).into()
}
