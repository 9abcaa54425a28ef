//! Tracking, events, indexes and relations against naive models, with readers at different rates.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::{IndexKey, Trigger};
use proptest::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(track)]
struct Level(u8);

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(unique, storage = Packed)]
struct Badge(u8);

#[derive(TagComponent)]
struct Unit;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Rank(u8);

impl IndexKey for Rank {
    type Component = Level;

    fn of(level: &Level) -> Self {
        Self(level.0 % 4)
    }
}

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(many_to_many)]
struct Likes(u8);

/// All that one reader is told in one run.
#[derive(Clone, Debug, Default, PartialEq)]
struct News {
    added: BTreeSet<Entity>,
    changed: BTreeSet<Entity>,
    removed: BTreeSet<Entity>,
    entered: BTreeSet<Entity>,
    events: Vec<Level>,
}

const RATES: [u32; 3] = [1, 2, 5];

fn reader(number: usize, mask: &Mask) -> SystemGroup {
    let set = |entities: Span| entities.into_iter().collect();
    let poll = move |added: Added<&Level>,
                     changed: Changed<&Level>,
                     removed: Removed<&Level>,
                     events: EventReader<Level>,
                     mut all: Lent<[Option<News>; 3]>| {
        let (added, changed, removed) = (
            set(added.entities()),
            set(changed.entities()),
            set(removed.entities()),
        );
        all[number] = Some(News {
            added,
            changed,
            removed,
            events: events.to_vec(),
            ..News::default()
        });
    };
    let react = move |collected: Collected, mut all: Lent<[Option<News>; 3]>| {
        all[number].as_mut().unwrap().entered.extend(collected)
    };
    SystemGroup::new(&number.to_string())
        .add_system(poll)
        .add_system(react.reacts_to(mask, [Trigger::Entered]))
}

#[derive(Clone, Default)]
struct Model {
    alive: BTreeSet<Entity>,
    levels: BTreeMap<Entity, u8>,
    badges: BTreeMap<Entity, u8>,
    /// Child and parent, and fan and idol, oldest first.
    parents: Vec<(Entity, Entity)>,
    likes: Vec<(Entity, Entity, u8)>,
    unread: [News; 3],
    frames: u32,
}

impl Model {
    fn set_level(&mut self, e: Entity, level: u8) {
        let is_new = self.levels.insert(e, level).is_none();
        for news in &mut self.unread {
            news.changed.insert(e);
            news.added.extend(is_new.then_some(e));
            news.entered.extend(is_new.then_some(e));
        }
    }

    fn remove_level(&mut self, e: Entity) {
        if self.levels.remove(&e).is_some() {
            self.unread
                .iter_mut()
                .for_each(|news| _ = news.removed.insert(e));
        }
    }

    fn children(&self, e: Entity) -> Vec<Entity> {
        self.parents
            .iter()
            .filter(|link| link.1 == e)
            .map(|link| link.0)
            .collect()
    }

    fn descendants(&self, e: Entity) -> Vec<Entity> {
        self.children(e)
            .into_iter()
            .flat_map(|child| [vec![child], self.descendants(child)].concat())
            .collect()
    }

    fn despawn(&mut self, e: Entity) {
        for e in [vec![e], self.descendants(e)].concat() {
            self.alive.remove(&e);
            self.levels.remove(&e);
            self.badges.remove(&e);
            self.parents.retain(|link| link.0 != e);
            self.likes.retain(|link| link.0 != e && link.1 != e);
        }
    }

    fn frame(&mut self) -> [Option<News>; 3] {
        self.frames += 1;
        std::array::from_fn(|number| {
            let mut news = std::mem::take(
                Some(&mut self.unread[number])
                    .filter(|_| self.frames.is_multiple_of(RATES[number]))?,
            );
            for set in [&mut news.added, &mut news.changed, &mut news.entered] {
                set.retain(|e| self.levels.contains_key(e));
            }
            news.removed.retain(|e| self.alive.contains(e));
            Some(news)
        })
    }
}

fn apply(world: &mut World, model: &mut Model, op: u8, [a, b]: [Entity; 2], value: u8) {
    let (is_alive, are_alive) = (
        model.alive.contains(&a),
        model.alive.contains(&a) && model.alive.contains(&b),
    );
    match op {
        0 => {
            let (tell, told) = std::sync::mpsc::channel();
            let hook = world.on_despawn::<Level>(move |e, level, world, _| {
                tell.send((e, level.0, world.links::<ChildOf>().target(e)))
                    .unwrap()
            });
            world.despawn(a);
            world.remove_listener(hook);
            let parent = |e| {
                model
                    .parents
                    .iter()
                    .find(|link| link.0 == e)
                    .map(|link| link.1)
            };
            let ended = [vec![a], model.descendants(a)]
                .concat()
                .into_iter()
                .filter_map(|e| Some((e, *model.levels.get(&e)?, parent(e))));
            assert_eq!(BTreeSet::from_iter(told), BTreeSet::from_iter(ended));
            model.despawn(a);
        }
        1..=3 => {
            match op {
                1 => _ = world.insert(a, Level(value)),
                2 => _ = world.aspect::<Opt<&mut Level>>().insert(a, Level(value)),
                _ => world
                    .run_once(move |mut commands: Commands| commands.insert(a, Level(value)))
                    .unwrap(),
            }
            is_alive.then(|| model.set_level(a, value));
        }
        4 => {
            world.remove::<Level>(a);
            model.remove_level(a);
        }
        5 => {
            world.aspect::<Opt<&mut Level>>().remove(a);
            model.remove_level(a);
        }
        6 | 7 => {
            let raise = |mut level: ecs::Mut<Level>| _ = (level.0 == value).then(|| level.0 += 1);
            match op {
                6 => world.aspect::<Inc<&mut Level>>().for_each(raise),
                _ if value < 3 => world.aspect::<Inc<&mut Level>>().par_for_each(raise),
                _ if value < 6 => world
                    .aspect::<Inc<&mut Level>>()
                    .par_for_each_batched(2, raise),
                _ => world.aspect::<Inc<&mut Level>>().par_for_each_in(
                    &Span::from_iter(model.alive.iter().copied()),
                    2,
                    raise,
                ),
            }
            model
                .levels
                .clone()
                .into_iter()
                .filter(|&(_, level)| level == value)
                .for_each(|(e, _)| model.set_level(e, value + 1));
        }
        8 => {
            world.remove_matching::<Level>(&Mask::builder().inc::<Badge>().build().unwrap());
            model
                .badges
                .clone()
                .into_keys()
                .for_each(|e| model.remove_level(e));
        }
        9 => {
            let is_free = is_alive
                && model
                    .badges
                    .iter()
                    .all(|(&owner, &badge)| owner == a || badge != value);
            assert_eq!(world.insert(a, Badge(value)).is_ok(), is_free);
            model.badges.extend(is_free.then_some((a, value)));
        }
        10 => assert_eq!(world.remove(a), model.badges.remove(&a).map(Badge)),
        11 | 12 => {
            let is_legal = are_alive && a != b && !model.descendants(a).contains(&b);
            assert_eq!(world.link(a, ChildOf, b).is_ok(), is_legal);
            if is_legal && !model.parents.contains(&(a, b)) {
                model.parents.retain(|link| link.0 != a);
                model.parents.push((a, b));
            }
        }
        13 => {
            assert_eq!(
                world.unlink_all::<ChildOf>(a),
                model.parents.iter().filter(|link| link.0 == a).count()
            );
            model.parents.retain(|link| link.0 != a);
        }
        14 | 15 => {
            assert_eq!(world.link(a, Likes(value), b).is_ok(), are_alive);
            match model
                .likes
                .iter_mut()
                .find(|link| (link.0, link.1) == (a, b))
            {
                Some(link) => link.2 = value,
                None => model.likes.extend(are_alive.then_some((a, b, value))),
            }
        }
        16 => {
            let at = model
                .likes
                .iter()
                .position(|link| (link.0, link.1) == (a, b));
            assert_eq!(
                world.unlink(a, b),
                at.map(|at| Likes(model.likes.remove(at).2))
            );
        }
        17 => match value {
            0 | 1 => world.shrink_to_fit(),
            2..5 => _ = world.regroup(),
            _ => _ = world.regroup_at_most(usize::from(value) - 4),
        },
        _ => {
            world.send(Level(value));
            model
                .unread
                .iter_mut()
                .for_each(|news| news.events.push(Level(value)));
        }
    }
}

/// By `clone_tree`, or through a prefab.
fn copy_tree(
    world: &mut World,
    model: &mut Model,
    root: Entity,
    is_direct: bool,
    all: &mut Vec<Entity>,
) {
    let tree = [vec![root], model.descendants(root)].concat();
    let copied = match is_direct {
        true => world.clone_tree(root),
        false => {
            ecs::Prefab::capture(world, root).and_then(|prefab| world.instantiate(&prefab, ()))
        }
    };
    assert_eq!(
        copied.is_ok(),
        model.alive.contains(&root) && !tree.iter().any(|e| model.badges.contains_key(e))
    );
    let Ok(twin) = copied else { return };
    let twins = [twin]
        .into_iter()
        .chain(world.links::<ChildOf>().descendants(twin));
    let twins = BTreeMap::from_iter(tree.into_iter().zip(twins));
    for (original, &twin) in &twins {
        assert!(model.alive.insert(twin));
        all.push(twin);
        model
            .levels
            .get(original)
            .copied()
            .inspect(|&level| model.set_level(twin, level));
    }
    let both = |a, b| twins.get(&a).copied().zip(twins.get(&b).copied());
    model.parents.extend(
        model
            .parents
            .clone()
            .into_iter()
            .filter_map(|(a, b)| both(a, b)),
    );
    model.likes.extend(
        model.likes.clone().into_iter().filter_map(|(a, b, value)| {
            Some((*twins.get(&a)?, *twins.get(&b).unwrap_or(&b), value))
        }),
    );
}

fn verify(world: &mut World, model: &Model, all: &[Entity]) {
    assert_eq!(world.len(), model.alive.len());
    for key in 0..8 {
        let ranked = model
            .levels
            .iter()
            .filter(|(_, level)| *level % 4 == key)
            .map(|(&e, _)| e);
        assert!(world.index::<Rank>().all(&Rank(key)).eq(ranked));
        let owner = model
            .badges
            .iter()
            .find(|(_, badge)| **badge == key)
            .map(|(&e, _)| e);
        assert_eq!(world.index::<Badge>().get(&Badge(key)), owner);
    }
    let (tree, likes) = (world.links::<ChildOf>(), world.links::<Likes>());
    let parent = |child| {
        model
            .parents
            .iter()
            .find(|link| link.0 == child)
            .map(|link| link.1)
    };
    let under_a_level = model
        .parents
        .iter()
        .filter_map(|(child, parent)| Some((*child, *model.levels.get(parent)?)));
    let children: (Entities, ecs::Target<ChildOf, Inc<&Level>>) = world.aspect_ref();
    assert_eq!(
        BTreeMap::from_iter(children.iter().map(|(e, level)| (e, level.0))),
        BTreeMap::from_iter(under_a_level)
    );
    assert_eq!(children.count(), children.iter().count());
    let roots = model.alive.iter().filter(|&&e| parent(e).is_none());
    let below = roots.flat_map(|&root| model.descendants(root));
    assert!(
        tree.parents_first()
            .eq(below.map(|child| (child, parent(child).unwrap())))
    );
    for &e in all {
        assert_eq!(
            tree.descendants(e).collect::<Vec<_>>(),
            model.descendants(e)
        );
        assert_eq!(
            tree.target(e),
            model
                .parents
                .iter()
                .find(|link| link.0 == e)
                .map(|link| link.1)
        );
        let plain = |(other, likes): (Entity, &Likes)| (other, likes.0);
        assert!(
            likes.targets(e).map(plain).eq(model
                .likes
                .iter()
                .filter(|link| link.0 == e)
                .map(|link| (link.1, link.2)))
        );
        assert!(
            likes.sources(e).map(plain).eq(model
                .likes
                .iter()
                .filter(|link| link.1 == e)
                .map(|link| (link.0, link.2)))
        );
        assert!(
            tree.parents_first_from(e).eq(model
                .descendants(e)
                .into_iter()
                .map(|child| (child, parent(child).unwrap())))
        );
        let first_liked = model
            .likes
            .iter()
            .find(|link| link.0 == e)
            .map(|link| link.1);
        assert_eq!(
            world.aspect_ref::<ecs::OptTarget<Likes, Entities>>().row(e),
            model.alive.contains(&e).then_some(first_liked)
        );
        assert_eq!(world.has::<Outgoing<Likes>>(e), likes.target_count(e) > 0);
        assert_eq!(world.has::<Incoming<ChildOf>>(e), tree.source_count(e) > 0);
    }
}

proptest! {
    #![proptest_config(crate::common::seeded(200))]

    #[test]
    fn features_agree_with_their_models(ops in prop::collection::vec((0..32_u8, any::<[u8; 2]>(), 0..8_u8), 0..150)) {
        let (mut world, mut model) = (World::new(), Model::default());
        let mask = Mask::builder().inc::<Level>().build().unwrap();
        let readers = RATES.into_iter().enumerate().map(|(number, rate)| reader(number, &mask).every(rate));
        let mut pipeline = readers.fold(Pipeline::builder(), PipelineBuilder::add_system).build_and_init(&mut world).unwrap();
        let mut all = vec![world.spawn(Unit)];
        model.alive.insert(all[0]);
        let mut kept = (world.snapshot().unwrap(), model.clone(), all.clone());
        for (op, picks, value) in ops {
            match op {
                ..19 => apply(&mut world, &mut model, op, picks.map(|pick| all[pick as usize % all.len()]), value),
                19..22 => {
                    let e = if op == 19 { world.spawn(Unit) } else { world.spawn((Unit, Level(value))) };
                    all.push(e);
                    model.alive.insert(e);
                    (op != 19).then(|| model.set_level(e, value));
                }
                22 | 23 => verify(&mut world, &model, &all),
                30 | 31 => copy_tree(&mut world, &mut model, all[picks[0] as usize % all.len()], op == 30, &mut all),
                24 => kept = (world.snapshot().unwrap(), model.clone(), all.clone()),
                25 => {
                    world.restore(&kept.0).unwrap();
                    (model, all) = (kept.1.clone(), kept.2.clone());
                }
                _ => {
                    let mut told: [Option<News>; 3] = Default::default();
                    pipeline.lend(&mut told).run(&mut world).unwrap();
                    prop_assert_eq!(told, model.frame());
                }
            }
        }
        verify(&mut world, &model, &all);
    }
}
