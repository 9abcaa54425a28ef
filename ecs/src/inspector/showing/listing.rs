//! The list of entities: filtered, searched, or as a tree.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::error::Error;
use crate::inspector::reading::names::{self, Search, SearchHit};
use crate::inspector::reading::typed;
use crate::inspector::reading::types::{ComponentKey, component, components_of};
use crate::mask::{Mask, Scan};
use crate::relation::ChildOf;
use crate::world::World;

const ROWS_PER_PAGE: usize = 50;
/// The list and a picker may search at once, in more than one tab.
const MOST_SEARCHES: usize = 4;

/// Which entities the page wants to list.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Listing {
    with: Vec<ComponentKey>,
    without: Vec<ComponentKey>,
    search: String,
    /// For a tree, the entities whose children are shown.
    open: Option<Vec<Entity>>,
    page: usize,
}

impl Listing {
    pub fn view(&self, searches: &mut Vec<Search>, world: &World) -> Result<Value, Error> {
        let mask = self.mask(world)?;
        let text = self.search.trim();
        if !text.is_empty() {
            return Ok(self.searched(text.to_lowercase(), &mask, searches, world));
        }
        Ok(match &self.open {
            Some(open) => self.tree(open, world),
            None => self.filtered(&mask, world),
        })
    }

    fn mask(&self, world: &World) -> Result<Mask, Error> {
        let mut mask = Mask::builder().include_disabled();
        for &key in &self.with {
            mask = mask.inc_id(component(world, key)?);
        }
        for &key in &self.without {
            mask = mask.exc_id(component(world, key)?);
        }
        mask.build()
    }

    /// The wanted page of a list of `total` entities. `rows_from` gives those from some position on, each with its
    /// depth in the tree.
    fn paged<I: Iterator<Item = (Entity, usize)>>(
        &self,
        total: usize,
        world: &World,
        rows_from: impl FnOnce(usize) -> I,
    ) -> Value {
        let pages = total.div_ceil(ROWS_PER_PAGE).max(1);
        let page = self.page.min(pages - 1);
        let rows: Value = rows_from(page * ROWS_PER_PAGE)
            .take(ROWS_PER_PAGE)
            .map(|(entity, depth)| row(entity, depth, world))
            .collect();
        json!({ "total": total, "page": page, "pages": pages, "rows": rows })
    }

    fn filtered(&self, mask: &Mask, world: &World) -> Value {
        let total = mask.count(world.store.presence());
        self.paged(total, world, |first| {
            matches_from(first, mask, world).map(|entity| (entity, 0))
        })
    }

    fn searched(
        &self,
        text: String,
        mask: &Mask,
        searches: &mut Vec<Search>,
        world: &World,
    ) -> Value {
        let by_handle = names::by_handle(&text, world);
        // A whole handle is no name, so it need not wait for all the names to be read.
        if typed::handle(&text).is_some() {
            let mut view = self.paged(usize::from(by_handle.is_some()), world, |_| {
                by_handle.into_iter().map(|entity| (entity, 0))
            });
            view["only"] = json!(by_handle);
            return view;
        }
        let mut search = match searches.iter().position(|search| search.text == text) {
            Some(position) => searches.remove(position),
            None => Search::new(text),
        };
        let by_name = search.advance(world);

        let mut hits = Vec::new();
        if let Some(entity) = by_handle {
            hits.push(SearchHit {
                entity,
                is_exact: true,
            });
        }
        for &hit in by_name.unwrap_or_default() {
            if Some(hit.entity) != by_handle && mask.matches(world.store.presence(), hit.entity) {
                hits.push(hit);
            }
        }
        let mut view = self.paged(hits.len(), world, |first| {
            hits[first..].iter().map(|hit| (hit.entity, 0))
        });
        view["only"] = json!(by_handle.or_else(|| undoubted(&hits)));
        view["searching"] = by_name.is_none().into();

        searches.insert(0, search);
        searches.truncate(MOST_SEARCHES);
        view
    }

    fn tree(&self, open: &[Entity], world: &World) -> Value {
        let links = world.links::<ChildOf>();
        let mut rows = Vec::new();
        // A depth-first walk. Siblings go on the stack in reverse, so that they come off it in order.
        let mut waiting: Vec<_> = links.roots().map(|root| (root, 0)).collect();
        waiting.reverse();
        while let Some((entity, depth)) = waiting.pop() {
            rows.push((entity, depth));
            if open.contains(&entity) {
                let first = waiting.len();
                waiting.extend(links.children(entity).map(|child| (child, depth + 1)));
                waiting[first..].reverse();
            }
        }
        self.paged(rows.len(), world, |first| rows[first..].iter().copied())
    }
}

fn row(entity: Entity, depth: usize, world: &World) -> Value {
    let keys: Value = components_of(entity, world)
        .map(ComponentId::index)
        .collect();
    json!({
        "entity": entity,
        "name": names::name(entity, world),
        "keys": keys,
        "depth": depth,
        "children": world.links::<ChildOf>().source_count(entity),
    })
}

/// The entities that match a mask, from the one at position `first` on. Whole blocks are skipped by their counts, so
/// any page of a million entities is quick.
fn matches_from<'a>(
    first: usize,
    mask: &'a Mask,
    world: &'a World,
) -> impl Iterator<Item = Entity> {
    let mut to_skip = first;
    let blocks = Scan::new(world.store.presence(), mask, 0).one_by_one();
    let slots = blocks.flat_map(move |(block, slots)| {
        let skipped = to_skip.min(slots.count_ones() as usize);
        to_skip -= skipped;
        let slots = if to_skip > 0 { 0 } else { slots };
        Slot::each((block, slots)).skip(skipped)
    });
    slots.map(|slot| world.store.entities.entity_at(slot))
}

/// The entity that a search stands for, if there is no doubt: the only exact hit, or else the only hit.
fn undoubted(hits: &[SearchHit]) -> Option<Entity> {
    let mut exact = hits.iter().filter(|hit| hit.is_exact);
    if let Some(hit) = exact.next()
        && exact.next().is_none()
    {
        return Some(hit.entity);
    }
    match hits {
        [hit] => Some(hit.entity),
        _ => None,
    }
}
