//! The workloads, written once for all libraries.

pub mod changes;
pub mod frame;
pub mod worlds;

use crate::libraries::{Aspect, Bevy, Hecs, Library, Sparsey, Specs};
use crate::measure::{Case, Contender, back_to_back, case};

pub struct Workload {
    pub name: &'static str,

    /// Ours comes first.
    pub contenders: fn() -> Vec<Contender>,
}

/// `$make` is evaluated for each library as `$L`, and gives its case if it takes part.
macro_rules! workload {
    ($name:literal,  |$L:ident| $make:expr $(, also $Extra:ty)?) => {{
        fn contender<$L: Library>() -> Option<Contender> {
            Some(Contender { name: $L::NAME, case: Option::from($make)? })
        }
        let contenders = || {
            let all = [
                contender::<Aspect>(),
                contender::<Bevy<false>>(),
                $(contender::<$Extra>(),)?
                contender::<Hecs>(),
                contender::<Specs>(),
                contender::<Sparsey<false>>(),
                contender::<Sparsey<true>>(),
            ];
            all.into_iter().flatten().collect()
        };
        Workload { name: $name,  contenders }
    }};
}

pub fn all() -> Vec<Workload> {
    vec![
        workload!("frame", |L| frame::frame::<L>(0, false), also Bevy<true>),
        workload!("frame_moved", |L| frame::frame::<L>(0, true), also Bevy<true>),
        workload!("spawn_batch", |L| changes::spawn(|world: &mut L| {
            world.spawn_batch(0..10_000, None)
        })),
        workload!("spawn_single", |L| changes::spawn(|world: &mut L| {
            world.spawn_each(0..10_000, |_| {})
        })),
        workload!("iter_10k", |L| repeated(
            worlds::bodies(10_000).0,
            200,
            L::move_all
        )),
        workload!("iter_1m", |L| repeated(
            worlds::bodies(1_000_000).0,
            4,
            L::move_all
        )),
        workload!("iter_interleaved", |L| repeated(
            worlds::interleaved(),
            60,
            L::move_all
        )),
        workload!("iter_excluding", |L| repeated(
            worlds::excluding(),
            30,
            L::move_unfrozen
        )),
        workload!("iter_aged", |L| repeated(worlds::aged(), 30, L::move_all)),
        workload!("iter_fragmented", |L| repeated(
            worlds::fragmented(),
            5_000,
            L::bump_data
        )),
        workload!("iter_scattered", |L| repeated(
            worlds::scattered(),
            60,
            L::move_all
        )),
        workload!("iter_rare", |L| repeated(worlds::rare(), 300, L::move_all)),
        workload!("add_remove", |L| changes::add_remove::<L>(|_| {}), also Bevy<true>),
        workload!("tag_toggle", |L| changes::tag_toggle::<L>(), also Bevy<true>),
        workload!("random_get", |L| changes::random_get::<L>()),
        workload!("churn", |L| changes::churn::<L>(|_| {})),
        workload!("schedule_empty", |L| schedule_empty::<L>()),
        workload!("par_heavy", |L| repeated(
            worlds::bodies(100_000).0,
            3,
            L::move_heavily
        )),
    ]
}

pub fn repeated<L: Library>(world: L, runs: u32, run: fn(&mut L)) -> Box<dyn Case> {
    case(
        world,
        move |world| back_to_back(runs, || run(world)),
        L::checksum,
    )
}

fn schedule_empty<L: Library>() -> Option<Box<dyn Case>> {
    Some(case(
        L::schedule()?,
        |run| back_to_back(1_000, || _ = run(false)),
        |run| run(true),
    ))
}
