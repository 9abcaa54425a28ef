//! Saves. `docs/save-format.md` specifies their format.
//!
//! A world is gathered into a `Document`, which either form writes.
//! Loading parses one, gives its entities handles, decodes its values, and then changes the world.

mod compare;
mod file;
pub(crate) mod format;
pub(crate) mod gather;
mod load;
mod options;

use std::path::Path;

pub(crate) use file::read as read_file;
pub(crate) use load::register_built_in;
pub use load::{Loaded, Migration};
pub use options::{LoadOptions, SaveOptions};

use crate::codec::table::Live;
use crate::component::ComponentId;
use crate::error::Error;
use crate::world::World;
use format::document::Document;
use format::{binary, write_text};

/// Writes a document that was gathered from `world`, and reads it back.
fn write(world: &World, document: &Document<Live<'_>>, is_text: bool) -> Result<Vec<u8>, Error> {
    let written = match is_text {
        true => write_text::write(document).map(String::into_bytes),
        false => binary::write(document),
    };
    let bytes = written.map_err(|error| error.while_doing("cannot save"))?;
    load::read_back(world, &bytes, document)
        .map_err(|error| error.while_doing("cannot save, as it would not load again"))?;
    Ok(bytes)
}

impl World {
    /// Writes the world, or some of its entities, as a save.
    ///
    /// It holds the components, resources, events and links whose types have `save`. Others that are
    /// not `transient` are left out with a warning to the log target `ecs::save`, and
    /// [`left_out`](Self::left_out) lists them.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::{LoadOptions, SaveOptions};
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
    /// #[component(save)]
    /// #[meta(id = "health")]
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
    /// If a value would not load, or would come back as another variant or structure: the result is read back
    /// before it is returned. Inside a command or a watcher, it also fails while commands of hooks are
    /// waiting.
    pub fn save(&mut self, options: &SaveOptions) -> Result<Vec<u8>, Error> {
        self.before_capture()?;
        let (mut document, left_out) = gather::save(self, options.part.as_ref());
        document.extras.game_version = options.game_version;
        let bytes = write(self, &document, options.is_text)?;
        if !left_out.is_empty() {
            log::warn!(
                target: "ecs::save",
                "{} not saved; give each type `save`, or `transient` if that is meant",
                crate::error::quoted_list(left_out)
            );
        }
        Ok(bytes)
    }

    /// The types whose values a save with these options would leave out, for lack of `save`.
    ///
    /// ```
    /// # use ecs::{ComponentId, SaveOptions, prelude::*};
    /// # #[derive(Component)] struct Mana(u32);
    /// let mut world = World::new();
    /// world.spawn(Mana(3));
    /// assert_eq!(world.left_out(&SaveOptions::binary()), [ComponentId::of::<Mana>()]);
    /// ```
    pub fn left_out(&self, options: &SaveOptions) -> Vec<ComponentId> {
        gather::save(self, options.part.as_ref()).1
    }

    /// As [`save`](Self::save), to a file. It is replaced in one step, so after any failure or crash
    /// it is either as it was or complete. A symbolic link is followed, and stays.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save)] #[meta(id = "gold")] struct Gold(u32);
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
    /// As [`save`](Self::save), and if the file cannot be written.
    pub fn save_to(&mut self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<(), Error> {
        file::replace(path.as_ref(), &self.save(options)?)
    }

    /// Reads a save of either form. Its types must be [registered](Self::register). See [`LoadOptions`] for
    /// what becomes of the present entities.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save)] #[meta(id = "gold")] struct Gold(u32);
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
    /// If the save is damaged or too new, names an unknown id, or has a value of the wrong shape. The message
    /// gives the cause and the place, and the world is as it was.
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
