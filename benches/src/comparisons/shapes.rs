//! Other sizes, component shapes and numbers of terms, beside hecs, so that tuning cannot favour one.

use ecs::prelude::{Aspect as _, Component, Inc, World};

use super::Comparison;
use crate::data::total;
use crate::measure::{Contender, back_to_back, case, contender};

trait Shape: Send + Sync + 'static {
    fn new(id: u32) -> Self;
    fn absorb(&mut self, other: &Self);
    fn digest(&self) -> u64;
}

macro_rules! shapes {
    ($($Type:ty: |$id:ident| $new:expr, |$this:ident, $other:ident| $absorb:expr, $digest:expr;)*) => {$(
        impl Shape for $Type {
            fn new($id: u32) -> Self {
                $new
            }

            #[inline(always)]
            fn absorb(&mut self, $other: &Self) {
                let $this = self;
                $absorb;
            }

            fn digest(&self) -> u64 {
                let $this = self;
                $digest
            }
        }
    )*};
}

shapes! {
    u8: |id| id as u8, |this, other| *this = this.wrapping_add(*other), (*this).into();
    [f32; 2]: |id| [id as f32; 2], |this, other| *this = [this[0] + other[0], this[1] + other[1]], this[1].to_bits().into();
    [u32; 64]: |id| [id; 64], |this, other| this.iter_mut().zip(other).for_each(|(a, b)| *a = a.wrapping_add(*b)), this[63].into();
    String: |id| id.to_string(), |this, other| if this.len() > other.len() { this.clear() } else { this.push('x') }, this.len() as u64;
}

#[derive(Component)]
struct Term<S, const N: usize>(S);

/// Each entity's first term absorbs all the others.
macro_rules! walks {
    ($S:ty, $count:expr, $($n:literal $term:ident)*) => {
        move || -> [Contender; 2] {
            let bundles = || (0..$count).map(|id| (Term::<$S, 0>(Shape::new(id)), $(Term::<$S, $n>(Shape::new(id + $n)),)*));
            let (mut ours, mut theirs, runs) = (World::new(), hecs::World::new(), (1_000_000 / $count).min(200));
            ours.spawn_batch(bundles());
            theirs.spawn_batch(bundles());
            let one = <$S as Shape>::new(1);
            let body = move |(first, $($term,)*): (&mut Term<$S, 0>, $(&Term<$S, $n>,)*)| {
                first.0.absorb(&one);
                $(first.0.absorb(&$term.0);)*
            };
            let (our_body, mut query) = (body.clone(), hecs::PreparedQuery::<(&mut Term<$S, 0>, $(&Term<$S, $n>,)*)>::new());
            let our_walk = move |world: &mut World| back_to_back(runs, || world.aspect::<(Inc<&mut Term<$S, 0>>, $(Inc<&Term<$S, $n>>,)*)>().for_each(&our_body));
            let their_walk = move |world: &mut hecs::World| back_to_back(runs, || query.query_mut(world).for_each(&body));
            [contender("aspect-ecs", case(ours, our_walk, our_sum::<$S>)), contender("hecs", case(theirs, their_walk, their_sum::<$S>))]
        }
    };
}

fn our_sum<S: Shape>(world: &mut World) -> u64 {
    total(
        world
            .aspect::<Inc<&Term<S, 0>>>()
            .iter()
            .map(|term| term.0.digest()),
    )
}

fn their_sum<S: Shape>(world: &mut hecs::World) -> u64 {
    total(
        world
            .query_mut::<&Term<S, 0>>()
            .into_iter()
            .map(|term| term.0.digest()),
    )
}

/// Spawns, adds, removes and despawns, one call at a time. The last run's entities stay.
fn changes<S: Shape>() -> [Contender; 2] {
    macro_rules! changing {
        ($name:literal, $World:ty, $insert:ident, $remove:ident, $sum:ident) => {{
            let mut all = Vec::new();
            let mut run = move |world: &mut $World| {
                all.drain(..).for_each(|entity| _ = world.despawn(entity));
                all.extend((0..5_000).map(|id| world.spawn((Term::<S, 0>(S::new(id)),))));
                all.iter()
                    .for_each(|&entity| _ = world.$insert(entity, Term::<S, 1>(S::new(1))));
                all.iter()
                    .for_each(|&entity| _ = world.$remove::<Term<S, 1>>(entity));
            };
            contender(
                $name,
                case(
                    <$World>::new(),
                    move |world| back_to_back(3, || run(world)),
                    $sum::<S>,
                ),
            )
        }};
    }
    [
        changing!("aspect-ecs", World, insert, remove, our_sum),
        changing!("hecs", hecs::World, insert_one, remove_one, their_sum),
    ]
}

pub fn all() -> Vec<Comparison> {
    let mut all = Vec::new();
    macro_rules! rows {
        ($($name:literal, $what:literal, $contenders:expr;)*) => {
            $(all.push(Comparison::new(concat!("shape_", $name), $what, $contenders));)*
        };
    }
    rows! {
        "u8", "walk 10,000 pairs of `u8`", walks!(u8, 10_000, 1 a);
        "256", "walk 10,000 pairs of 256 bytes", walks!([u32; 64], 10_000, 1 a);
        "string", "walk 10,000 pairs of `String`", walks!(String, 10_000, 1 a);
        "1_term", "walk 10,000 with one `[f32; 2]`", walks!([f32; 2], 10_000,);
        "4_terms", "the same with four", walks!([f32; 2], 10_000, 1 a 2 b 3 c);
        "8_terms", "the same with eight", walks!([f32; 2], 10_000, 1 a 2 b 3 c 4 d 5 e 6 f 7 g);
        "few", "walk 300 pairs of `[f32; 2]`", walks!([f32; 2], 300, 1 a);
        "many", "walk 300,000 pairs of `[f32; 2]`", walks!([f32; 2], 300_000, 1 a);
        "changes_u8", "spawn, add, remove and despawn 5,000 of `u8`", changes::<u8>;
        "changes_256", "the same of 256 bytes", changes::<[u32; 64]>;
        "changes_string", "the same of `String`", changes::<String>;
    }
    all
}
