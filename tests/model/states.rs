//! Several state types, with systems that set them, groups, fixed steps and two pipelines, against a plain reference.

use std::time::Duration;

use ecs::prelude::*;
use ecs::{LoadOptions, SaveOptions, SystemConfig};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "mode")]
struct Mode<const TYPE: usize>(u8);

/// A state type, and one of its values.
type Value = (usize, u8);

/// Evaluates `$code` with `$mode` as the `Mode` that a [`Value`] stands for.
macro_rules! with_mode {
    ($value:expr, |$mode:ident| $code:expr) => {
        match $value {
            (0, value) => {
                let $mode = Mode::<0>(value);
                $code
            }
            (1, value) => {
                let $mode = Mode::<1>(value);
                $code
            }
            (_, value) => {
                let $mode = Mode::<2>(value);
                $code
            }
        }
    };
}

fn set<S: Component + Clone>(world: &mut World, next: S) {
    world.resource_mut::<State<S>>().unwrap().set(next);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum When {
    Enter,
    During,
    Exit,
}

/// Where a system is. The places are in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Ord, Eq)]
enum Place {
    Root,
    EverySecondFrame,
    FixedStep,
    /// The fixed step of a second pipeline, which runs only in `Mode::<0>(1)`.
    OtherPipeline,
}

#[derive(Clone, Copy, Debug)]
struct Script {
    place: Place,
    when: When,
    value: Value,
    sets: Option<Value>,
}

const STEP: u64 = 10;
const MOST_STEPS: u64 = 5;

struct Frame {
    elapsed: u64,
    ran: Vec<usize>,
}

fn system(number: usize, script: Script) -> SystemConfig {
    let run = move |world: &mut World, mut frame: Lent<Frame>| {
        frame.ran.push(number);
        if let Some(next) = script.sets {
            with_mode!(next, |mode| set(world, mode));
        }
    };
    let system = run.named(&number.to_string());
    with_mode!(script.value, |mode| match script.when {
        When::Enter => system.on_enter(mode),
        When::During => system.in_state(mode),
        When::Exit => system.on_exit(mode),
    })
}

fn pipelines(scripts: &[Script], types: &[usize], world: &mut World) -> [Pipeline; 2] {
    let group = |place: Place| {
        let own = scripts
            .iter()
            .enumerate()
            .filter(|(_, script)| script.place == place);
        let systems = own.map(|(number, &script)| system(number, script));
        systems.fold(
            SystemGroup::new(&format!("{place:?}")).add_system(|| {}),
            SystemGroup::add_system,
        )
    };
    let stepped = |place| {
        let elapsed = |frame: LentRef<Frame>| Duration::from_millis(frame.elapsed);
        group(place).fixed_step(Duration::from_millis(STEP), MOST_STEPS as u32, elapsed)
    };
    let add_state = |builder: PipelineBuilder, &of_type| {
        with_mode!((of_type, 0), |mode| builder.add_state(mode))
    };
    let groups = (
        group(Place::Root),
        group(Place::EverySecondFrame).every(2),
        stepped(Place::FixedStep),
    );
    let logic = types
        .iter()
        .fold(Pipeline::builder(), add_state)
        .add_systems(groups);
    let other =
        Pipeline::builder().add_system(stepped(Place::OtherPipeline).in_state(Mode::<0>(1)));
    [logic, other].map(|builder| builder.build_and_init(world).unwrap())
}

#[derive(Clone, Default)]
struct Reference {
    is_entered: bool,
    present: [u8; 3],
    next: [Option<u8>; 3],
    /// The state of each entity that has a `DespawnOnExit`.
    scoped: Vec<Value>,
    frames: u32,
    /// The time that each pipeline's fixed step has left over.
    left_over: [u64; 2],
    ran: Vec<usize>,
}

impl Reference {
    fn run(&mut self, scripts: &[Script], is_wanted: impl Fn(&Script) -> bool) {
        for (number, script) in scripts.iter().enumerate() {
            if is_wanted(script) && self.present[script.value.0] == script.value.1 {
                self.ran.push(number);
                script
                    .sets
                    .inspect(|&(of_type, value)| self.next[of_type] = Some(value));
            }
        }
    }

    fn run_place(&mut self, scripts: &[Script], place: Place) {
        self.run(scripts, |script| {
            script.when == When::During && script.place == place
        });
    }

    fn take_steps(&mut self, scripts: &[Script], place: Place, elapsed: u64) {
        let pipeline = usize::from(place == Place::OtherPipeline);
        let time = self.left_over[pipeline] + elapsed;
        let mut steps = MOST_STEPS.min(time / STEP);
        while steps > 0 {
            steps -= 1;
            self.run_place(scripts, place);
            if self.next != [None; 3] {
                break;
            }
        }
        self.left_over[pipeline] = time % STEP + steps * STEP;
    }

    fn logic(&mut self, scripts: &[Script], types: &[usize], elapsed: u64) {
        let is_due = |of_type: &usize| !self.is_entered || self.next[*of_type].is_some();
        let due: Vec<_> = types.iter().copied().filter(is_due).collect();
        let was_entered = std::mem::replace(&mut self.is_entered, true);
        for &of_type in due.iter().filter(|_| was_entered) {
            self.run(scripts, |script| {
                script.when == When::Exit && script.value.0 == of_type
            });
        }
        for &of_type in &due {
            let old = self.present[of_type];
            self.scoped
                .retain(|&value| !was_entered || value != (of_type, old));
            self.present[of_type] = self.next[of_type].take().unwrap_or(old);
        }
        for &of_type in &due {
            self.run(scripts, |script| {
                script.when == When::Enter && script.value.0 == of_type
            });
        }
        self.run_place(scripts, Place::Root);
        self.frames += 1;
        if self.frames.is_multiple_of(2) {
            self.run_place(scripts, Place::EverySecondFrame);
        }
        self.take_steps(scripts, Place::FixedStep, elapsed);
    }

    fn other(&mut self, scripts: &[Script], elapsed: u64) {
        if self.present[0] == 1 {
            self.take_steps(scripts, Place::OtherPipeline, elapsed);
        } else {
            self.left_over[1] %= STEP;
        }
    }
}

fn a_value() -> impl Strategy<Value = Value> {
    (0..3_usize, 0..2_u8)
}

fn scripts() -> impl Strategy<Value = Vec<Script>> {
    use prop::sample::select;
    let place = select(vec![
        Place::Root,
        Place::EverySecondFrame,
        Place::FixedStep,
        Place::OtherPipeline,
    ]);
    let when = select(vec![When::Enter, When::During, When::Exit]);
    let script = (
        place,
        when,
        a_value(),
        prop::option::weighted(0.3, a_value()),
    );
    let script = script.prop_map(|(place, when, value, sets)| Script {
        place,
        when,
        value,
        sets,
    });
    prop::collection::vec(script, 0..16).prop_map(|mut scripts| {
        // The build would refuse these.
        scripts.retain(|script| {
            script.place != Place::OtherPipeline
                || script.when == When::During && script.value != (0, 0)
        });
        scripts.sort_by_key(|script| script.place);
        scripts
    })
}

proptest! {
    #![proptest_config(crate::common::seeded(300))]

    #[test]
    fn states_agree_with_their_reference(
        scripts in scripts(),
        types in Just(vec![0, 1, 2]).prop_shuffle(),
        ops in prop::collection::vec((0..13_u8, a_value(), 0..70_u64), 0..40),
    ) {
        let (mut world, mut reference) = (World::new(), Reference::default());
        let mut both = pipelines(&scripts, &types, &mut world);
        let mut kept = (world.snapshot().unwrap(), reference.clone());
        for (op, value, elapsed) in ops {
            let mut frame = Frame { elapsed, ran: Vec::new() };
            match op {
                0..2 => {
                    with_mode!(value, |mode| set(&mut world, mode));
                    reference.next[value.0] = Some(value.1);
                }
                2 => {
                    with_mode!(value, |mode| world.spawn(DespawnOnExit(mode)));
                    reference.scoped.push(value);
                }
                3 => kept = (world.snapshot().unwrap(), reference.clone()),
                4 => {
                    world.restore(&kept.0).unwrap();
                    reference = kept.1.clone();
                }
                5 => {
                    let save = world.save(&SaveOptions::binary()).unwrap();
                    world = World::new();
                    both = pipelines(&scripts, &types, &mut world);
                    world.load(save, &LoadOptions::replace()).unwrap();
                }
                6..9 => {
                    both[1].lend(&mut frame).run(&mut world).unwrap();
                    reference.other(&scripts, elapsed);
                }
                _ => {
                    both[0].lend(&mut frame).run(&mut world).unwrap();
                    reference.logic(&scripts, &types, elapsed);
                }
            }
            prop_assert_eq!(frame.ran, std::mem::take(&mut reference.ran));
            prop_assert_eq!(world.len(), reference.scoped.len());
        }
    }
}
