//! A small game, which is compiled into both the host and the plugin, and the ways to mix the two.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs::prelude::*;
use ecs::{Collector, ComponentId, Error, ErrorKind, History, In, LoadOptions, Prefab};
use ecs::{IntoSystem, SaveOptions, Snapshot, SystemConfig};
#[cfg(feature = "once")]
use engine as _;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "health", track)]
pub struct Health(u64);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "gold")]
pub struct Gold(u8);

/// The label of a lent world.
struct Lobby;

/// A world, with one of each thing that belongs to a copy of the runtime.
pub struct Game {
    world: World,
    hero: Entity,
    pipeline: Pipeline,
    collector: Collector,
    snapshot: Snapshot,
    history: History,
    save: Vec<u8>,
    id: ComponentId,
    mask: Mask,
    bundle: DynamicBundle,
    prefab: Prefab,
    system: fn() -> SystemConfig,
    builder: fn() -> PipelineBuilder,
    /// Walks an aspect with this game's code, and catches the panic there.
    walk: fn(&Inc<&Health>) -> Result<(), String>,
}

fn heal(mut all: Inc<&mut Health>) {
    all.for_each(|mut health| health.0 += 1);
}

fn new_game() -> Result<Game, Error> {
    let mut world = World::new();
    let hero = world.spawn((Health(100), Gold(7)));
    world.on_remove::<Gold>(|_, _, _| {});
    world.insert_resource(Health(1));
    world.insert_resource(Gold(2));
    let pipeline = Pipeline::builder().add_system(heal);
    let pipeline = pipeline.build_and_init(&mut world)?;
    let mut history = History::new(2);
    history.record(0, &mut world)?;
    Ok(Game {
        hero,
        pipeline,
        history,
        collector: Collector::new(&world),
        snapshot: world.snapshot()?,
        save: world.save(&SaveOptions::binary())?,
        id: ComponentId::of::<Health>(),
        mask: Mask::builder().inc::<Health>().build()?,
        bundle: world.to_bundle(hero)?,
        prefab: Prefab::capture(&world, hero)?,
        system: || heal.into_system(),
        builder: || Pipeline::builder().add_system(|| {}),
        walk: |all| catch(|| expect(all.iter().map(|health| health.0).sum(), 100_u64)),
        world,
    })
}

fn expect<T: PartialEq + std::fmt::Debug>(found: T, wanted: T) -> Result<(), Error> {
    if found == wanted {
        return Ok(());
    }
    Err(Error::other(format!("found {found:?}, not {wanted:?}")))
}

/// Takes the ordinary error about another world for success, as that is what one copy of the runtime gives.
fn expect_wrong_world<T>(outcome: Result<T, Error>) -> Result<(), Error> {
    match outcome {
        Ok(_) => Err(Error::other("another world was accepted")),
        Err(error) if error.to_string().contains("linked twice") => Err(error),
        Err(error) => expect(error.kind(), ErrorKind::WrongWorld),
    }
}

/// Gives the message of an error or a panic. A panic must be caught on its own side, which may have its own `std`.
fn catch(code: impl FnOnce() -> Result<(), Error>) -> Result<(), String> {
    match catch_unwind(AssertUnwindSafe(code)) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(payload) => Err(payload.downcast_ref().cloned().unwrap_or_default()),
    }
}

/// Gets the host's game, and then the plugin's.
pub type Case = fn(&mut Game, &mut Game) -> Result<(), Error>;

/// Lists cases, each under its own text. A case passes if it gets to its end.
macro_rules! cases {
    (|$host:pat_param, $plugin:pat_param| $($case:expr;)*) => {
        &[$((stringify!($case), #[allow(unused_variables)] |$host, $plugin| {
            _ = $case;
            Ok(())
        })),*]
    };
}

/// What the plugin's code does to the host's game.
const CALLS: &[(&str, Case)] = cases! { |game, _|
    expect(game.world.get(game.hero), Some(&Health(100)))?;
    expect(game.world.get_mut::<Gold>(game.hero), Some(&mut Gold(7)))?;
    expect(game.world.has::<Gold>(game.hero), true)?;
    expect(game.world.insert(game.hero, Gold(8))?, Some(Gold(7)))?;
    expect(game.world.remove(game.hero), Some(Gold(7)))?;
    game.world.insert_bundle(game.hero, (Health(100), Gold(7)))?;
    game.world.try_spawn((Health(1), Gold(1)))?;
    game.world.try_spawn(())?;
    game.world.spawn_batch([(Health(1), Gold(1))]);
    game.world.despawn(game.hero);
    game.world.despawn_all();
    game.world.clone_tree(game.hero)?;
    game.world.flush();
    expect(game.world.resource(), Some(&Gold(2)))?;
    expect(game.world.remove_resource(), Some(Gold(2)))?;
    game.world.resource_mut::<Health>();
    game.world.insert_resource(Gold(3));
    game.world.resource_scope::<Gold, _>(|_, _| {})?;
    game.world.send(Gold(1));
    game.world.events::<Gold>();
    game.world.links::<ChildOf>();
    game.world.spawn_child(game.hero, Gold(1))?;
    game.world.on_add::<Gold>(|_, _, _| {});
    game.world.add_observer(|_: ecs::On<Gold>| {})?;
    game.world.trigger(game.hero, Gold(1))?;
    expect(game.world.try_aspect::<Inc<&Gold>>()?.get(game.hero), Some(&Gold(7)))?;
    expect(game.world.aspect_ref::<Inc<&Gold>>().get(game.hero), Some(&Gold(7)))?;
    expect(game.world.matching(&game.mask).count(), 1)?;
    game.world.run_once(heal)?;
    Pipeline::builder().build(&mut game.world)?;
    game.pipeline.run(&mut game.world)?;
    game.collector.entities(&mut game.world)?;
    game.world.snapshot()?;
    game.world.snapshot_into(&mut game.snapshot)?;
    game.world.restore(&game.snapshot)?;
    game.history.record(1, &mut game.world)?;
    game.world.checksum()?;
    game.world.save(&SaveOptions::binary())?;
    game.world.load(&game.save, &LoadOptions::replace())?;
};

/// What the host's code does with the plugin's values.
const MIXES: &[(&str, Case)] = cases! { |ours, theirs|
    // These come first, while the two copies have made equally many worlds, and so give these two the same number.
    expect_wrong_world(theirs.pipeline.run(&mut ours.world))?;
    expect_wrong_world(ours.pipeline.run(&mut theirs.world))?;
    expect_wrong_world(theirs.collector.entities(&mut ours.world))?;
    expect_wrong_world(ours.world.resolve(theirs.world.long(theirs.hero)))?;

    expect(ours.world.has_id(ours.hero, theirs.id), true)?;
    expect(ours.world.remove_id(ours.hero, theirs.id), true)?;
    expect(ours.world.matching(&theirs.mask).count(), 1)?;
    expect(ours.world.despawn_matching(&theirs.mask), 1)?;
    ours.world.try_spawn(std::mem::take(&mut theirs.bundle))?;
    ours.world.insert_bundle(ours.hero, std::mem::take(&mut theirs.bundle))?;
    ours.world.instantiate(&theirs.prefab, ())?;
    ours.world.restore(&theirs.snapshot)?;
    ours.world.snapshot_into(&mut theirs.snapshot)?;
    theirs.history.restore(0, &mut ours.world)?;
    theirs.history.record(1, &mut ours.world)?;
    ours.world.move_entity_to(ours.hero, &mut theirs.world)?;
    theirs.world.move_entity_to(theirs.hero, &mut ours.world)?;
    theirs.world.clone_entity_to(theirs.hero, &mut ours.world)?;
    ours.world.diff(&theirs.world)?;
    ours.world.run_once((theirs.system)())?;
    ours.pipeline.add_system((theirs.system)(), &mut ours.world)?;
    (theirs.builder)().build(&mut ours.world)?;
    (theirs.walk)(&ours.world.aspect()).map_err(Error::other)?;
    ours.pipeline.lend_world::<Lobby>(&mut theirs.world).run(&mut ours.world)?;
    replace_lent_world(&mut theirs.world)?;
};

/// Has a system put `replacement` in the place of a lent world, which the next system reads.
fn replace_lent_world(replacement: &mut World) -> Result<(), Error> {
    fn swap(mut lobby: In<Lobby, &mut World>, mut replacement: Lent<World>) {
        std::mem::swap(&mut **lobby, &mut *replacement);
    }
    fn read(gold: In<Lobby, Res<Gold>>) -> Result<(), Error> {
        expect(**gold, Gold(2))
    }
    let (mut world, mut lobby) = (World::new(), World::new());
    let builder = Pipeline::builder().add_system(swap).add_system(read);
    let mut pipeline = builder.build_and_init(&mut world)?;
    let outcome = catch(|| {
        let lending = pipeline.lend_world::<Lobby>(&mut lobby);
        lending.lend(replacement).run(&mut world)
    });
    std::mem::swap(&mut lobby, replacement);
    outcome.map_err(Error::other)
}

/// The game's functions, as compiled into one side.
pub struct Code {
    pub new_game: fn() -> Game,
    pub checksum: fn(&Game) -> u64,
    pub attempt: fn(Case, &mut Game, &mut Game) -> Result<(), String>,
    pub calls: &'static [(&'static str, Case)],
    pub mixes: &'static [(&'static str, Case)],
}

/// The functions of the side that calls this.
pub fn code() -> Code {
    Code {
        new_game: || new_game().unwrap(),
        checksum: |game| game.world.checksum().unwrap(),
        attempt: |case, host, plugin| catch(|| case(host, plugin)),
        calls: CALLS,
        mixes: MIXES,
    }
}
