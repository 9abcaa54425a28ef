//! The list of entities: filtered, searched, or as a tree.

use serde::Deserialize;
use serde_json::{Value, json};

use super::names::{self, Search};
use super::types::{ComponentKey, component, components_of};
use crate::component::ComponentId;
use crate::entity::{Entity, Slot};
use crate::error::Error;
use crate::mask::{Mask, MaskBuilder, Scan};
use crate::relation::ChildOf;
use crate::world::World;

const PAGE: usize = 50;
/// The list and a picker may search at once, in more than one tab.
const MOST_SEARCHES: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Listing {
    with: Vec<ComponentKey>,
    without: Vec<ComponentKey>,
    search: String,
    /// For a tree, the entities whose children are shown.
    open: Option<Vec<Entity>>,
    page: usize,
}

impl Listing {
    pub fn view(&self, searches: &mut Vec<Search>, world: &World) -> Result<Value, Error> {
        let include = |mask: MaskBuilder, &key| component(world, key).map(|id| mask.inc_id(id));
        let exclude = |mask: MaskBuilder, &key| component(world, key).map(|id| mask.exc_id(id));
        let mask = self
            .with
            .iter()
            .try_fold(Mask::builder().include_disabled(), include)?;
        let mask = self.without.iter().try_fold(mask, exclude)?.build()?;
        Ok(match (self.search.trim(), &self.open) {
            ("", Some(open)) => self.tree(open, world),
            ("", None) => self.filtered(&mask, world),
            (text, _) => self.searched(text.to_lowercase(), &mask, searches, world),
        })
    }

    /// `rows_from` gives the entities from some position on, each with its depth.
    fn paged<Rows: Iterator<Item = (Entity, usize)>>(
        &self,
        total: usize,
        world: &World,
        rows_from: impl FnOnce(usize) -> Rows,
    ) -> Value {
        let pages = total.div_ceil(PAGE).max(1);
        let page = self.page.min(pages - 1);
        let row = |(entity, depth)| {
            let keys: Value = components_of(entity, world)
                .map(ComponentId::index)
                .collect();
            let children = world.links::<ChildOf>().source_count(entity);
            json!({ "entity": entity, "name": names::name(entity, world), "keys": keys, "depth": depth, "children": children })
        };
        json!({ "total": total, "page": page, "pages": pages, "rows": rows_from(page * PAGE).take(PAGE).map(row).collect::<Value>() })
    }

    /// Whole blocks are skipped by their counts, so any page of a million entities is quick.
    fn filtered(&self, mask: &Mask, world: &World) -> Value {
        self.paged(mask.count(world.store.presence()), world, |mut to_skip| {
            let slots = Scan::new(world.store.presence(), mask, 0)
                .one_by_one()
                .flat_map(move |(block, slots)| {
                    let skipped = to_skip.min(slots.count_ones() as usize);
                    to_skip -= skipped;
                    Slot::each((block, if to_skip > 0 { 0 } else { slots })).skip(skipped)
                });
            slots.map(|slot| (world.store.entities.entity_at(slot), 0))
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
        let position = searches.iter().position(|search| search.text == text);
        let mut search = position.map_or_else(|| Search::new(text), |at| searches.remove(at));
        let named = search.advance(world);
        let matches = named.unwrap_or_default().iter().filter(|&&(entity, _)| {
            Some(entity) != by_handle && mask.matches(world.store.presence(), entity)
        });
        let found = Vec::from_iter(
            by_handle
                .map(|entity| (entity, true))
                .into_iter()
                .chain(matches.copied()),
        );
        let mut view = self.paged(found.len(), world, |first| {
            found[first..].iter().map(|&(entity, _)| (entity, 0))
        });

        // The entity that the text stands for, if there is no doubt.
        let exact = Vec::from_iter(found.iter().filter(|(_, is_exact)| *is_exact).take(2));
        view["only"] = json!(by_handle.or(match (&exact[..], &found[..]) {
            (&[&(entity, _)], _) | (_, &[(entity, _)]) => Some(entity),
            _ => None,
        }));
        view["searching"] = named.is_none().into();
        searches.insert(0, search);
        searches.truncate(MOST_SEARCHES);
        view
    }

    fn tree(&self, open: &[Entity], world: &World) -> Value {
        let (links, mut rows) = (world.links::<ChildOf>(), Vec::new());
        let mut waiting = Vec::from_iter(links.roots().map(|root| (root, 0)));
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
