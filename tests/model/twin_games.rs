//! One random game with compiled types and systems, and the same with run-time ones. All that they do must agree.

use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use ecs::{ComponentId, Definition, DynamicAspect, DynamicRows, Field, FieldDefinition, FieldType};
use ecs::{History, Holder, LoadOptions, On, SaveOptions, Trigger, Value, ValueChange};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use crate::common;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(save = "curse", track)]
#[serde(default)]
struct Curse {
    turns: i32,
    source: Option<Entity>,
    words: String,
    marks: Vec<Mark>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ecs::MapEntities)]
struct Mark {
    on: Entity,
    depth: u8,
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save = "drift")]
#[serde(default)]
struct Drift {
    at: f32,
    speed: f64,
}

#[derive(TagComponent)]
#[component(save = "warded")]
struct Warded;

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(transient)]
#[meta(id = "glow")]
#[serde(default)]
struct Glow {
    level: u8,
}

fn definitions() -> [Definition; 4] {
    let mark = FieldType::Record(vec![
        FieldDefinition::new("on", FieldType::Entity, ()),
        FieldDefinition::new("depth", FieldType::U8, ()),
    ]);
    let curse = Definition::new("curse")
        .field("turns", 0)
        .field("source", None::<Entity>)
        .field("words", "")
        .typed_field("marks", mark.list(), ());
    [
        curse.track(),
        Definition::new("drift")
            .field("at", 0.0_f32)
            .field("speed", 0.0),
        Definition::new("warded"),
        Definition::new("glow").field("level", 0_u8).transient(),
    ]
}

const PREFABS: &str = r#"(prefabs: {
    "witch": (components: { "drift": (speed: 0.5), "curse": (turns: 4, words: "hex") }),
    "coven": (is_a: "witch", components: { "curse": (turns: 2), "warded": () },
        children: { "cat": (components: { "curse": (turns: 3, source: Some("coven")) }) }),
})"#;

type Diary = Arc<Mutex<Vec<String>>>;

fn note(diary: &Diary, line: String) {
    diary.lock().unwrap().push(line);
}

fn compiled_systems(diary: &Diary) -> PipelineBuilder {
    let drift = |mut all: (Inc<&mut Drift>, Exc<&Warded>)| {
        all.for_each(|(drift, ())| drift.at += drift.speed as f32);
    };
    let wear_off = |mut all: (Entities, Inc<&mut Curse>, Exc<&Warded>),
                    mut total: ResMut<Drift>,
                    mut commands: Commands| {
        all.for_each(|(e, mut curse, ())| {
            curse.turns -= 1;
            total.speed += 1.0;
            if curse.turns <= 0 {
                commands.remove::<Curse>(e);
            }
        });
    };
    let diary = diary.clone();
    let report = move |changed: Changed<&Curse>| {
        note(&diary, format!("changed {:?}", changed.entities()));
    };
    let systems = (
        drift.named("drift"),
        wear_off.named("wear_off"),
        report.named("report"),
    );
    Pipeline::builder().add_systems(systems)
}

fn run_time_systems([curse, drift, warded, _]: [ComponentId; 4], diary: &Diary) -> PipelineBuilder {
    let [at, speed] = ["at", "speed"].map(|name| Field::new(drift, name).unwrap());
    let total = speed.clone();
    let turns = Field::new(curse, "turns").unwrap();
    let drifting = move |mut rows: DynamicRows| {
        rows.for_each(|mut row| {
            let next = row.get::<f32>(&at)? + row.get::<f64>(&speed)? as f32;
            row.set(&at, next)
        })
    };
    let wear_off = move |mut rows: DynamicRows, mut commands: Commands| {
        rows.for_each(|mut row| {
            let left = row.get::<i32>(&turns)? - 1;
            let sum = row.rows().resource::<f64>(&total)?;
            row.rows().set_resource(&total, sum + 1.0)?;
            if left <= 0 {
                commands.remove_by_id(row.entity(), curse);
            }
            row.set(&turns, left)
        })
    };
    let diary = diary.clone();
    let report = move |rows: DynamicRows| {
        note(&diary, format!("changed {:?}", rows.matching().entities()));
    };
    let unwarded = DynamicAspect::new().exc(warded);
    Pipeline::builder().parallel().add_systems((
        drifting
            .with_aspect(unwarded.clone().write(drift))
            .named("drift"),
        wear_off
            .with_aspect(unwarded.write(curse).write_resource(drift))
            .named("wear_off"),
        report
            .with_aspect(DynamicAspect::new().changed(curse))
            .named("report"),
    ))
}

struct Game {
    world: World,
    pipeline: Pipeline,
    ids: [ComponentId; 4],
    diary: Diary,
    prefabs: Prefabs,
    history: History,
}

impl Game {
    fn new(is_compiled: bool) -> Self {
        let mut world = World::new();
        if is_compiled {
            world.register::<(Curse, Drift, Warded, Glow)>().unwrap();
        } else {
            // The order of defining must not matter.
            world.define_all(definitions().into_iter().rev()).unwrap();
        }
        let ids =
            ["curse", "drift", "warded", "glow"].map(|id| world.component_with_id(id).unwrap());
        let [curse, drift, _, glow] = ids;
        world.insert_by_id(Holder::World, drift, ()).unwrap();

        let diary = Diary::default();
        let [of_hook, of_despawn, of_observer, of_reaction] = [(); 4].map(|()| diary.clone());
        let hook = world.on_change_by_id(glow, move |e, old, new, _| {
            let values = [old, new].map(|value| value.map(|value| value.to_text().unwrap()));
            note(&of_hook, format!("hook {e} {values:?}"));
        });
        hook.unwrap();
        let hook = world.on_despawn_by_id(curse, move |e, world, _| {
            note(
                &of_despawn,
                format!("despawn {e} {:?}", world.field(e, curse, "words")),
            );
        });
        hook.unwrap();
        let observer = move |change: On<ValueChange>, mut commands: Commands| {
            note(
                &of_observer,
                format!("observer {:?} {:?}", change.old, change.new),
            );
            if change.old.is_none() {
                commands.insert_by_id(change.target(), glow, Value::record([("level", 1)]));
            }
        };
        let reaction = move |woken: Collected| note(&of_reaction, format!("woken {:?}", *woken));
        let cursed = Mask::builder().inc_id(curse).build().unwrap();
        let reaction = reaction.reacts_to(&cursed, [Trigger::Entered, Trigger::Updated]);

        let builder = match is_compiled {
            true => compiled_systems(&diary),
            false => run_time_systems(ids, &diary),
        };
        let builder = builder.add_observer_by_id(curse, observer);
        // A system with commands ends a batch, so the two that write the diary never run at once.
        let builder = builder.add_system((|_: Commands| {}).named("pause"));
        let builder = builder.add_system(reaction.named("react"));
        Self {
            pipeline: builder.build_and_init(&mut world).unwrap(),
            prefabs: Prefabs::parse(&mut world, PREFABS).unwrap(),
            history: History::new(3),
            world,
            ids,
            diary,
        }
    }

    fn entities(&self) -> Vec<Entity> {
        let all = Mask::builder().include_disabled().build().unwrap();
        self.world.matching(&all).entities().to_vec()
    }

    fn play(&mut self, frame: u64, [code, a, b, c]: [u8; 4]) -> Result<(), ecs::Error> {
        let [curse, drift, warded, glow] = self.ids;
        let all = self.entities();
        let pick = |n: u8| all.get(usize::from(n) % all.len().max(1)).copied();
        let (Some(e), Some(other)) = (pick(a), pick(b)) else {
            return self.world.instantiate(&self.prefabs["coven"], ()).map(drop);
        };
        let world = &mut self.world;
        let mark = Value::record([("on", Value::from(other)), ("depth", c.into())]);
        match code % 20 {
            0 => drop(world.instantiate(&self.prefabs["coven"], ())?),
            1 => drop(world.instantiate_batch(&self.prefabs["witch"], (0..c % 80).map(|_| ()))?),
            2 => drop(world.insert_by_id(e, curse, Value::record([("turns", c % 6)]))?),
            3 => drop(world.insert_by_id(e, [drift, warded, glow][usize::from(c % 3)], ())?),
            4 => drop(world.remove_by_id(e, self.ids[usize::from(c % 4)])),
            5 => world.set_field(e, curse, "source", (c > 60).then_some(other))?,
            6 => world.set_field(e, curse, "marks", vec![mark; usize::from(c % 3)])?,
            7 => world.set_field(e, curse, "marks.1.depth", i32::from(c) * 2)?,
            8 => world.set_field(e, curse, "words", format!("{other} \"é\n"))?,
            9 => world.set_field(e, drift, "speed", f64::from(c) / 7.0)?,
            10 => drop(world.despawn(e)),
            11 => drop(world.clone_tree(e)?),
            12 => drop(world.link(e, ChildOf, other)?),
            13 => world.set_tree_enabled(e, c > 100)?,
            14 => self.history.record(frame, world)?,
            15 => {
                if let Some(frame) = self.history.frames().nth(usize::from(c % 3)) {
                    self.history.restore(frame, world)?;
                }
            }
            _ => self.pipeline.run(world)?,
        }
        Ok(())
    }

    /// Every value as text, with the diary so far.
    fn state(&self) -> Vec<String> {
        let mut lines = std::mem::take(&mut *self.diary.lock().unwrap());
        for id in self.ids {
            for holder in self.world.holders_of(id) {
                let value = self.world.get_by_id(holder, id).unwrap();
                let bytes = value.to_bytes().unwrap();
                lines.push(format!("{holder} {} {bytes:?}", value.to_value().unwrap()));
            }
        }
        lines.push(format!("{:?}", self.world.checksum()));
        lines
    }
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn a_game_of_run_time_types_agrees_with_its_compiled_twin(steps in prop::collection::vec(any::<[u8; 4]>(), 1..common::sized(50))) {
        let [mut compiled, mut defined] = [true, false].map(Game::new);
        for (frame, step) in (0..).zip(steps) {
            let outcomes = [&mut compiled, &mut defined].map(|game| game.play(frame, step).map_err(|error| error.kind()));
            assert_eq!(outcomes[0], outcomes[1]);
            if step[0] >= 240 {
                // Each loads the other's save.
                let form = if step[1] > 127 { SaveOptions::text() } else { SaveOptions::binary() };
                let saves = [&mut defined, &mut compiled].map(|game| game.world.save(&form).unwrap());
                for (game, save) in [&mut compiled, &mut defined].into_iter().zip(saves) {
                    let loaded = game.world.load(save, &LoadOptions::replace()).unwrap();
                    assert!(loaded.undefined().is_empty() && loaded.unclaimed_progress().is_empty());
                }
            }
            assert_eq!(compiled.state(), defined.state());
        }
    }
}
