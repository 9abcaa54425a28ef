//! An interpolated component on its way from one value to the next.

use ecs::{Entity, EntityMap, Error, World};

use crate::protocol::{Kind, KindId};
use crate::wire::Encoded;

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

pub struct Blend {
    pub kind: KindId,
    from: Encoded,
    journey: Journey,
    /// How far along the value is that the world has. The same is not written twice.
    written: Option<f32>,
}

impl Blend {
    pub fn new(kind: KindId, from: Encoded, journey: Journey) -> Self {
        Self {
            kind,
            from,
            journey,
            written: None,
        }
    }

    fn progress(&self, moment: Moment) -> f32 {
        let Journey { start, end } = self.journey;
        let elapsed = moment.tick.saturating_sub(start) as f32 + moment.fraction;
        (elapsed / (end - start) as f32).min(1.0)
    }

    /// Whether no moment from this tick on needs it.
    pub fn is_over(&self, tick: u64) -> bool {
        tick >= self.journey.end && self.written == Some(1.0)
    }

    /// The value at the start of a tick, if it has not arrived at `to` by then.
    pub fn on_the_way(&self, kind: &Kind, to: &Encoded, tick: u64) -> Option<Encoded> {
        let progress = self.progress(Moment {
            tick,
            fraction: 0.0,
        });
        let blend = kind.blend.as_ref().filter(|_| progress < 1.0)?;
        let value = blend(kind, [self.from.view(), to.view()], progress, None).ok()?;
        let mut buffer = Vec::new();
        Some(kind.encode(value.view(), &mut buffer).ok()?.to_owned())
    }

    /// Has the value written again, as the world's is not the one that was.
    pub fn invalidate(&mut self) {
        self.written = None;
    }

    pub fn write(
        &mut self,
        kind: &Kind,
        to: &Encoded,
        moment: Moment,
        map: &EntityMap,
        (world, entity): (&mut World, Entity),
    ) -> Result<(), Error> {
        let progress = self.progress(moment);
        if self.written.replace(progress) == Some(progress) {
            return Ok(());
        }
        // The game's own function need not arrive exactly.
        let Some(blend) = kind.blend.as_ref().filter(|_| progress < 1.0) else {
            return kind.put(to.view(), map, world, entity.into());
        };
        let value = blend(kind, [self.from.view(), to.view()], progress, Some(map))?;
        world.insert_value(entity, value).map(drop)
    }
}
