//! The commands that go by id.

use super::holder::Holder;
use crate::component::ComponentId;
use crate::error::Error;
use crate::value::{FieldPath, Value};
use crate::world::{Commands, LoopCommands, World, log_if_dead};

fn owned(path: impl FieldPath) -> Vec<String> {
    path.names().into_iter().map(str::to_owned).collect()
}

impl Commands<'_> {
    /// Queues [`World::insert_by_id`]. A value that does not fit its type fails the system, as any failed command does.
    pub fn insert_by_id(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
        value: impl Into<Value>,
    ) {
        let value = value.into();
        self.push_for_holder("insert_by_id", holder.into(), move |world, holder| {
            world.insert_by_id(holder, id, value).map(drop)
        });
    }

    /// Queues [`World::remove_by_id`].
    pub fn remove_by_id(&mut self, holder: impl Into<Holder>, id: ComponentId) {
        self.push_for_holder("remove_by_id", holder.into(), move |world, holder| {
            if let (None, Holder::Entity(entity)) = (world.remove_by_id(holder, id), holder) {
                log_if_dead("remove_by_id", entity, world);
            }
            Ok(())
        });
    }

    /// Queues [`World::set_field`].
    pub fn set_field(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
        path: impl FieldPath,
        new: impl Into<Value>,
    ) {
        let path = owned(path);
        let new = new.into();
        self.push_for_holder("set_field", holder.into(), move |world, holder| {
            if let Holder::Link(source, target) = holder {
                // The link of a dead entity is gone, which is no failure of the command.
                world.store.entities.check_alive(source)?;
                world.store.entities.check_alive(target)?;
            }
            world.set_field(holder, id, &path[..], new)
        });
    }

    fn push_for_holder(
        &mut self,
        name: &'static str,
        holder: Holder,
        command: impl FnOnce(&mut World, Holder) -> Result<(), Error> + Send + 'static,
    ) {
        self.push(move |world, reserved| {
            let mut resolve = |entity| reserved.resolve(entity, world);
            let holder = match holder {
                Holder::World => Some(Holder::World),
                Holder::Entity(entity) => resolve(entity).map(Holder::from),
                Holder::Link(source, target) => {
                    resolve(source).zip(resolve(target)).map(Holder::from)
                }
            };
            if let Some(holder) = holder {
                let outcome = command(world, holder);
                world.report_command(name, outcome);
            }
        });
    }
}

impl LoopCommands<'_> {
    /// As [`Commands::insert_by_id`].
    pub fn insert_by_id(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
        value: impl Into<Value>,
    ) {
        let holder = holder.into();
        let value = value.into();
        self.queue(move |commands| commands.insert_by_id(holder, id, value));
    }

    /// As [`Commands::remove_by_id`].
    pub fn remove_by_id(&mut self, holder: impl Into<Holder>, id: ComponentId) {
        let holder = holder.into();
        self.queue(move |commands| commands.remove_by_id(holder, id));
    }

    /// As [`Commands::set_field`].
    pub fn set_field(
        &mut self,
        holder: impl Into<Holder>,
        id: ComponentId,
        path: impl FieldPath,
        new: impl Into<Value>,
    ) {
        let holder = holder.into();
        let path = owned(path);
        let new = new.into();
        self.queue(move |commands| commands.set_field(holder, id, &path[..], new));
    }
}
