//! Random operations on a world, against plain models.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod composing;
mod features;
mod groups;
mod loops;
mod observers;
mod op;
mod operations;
mod order;
mod peers;
mod states;
mod twin;
mod twin_games;
mod values;
mod verify;
mod views;

use proptest::prelude::*;

proptest! {
    #![proptest_config(common::seeded(96))]

    #[test]
    fn a_world_agrees_with_the_model(ops in prop::collection::vec(any::<[u8; 6]>().prop_map(op::Op::decode), 1..common::sized(90))) {
        verify::check(&ops);
        twin::check(&ops);
    }
}
