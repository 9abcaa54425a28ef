//! Hooks and listeners, and when their commands are applied.

use std::sync::mpsc::channel;

use ecs::{ComponentId, WorldEvent};

use crate::*;

#[derive(Component)]
#[component(on_add = Self::added, on_replace = Self::replaced, on_remove = Self::removed)]
struct Loud(&'static str);

impl Loud {
    fn say(words: [&'static str; 2], commands: &mut Commands) {
        commands.run(move |world| world.resource_or_default::<Said>().0.extend(words));
    }
    fn added(_: Entity, new: &Self, commands: &mut Commands) {
        Self::say(["add", new.0], commands);
    }
    fn replaced(_: Entity, old: &Self, new: &Self, commands: &mut Commands) {
        Self::say([old.0, new.0], commands);
    }
    fn removed(_: Entity, old: &Self, commands: &mut Commands) {
        Self::say(["remove", old.0], commands);
    }
}

#[test]
fn declared_hooks_have_their_commands_applied_when_the_call_returns() {
    let mut game = Game::new(Pipeline::builder());
    let e = game.world.spawn((Loud("a"), Frozen));
    assert_eq!(game.said(), "add a");
    game.world.insert(e, Loud("b")).unwrap();
    assert_eq!(game.said(), "a b");
    game.world.clear_pool::<Loud>();
    assert_eq!(game.said(), "remove b");
    game.world
        .aspect::<Opt<&mut Loud>>()
        .insert(e, Loud("c"))
        .unwrap();
    game.world.flush();
    game.world.despawn(e);
    assert_eq!(game.said(), "add c remove c");
}

#[test]
fn the_next_system_sees_what_a_pools_hooks_did() {
    let silence = |mut loud: Inc<&mut Loud>| loud.clear();
    let mut game = Game::new(
        Pipeline::builder()
            .add_system(silence)
            .add_system(says("next")),
    );
    game.world.spawn(Loud("a"));
    assert_eq!(game.frame(), "add a remove a next");
}

#[test]
fn a_listener_hears_everything_in_order_until_removed() {
    let (sender, events) = channel();
    let mut world = World::new();
    let hook = world.on_add::<Health>(|_, _, _| unreachable!());
    world.listen(move |event, _| sender.send(event).unwrap());
    assert!(world.remove_listener(hook) && !world.remove_listener(hook));

    let e = world.spawn((Position(0), Health(0)));
    world.insert(e, Health(1)).unwrap();
    world.despawn(e);
    let bare = world.spawn(());
    world.flush();
    drop(world);
    let position = ComponentId::of::<Position>();
    let health = ComponentId::of::<Health>();
    use WorldEvent::*;
    let life = [
        Spawned(e),
        Added(e, position),
        Added(e, health),
        Replaced(e, health),
    ];
    let death = [
        Removed(e, health),
        Removed(e, position),
        Despawned(e),
        Spawned(bare),
        Despawned(bare),
        Dropped,
    ];
    assert_eq!(Vec::from_iter(events), [&life[..], &death].concat());
}

#[test]
fn a_hook_added_late_sees_existing_entities_go() {
    let (sender, removed) = channel();
    let mut world = World::new();
    let early = world.spawn_batch((0..100).map(Health));
    world.spawn(Health(100));
    world.on_remove::<Health>(move |_, health, _| sender.send(health.0).unwrap());
    world.despawn(early[70]);
    let late = world.spawn(Position(0));
    world
        .aspect::<Opt<&mut Health>>()
        .insert(late, Health(-1))
        .unwrap();
    world.despawn(late);
    assert_eq!(Vec::from_iter(removed.try_iter()), [70, -1]);
}

#[test]
fn a_long_cascade_uses_no_stack() {
    #[derive(Component)]
    struct Next(Entity);
    let mut world = World::new();
    world.on_remove::<Next>(|_, &Next(next), commands| {
        commands.run(move |world| {
            world.despawn(next);
        });
    });
    let mut head = world.spawn(Frozen);
    for _ in 0..50_000 {
        head = world.spawn(Next(head));
    }
    world.despawn(head);
    assert!(world.is_empty());
}

#[test]
fn a_hook_may_despawn_the_entity_or_replace_the_world() {
    let mut world = World::new();
    world.on_add::<Frozen>(|e, _, commands| commands.despawn(e));
    let e = world.spawn(Health(0));
    let mut entity = world.entity_mut(e).unwrap();
    entity.insert(Frozen).unwrap();
    assert!(entity.insert(Position(0)).is_err());

    world.on_add::<Velocity>(|_, _, commands| {
        commands.run(|world| *world = World::new());
        commands.spawn(Position(0));
    });
    let warnings = logs::logged(|| {
        world.spawn(Velocity(0));
    });
    assert!(world.is_empty());
    assert_mentions(&warnings[0], &["replaced the world"]);
}

#[test]
fn a_resource_says_farewell_to_a_whole_world() {
    #[derive(Component)]
    #[component(on_world_drop = Self::save)]
    struct Autosave(std::sync::mpsc::Sender<usize>);
    impl Autosave {
        fn save(self, world: &mut World) {
            self.0.send(world.len()).unwrap();
        }
    }
    let (sender, saves) = channel();
    let mut world = World::new();
    world.insert_resource(Autosave(sender));
    world.spawn_batch([Health(0); 3]);
    drop(world);
    assert_eq!(Vec::from_iter(saves), [3]);
}
