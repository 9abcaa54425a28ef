//! The names of entities, and finding entities by them.

use std::time::{Duration, Instant};

use super::fields::tokens;
use super::types::{components_of, visible};
use super::values;
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::relation::PartName;
use crate::util::bits::BLOCK;
use crate::world::World;

const LONGEST_NAME: usize = 200;
/// A search stops after this long, and goes on at the next request, so that the game doesn't stutter.
const SEARCH_BUDGET: Duration = Duration::from_millis(3);

fn is_name(id: ComponentId) -> bool {
    id.meta().name() == "Name" || id == ComponentId::of::<PartName>()
}

/// The first string in the entity's component called `Name`, or else in its `PartName`.
pub(super) fn name(entity: Entity, world: &World) -> Option<String> {
    let id = components_of(entity, world)
        .filter(|&id| is_name(id))
        .min_by_key(|&id| id == ComponentId::of::<PartName>())?;
    let text = values::show_up_to(id, world.store.value(id, entity)?, LONGEST_NAME)?.text;
    let string = tokens(&text)
        .find(|token| token.starts_with('"'))
        .and_then(|token| ron::from_str(token).ok());
    Some(string.unwrap_or(text))
}

/// Goes through the named entities again and again, a few blocks at a time.
#[derive(Default)]
pub(super) struct Search {
    /// In lower case.
    pub text: String,
    next_block: usize,
    /// Those that this pass has found so far, each with whether the text is its whole name.
    gathered: Vec<(Entity, bool)>,
    /// Those of the last whole pass.
    found: Option<Vec<(Entity, bool)>>,
}

impl Search {
    pub fn new(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// `None` until one pass is complete.
    pub fn advance(&mut self, world: &World) -> Option<&[(Entity, bool)]> {
        let (begun, entities) = (Instant::now(), &world.store.entities);
        let tables = Vec::from_iter(
            visible(world)
                .filter(|&id| is_name(id))
                .map(|id| world.store.table(id)),
        );
        while self.next_block < entities.blocks() {
            let named = tables
                .iter()
                .fold(0, |slots, table| slots | table.bits(self.next_block));
            for entity in Slot::each((self.next_block, named)).map(|slot| entities.entity_at(slot))
            {
                let name = name(entity, world).unwrap_or_default().to_lowercase();
                self.gathered.extend(
                    name.contains(&self.text)
                        .then_some((entity, name == self.text)),
                );
            }
            self.next_block += 1;
            if named != 0 && begun.elapsed() > SEARCH_BUDGET {
                return self.found.as_deref();
            }
        }
        self.next_block = 0;
        Some(self.found.insert(std::mem::take(&mut self.gathered)))
    }
}

/// The living entity with a handle such as `12v0`, or with an index such as `12`.
pub(super) fn by_handle(text: &str, world: &World) -> Option<Entity> {
    let by_index = || {
        let (entities, first) = (&world.store.entities, values::handle(&format!("{text}v0"))?);
        (first.key() / BLOCK < entities.locations().blocks())
            .then(|| entities.entity_at(entities.last_slot_of(first)))
    };
    values::handle(text)
        .or_else(by_index)
        .filter(|&entity| world.is_alive(entity))
}
