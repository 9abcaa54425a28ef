//! What is allocated, as the allocator sees it.
// Pages that are allocated singly are also freed singly, so no steady state is free of that.
#![cfg(not(ecs_single_pages))]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::hint::black_box;
use std::time::Duration;

use ecs::prelude::*;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

// SAFETY: every call goes to the system allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: see the impl.
        unsafe { std::alloc::System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: see the impl.
        unsafe { std::alloc::System.dealloc(pointer, layout) }
    }
}

#[derive(Component)]
struct Lifetime(u32);

#[derive(Component)]
struct Payload([u64; 16]);

#[derive(Component, Default)]
struct Expired(usize);

#[derive(TagComponent)]
struct Old;

#[derive(Process)]
struct Report;

fn age(
    mut a: (Inc<&mut Lifetime>, Opt<&mut Old>),
    mut commands: Commands,
) -> Result<(), ecs::Error> {
    for e in a.entities() {
        a.0[e].0 -= 1;
        match a.0[e].0 {
            0 => {
                commands.despawn(e);
                let heir = commands.spawn(Lifetime(10));
                commands.insert(heir, Payload([0; 16]));
                commands.run(|world| world.resource_or_default::<Expired>().0 += 1);
            }
            5 => {
                a.1.insert(e, Old)?;
            }
            _ => {}
        }
    }
    Ok(())
}

#[test]
fn a_prefab_file_over_the_limit_is_refused_before_it_is_expanded() {
    let mut file = r#"(prefabs: { "0": (),"#.to_owned();
    for n in 0..15 {
        let child = format!(r#"(is_a: "{n}")"#);
        file += &format!(
            r#""{}": (children: {{ "l": {child}, "r": {child} }}),"#,
            n + 1
        );
    }
    for n in 0..40 {
        file += &format!(r#""heir {n}": (is_a: "15"),"#);
    }
    let mut world = World::new();
    let before = ALLOCATIONS.get();
    let error = Prefabs::parse(&mut world, file + "})").unwrap_err();
    assert_eq!(error.kind(), ecs::ErrorKind::Limit, "{error}");
    let allocations = ALLOCATIONS.get() - before;
    assert!(allocations < 5_000, "{allocations} allocations");
}

#[test]
fn a_warm_run_allocates_nothing() {
    let mut world = World::new();
    world.spawn_batch((0..1000).map(|i| Lifetime(1 + i % 10)));
    world.on_add::<Old>(|e, _, commands| commands.remove::<Payload>(e));
    let report = |all: Inc<&Payload>, mut sum: Lent<u64>, step: Injected<u64>| {
        *sum += *step + all.iter().map(|p| p.0[0]).sum::<u64>()
    };
    let aging = SystemGroup::new("aging")
        .add_system(age)
        .run_if(|all: Inc<&Lifetime>| all.count() > 0);
    let ask_for_report = |mut control: Control| control.process::<Report>();
    let step = Duration::from_secs(1);
    let builder = Pipeline::builder()
        .inject(1_u64)
        .add_system(aging)
        .add_system(ask_for_report.fixed_step(step, 2, move || step * 2))
        .add_system(report.on::<Report>())
        .add_system(ecs::remove_all::<Old>.every(3).on::<ecs::PostRun>());
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let mut reports = 0_u64;
    let mut frames = |count| {
        for _ in 0..count {
            pipeline.lend(&mut reports).run(&mut world).unwrap();
        }
    };

    frames(100);
    let before = ALLOCATIONS.get();
    frames(100);
    assert_eq!(ALLOCATIONS.get() - before, 0);
    assert_eq!(reports, 400);
    assert_eq!(world.resource::<Expired>().unwrap().0, 20_000);
}

#[test]
fn memory_stops_growing_and_can_be_given_back() {
    const COUNT: usize = 50_000;
    let mut world = World::new();
    let keeper = world.spawn((Lifetime(1), Payload([7; 16])));
    let start = BYTES.get();
    let held = || (BYTES.get() - start) as usize;
    let mut peaks = Vec::new();
    for _ in 0..4 {
        let crowd = world.spawn_batch((0..COUNT).map(|_| (Lifetime(0), Payload([0; 16]))));
        for e in crowd {
            assert!(world.despawn(e));
        }
        peaks.push(held());
    }
    assert_eq!(peaks[1], peaks[3]);
    assert!(world.memory().total().abs_diff(held()) < held() / 100);

    world.shrink_to_fit();
    assert!(
        held() < COUNT * 5,
        "{} bytes are left of {}",
        held(),
        peaks[3]
    );
    assert_eq!(world.get::<Payload>(keeper).unwrap().0, [7; 16]);
}

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(index)]
struct Team(u32);

#[derive(Component, Clone)]
struct Label([u8; 8]);

#[test]
fn warm_snapshots_and_restores_allocate_nothing() {
    let mut world = World::new();
    let mut history = ecs::History::new(4);
    let all = world.spawn_batch((0..1000).map(|i| (Team(i % 3), Label([0; 8]))));
    world.insert_resource(Label(*b"resource"));
    world.link(all[1], ChildOf, all[0]).unwrap();
    let recruit = |mut teams: (Inc<&mut Team>, Changed<&Team>), mut commands: Commands| {
        teams.for_each(|(mut team, ())| team.0 += 1);
        commands.spawn((Team(0), Old));
    };
    let mut pipeline = Pipeline::builder()
        .add_system(recruit.every(2))
        .build_and_init(&mut world)
        .unwrap();
    let mut rollback = || {
        for frame in 0..4 {
            history.record(frame, &mut world).unwrap();
            pipeline.run(&mut world).unwrap();
        }
        history.restore(0, &mut world).unwrap();
    };
    for _ in 0..10 {
        rollback();
    }
    let before = ALLOCATIONS.get();
    for _ in 0..10 {
        rollback();
    }
    assert_eq!(ALLOCATIONS.get() - before, 0);
    assert_eq!(world.len(), 1000);
    assert_eq!(&world.resource::<Label>().unwrap().0, b"resource");
}

#[test]
fn a_sleeping_reader_costs_bounded_memory() {
    let mut world = World::new();
    let sleeper = |_: Changed<&Team>, _: Removed<&Team>, _: EventReader<Team>, _: Collected| {};
    let mask = Mask::builder().inc::<Team>().build().unwrap();
    let sleeper = sleeper
        .reacts_to(&mask, [ecs::Trigger::Entered, ecs::Trigger::Updated])
        .disabled();
    let mut pipeline = Pipeline::builder()
        .add_system(sleeper)
        .build_and_init(&mut world)
        .unwrap();
    world.set_event_capacity::<Team>(100);
    let mut held_after = |frames| {
        for frame in 0..frames {
            let e = world.spawn((Team(frame), Old));
            world.send(Team(frame));
            pipeline.run(&mut world).unwrap();
            world.remove::<Team>(e);
            world.despawn(e);
        }
        BYTES.get()
    };
    assert_eq!(held_after(1000), held_after(20_000));
}

/// The bytes that are still allocated once `make` has returned.
fn bytes_of<T>(make: impl FnOnce() -> T) -> isize {
    let start = BYTES.get();
    let _made = make();
    BYTES.get() - start
}

#[test]
fn a_forged_handle_or_a_wild_hint_costs_little() {
    let forged = Entity::from_bits(0xffff_fff0_0000_0001).unwrap();
    assert!(bytes_of(|| ecs::Group::from_iter([forged])) < 1000);
    let selections = || {
        let span = Span::from_iter([forged]);
        let options = ecs::SaveOptions::binary().only([forged]);
        (span, options)
    };
    assert!(bytes_of(selections) < 2000);
    let config = ecs::WorldConfig::default().entity_capacity(u32::MAX);
    assert!(bytes_of(|| World::with_config(config)) < 100 << 20);
}

#[test]
fn links_indexes_events_and_queues_are_counted_and_given_back() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(unique)]
    struct Serial(usize);

    let fill = |mut commands: Commands| {
        let root = commands.spawn(Old);
        for number in 0..30_000 {
            let child = commands.spawn(Serial(number));
            commands.link(child, ChildOf, root);
            commands.send(Serial(number));
        }
    };
    let mut world = World::new();
    let builder = Pipeline::builder()
        .add_system(fill)
        .add_system(|_: EventReader<Serial>, _: &Index<Serial>| {});
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let start = BYTES.get();
    pipeline.run(&mut world).unwrap();
    let full = (BYTES.get() - start) as usize;
    assert!(
        world.memory().total().abs_diff(full) < full / 10,
        "{full} against\n{}",
        world.memory()
    );

    world.despawn_all();
    assert!(bytes_of(|| world.snapshot()) < full as isize / 40);
    world.shrink_to_fit();
    assert!(
        BYTES.get() - start < full as isize / 40,
        "{}",
        world.memory()
    );
}

#[test]
fn a_first_restore_leaves_small_pools_small() {
    #[derive(Component, Clone)]
    struct Rare<const N: usize>;

    let mut worlds = [World::new(), World::new()];
    worlds[1].spawn((Rare::<0>, Rare::<1>, Rare::<2>, Rare::<3>));
    let [plain, with_rare] = worlds.map(|mut world| {
        world.spawn_batch((0..200_000).map(|_| Old));
        let snapshot = world.snapshot().unwrap();
        let mut fresh = World::new();
        fresh.restore(&snapshot).unwrap();
        fresh.memory().total()
    });
    assert!(with_rare < plain + 20_000, "{with_rare} against {plain}");
}

#[test]
fn a_warm_history_allocates_nothing_and_reports_its_bytes() {
    #[derive(Component, Clone, Copy)]
    #[component(track)]
    struct Pose([u32; 12]);

    let mut world = World::new();
    let all = world.spawn_batch((0..20_000).map(|at| Pose([at; 12])));
    let reader = |changed: Changed<&Pose>| assert!(changed.count() > 0);
    let mut pipeline = Pipeline::builder()
        .add_system(reader)
        .build_and_init(&mut world)
        .unwrap();
    let mut history = ecs::History::new(8);
    let mut play = |history: &mut ecs::History, frames: std::ops::Range<u64>| {
        for newest in frames {
            let first = if newest % 5 == 4 { newest - 3 } else { newest };
            if first < newest {
                history.restore(first, &mut world).unwrap();
            }
            for frame in first..=newest {
                history.record(frame, &mut world).unwrap();
                pipeline.run(&mut world).unwrap();
                for &entity in all.iter().step_by(500) {
                    world.get_mut::<Pose>(entity).unwrap().0[0] += 1;
                }
                world
                    .link(all[1], ChildOf, all[2 + frame as usize % 7])
                    .unwrap();
                let bullet = world.spawn(Pose([0; 12]));
                world.despawn(bullet);
            }
        }
    };
    play(&mut history, 0..40);
    let before = ALLOCATIONS.get();
    play(&mut history, 40..100);
    assert_eq!(ALLOCATIONS.get(), before);

    let reported = history.bytes();
    let before = BYTES.get();
    drop(history);
    let freed = (before - BYTES.get()) as usize;
    assert!(
        reported.abs_diff(freed) < freed / 100,
        "{reported} for {freed}"
    );
}

/// The size of each command that `queue_commands` queues.
const COMMAND_BYTES: usize = 64;

/// Queues commands that change nothing, so that only the queue takes memory.
fn queue_commands(commands: &mut Commands, count: usize) {
    for _ in 0..count {
        let ballast = [0_u8; COMMAND_BYTES];
        commands.run(move |_| {
            black_box(ballast);
        });
    }
}

/// A game whose only system queues as many commands as it is told to.
struct QueueingGame {
    world: World,
    pipeline: Pipeline,
}

impl QueueingGame {
    fn new() -> Self {
        let system = |count: LentRef<usize>, mut commands: Commands| {
            queue_commands(&mut commands, *count);
        };
        let mut world = World::new();
        let builder = Pipeline::builder().add_system(system);
        let pipeline = builder.build_and_init(&mut world).unwrap();
        Self { world, pipeline }
    }

    fn play(&mut self, frames: usize, commands_per_frame: usize) {
        for _ in 0..frames {
            let mut lending = self.pipeline.lend_ref(&commands_per_frame);
            lending.run(&mut self.world).unwrap();
        }
    }
}

#[test]
fn steady_bursts_of_commands_allocate_nothing() {
    for (quiet_frames, bursts) in [(0, 300), (3, 100), (60, 10)] {
        let mut game = QueueingGame::new();
        let mut play_bursts = |count| {
            for _ in 0..count {
                game.play(1, 5000);
                game.play(quiet_frames, 10);
            }
        };
        play_bursts(2);
        let before = ALLOCATIONS.get();
        play_bursts(bursts);
        assert_eq!(ALLOCATIONS.get(), before, "{quiet_frames} quiet frames");
    }
}

#[test]
fn a_queue_gives_back_the_memory_of_bursts_that_have_ended() {
    const HUGE: usize = 100_000;
    for usual in [0, 10, 2000] {
        let mut game = QueueingGame::new();
        game.play(2, usual);
        let start = BYTES.get();
        game.play(2, HUGE);
        assert!(BYTES.get() - start > (HUGE * COMMAND_BYTES / 2) as isize);
        game.play(600, usual);
        assert!(BYTES.get() - start < 1000, "{usual} commands in a frame");
    }
}

#[test]
fn a_system_that_is_seldom_called_keeps_nothing_of_its_bursts() {
    let build_level = |mut commands: Commands| queue_commands(&mut commands, 100_000);
    let mut world = World::new();
    let builder = Pipeline::builder().add_system(build_level.on::<Report>());
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    let start = BYTES.get();
    for _ in 0..3 {
        pipeline.process::<Report>(&mut world).unwrap();
        assert!(BYTES.get() - start < 10_000);
        for _ in 0..600 {
            pipeline.run(&mut world).unwrap();
        }
    }
}

#[test]
fn the_queue_of_hooks_gives_back_a_burst_at_a_flush() {
    const HUGE: usize = 100_000;
    let mut world = World::new();
    world.on_add::<Old>(|_, _, commands| queue_commands(commands, HUGE));
    world.spawn(Old);
    assert!(world.memory().other() >= HUGE * COMMAND_BYTES);
    world.flush();
    assert!(world.memory().other() < 10_000);
}

#[test]
fn a_run_time_loop_over_numbers_allocates_nothing_for_each_row() {
    use ecs::{ComponentId, Definition, DynamicAspect, DynamicRows, Field};

    #[derive(Debug, serde::Serialize, serde::Deserialize)]
    struct Point {
        x: f32,
        y: f32,
    }
    #[derive(Component, Debug, serde::Serialize, serde::Deserialize)]
    struct Body {
        at: Point,
        is_solid: bool,
    }
    let allocations_for = |rows| {
        let mut world = World::new();
        let flat = Definition::new("mod.flat").field("x", 1.0);
        let on_heap = Definition::new("mod.named")
            .field("name", "a")
            .field("x", 1.0);
        let ids = world.define_all([flat, on_heap]).unwrap();
        for _ in 0..rows {
            let at = Point { x: 0.0, y: 0.0 };
            let e = world.spawn(Body { at, is_solid: true });
            for &id in &ids {
                world.insert_by_id(e, id, ()).unwrap();
            }
        }
        let body = ComponentId::of::<Body>();
        let fields = [(body, "at.x"), (ids[0], "x"), (ids[1], "x")];
        let fields = fields.map(|(id, path)| Field::new(id, path).unwrap());
        let aspect = DynamicAspect::new().write(body).write(ids[0]).write(ids[1]);
        let add = move |mut rows: DynamicRows| {
            rows.for_each(|mut row| {
                for field in &fields {
                    let old = row.get::<f64>(field)?;
                    row.set(field, old + 1.0)?;
                }
                Ok(())
            })
        };
        let builder = Pipeline::builder().add_system(add.with_aspect(aspect));
        let mut pipeline = builder.build_and_init(&mut world).unwrap();
        pipeline.run(&mut world).unwrap();
        let before = ALLOCATIONS.get();
        pipeline.run(&mut world).unwrap();
        let allocations = ALLOCATIONS.get() - before;
        assert!(
            world
                .aspect_ref::<Inc<&Body>>()
                .iter()
                .all(|body| body.at.x == 2.0)
        );
        allocations
    };
    assert_eq!(allocations_for(1000), allocations_for(2));
}

#[test]
fn run_time_values_leave_nothing_behind() {
    let play = || {
        let mut world = World::new();
        let notes = || ecs::Definition::new("mod.notes").field("lines", vec!["first", "second"]);
        let id = world.define(notes()).unwrap();
        let e = world.spawn(());
        world.insert_by_id(e, id, ()).unwrap();
        let copy = world.clone_entity(e).unwrap();
        let snapshot = world.snapshot().unwrap();
        world.set_field(e, id, "lines.0", "changed").unwrap();
        world.remove_by_id(copy, id);
        world.define(notes().field("title", "later")).unwrap();
        world.restore(&snapshot).unwrap();
        assert_eq!(world.field(copy, id, "lines.0").unwrap(), "first".into());
    };
    // The definitions themselves are kept, once.
    play();
    let before = BYTES.get();
    play();
    assert_eq!(BYTES.get(), before);
}

#[test]
fn a_server_and_a_client_stay_level_whether_or_not_the_client_answers() {
    use ecs_net::{Client, Protocol, Replicated, Server};

    #[derive(Component, Clone, Copy, serde::Serialize, serde::Deserialize)]
    struct Follows(Entity);

    for answers in [true, false] {
        let protocol = Protocol::new().component::<Follows>().relation::<ChildOf>();
        let [mut world, mut mirror] = [(); 2].map(|()| World::new());
        let mut server = Server::new(protocol.clone(), &mut world).unwrap();
        let mut client = Client::new(protocol, &mut mirror).unwrap();
        let id = server.connect();
        let mut living = std::collections::VecDeque::new();
        let mut bytes_after = |ticks| {
            for _ in 0..ticks {
                let parent = world.spawn(Replicated);
                let child = world.spawn_child(parent, (Replicated, Follows(parent)));
                server.set_visible(id, child.unwrap(), true);
                living.push_back(parent);
                if living.len() > 10 {
                    world.despawn(living.pop_front().unwrap());
                }
                server.tick(&mut world).unwrap();
                for (_, channel, bytes) in server.outgoing() {
                    client.receive(channel, &bytes).unwrap();
                }
                client.tick(&mut mirror).unwrap();
                for (channel, bytes) in client.outgoing() {
                    if answers || server.current_tick() == 1 {
                        server.receive(id, channel, &bytes).unwrap();
                    }
                }
            }
            assert_eq!(mirror.len(), 20);
            BYTES.get()
        };
        let settled = bytes_after(600);
        // A hash table may still double once, which takes 35 KB.
        let growth = bytes_after(3000) - settled;
        assert!(growth < 55_000, "{growth}");
    }
}
