//! Loads mods into a running game, all or nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use ecs::prelude::*;
use ecs::{ComponentId, Error, Holder, SystemConfig};
use rhai::{Engine, Position};

use crate::declarations::TypeRef;
use crate::mistake::{Mistake, ScriptResult, error_at};
use crate::row::row_engine;
use crate::script::Script;
use crate::system::ScriptSystem;

/// The name of the group that holds the systems of all mods.
const GROUP: &str = "mods";

/// The mods of one world and its pipeline.
pub struct Mods {
    /// They are sorted by name, so systems of equal order run alike whichever mod was loaded last.
    running: BTreeMap<String, Mod>,
    engine: Arc<Engine>,
    sender: Sender<Mistake>,
    receiver: Receiver<Mistake>,
}

struct Mod {
    systems: Vec<ScriptSystem>,
    resources: Vec<ComponentId>,
}

impl Mods {
    /// Gives the mods their place in a pipeline, which is in the default layer.
    pub fn new(world: &mut World, pipeline: &mut Pipeline) -> Result<Self, Error> {
        pipeline.add_system(SystemGroup::new(GROUP), world)?;
        let (sender, receiver) = channel();
        Ok(Self {
            running: BTreeMap::new(),
            engine: Arc::new(row_engine()),
            sender,
            receiver,
        })
    }

    /// Loads a mod between two frames, in place of any earlier version. The stem of its file is its name.
    ///
    /// If the script is refused, the earlier version goes on running and the world is as it was.
    pub fn load(
        &mut self,
        file: &Path,
        text: &str,
        world: &mut World,
        pipeline: &mut Pipeline,
    ) -> Result<(), Mistake> {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let file = file.display().to_string();
        let loaded = self.try_load(&name, &file, text, world, pipeline);
        loaded.map_err(|error| Mistake::new(&file, *error, Position::NONE))
    }

    /// The mistakes that systems have made since the last call.
    pub fn mistakes(&self) -> Vec<Mistake> {
        self.receiver.try_iter().collect()
    }

    fn try_load(
        &mut self,
        name: &str,
        file: &str,
        text: &str,
        world: &mut World,
        pipeline: &mut Pipeline,
    ) -> ScriptResult<()> {
        // Defining can drop fields for good. So all that could be refused afterwards is first tried in an empty world.
        let mut trial = World::new();
        let script = Arc::new(Script::new(name, file, text, world, &mut trial)?);
        let systems = self.try_systems(&script, &mut trial)?;

        define(&script, world)?;
        let resources = own_resources(&script);
        self.running
            .insert(name.to_owned(), Mod { systems, resources });
        let installed = self.install(world, pipeline);
        installed.map_err(|error| error_at(Position::NONE, error))
    }

    fn try_systems(
        &self,
        script: &Arc<Script>,
        trial: &mut World,
    ) -> ScriptResult<Vec<ScriptSystem>> {
        let mut systems = Vec::new();
        for index in 0..script.declarations.systems.len() {
            let system = ScriptSystem::new(script, index, &self.engine, &self.sender);
            let built = Pipeline::builder().add_system(system.config()).build(trial);
            built.map_err(|error| error_at(system.declared().position, error))?;
            systems.push(system);
        }
        Ok(systems)
    }

    fn install(&self, world: &mut World, pipeline: &mut Pipeline) -> Result<(), Error> {
        let mut group = SystemGroup::new(GROUP).add_system(self.provide_resources());
        for system in self.running.values().flat_map(|running| &running.systems) {
            group = group.add_system(system.config());
        }
        pipeline.remove(GROUP, world)?;
        pipeline.add_system(group, world)
    }

    /// A system inserts the mods' resources, since a snapshot or a save from before a reload may lack them.
    fn provide_resources(&self) -> SystemConfig {
        let resources = self.running.values().flat_map(|running| &running.resources);
        let resources: Vec<ComponentId> = resources.copied().collect();
        let provide = move |world: &mut World| -> Result<(), Error> {
            for &id in &resources {
                if world.get_by_id(Holder::World, id).is_none() {
                    world.insert_by_id(Holder::World, id, ())?;
                }
            }
            Ok(())
        };
        provide.named("provide_resources").layer(Layer::BEGIN)
    }
}

/// Defines the mod's types in the game's world, which refuses them all if one of its values no longer fits.
fn define(script: &Script, world: &mut World) -> ScriptResult<()> {
    let types = &script.declarations.types;
    let definitions = types
        .iter()
        .filter_map(|declared| declared.definition.clone());
    let Err(error) = world.define_all(definitions) else {
        return Ok(());
    };
    // Only the message says which definition was refused.
    let message = error.to_string();
    let culprit = types
        .iter()
        .find(|declared| message.contains(&format!("`{}`", declared.id)));
    let position = culprit.map_or(Position::NONE, |declared| declared.position);
    Err(error_at(position, message))
}

fn own_resources(script: &Script) -> Vec<ComponentId> {
    let mut resources = Vec::new();
    for (index, declared) in script.declarations.types.iter().enumerate() {
        if declared.is_resource && declared.definition.is_some() {
            resources.push(script.id(TypeRef(index)));
        }
    }
    resources
}
