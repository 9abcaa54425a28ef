//! `Changed` of a relation's tags sees every change of a link, at both its ends.

use ecs::{LoadOptions, SaveOptions};

use crate::*;

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(many_to_many, save = "owes")]
struct Owes(i32);

#[derive(Relation, Clone)]
struct Worn(i32);

/// The entities whose `Outgoing` has changed, and those whose `Incoming` has.
#[derive(Component, Clone, Default)]
#[component(transient)]
struct Seen([Vec<Entity>; 2]);

fn look<R: Relation>(
    sources: Changed<&Outgoing<R>>,
    targets: Changed<&Incoming<R>>,
    mut seen: ResMut<Seen>,
) {
    seen.0 = [sources.entities().to_vec(), targets.entities().to_vec()];
    seen.0.iter_mut().for_each(|ends| ends.sort());
}

/// Entities 0 and 1 each owe both 2 and 3.
struct Debts {
    world: World,
    pipeline: Pipeline,
    all: [Entity; 4],
}

impl Debts {
    fn new() -> Self {
        Self::after(Pipeline::builder())
    }

    /// The systems of `builder` run before the one that looks.
    fn after(builder: ecs::PipelineBuilder) -> Self {
        let mut world = World::new();
        let all = [0; 4].map(|health| world.spawn(Health(health)));
        for (source, target) in [(0, 2), (0, 3), (1, 2), (1, 3)] {
            world.link(all[source], Owes(1), all[target]).unwrap();
        }
        let builder = builder
            .init_resource(Seen::default())
            .add_system(look::<Owes>);
        let pipeline = builder.build_and_init(&mut world).unwrap();
        let mut debts = Self {
            world,
            pipeline,
            all,
        };
        assert_eq!(debts.seen(), [[0, 1], [2, 3]]);
        debts
    }

    /// Runs a frame, and gives the numbers of the entities that it saw.
    fn seen(&mut self) -> [Vec<u32>; 2] {
        self.pipeline.run(&mut self.world).unwrap();
        let Seen(seen) = self.world.resource::<Seen>().unwrap().clone();
        seen.map(|ends| ends.into_iter().map(Entity::index).collect())
    }
}

const NOTHING: [[u32; 0]; 2] = [[], []];

/// Checks that a change is seen at just these ends, and only once.
#[track_caller]
fn assert_seen(change: impl FnOnce(&mut World, [Entity; 4]), sources: &[u32], targets: &[u32]) {
    let mut debts = Debts::new();
    change(&mut debts.world, debts.all);
    assert_eq!(debts.seen(), [sources, targets]);
    assert_eq!(debts.seen(), NOTHING);
}

fn write(world: &mut World, [a, _, c, _]: [Entity; 4]) {
    world.links_mut::<Owes>().get_mut(a, c).unwrap().0 += 1;
}

#[test]
fn unlinking_one_of_two_is_a_change() {
    assert_seen(
        |world, [a, _, c, _]| _ = world.unlink::<Owes>(a, c),
        &[0],
        &[2],
    );
    let by_command = |world: &mut World, [a, _, c, _]: [Entity; 4]| {
        let unlink = move |mut commands: Commands| commands.unlink::<Owes>(a, c);
        world.run_once(unlink).unwrap();
    };
    assert_seen(by_command, &[0], &[2]);
}

#[test]
fn losing_the_other_end_is_a_change() {
    assert_seen(|world, [a, ..]| _ = world.despawn(a), &[], &[2, 3]);
    assert_seen(|world, [.., d]| _ = world.despawn(d), &[0, 1], &[]);
    assert_seen(
        |world, [a, ..]| _ = world.unlink_all::<Owes>(a),
        &[],
        &[2, 3],
    );
    assert_seen(
        |world, [.., d]| _ = world.remove::<Incoming<Owes>>(d),
        &[0, 1],
        &[],
    );
}

#[test]
fn writing_or_reordering_is_a_change_and_reading_is_not() {
    assert_seen(write, &[0], &[2]);
    assert_seen(
        |world, [a, _, c, _]| _ = world.link(a, Owes(9), c),
        &[0],
        &[2],
    );
    let reverse = |world: &mut World, [.., d]: [Entity; 4]| {
        world
            .links_mut::<Owes>()
            .sort_sources_by_key(d, std::cmp::Reverse);
    };
    assert_seen(reverse, &[0, 1], &[3]);
    assert_seen(
        |world, [a, _, c, _]| _ = world.links_mut::<Owes>().get(a, c),
        &[],
        &[],
    );
}

#[test]
fn a_write_outlasts_shrinking_and_moving() {
    let write_and_tidy = |world: &mut World, all: [Entity; 4]| {
        write(world, all);
        world.insert(all[0], Score(0)).unwrap();
        world.insert(all[3], Score(0)).unwrap();
        assert!(world.regroup() > 0);
        world.links_mut::<Owes>().get_mut(all[0], all[3]).unwrap().0 += 1;
        world.shrink_to_fit();
    };
    assert_seen(write_and_tidy, &[0], &[2, 3]);
}

#[test]
fn a_new_target_is_a_change_of_the_old_one() -> Outcome {
    let mut world = World::new();
    let [hero, squire, helmet, mail] = [0; 4].map(|health| world.spawn(Health(health)));
    let builder = Pipeline::builder().init_resource(Seen::default());
    let mut pipeline = builder
        .add_system(look::<Worn>)
        .build_and_init(&mut world)?;
    world.link(helmet, Worn(5), hero)?;
    world.link(mail, Worn(20), hero)?;
    pipeline.run(&mut world)?;
    assert_eq!(world.link(mail, Worn(1), squire)?.unwrap().0, 20);
    pipeline.run(&mut world)?;
    assert_eq!(
        world.resource::<Seen>().unwrap().0,
        [vec![mail], vec![hero, squire]]
    );
    Ok(())
}

#[test]
fn a_write_is_seen_by_the_next_system_and_not_by_the_writer() {
    fn charge(changed: Changed<&Incoming<Owes>>, debts: &mut Links<Owes>) {
        for &lender in changed.entities().iter() {
            let (debtor, _) = debts.sources(lender).next().unwrap();
            debts.get_mut(debtor, lender).unwrap().0 += 1;
        }
    }
    let mut debts = Debts::after(Pipeline::builder().add_system(charge));
    assert_eq!(debts.seen(), NOTHING);
    let [_, b, c, _] = debts.all;
    debts.world.link(b, Owes(5), c).unwrap();
    assert_eq!(debts.seen(), [vec![0, 1], vec![2]]);
    assert_eq!(debts.seen(), NOTHING);
}

#[test]
fn a_parallel_pipeline_sees_a_write_in_the_same_frame() {
    fn charge(debts: &mut Links<Owes>, mut frames: Local<u32>) {
        *frames += 1;
        if *frames == 2 {
            let (debtor, _, lender) = debts.iter().next().unwrap();
            debts.get_mut(debtor, lender).unwrap().0 += 1;
        }
    }
    let mut debts = Debts::after(Pipeline::builder().parallel().add_system(charge));
    assert_eq!(debts.seen(), [[0], [2]]);
    assert_eq!(debts.seen(), NOTHING);
}

#[test]
fn an_unseen_write_rolls_back_and_is_saved() -> Outcome {
    let mut debts = Debts::new();
    let quiet = debts.world.snapshot()?;
    let quiet_save = debts.world.save(&SaveOptions::binary())?;
    write(&mut debts.world, debts.all);
    let save = debts.world.save(&SaveOptions::binary())?;
    debts.seen();
    write(&mut debts.world, debts.all);
    let written = debts.world.snapshot()?;

    write(&mut debts.world, debts.all);
    debts.world.restore(&quiet)?;
    assert_eq!(debts.seen(), NOTHING);
    debts.world.restore(&written)?;
    assert_eq!(debts.seen(), [[0], [2]]);

    write(&mut debts.world, debts.all);
    debts.world.load(&quiet_save, &LoadOptions::replace())?;
    assert_eq!(debts.seen(), NOTHING);
    debts.world.load(&save, &LoadOptions::replace())?;
    assert_eq!(debts.seen(), [[0], [2]]);
    Ok(())
}

#[test]
fn a_transient_link_that_a_restore_cuts_is_a_change() -> Outcome {
    #[derive(Relation)]
    #[relation(transient)]
    struct Marks;

    let mut world = World::new();
    let [hero, arrow] = [0; 2].map(|health| world.spawn(Health(health)));
    let builder = Pipeline::builder().init_resource(Seen::default());
    let mut pipeline = builder
        .add_system(look::<Marks>)
        .build_and_init(&mut world)?;
    world.link(arrow, Marks, hero)?;
    let snapshot = world.snapshot()?;
    let late = world.spawn(Health(0));
    world.link(late, Marks, hero)?;
    pipeline.run(&mut world)?;
    world.restore(&snapshot)?;
    pipeline.run(&mut world)?;
    assert_eq!(world.resource::<Seen>().unwrap().0, [vec![], vec![hero]]);
    Ok(())
}
