use ecs::prelude::*;

struct Score(u32);

fn show(_: Res<Score>) {}

fn reward(_: ResMut<Score>) {}

fn main() {
    _ = Pipeline::builder().add_system(show).add_system(reward);
}
