//! Saves. `docs/save-format.md` specifies their format.
//!
//! A world is gathered into a `Document`, which either form writes.
//! Loading parses one, gives its entities handles, decodes its values, and then changes the world.

mod chosen;
mod compare;
mod definitions;
mod file;
pub(crate) mod format;
pub(crate) mod gather;
mod load;
mod options;
mod section;
mod types;
mod write;

use std::path::Path;

pub(crate) use file::read as read_file;
pub use load::{Loaded, Migration};
pub use options::{LoadOptions, SaveOptions};
pub(crate) use types::register_built_in;

use crate::error::{Error, ErrorKind};
use crate::world::World;

impl World {
    /// Writes the world, or some of its entities, as a save.
    ///
    /// It holds the components, resources, events and links whose types have `save`, and leaves out those that have
    /// `save = false` or are `transient`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::{LoadOptions, SaveOptions};
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
    /// #[component(save = "health")]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(80));
    /// let save = world.save(&SaveOptions::binary())?;
    ///
    /// let mut later = World::new();
    /// later.register::<Health>()?;
    /// later.load(&save, &LoadOptions::replace())?;
    /// assert_eq!(later.get(hero), Some(&Health(80)));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - If it would take values of types that say nothing about saving. The message names them all.
    /// - If a value would not load, or would come back as another variant or structure. The result is read back before
    ///   it is returned.
    /// - If its game version is lower than the world's, so that a migration would run for a second time.
    /// - Inside a hook's command or a watcher, while other such commands are waiting.
    pub fn save(&mut self, options: &SaveOptions) -> Result<Vec<u8>, Error> {
        let part = options.part.as_ref();
        self.before_capture()?;
        self.check_saveable(options)
            .map_err(|error| error.while_doing("cannot save"))?;
        let mut document = gather::save(self, part);
        let game_version = options.game_version.or(self.game_version);
        document.extras.game_version = game_version;
        let bytes = write::write(self, &document, options.is_text)?;
        self.game_version = game_version;
        if part.is_none() {
            self.set_up.end();
        }
        Ok(bytes)
    }

    fn check_saveable(&mut self, options: &SaveOptions) -> Result<(), Error> {
        gather::check_decided(self, options.part.as_ref())?;
        if let (Some(given), Some(own)) = (options.game_version, self.game_version)
            && given < own
        {
            let message = format!(
                "the world is at version {own} of the game, so as version {given} it would be \
                 migrated again; give `game_version` the present number"
            );
            return Err(Error::new(ErrorKind::WrongState, message));
        }
        if options.part.is_none() {
            // In the new save, a renamed system would look as if it had always had its name.
            self.store.rematch_progress();
            self.store.progress.check_renames()?;
        }
        Ok(())
    }

    /// As [`save`](Self::save), to a file. It is replaced in one step, so after any failure or crash
    /// it is either as it was or complete. A symbolic link is followed, and the file keeps its permissions.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save = "gold")] struct Gold(u32);
    /// # let mut world = World::new();
    /// # let path = std::env::temp_dir().join(format!("ecs-doc-{}.sav", std::process::id()));
    /// let hero = world.spawn(Gold(30));
    /// world.save_to(&path, &ecs::SaveOptions::binary())?;
    /// world.despawn(hero);
    /// world.load_from(&path, &ecs::LoadOptions::replace())?;
    /// assert_eq!(world.get::<Gold>(hero).unwrap().0, 30);
    /// # std::fs::remove_file(path).unwrap();
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`save`](Self::save), and if the file cannot be written, is read-only, or is not a plain file.
    pub fn save_to(&mut self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<(), Error> {
        file::replace(path.as_ref(), &self.save(options)?)
    }

    /// Reads a save of either form. Its types must be [registered](Self::register). See [`LoadOptions`] for
    /// what becomes of the present entities.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save = "gold")] struct Gold(u32);
    /// # let mut world = World::new();
    /// let hero = world.spawn(Gold(30));
    /// let save = world.save(&ecs::SaveOptions::binary())?;
    ///
    /// let mut next_day = World::new();
    /// next_day.register::<Gold>()?;
    /// next_day.load(&save, &ecs::LoadOptions::replace())?;
    /// assert_eq!(next_day.get::<Gold>(hero).unwrap().0, 30);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the save is damaged or too new, names an unknown id or field, or has a value that its type cannot hold. The
    /// message gives the cause and the place, and the world is as it was.
    pub fn load(&mut self, save: impl AsRef<[u8]>, options: &LoadOptions) -> Result<Loaded, Error> {
        load::load(self, save.as_ref(), options)
            .map_err(|error| error.while_doing("cannot load the save"))
    }

    /// As [`load`](Self::load), from a file.
    ///
    /// # Errors
    /// As [`load`](Self::load), and if the file cannot be read.
    pub fn load_from(
        &mut self,
        path: impl AsRef<Path>,
        options: &LoadOptions,
    ) -> Result<Loaded, Error> {
        let path = path.as_ref();
        load::load(self, &file::read(path)?, options)
            .map_err(|error| error.while_doing(format_args!("cannot load `{}`", path.display())))
    }
}
