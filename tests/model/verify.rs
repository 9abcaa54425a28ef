//! Every way of reading the world must agree with the model.

use ecs::prelude::*;

use crate::op::Op;
use crate::operations::{Model, Subject, id};
use crate::values::*;

/// Runs operations with and without hooks, checking as it goes.
pub fn check(ops: &[Op]) {
    // Neither hooks, shrinking nor reloading may change handles or their order.
    let plain: Vec<_> = ops
        .iter()
        .filter(|op| !matches!(op, Op::Shrink | Op::Reload(_)))
        .cloned()
        .collect();
    assert_eq!(run(ops, false), run(&plain, true));
}

/// Gives the final handles in iteration order.
fn run(ops: &[Op], is_hooked: bool) -> Vec<Entity> {
    let mut subject = Subject::new(is_hooked);
    for (step, op) in ops.iter().enumerate() {
        subject.apply(op);
        // Checking borrows pools and so changes what is logged. Some steps go without.
        if step % 3 == 0 {
            verify(&mut subject);
        }
    }
    verify(&mut subject);
    let order = subject.matching(&Mask::default());
    drop(subject);
    assert_eq!(live(), 0, "values were leaked or dropped twice");
    order
}

fn verify(subject: &mut Subject) {
    let Subject {
        world,
        model,
        handles,
        mirror,
        snapshot,
    } = subject;
    assert_eq!(world.len(), model.len());
    let counted = model
        .values()
        .chain(snapshot.1.values())
        .flat_map(|row| row.keys())
        .filter(|&&kind| is_counted(kind));
    assert_eq!(live(), counted.count() as isize);
    if let Some(mirror) = mirror {
        assert_eq!(&*mirror.lock().unwrap(), model);
    }
    for &e in handles.iter().rev().step_by(7) {
        let expected = model.get(&e).map(|row| {
            let mut ids: Vec<_> = row.keys().map(|&kind| id(kind)).collect();
            ids.sort();
            ids
        });
        assert_eq!(world.entity(e).ok().map(|view| view.components()), expected);
    }
    for kind in 0..KINDS {
        with_type!(kind, T => verify_pool::<T>(world, model, handles));
    }
    verify_join::<Plain, Rare, Custom>(world, model);
    verify_join::<Custom, Owning, Rare>(world, model);
    verify_join::<Rare, Custom, Empty>(world, model);
    verify_any(world, model);
}

fn verify_pool<T: Value>(world: &World, model: &Model, handles: &[Entity]) {
    let pool: Inc<&T> = world.aspect_ref();
    for &e in handles {
        let expected = model.get(&e).and_then(|row| row.get(&T::KIND)).copied();
        assert_eq!(world.get::<T>(e).map(T::get), expected);
        assert_eq!(pool.get(e).map(T::get), expected);
    }
    assert_eq!(
        pool.stored(),
        model
            .values()
            .filter(|row| row.contains_key(&T::KIND))
            .count()
    );
}

fn verify_join<A: Value, B: Value, C: Value>(world: &mut World, model: &Model) {
    let rows = model.iter().filter(|(_, row)| !row.contains_key(&C::KIND));
    let expected: Vec<_> = rows
        .filter_map(|(&e, row)| Some((e, *row.get(&A::KIND)?, row.get(&B::KIND).copied())))
        .collect();
    let mut join: (Entities, Inc<&mut A>, Opt<&mut B>, Exc<&C>) = world.aspect();

    let mut walked = Vec::new();
    join.for_each(|(e, a, b, ())| walked.push((e, a.get(), b.map(|b| b.get()))));
    let read = |(e, a, b, ()): (Entity, &A, Option<&B>, ())| (e, a.get(), b.map(B::get));
    assert_eq!(Vec::from_iter(join.iter().map(read)), walked);
    assert_eq!(
        Vec::from_iter(join.iter_in(&join.entities()).map(read)),
        walked
    );
    let located = join
        .locations()
        .map(|e| (e.entity(), join.1[e].get(), join.2.get(e).map(B::get)));
    assert_eq!(Vec::from_iter(located), walked);
    assert_eq!(
        (join.count(), join.is_empty()),
        (walked.len(), walked.is_empty())
    );

    let mut chunked = Vec::new();
    join.for_each_chunk(|(entities, a, b, ())| {
        let rows = entities.iter().enumerate();
        chunked.extend(rows.map(|(at, &e)| (e, a[at].get(), b.as_ref().map(|b| b[at].get()))));
    });
    assert_eq!(chunked, walked);
    walked.sort();
    assert_eq!(walked, expected);
}

fn verify_any(world: &World, model: &Model) {
    let either: (Entities, AnyOf<&Custom>, AnyOf<&Tag>) = world.aspect_ref();
    let mut found = either.par_map(|(e, custom, tag)| (e, custom.map(Custom::get), tag.is_some()));
    found.sort();
    let all = model.iter().map(|(&e, row)| {
        (
            e,
            row.get(&Custom::KIND).copied(),
            row.contains_key(&Tag::KIND),
        )
    });
    assert_eq!(
        found,
        all.filter(|(_, custom, tag)| custom.is_some() || *tag)
            .collect::<Vec<_>>()
    );
}
