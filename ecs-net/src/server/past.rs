//! The latest ticks of the server's world, to judge a shot by.

use ecs::{Error, ErrorKind, History, World};

pub struct Past {
    history: History,
    world: World,
    /// The tick that `world` is at.
    restored: Option<u64>,
}

impl Past {
    pub fn new(ticks: usize) -> Self {
        Self {
            history: History::new(ticks),
            world: World::new(),
            restored: None,
        }
    }

    pub fn record(&mut self, tick: u64, world: &mut World) -> Result<(), Error> {
        self.history.record(tick, world)
    }

    /// The world at the nearest tick that is kept, and not later than this one if there is such a tick.
    pub fn at(&mut self, tick: u64) -> Result<&World, Error> {
        let earlier = self.history.frames().rfind(|&kept| kept <= tick);
        let Some(tick) = earlier.or(self.history.frames().next()) else {
            let message = "the server has had no tick since `keep_past`";
            return Err(Error::new(ErrorKind::WrongState, message));
        };
        if self.restored.take() != Some(tick) {
            self.history.restore(tick, &mut self.world)?;
        }
        self.restored = Some(tick);
        Ok(&self.world)
    }
}
