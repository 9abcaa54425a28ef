//! What the inspector remembers of one game, and how it answers the page.

use serde_json::{Value, json};

use super::ask::Ask;
use super::editing::undo::Undo;
use super::editing::value_edits;
use super::guarded::guarded;
use super::panels::Panels;
use super::reading::names::Search;
use super::reading::types::component;
use super::showing::{catalogue, entity, memory, systems};
use super::time::travel::TimeTravel;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::world::{World, WorldId};

#[derive(Default)]
pub(super) struct Session {
    /// The world and the pipeline that all this is about.
    game: Option<(WorldId, u64)>,
    time: TimeTravel,
    undo: Undo,
    /// The one that was last asked for is first.
    searches: Vec<Search>,
    pub panels: Panels,
}

impl Session {
    /// Takes note of what the game has done since the last poll.
    pub fn follow(&mut self, pipeline: &mut Pipeline, world: &mut World) {
        let game = Some((world.id(), pipeline.remote.id));
        if self.game != game {
            *self = Self {
                game,
                // The memory of the old game's snapshots is used again, and still counts.
                time: TimeTravel::new(self.time.timeline.snapshots.clone()),
                panels: std::mem::take(&mut self.panels),
                ..Self::default()
            };
        }
        if let Some(moment) = self.time.follow(pipeline, world) {
            self.undo.forget_after(moment);
        }
    }

    /// Frees what is only needed while somebody is watching. Edits can still be undone, as the person may only have
    /// turned to the game's window.
    pub fn rest(&mut self, pipeline: &mut Pipeline) {
        self.time.rest(pipeline);
        self.searches = Vec::new();
        self.panels = Panels::default();
    }

    pub fn answer(
        &mut self,
        ask: Ask,
        pipeline: &mut Pipeline,
        world: &mut World,
    ) -> Result<Value, Error> {
        pipeline.check_world(world)?;
        let time = &mut self.time;
        match ask {
            Ask::Together { asks } => {
                let answer = |ask| match guarded(|| self.answer(ask, pipeline, world)) {
                    Ok(answer) => json!({ "answer": answer }),
                    Err(error) => json!({ "error": error.to_string() }),
                };
                Ok(asks.into_iter().map(answer).collect())
            }
            Ask::Overview => Ok(self.overview(pipeline, world)),
            Ask::Entities(listing) => listing.view(&mut self.searches, world),
            Ask::Entity { entity } => Ok(entity::view(entity, &time.timeline, pipeline, world)),
            Ask::Resources => Ok(entity::resources(world)),
            Ask::Definitions => Ok(catalogue::definitions(world)),
            Ask::Pipeline => Ok(systems::view(&time.timeline, pipeline, world)),
            Ask::Memory => Ok(memory::view(world, &time.timeline.snapshots)),
            Ask::Panel { title } => Ok(self.panels.view(&title)),
            Ask::Template { key } => {
                let tree = value_edits::template(component(world, key)?, world);
                Ok(tree.map(|tree| tree.to_string()).unwrap_or_default().into())
            }
            Ask::Plot { address, path } => time.plot(address.resolve(world)?, path, world),
            Ask::Writers(address) => time.writers(address.resolve(world)?, pipeline, world),
            Ask::Pause => {
                pipeline.pause();
                Ok(Value::Null)
            }
            Ask::Advance { by, watched } => {
                let watched = watched.and_then(|address| address.resolve(world).ok());
                time.advance(by, watched, pipeline, world);
                Ok(Value::Null)
            }
            Ask::Scrub(moment) => time.scrub(moment, pipeline, world).map(|()| Value::Null),
            Ask::Undo { version, consent } => {
                self.undo.answer(version, &consent, time, pipeline, world)
            }
            Ask::Edit(request) => request.answer(&mut self.undo, time, pipeline, world),
        }
    }

    fn overview(&self, pipeline: &Pipeline, world: &World) -> Value {
        json!({
            "time": self.time.timeline.view(pipeline),
            "undo": self.undo.label(),
            "undo_version": self.undo.version(),
            "entities": world.len(),
            "types": catalogue::types(world),
            "prefabs": catalogue::prefabs(world),
            "panels": self.panels.titles(),
        })
    }
}
