//! Random operations on a world, against a plain `BTreeMap`.

#[path = "../common/mod.rs"]
mod common;
mod groups;
mod operations;
mod values;
mod verify;

use proptest::prelude::*;

use operations::{Op, Subject, op};

/// Gives the final handles in iteration order.
fn run(ops: &[Op], is_hooked: bool) -> Vec<ecs::Entity> {
    let mut subject = Subject::new(is_hooked);
    for (step, op) in ops.iter().enumerate() {
        subject.apply(op);
        // Checking borrows pools and so changes what is logged. Some steps go without.
        if step % 3 == 0 {
            verify::verify(&mut subject);
        }
    }
    verify::verify(&mut subject);
    let order = subject.matching(&ecs::Mask::default());
    drop(subject);
    assert_eq!(values::live(), 0, "values were leaked or dropped twice");
    order
}

proptest! {
    #![proptest_config(common::seeded(96))]

    #[test]
    fn a_world_agrees_with_the_model(ops in prop::collection::vec(op(), 1..90)) {
        let order = run(&ops, false);
        // Neither hooks nor shrinking may change handles or their order.
        let without_shrinking: Vec<_> = ops.into_iter().filter(|op| !matches!(op, Op::Shrink)).collect();
        prop_assert_eq!(run(&without_shrinking, true), order);
    }
}
