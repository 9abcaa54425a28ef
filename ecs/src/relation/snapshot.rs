//! Copies of a world's links.

use super::graph::GraphArchive;
use super::{LinkStore, Links, Relation};
use crate::component::ComponentId;
use crate::component::probe::Probe;
use crate::util::archive::{Archive, Recording, frame_mut};
use crate::util::bits::BLOCK;
use crate::util::buffers::Buffers;
use crate::util::panics::DeferredPanic;
use crate::world::World;

/// The copies of one relation.
trait Copies: Send + Sync {
    fn record(&mut self, world: &World, recording: Recording);
    fn restore(&self, frame: usize, world: &mut World);
    fn has_links(&self, frame: usize) -> bool;
    fn bytes(&self) -> usize;
}

/// The data is in `pages` if it is `Copy`, and else in `clones`.
struct Typed<R> {
    graph: GraphArchive,
    pages: Archive<Vec<Option<R>>>,
    /// By frame.
    clones: Vec<Vec<Option<R>>>,
    is_copy: bool,
}

impl<R: Relation + Clone> Copies for Typed<R> {
    fn record(&mut self, world: &World, recording: Recording) {
        let Links { graph, data } = world.links::<R>();
        graph.record(&mut self.graph, recording);
        if self.is_copy {
            self.pages
                .record(recording, &graph.live_links(recording.now), |page, copy| {
                    copy.reserve_exact(BLOCK - copy.len());
                    data[graph.page(page)].clone_into(copy);
                });
        } else {
            frame_mut(&mut self.clones, recording.frame).clone_from(data);
        }
    }

    fn restore(&self, frame: usize, world: &mut World) {
        // The data is user code, so the store stays empty until that has been copied.
        let Links {
            mut graph,
            mut data,
        } = std::mem::replace(world.links_mut::<R>(), Links::new());
        let len = graph.restore(&self.graph, frame, &mut |page| {
            if let Some((_, copy)) = self.pages.get(frame, page) {
                data.resize_with(data.len().max(page * BLOCK + copy.len()), || None);
                data[page * BLOCK..][..copy.len()].clone_from_slice(copy);
            }
        });
        match self.is_copy {
            true => data.truncate(len),
            false => self
                .clones
                .get(frame)
                .map_or(&[][..], Vec::as_slice)
                .clone_into(&mut data),
        }
        *world.links_mut() = Links { graph, data };
    }

    fn has_links(&self, frame: usize) -> bool {
        self.graph.has_links(frame)
    }

    fn bytes(&self) -> usize {
        let clones = self.clones.bytes() + self.clones.iter().map(Buffers::bytes).sum::<usize>();
        self.graph.bytes() + self.pages.bytes(Buffers::bytes) + clones
    }
}

/// A relation that is `Clone` has this.
pub(super) struct NewCopies(fn() -> Box<dyn Copies>);

impl NewCopies {
    pub fn of<R: Relation + Clone>() -> Self {
        Self(|| {
            Box::new(Typed::<R> {
                graph: GraphArchive::default(),
                pages: Archive::default(),
                clones: Vec::new(),
                is_copy: is_copy(ComponentId::of::<LinkStore<R>>()),
            })
        })
    }
}

struct DataIsCopy;

impl<R: Relation + Copy> Probe<'_, LinkStore<R>> {
    /// The relation is `Copy`.
    pub fn find_link_copy(self) {
        self.0.attach(DataIsCopy);
    }
}

/// Whether the relation's data can change only where its page is marked.
pub(crate) fn is_copy(id: ComponentId) -> bool {
    id.info()
        .vtable
        .attachments::<DataIsCopy>()
        .next()
        .is_some()
}

#[derive(Default)]
pub(crate) struct LinkArchive(Vec<(ComponentId, Box<dyn Copies>)>);

impl LinkArchive {
    /// The relations that have links.
    pub fn relations(&self, frame: usize) -> impl Iterator<Item = ComponentId> {
        self.0
            .iter()
            .filter(move |(_, copies)| copies.has_links(frame))
            .map(|&(id, _)| id)
    }

    pub fn record(&mut self, world: &World, recording: Recording, panics: &mut DeferredPanic) {
        for id in world.store.internals.unordered_ids() {
            if self.0.iter().all(|&(held, _)| held != id) {
                self.0.extend(
                    id.info()
                        .vtable
                        .attachments()
                        .map(|NewCopies(new)| (id, new())),
                );
            }
        }
        for (_, copies) in &mut self.0 {
            panics.catch(|| copies.record(world, recording));
        }
    }

    pub fn restore(&self, frame: usize, world: &mut World, panics: &mut DeferredPanic) {
        let is_extra =
            |&id: &ComponentId| !id.is_transient() && self.0.iter().all(|&(held, _)| held != id);
        for id in world
            .store
            .internals
            .unordered_ids()
            .filter(is_extra)
            .collect::<Vec<_>>()
        {
            panics.catch(|| _ = world.store.internals.take(id));
        }
        for (id, copies) in &self.0 {
            if copies.has_links(frame) || world.store.internals.value(*id).is_some() {
                panics.catch(|| copies.restore(frame, world));
            }
        }
    }
}

impl Buffers for LinkArchive {
    fn bytes(&self) -> usize {
        self.0.bytes()
            + self
                .0
                .iter()
                .map(|(_, copies)| copies.bytes())
                .sum::<usize>()
    }
}
