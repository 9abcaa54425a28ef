//! Threads change the speed, never the result.

mod common;

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use common::{Company, on_threads};
use ecs::prelude::*;
use ecs::{IntoSystem, SystemConfig};
use proptest::prelude::*;

#[derive(Component, Debug)]
struct V<const N: usize>(u32);

fn stir(value: u32, with: u32) -> u32 {
    (value ^ with).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// Now and then takes a while, so that the loop and its batch are worth sharing in later frames too.
fn dawdle(value: u32) {
    if value.is_multiple_of(128) && rayon::current_num_threads() > 1 {
        thread::sleep(Duration::from_micros(50));
    }
}

fn write<const A: usize, const B: usize>(mut rows: (Inc<&mut V<A>>, Inc<&V<B>>)) {
    rows.par_for_each(|(a, b)| {
        a.0 = stir(a.0, b.0);
        dawdle(a.0);
    });
}

fn write_unless<const A: usize, const B: usize>(mut rows: (Inc<&mut V<A>>, Exc<&V<B>>)) {
    rows.for_each(|(a, ())| {
        a.0 = stir(a.0, 1);
        dawdle(a.0);
    });
}

fn add<const A: usize, const B: usize>(
    mut rows: (Exc<&mut V<A>>, Inc<&V<B>>),
) -> Result<(), ecs::Error> {
    for e in rows
        .entities()
        .into_iter()
        .filter(|&e| rows.1[e].0.is_multiple_of(3))
    {
        rows.0.add(e, V(rows.1[e].0 / 3))?;
    }
    Ok(())
}

fn remove<const A: usize, const B: usize>(mut pool: Inc<&mut V<A>>, others: Matching<Inc<&V<B>>>) {
    for e in others.entities() {
        if pool.get(e).is_some_and(|a| a.0 % 5 == 0) {
            pool.remove(e);
        }
    }
}

fn spawn<const A: usize, const B: usize>(rows: Inc<&V<A>>, mut commands: Commands) {
    for a in rows.iter().filter(|a| a.0 % 16 == 0).take(40) {
        commands.spawn((V::<A>(a.0 / 16), V::<B>(stir(a.0, 2))));
    }
}

fn despawn<const A: usize, const B: usize>(
    rows: (Entities, Inc<&V<A>>, Opt<&V<B>>),
    mut commands: Commands,
) {
    let doomed = rows.par_map(|(e, a, b)| {
        stir(a.0, b.map_or(0, |b| b.0))
            .is_multiple_of(11)
            .then_some(e)
    });
    doomed
        .into_iter()
        .flatten()
        .for_each(|e| commands.despawn(e));
}

fn split<const A: usize, const B: usize>(
    mut rows: (Entities, Inc<&mut V<A>>),
    mut commands: Commands,
) {
    rows.par_for_each_with(&mut commands, |(e, a), commands| {
        a.0 = stir(a.0, 3);
        dawdle(a.0);
        match a.0 % 32 {
            0 => commands.spawn((V::<A>(a.0 / 32), V::<B>(e.index()))),
            1 => commands.despawn(e),
            2 => commands.insert(e, V::<B>(a.0)),
            _ => {}
        }
    });
}

fn tally<const A: usize, const B: usize>(rows: (Entities, Inc<&V<B>>), mut total: ResMut<V<A>>) {
    total.0 = rows
        .iter()
        .fold(total.0, |total, (e, b)| stir(total, b.0 ^ e.index()));
}

fn exclusive<const A: usize, const B: usize>(world: &mut World) {
    let count = world.aspect::<Inc<&V<A>>>().count() as u32;
    world.spawn(V::<B>(count));
}

fn is_even<const A: usize>(total: Res<V<A>>) -> bool {
    total.0.is_multiple_of(2)
}

fn system_on<const A: usize, const B: usize>(action: usize, gate: usize) -> SystemConfig {
    let system = match action {
        0 | 1 => write::<A, B>.into_system(),
        2 | 3 => write_unless::<A, B>.into_system(),
        4 | 5 => add::<A, B>.into_system(),
        6 | 7 => remove::<A, B>.into_system(),
        8 | 9 => tally::<A, B>.into_system(),
        10 => spawn::<A, B>.into_system(),
        11 => despawn::<A, B>.into_system(),
        12 => split::<A, B>.into_system(),
        _ => exclusive::<A, B>.into_system(),
    };
    match gate {
        0 => system.run_if(is_even::<B>),
        1 => system.every(2),
        _ => system,
    }
}

const PAIRS: [fn(usize, usize) -> SystemConfig; 8] = [
    system_on::<0, 1>,
    system_on::<1, 2>,
    system_on::<2, 3>,
    system_on::<3, 4>,
    system_on::<4, 5>,
    system_on::<5, 0>,
    system_on::<0, 3>,
    system_on::<4, 1>,
];

/// The whole world as text, in iteration order, and the next handle.
fn simulate(systems: &[(usize, usize, usize)], builder: PipelineBuilder) -> Vec<String> {
    let mut world = World::new();
    world.spawn_batch((0..200).map(|i| (V::<0>(i), V::<1>(i * 7), V::<4>(i * 3))));
    world.spawn_batch((0..200).map(|i| (V::<2>(i), V::<3>(i * 5), V::<5>(i * 9))));
    macro_rules! resources {
        ($($n:literal)*) => { $(world.insert_resource(V::<$n>($n));)* };
    }
    resources!(0 1 2 3 4 5);
    let add = |builder: PipelineBuilder, &(pair, action, gate): &(usize, _, _)| {
        builder.add_system(PAIRS[pair](action, gate))
    };
    let mut pipeline = systems
        .iter()
        .fold(builder, add)
        .build_and_init(&mut world)
        .unwrap();
    for frame in 0..6 {
        // A hook that arrives after the build must still end a batch.
        if frame == 2 {
            world.on_remove::<V<2>>(|_, old, commands| _ = commands.spawn(V::<3>(old.0 + 1)));
            world.on_add::<V<4>>(|e, new, commands| commands.insert(e, V::<0>(new.0)));
        }
        pipeline.run(&mut world).unwrap();
    }
    let next = world.spawn(V::<0>(0));
    let all = world
        .aspect_ref::<Entities>()
        .iter()
        .map(|e| format!("{:?}", world.entity(e).unwrap()))
        .collect::<Vec<_>>();
    [all, vec![format!("{next} {world:?}")]].concat()
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn random_pipelines_give_one_world_on_any_number_of_threads(
        systems in prop::collection::vec((0..PAIRS.len(), 0..14_usize, 0..10_usize), 2..20),
    ) {
        let sequential = on_threads(1, || simulate(&systems, Pipeline::builder()));
        for threads in [1, 2, 8] {
            let parallel = on_threads(threads, || simulate(&systems, Pipeline::builder().parallel()));
            prop_assert!(parallel == sequential, "{threads} threads gave another world");
        }
    }
}

/// Lets a system go on only once another is running too.
#[derive(Default)]
struct Meeting(AtomicUsize);

impl Meeting {
    fn attend(&self) -> Result<(), &'static str> {
        let start = Instant::now();
        self.0.fetch_add(1, SeqCst);
        while self.0.load(SeqCst) < 2 {
            // Only so that a failure is not a hang.
            if start.elapsed() > Duration::from_secs(60) {
                return Err("the systems did not overlap");
            }
            thread::yield_now();
        }
        Ok(())
    }
}

fn meet<const N: usize>(
    _: Inc<&mut V<N>>,
    _: Inc<&V<9>>,
    meeting: Injected<Meeting>,
) -> Result<(), &'static str> {
    meeting.attend()
}

#[test]
fn independent_systems_overlap() {
    let in_pipeline = Pipeline::builder()
        .parallel()
        .add_system(meet::<0>)
        .add_system(meet::<1>);
    let group = SystemGroup::new("both")
        .parallel()
        .add_system(meet::<0>)
        .add_system(meet::<1>);
    for builder in [in_pipeline, Pipeline::builder().add_system(group)] {
        let mut world = World::new();
        let mut pipeline = builder
            .inject(Meeting::default())
            .build_and_init(&mut world)
            .unwrap();
        on_threads(2, || pipeline.run(&mut world)).unwrap();
        assert_eq!(pipeline.injected::<Meeting>().unwrap().0.load(SeqCst), 2);
    }
}

#[test]
fn systems_stay_on_the_calling_thread_by_default() {
    fn note(seen: Injected<Mutex<Vec<ThreadId>>>) {
        seen.lock().unwrap().push(thread::current().id());
    }
    let mut world = World::new();
    let builder = Pipeline::builder()
        .inject(Mutex::<Vec<ThreadId>>::default())
        .add_system(note)
        .add_system(note);
    let mut pipeline = builder.build_and_init(&mut world).unwrap();
    pipeline.run(&mut world).unwrap();
    assert_eq!(
        *pipeline
            .injected::<Mutex<Vec<ThreadId>>>()
            .unwrap()
            .lock()
            .unwrap(),
        [thread::current().id(); 2]
    );
}

#[test]
fn a_loan_that_is_not_send_stays_on_the_calling_thread() {
    fn borrow(
        owner: LentRef<Rc<ThreadId>>,
        meeting: Injected<Meeting>,
    ) -> Result<(), &'static str> {
        assert_eq!(**owner, thread::current().id());
        meeting.attend()
    }
    let mut world = World::new();
    let builder = Pipeline::builder().parallel().inject(Meeting::default());
    let mut pipeline = builder
        .add_system(meet::<0>)
        .add_system(borrow)
        .build_and_init(&mut world)
        .unwrap();
    on_threads(4, || {
        pipeline
            .lend_ref(&Rc::new(thread::current().id()))
            .run(&mut world)
    })
    .unwrap();
}

#[test]
fn a_panic_in_a_batch_leaves_the_pipeline_whole() {
    fn explode(mut fuse: Local<bool>, _: Inc<&mut V<0>>) {
        assert!(std::mem::replace(&mut *fuse, true), "boom");
    }
    let mut world = World::new();
    world.insert_resource(V::<1>(0));
    let builder = Pipeline::builder()
        .parallel()
        .add_system(|mut runs: ResMut<V<1>>| runs.0 += 1);
    let mut pipeline = builder
        .add_system(explode)
        .build_and_init(&mut world)
        .unwrap();
    assert_eq!(common::panic_message(|| pipeline.run(&mut world)), "boom");
    pipeline.run(&mut world).unwrap();
    assert_eq!(world.resource::<V<1>>().unwrap().0, 2);
}

#[test]
fn a_lock_that_neighbours_want_can_be_held_across_a_parallel_walk() {
    fn tally<const N: usize>(mut rows: Inc<&mut V<N>>, total: Injected<Mutex<usize>>) {
        let mut total = total.lock().unwrap();
        rows.par_for_each(|value| value.0 = (0..20).fold(value.0, stir));
        *total += 1;
    }
    let (done, wait) = mpsc::channel();
    thread::spawn(move || {
        for threads in [1, 2, 3, 8] {
            on_threads(threads, || {
                let mut world = World::new();
                world.spawn_batch(
                    (0..common::sized(2000) as u32)
                        .map(|n| (V::<0>(n), V::<1>(n), V::<2>(n), V::<3>(n))),
                );
                let builder = Pipeline::builder().parallel().inject(Mutex::new(0_usize));
                let builder = builder
                    .add_system(tally::<0>)
                    .add_system(tally::<1>)
                    .add_system(tally::<2>)
                    .add_system(tally::<3>);
                let mut pipeline = builder.build_and_init(&mut world).unwrap();
                (0..25).for_each(|_| pipeline.run(&mut world).unwrap());
            });
        }
        done.send(()).unwrap();
    });
    assert_eq!(wait.recv_timeout(Duration::from_secs(300)), Ok(()));
}

#[test]
fn batched_walks_visit_each_row_once_and_keep_small_jobs_on_the_calling_thread() {
    #[derive(Component, Clone, Copy)]
    #[component(track)]
    struct Visits(usize);

    for threads in [1, 2, 8] {
        let mut world = World::new();
        let all = world.spawn_batch((0..3000).map(|_| Visits(0)));
        all.iter().step_by(3).for_each(|&e| _ = world.despawn(e));
        let chosen = Group::from_iter(all.iter().copied().step_by(2));
        let sizes = [0, 1, 70, 999, 1001, usize::MAX];
        common::on_threads(threads, || {
            let (mut visits, caller) = (
                world.aspect::<Inc<&mut Visits>>(),
                std::thread::current().id(),
            );
            for smallest in sizes {
                let visit = |mut visits: ecs::Mut<Visits>| {
                    visits.0 += 1;
                    assert!(smallest <= 1000 || std::thread::current().id() == caller);
                };
                visits.par_for_each_batched(smallest, visit);
                visits.par_for_each_in(&chosen, smallest, visit);
            }
        });
        let visits: (Entities, Inc<&Visits>) = world.aspect();
        assert!(
            visits
                .iter()
                .all(|(e, visits)| visits.0 == sizes.len() * (1 + usize::from(chosen.contains(e))))
        );
    }
}

#[test]
fn the_rows_of_one_block_are_shared_and_their_writes_are_seen() {
    #[derive(Component, Clone, Copy)]
    #[component(track)]
    struct Heat(u32);

    for threads in [2, 8] {
        let mut world = World::new();
        world.spawn_batch((0..1_000).map(V::<0>));
        let all = world.spawn_batch((0..60).map(Heat));
        // The holes put the block's rows out of ascending order.
        all.iter().step_by(9).for_each(|&e| _ = world.despawn(e));
        let (tell, told) = mpsc::channel();
        let watch = move |changed: Changed<&Heat>| tell.send(changed.count()).unwrap();
        let builder = Pipeline::builder().add_system(watch);
        let mut watcher = builder.build_and_init(&mut world).unwrap();
        watcher.run(&mut world).unwrap();
        let before = world.aspect::<Inc<&Heat>>().par_map(|heat| heat.0);
        let mut history = ecs::History::new(2);
        world.despawn_matching(&Mask::builder().inc::<V<0>>().build().unwrap());
        history.record(0, &mut world).unwrap();

        on_threads(threads, || {
            let mut heats: (Entities, Inc<&mut Heat>) = world.aspect();
            let company = Company::of(threads);
            heats.par_for_each(|(_, mut heat)| {
                company.wait();
                if heat.0 < 30 {
                    heat.0 += 100;
                }
            });
            let company = Company::of(threads);
            let order = heats.par_map(|(e, _)| {
                company.wait();
                e
            });
            assert_eq!(order, *heats.entities());
            let company = Company::of(threads);
            heats.par_for_each_batched(20, |_| company.wait());
            let company = Company::of(threads);
            heats.par_for_each_in(&all, 20, |_| company.wait());
        });
        watcher.run(&mut world).unwrap();
        assert_eq!(Vec::from_iter(told.try_iter()), [53, 26]);
        history.restore(0, &mut world).unwrap();
        let after = world.aspect::<Inc<&Heat>>().par_map(|heat| heat.0);
        assert_eq!(after, before);
    }
}

#[test]
fn a_loop_that_panics_has_queued_what_the_plain_one_would_have() {
    #[derive(Component)]
    struct Counted(#[allow(dead_code)] Arc<()>);

    /// The events, the entities and the next handle. Without `threads`, the loop is the plain one.
    fn outcome(threads: Option<usize>, is_caught: bool) -> (Vec<u32>, Vec<Entity>, Entity) {
        let counter = Arc::new(());
        let mut world = World::new();
        world.spawn_batch((0..1_000).map(V::<0>));
        let token = counter.clone();
        let company = Company::of(threads.unwrap_or(1));
        let system = move |mut all: Inc<&V<0>>,
                           mut commands: Commands,
                           mut sent: EventWriter<V<1>>| {
            let check = |number: u32| assert!(number % 300 != 299, "row {number}");
            let mut walk = || {
                if threads.is_none() {
                    return all.for_each(|number| {
                        commands.spawn(Counted(token.clone()));
                        check(number.0);
                        sent.send(V(number.0));
                    });
                }
                all.par_for_each_with((&mut commands, &mut sent), |number, (commands, sent)| {
                    company.wait();
                    commands.spawn(Counted(token.clone()));
                    check(number.0);
                    sent.send(V(number.0));
                });
            };
            if is_caught {
                assert_eq!(common::panic_message(walk), "row 299");
            } else {
                walk();
            }
        };
        if is_caught {
            world.run_once(system).unwrap();
        } else {
            assert_eq!(common::panic_message(|| world.run_once(system)), "row 299");
        }
        let spawned = world.aspect::<Inc<&Counted>>().entities().to_vec();
        assert_eq!(Arc::strong_count(&counter), 1 + spawned.len());
        let events = world.events::<V<1>>().iter().map(|event| event.0).collect();
        (events, spawned, world.spawn(Counted(counter)))
    }

    for is_caught in [false, true] {
        let plain = outcome(None, is_caught);
        assert_eq!(plain.0.len(), 299);
        for threads in [1, 2, 8] {
            let parallel = on_threads(threads, || outcome(Some(threads), is_caught));
            assert!(parallel == plain, "{threads} threads differ");
        }
    }
}

/// True in a process of its own whose pool has three threads. In any other, runs `test` in one.
fn has_own_pool(test: &str) -> bool {
    if std::env::var_os("OWN_POOL").is_some() {
        return true;
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test])
        .envs([("OWN_POOL", "1"), ("RAYON_NUM_THREADS", "3")])
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&child.stdout);
    assert!(
        child.status.success() && output.contains("1 passed"),
        "{output}"
    );
    false
}

fn wait_until(is_done: impl Fn() -> bool) {
    while !is_done() {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Whether `work` returns. The timeout is only so that a failure is not a hang.
fn returns(work: impl FnOnce() + Send + 'static) -> bool {
    let (done, wait) = mpsc::channel();
    thread::spawn(move || (work(), done.send(())));
    wait.recv_timeout(Duration::from_secs(60)).is_ok()
}

/// A parallel loop over `blocks` blocks, which calls `f` once for each.
fn for_blocks(blocks: u32, f: impl Fn(u32) + Sync) {
    let mut world = World::new();
    world.spawn_batch((0..blocks * 64).map(V::<0>));
    world.aspect::<Inc<&V<0>>>().par_for_each(|number| {
        if number.0 % 64 == 0 {
            f(number.0 / 64);
        }
    });
}

/// Keeps one of the pool's threads busy until `is_free` is set.
fn occupy_a_thread(is_free: &'static AtomicBool) {
    let (began, wait) = mpsc::channel();
    thread::spawn(move || {
        for_blocks(2, |_| {
            _ = began.send(());
            wait_until(|| is_free.load(SeqCst));
        })
    });
    assert_eq!(wait.iter().take(2).count(), 2);
}

fn run_together(first: fn(), second: fn()) {
    let mut world = World::new();
    let builder = Pipeline::builder().parallel();
    let builder = builder.add_system(first).add_system(second);
    builder
        .build_and_init(&mut world)
        .unwrap()
        .run(&mut world)
        .unwrap();
}

#[test]
fn a_parallel_loop_whose_body_uses_rayon_returns() {
    if !has_own_pool("a_parallel_loop_whose_body_uses_rayon_returns") {
        return;
    }
    static FREE: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];
    static STAGE: AtomicUsize = AtomicUsize::new(0);
    FREE.iter().for_each(occupy_a_thread);
    // One helper begins, and the other stays queued. The first takes it while the caller waits.
    let has_returned = returns(|| {
        let caller = thread::current().id();
        for_blocks(3, |_| {
            if thread::current().id() == caller {
                return wait_until(|| STAGE.load(SeqCst) > 0);
            }
            STAGE.store(1, SeqCst);
            thread::sleep(Duration::from_millis(500));
            rayon::join(
                || {
                    FREE[0].store(true, SeqCst);
                    wait_until(|| STAGE.load(SeqCst) == 2);
                },
                || {
                    STAGE.store(2, SeqCst);
                    thread::sleep(Duration::from_millis(500));
                },
            );
            STAGE.store(3, SeqCst);
        });
    });
    assert!(has_returned, "deadlocked at stage {STAGE:?}");
}

#[test]
fn a_parallel_pipeline_runs_while_the_pool_is_full() {
    if !has_own_pool("a_parallel_pipeline_runs_while_the_pool_is_full") {
        return;
    }
    static FREE: AtomicBool = AtomicBool::new(false);
    (0..3).for_each(|_| occupy_a_thread(&FREE));
    assert!(returns(|| for_blocks(3, |_| {})), "the loop is stuck");
    assert!(
        returns(|| run_together(|| {}, || {})),
        "the pipeline is stuck"
    );
}

#[test]
fn loops_pipelines_and_rayon_nest() {
    fn count_blocks(count: &AtomicUsize) {
        for_blocks(4, |_| _ = count.fetch_add(1, SeqCst));
    }
    for threads in [1, 2, 3, 8] {
        assert!(returns(move || on_threads(threads, || {
            let count = AtomicUsize::new(0);
            for_blocks(16, |_| {
                rayon::join(|| count_blocks(&count), || count_blocks(&count));
                run_together(|| for_blocks(3, |_| {}), || for_blocks(3, |_| {}));
            });
            assert_eq!(count.into_inner(), 16 * 2 * 4);
        })));
    }
}

#[test]
fn a_system_that_waits_in_rayon_does_not_take_up_a_neighbour_that_wants_its_lock() {
    static LOCK: Mutex<()> = Mutex::new(());
    static STAGE: AtomicUsize = AtomicUsize::new(0);
    fn wait_with_lock() {
        let _held = LOCK.lock().unwrap();
        // This runs the jobs that are queued on this thread, as any wait in rayon may.
        while rayon::yield_local() == Some(rayon::Yield::Executed) {}
        STAGE.store(2, SeqCst);
    }
    assert!(returns(|| on_threads(2, || {
        // The other thread is kept busy, so that the offer of the second system stays in this one's queue.
        rayon::spawn(|| {
            STAGE.store(1, SeqCst);
            wait_until(|| STAGE.load(SeqCst) == 2);
        });
        wait_until(|| STAGE.load(SeqCst) == 1);
        run_together(wait_with_lock, || drop(LOCK.lock()));
    })));
}

#[test]
fn a_loop_with_two_commands_gives_the_handles_of_one_thread() {
    let spawn_pairs = |mut all: Inc<&V<0>>, mut first: Commands, mut second: Commands| {
        all.par_for_each_with((&mut first, &mut second), |number, (first, second)| {
            first.spawn(V::<1>(2 * number.0));
            second.spawn(V::<1>(2 * number.0 + 1));
        });
    };
    let mut world = World::new();
    world.spawn_batch((0..1_024).map(V::<0>));
    common::on_threads(2, || world.run_once(spawn_pairs).unwrap());
    let spawned = world.aspect::<Inc<&V<1>>>();
    assert!(spawned.iter().map(|number| number.0).eq(0..2_048));
}
