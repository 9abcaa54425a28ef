//! The mapping of handles, in types and scopes that could confuse it.

#[no_implicit_prelude]
#[allow(dead_code)]
mod odd {
    pub struct Entity;
    pub struct Vec<const N: usize>;
    pub struct Option<T>(T);

    #[derive(::ecs::Component)]
    pub struct Namesakes<const N: usize>(Entity, Option<Entity>, Vec<N>, Option<(u8, Entity)>);

    #[derive(::ecs::Component, ::ecs::MapEntities)]
    pub enum Never {}

    #[derive(::ecs::Component)]
    pub struct Unsized(
        ::std::boxed::Box<
            dyn ::core::ops::Fn(::ecs::Entity) + ::core::marker::Send + ::core::marker::Sync,
        >,
        ::std::sync::Arc<[::ecs::Entity]>,
    );

    #[derive(::ecs::Component)]
    #[repr(C, packed)]
    pub struct Packed(u8, ::ecs::Entity);

    #[derive(::core::clone::Clone, ::ecs::Component, ::ecs::MapEntities)]
    #[component(clone)]
    pub struct Holder<T: ::ecs::MapEntities + ::core::clone::Clone>(pub (u8, T));
}

#[test]
fn a_parameter_with_the_trait_is_mapped() {
    let mut world = ecs::World::new();
    let me = world.spawn(());
    world
        .insert(me, odd::Holder((0, odd::Holder((0, me)))))
        .unwrap();
    let twin = world.clone_tree(me).unwrap();
    let outer: &odd::Holder<odd::Holder<ecs::Entity>> = world.get(twin).unwrap();
    assert_eq!(outer.0.1.0.1, twin);
}
