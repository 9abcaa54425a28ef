//! The report of a load.

use std::collections::HashMap;

use once_cell::sync::OnceCell;

use crate::codec::handles::Label;
use crate::component::ComponentId;
use crate::entity::Entity;
use crate::selection::Span;

/// What [`World::load`](crate::World::load) brought.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub(super) entities: Span,
    pub(super) labels: Vec<Label>,
    /// The position of each label. Most loads never look one up.
    pub(super) positions: OnceCell<HashMap<Label, usize>>,
    pub(super) skipped: Vec<String>,
    pub(super) undefined: Vec<ComponentId>,
    pub(super) dangling: Vec<Entity>,
    pub(super) removed_resources: Vec<ComponentId>,
    pub(super) ignored_fields: Vec<String>,
    pub(super) game_version: Option<u32>,
    pub(super) unclaimed_progress: Vec<String>,
}

impl Loaded {
    /// The entities, in the order of the save.
    pub fn entities(&self) -> &Span {
        &self.entities
    }

    /// The entity with this label: a name from a text save, or the handle that it had
    /// when it was saved, such as `"12v0"`.
    pub fn entity(&self, label: &str) -> Option<Entity> {
        let index = || self.labels.iter().cloned().zip(0..).collect();
        let position = self
            .positions
            .get_or_init(index)
            .get(&Label::parse(label))?;
        Some(self.entities[*position])
    }

    /// The [version of the game](crate::SaveOptions::game_version) that the save carries.
    pub fn game_version(&self) -> Option<u32> {
        self.game_version
    }

    /// The handles inside values that name no entity of the save, sorted and as it has them. They are
    /// those of dead or unsaved entities, or in edited text perhaps mistakes.
    pub fn dangling(&self) -> &[Entity] {
        &self.dangling
    }

    /// The ids that [`skip_unknown`](crate::LoadOptions::skip_unknown) left out, sorted.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// The run-time types of the save that the program has not [defined](crate::World::define), sorted. Their mods
    /// are missing. The world has taken on the save's definitions, so it keeps their values and saves them again.
    pub fn undefined(&self) -> &[ComponentId] {
        &self.undefined
    }

    /// The saved resources that the world had and the save lacks, which loading a whole world has removed.
    pub fn removed_resources(&self) -> &[ComponentId] {
        &self.removed_resources
    }

    /// The fields that were left out because their types lack them, in a load with
    /// [`skip_unknown`](crate::LoadOptions::skip_unknown) or of format 1 or 2, or because a run-time type has been
    /// defined without them. Each is a text such as
    /// ``line 4: `helth` in "stats"``. Those beside a `flatten` or inside an enum with `tag` or `untagged` are not listed.
    pub fn ignored_fields(&self) -> &[String] {
        &self.ignored_fields
    }

    /// The keys of the saved progress that no system has at the time of the load. Each begins with
    /// the name of a system, which may have been renamed or removed, or not have been built yet.
    pub fn unclaimed_progress(&self) -> &[String] {
        &self.unclaimed_progress
    }
}
