//! The interpolated components that are on their way from one value to the next.

use std::collections::BTreeMap;

use ecs::{Entity, EntityMap, Error, World};

use crate::outcome::Outcome;
use crate::protocol::{Kind, KindId, Kinds};
use crate::wire::{Encoded, EncodedRef};

/// When a new value sets out and arrives, in the client's ticks.
#[derive(Clone, Copy)]
pub struct Journey {
    pub start: u64,
    pub end: u64,
}

/// A moment between two of the client's ticks.
#[derive(Clone, Copy)]
pub struct Moment {
    pub tick: u64,
    /// From 0 to 1.
    pub fraction: f32,
}

struct Blend {
    from: Encoded,
    to: Encoded,
    journey: Journey,
    /// How far along the value is that the world has. The same is not written twice.
    written: Option<f32>,
}

/// By the world's entity.
#[derive(Default)]
pub struct Blends(BTreeMap<(Entity, KindId), Blend>);

impl Blends {
    /// Starts from the value that is on show, and says whether there is one.
    pub fn set_out(
        &mut self,
        (entity, id): (Entity, KindId),
        to: EncodedRef<'_>,
        journey: Journey,
        shown: impl FnOnce() -> Option<Encoded>,
        kind: &Kind,
    ) -> bool {
        let earlier = self.0.get(&(entity, id));
        let from = earlier.and_then(|blend| blend.value_at(journey.start, kind));
        let Some(from) = from.or_else(shown) else {
            return false;
        };
        let blend = Blend {
            from,
            to: to.to_owned(),
            journey,
            written: None,
        };
        self.0.insert((entity, id), blend);
        true
    }

    pub fn stop(&mut self, entity: Entity, kind: KindId) {
        self.0.remove(&(entity, kind));
    }

    /// Gives the components their values for a moment.
    pub fn write(
        &mut self,
        world: &mut World,
        kinds: &Kinds,
        map: &EntityMap,
        moment: Moment,
    ) -> Result<(), Error> {
        let mut outcome = Outcome::default();
        self.0.retain(|&(entity, kind), blend| {
            if !world.is_alive(entity) {
                return false;
            }
            let progress = blend.progress(moment);
            if blend.written.replace(progress) != Some(progress) {
                outcome.note(blend.write(progress, &kinds[kind], map, world, entity));
            }
            // Until the tick after its end, a frame may still be drawn from before that.
            moment.tick < blend.journey.end
        });
        outcome.finish()
    }
}

impl Blend {
    fn progress(&self, moment: Moment) -> f32 {
        let Journey { start, end } = self.journey;
        let elapsed = moment.tick.saturating_sub(start) as f32 + moment.fraction;
        (elapsed / (end - start) as f32).min(1.0)
    }

    fn value_at(&self, tick: u64, kind: &Kind) -> Option<Encoded> {
        let progress = self.progress(Moment {
            tick,
            fraction: 0.0,
        });
        let Some(blend) = kind.blend.as_ref().filter(|_| progress < 1.0) else {
            return Some(self.to.clone());
        };
        let value = blend(kind, [self.from.view(), self.to.view()], progress, None).ok()?;
        let mut buffer = Vec::new();
        Some(kind.encode(value.view(), &mut buffer).ok()?.to_owned())
    }

    fn write(
        &self,
        progress: f32,
        kind: &Kind,
        map: &EntityMap,
        world: &mut World,
        entity: Entity,
    ) -> Result<(), Error> {
        // The game's own function need not arrive exactly.
        let Some(blend) = kind.blend.as_ref().filter(|_| progress < 1.0) else {
            return kind
                .put(self.to.view(), map, world, entity.into())
                .map(drop);
        };
        let value = blend(
            kind,
            [self.from.view(), self.to.view()],
            progress,
            Some(map),
        )?;
        world.insert_value(entity, value).map(drop)
    }
}
