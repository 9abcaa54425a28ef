//! The report of a load.

use once_cell::sync::OnceCell;
use std::collections::HashMap;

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
    pub(super) dangling: Vec<Entity>,
    pub(super) removed_resources: Vec<ComponentId>,
    pub(super) ignored_fields: Vec<String>,
    pub(super) left_out: Vec<String>,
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

    /// What [`SaveOptions::game_version`](crate::SaveOptions::game_version) was given when the save was written.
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

    /// The saved resources that the world had and the save lacks, such as those that are new in this
    /// version of the game. Loading a whole world removes them, unless their type has
    /// `#[component(keep_if_missing)]`.
    pub fn removed_resources(&self) -> &[ComponentId] {
        &self.removed_resources
    }

    /// The fields in a text save that their types don't have, which are likely misspelt. Each is a
    /// text such as ``line 4: `helth` in "stats"``.
    ///
    /// serde does not report those beside a `flatten`, or inside an enum with `untagged` or `tag`.
    pub fn ignored_fields(&self) -> &[String] {
        &self.ignored_fields
    }

    /// The names of the types that were left out when the save was written, for lack of `save`.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// The keys of the saved progress that no system has at the time of the load. Each begins with
    /// the name of a system, which may have been renamed or removed, or not have been built yet.
    pub fn unclaimed_progress(&self) -> &[String] {
        &self.unclaimed_progress
    }
}
