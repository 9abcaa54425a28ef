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
mod manual;
mod mapping;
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

/// Makes a struct or an enum a component: data that an entity can have. The same derive makes a type usable
/// as a resource, an event or a state.
///
/// These are the keys of `#[component(..)]` that games use most. The manual's [page of
/// attributes](guide/attributes/index.html#component) explains them all.
///
/// | Key | Does |
/// |---|---|
/// | `requires(A, B = value)` | Adds these components too, where they are missing |
/// | `track` | Lets systems ask what was `Added`, `Changed` or `Removed` |
/// | `save = "its_id"` | Puts it in saves and checksums. It needs serde's traits. |
/// | `save = false` | Keeps it out of saves and checksums |
/// | `transient` | Keeps it out of snapshots too |
/// | `on_add = f`, `on_remove = f` | Calls a hook when an entity gains or loses it |
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Default)]
/// struct Position(f32);
///
/// #[derive(Component)]
/// #[component(track, requires(Position))]
/// struct Velocity(f32);
///
/// let mut world = World::new();
/// let ball = world.spawn(Velocity(2.0));
/// assert!(world.has::<Position>(ball));
/// ```
#[proc_macro_derive(Component, attributes(component, meta, ecs))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    derive(input, component::expand)
}

/// Makes a struct without data a tag: a component that takes one bit for each entity.
///
/// It takes most keys of `#[component(..)]`. The manual's [page of
/// attributes](guide/attributes/index.html#component) marks which.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(TagComponent)]
/// struct Enemy;
///
/// let mut world = World::new();
/// let orc = world.spawn(Enemy);
/// assert!(world.has::<Enemy>(orc));
/// ```
#[proc_macro_derive(TagComponent, attributes(component, meta, ecs))]
pub fn derive_tag_component(input: TokenStream) -> TokenStream {
    derive(input, component::expand_tag)
}

/// Makes a struct of terms an aspect: a query that says which entities a system works on. The struct has
/// one lifetime.
///
/// It also declares the type of a row, `MoversRow` for `Movers`, which has the same fields and an `entity`.
/// `#[aspect(inc(..), exc(..))]` adds conditions that need no field, and `#[aspect(combine)]` on a field
/// nests another aspect. The manual's [page of attributes](guide/attributes/index.html#aspect) has all the
/// keys.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(TagComponent)] struct Frozen;
/// #[derive(Aspect)]
/// #[aspect(exc(Frozen))]
/// struct Movers<'w> {
///     position: Inc<&'w mut Position>,
///     velocity: Inc<&'w Velocity>,
/// }
///
/// let mut world = World::new();
/// let ball = world.spawn((Position(0.0), Velocity(2.0)));
/// world.aspect::<Movers>().for_each(|mover| mover.position.0 += mover.velocity.0);
/// assert_eq!(world.get::<Position>(ball).unwrap().0, 2.0);
/// ```
#[proc_macro_derive(Aspect, attributes(aspect, meta, ecs))]
pub fn derive_aspect(input: TokenStream) -> TokenStream {
    derive(input, aspect::expand)
}

/// Makes a struct a bundle: a set of components that are spawned or inserted together. Its fields are
/// components or other bundles.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(TagComponent)] struct Enemy;
/// #[derive(Bundle)]
/// struct Orc {
///     health: Health,
///     enemy: Enemy,
/// }
///
/// let mut world = World::new();
/// let orc = world.spawn(Orc { health: Health(5), enemy: Enemy });
/// assert!(world.has::<Health>(orc));
/// ```
#[proc_macro_derive(Bundle, attributes(meta, ecs))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    derive(input, bundle::expand)
}

/// Makes a struct a system, for logic that has state of its own or takes part in several processes.
///
/// `#[system(..)]` names the methods to call, such as `init`, `run` and `destroy`. Each takes `&mut self`
/// or `&self`, and then system parameters. `#[inject]` marks each `Injected` field. The manual's [page of
/// attributes](guide/attributes/index.html#system) has all the keys.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(TagComponent)] struct Enemy;
/// #[derive(System)]
/// #[system(run, layer = Layer::BEGIN)]
/// struct Waves {
///     size: usize,
/// }
///
/// impl Waves {
///     fn run(&mut self, mut commands: Commands) {
///         commands.spawn_batch((0..self.size).map(|_| Enemy));
///         self.size += 1;
///     }
/// }
///
/// let mut world = World::new();
/// let mut pipeline = Pipeline::builder().add_system(Waves { size: 3 }).build_and_init(&mut world)?;
/// pipeline.run(&mut world)?;
/// assert_eq!(world.len(), 3);
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(System, attributes(system, inject, meta, ecs))]
pub fn derive_system(input: TokenStream) -> TokenStream {
    derive(input, system::expand)
}

/// Makes a struct of system parameters a parameter itself, so that several systems can share the list and
/// its helper methods.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Score(usize);
/// # #[derive(TagComponent)] struct Coin;
/// #[derive(SystemParam)]
/// struct Purse<'w> {
///     coins: Inc<&'w Coin>,
///     score: ResMut<'w, Score>,
/// }
///
/// fn tally(mut purse: Purse) {
///     purse.score.0 = purse.coins.count();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.spawn(Coin);
/// world.run_once(tally)?;
/// assert_eq!(world.resource::<Score>().unwrap().0, 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(SystemParam, attributes(meta, ecs))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    derive(input, system_param::expand)
}

/// Makes a type a relation: a kind of link from one entity to another. Its value is the data on each link.
///
/// By default an entity has one target, and the link is cut when that is despawned. The manual's [page of
/// attributes](guide/attributes/index.html#relation) has the keys of `#[relation(..)]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Relation)]
/// #[relation(many_to_many)]
/// struct Owes(u32);
///
/// let mut world = World::new();
/// let (knight, smith) = (world.spawn(()), world.spawn(()));
/// world.link(knight, Owes(40), smith)?;
/// assert_eq!(world.links::<Owes>().get(knight, smith).unwrap().0, 40);
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(Relation, attributes(relation, meta, ecs))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    derive(input, relation::expand)
}

/// Makes a type the name of a process: a pass over some of the systems that the game loop starts by itself,
/// such as drawing.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Process)]
/// struct Draw;
///
/// fn draw_title(mut screen: Lent<String>) {
///     screen.push_str("Meadow");
/// }
///
/// let (mut world, mut screen) = (World::new(), String::new());
/// let mut pipeline = Pipeline::builder().add_system(draw_title.on::<Draw>()).build_and_init(&mut world)?;
/// pipeline.lend(&mut screen).process::<Draw>(&mut world)?;
/// assert_eq!(screen, "Meadow");
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(Process, attributes(meta, ecs))]
pub fn derive_process(input: TokenStream) -> TokenStream {
    derive(input, |input, errors| {
        input.reject_lifetimes("a process", errors);
        input.implement_static(quote!(Process), [], quote!())
    })
}

/// Gives a type a name, a group, a colour and a description for tools to show. Every other derive of this
/// crate but `MapEntities` does that too, so use this one only for a type that has none of them.
///
/// The manual's [page of attributes](guide/attributes/index.html#meta) has the keys of `#[meta(..)]`.
///
/// ```
/// # use ecs::prelude::*;
/// /// Gravity and collisions.
/// #[derive(Meta)]
/// #[meta(name = "Physics", group = "Engine")]
/// struct PhysicsModule;
///
/// assert_eq!(PhysicsModule::meta().name(), "Physics");
/// assert_eq!(PhysicsModule::meta().description(), "Gravity and collisions.");
/// ```
#[proc_macro_derive(Meta, attributes(meta, ecs))]
pub fn derive_meta(input: TokenStream) -> TokenStream {
    derive(input, |_, _| quote!())
}

/// Has the handles in a type follow a copy of a tree, or a move to another world, when the type is inside a
/// component or a relation. Those need no such derive themselves.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Clone, ecs::MapEntities)]
/// enum Task {
///     Idle,
///     Guard(Entity),
/// }
///
/// #[derive(Component, Clone)]
/// struct Plan(Vec<Task>);
/// ```
#[proc_macro_derive(MapEntities, attributes(ecs))]
pub fn derive_map_entities(input: TokenStream) -> TokenStream {
    // Unlike the other derives, this one does not implement `Meta`, so that it can stand beside any of them.
    let syntax = syn::parse_macro_input!(input as syn::DeriveInput);
    let mut errors = Errors::default();
    let input = Input::new(syntax, &mut errors);
    let own = mapping::expand(&input, &mut errors);
    quote!(#errors #own).into()
}

/// The text of a page of the manual, for `ecs::guide`.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(input: TokenStream) -> TokenStream {
    let path = syn::parse_macro_input!(input as syn::LitStr);
    match manual::page(&path.value()) {
        Ok(text) => quote!(#text).into(),
        Err(error) => syn::Error::new(path.span(), error)
            .to_compile_error()
            .into(),
    }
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
