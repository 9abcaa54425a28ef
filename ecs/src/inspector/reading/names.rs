//! The names of entities, and finding entities by them.

use std::time::{Duration, Instant};

use super::parts::all_inside;
use super::tokens::tokens;
use super::typed;
use super::types::{components_of, visible};
use super::values::{self, ShownValue};
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::relation::PartName;
use crate::util::bits::BLOCK;
use crate::value::Value;
use crate::world::World;

const LONGEST_NAME: usize = 200;
/// A search stops after this long, and goes on at the next request, so that the game doesn't stutter.
const SEARCH_BUDGET: Duration = Duration::from_millis(3);

fn is_name(id: ComponentId) -> bool {
    id.meta().name() == "Name" || id == ComponentId::of::<PartName>()
}

/// The first string in the entity's component called `Name`, or else in its `PartName`.
pub(crate) fn name(entity: Entity, world: &World) -> Option<String> {
    let is_part_name = |id: &ComponentId| *id == ComponentId::of::<PartName>();
    // `false` is less than `true`, so a `PartName` is chosen last.
    let id = components_of(entity, world)
        .filter(|&id| is_name(id))
        .min_by_key(is_part_name)?;
    let shown = values::show_up_to(world.get_by_id(entity, id)?, LONGEST_NAME)?;
    Some(first_string(&shown).unwrap_or_else(|| shown.text()))
}

fn first_string(shown: &ShownValue) -> Option<String> {
    match shown {
        ShownValue::Tree(tree) => all_inside(tree).find_map(|part| match part {
            Value::Text(text) => Some(text.clone()),
            _ => None,
        }),
        ShownValue::Text(text) => {
            let quoted = tokens(text).find(|token| token.starts_with('"'))?;
            // A long name is cut off before its closing quote.
            Some(ron::from_str(quoted).unwrap_or_else(|_| quoted[1..].to_owned()))
        }
    }
}

/// An entity that a search has found.
#[derive(Clone, Copy)]
pub(crate) struct SearchHit {
    pub entity: Entity,
    /// Whether the search's text is all of its name, and not only a part.
    pub is_exact: bool,
}

/// Goes through the named entities again and again, a few blocks at a time.
#[derive(Default)]
pub(crate) struct Search {
    /// What is sought, in lower case.
    pub text: String,
    next_block: usize,
    /// What this pass has found so far.
    gathered: Vec<SearchHit>,
    /// What the last whole pass found.
    found: Option<Vec<SearchHit>>,
}

impl Search {
    pub fn new(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// Searches on until this pass is complete or the time is up. Returns the hits of the last whole pass, if there
    /// has been one.
    pub fn advance(&mut self, world: &World) -> Option<&[SearchHit]> {
        let begun = Instant::now();
        let entities = &world.store.entities;
        let name_tables: Vec<_> = visible(world)
            .filter(|&id| is_name(id))
            .map(|id| world.store.table(id))
            .collect();
        while self.next_block < entities.blocks() {
            let block = self.next_block;
            let named_slots = name_tables
                .iter()
                .fold(0, |slots, table| slots | table.bits(block));
            for slot in Slot::each((block, named_slots)) {
                let entity = entities.entity_at(slot);
                let name = name(entity, world).unwrap_or_default().to_lowercase();
                if name.contains(&self.text) {
                    let is_exact = name == self.text;
                    self.gathered.push(SearchHit { entity, is_exact });
                }
            }
            self.next_block += 1;
            if named_slots != 0 && begun.elapsed() > SEARCH_BUDGET {
                return self.found.as_deref();
            }
        }
        self.next_block = 0;
        self.found = Some(std::mem::take(&mut self.gathered));
        self.found.as_deref()
    }
}

/// The living entity with a handle such as `12v0`, or with an index such as `12`.
pub(crate) fn by_handle(text: &str, world: &World) -> Option<Entity> {
    let entity = typed::handle(text).or_else(|| by_index(text, world))?;
    world.is_alive(entity).then_some(entity)
}

/// The handle that an index has now, whether or not its entity is alive.
fn by_index(index: &str, world: &World) -> Option<Entity> {
    let entities = &world.store.entities;
    // Any generation will do, as only the index decides the slot.
    let any_generation = typed::handle(&format!("{index}v0"))?;
    if any_generation.key() / BLOCK >= entities.handles().blocks() {
        return None;
    }
    Some(entities.entity_at(entities.last_slot_of(any_generation)))
}
