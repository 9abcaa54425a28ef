//! Copies of one relation's links, with their data.

use super::graph::GraphArchive;
use super::{Links, Relation};
use crate::util::archive::{Archive, Recording, frame_mut};
use crate::util::bits::BLOCK;
use crate::util::buffers::{Buffers, bytes_of_each};
use crate::world::World;

/// The copies of one relation in all frames, whatever its type.
pub(super) trait RelationArchive: Send + Sync {
    fn record(&mut self, world: &World, recording: Recording);
    fn restore(&self, frame: usize, world: &mut World);
    fn has_links(&self, frame: usize) -> bool;
    fn bytes(&self) -> usize;
}

/// An empty archive for `R`. `is_copy` says whether `R` is `Copy`.
pub(super) fn new_archive<R: Relation + Clone>(is_copy: bool) -> Box<dyn RelationArchive> {
    Box::new(TypedRelationArchive::<R> {
        graph: GraphArchive::default(),
        pages: Archive::default(),
        clones: Vec::new(),
        is_copy,
    })
}

struct TypedRelationArchive<R> {
    graph: GraphArchive,
    /// The data of the links if it is `Copy`, in pages that frames share.
    pages: Archive<Vec<Option<R>>>,
    /// The data of the links if it is not `Copy`. Each frame has a clone of all of it.
    clones: Vec<Vec<Option<R>>>,
    is_copy: bool,
}

impl<R: Relation + Clone> RelationArchive for TypedRelationArchive<R> {
    fn record(&mut self, world: &World, recording: Recording) {
        let Links { graph, data, .. } = world.links::<R>();
        graph.record(&mut self.graph, recording);
        if self.is_copy {
            let live_links = graph.live_links(recording.now);
            self.pages.record(recording, &live_links, |page, copy| {
                copy.reserve_exact(BLOCK - copy.len());
                data[graph.page(page)].clone_into(copy);
            });
        } else {
            frame_mut(&mut self.clones, recording.frame).clone_from(data);
        }
    }

    fn restore(&self, frame: usize, world: &mut World) {
        // Cloning the data runs user code, which may panic. So the world's store stays empty until that is done.
        let Links {
            mut graph,
            mut data,
            changed_ends,
        } = std::mem::replace(world.links_mut::<R>(), Links::new());
        let len = graph.restore(&self.graph, frame, &mut |page| {
            if let Some((_, copy)) = self.pages.get(frame, page) {
                let start = page * BLOCK;
                let end = start + copy.len();
                if data.len() < end {
                    data.resize_with(end, || None);
                }
                data[start..end].clone_from_slice(copy);
            }
        });
        if self.is_copy {
            data.truncate(len);
        } else if let Some(saved) = self.clones.get(frame) {
            data.clone_from(saved);
        } else {
            data.clear();
        }
        *world.links_mut() = Links {
            graph,
            data,
            changed_ends,
        };
    }

    fn has_links(&self, frame: usize) -> bool {
        self.graph.has_links(frame)
    }

    fn bytes(&self) -> usize {
        let clones = self.clones.bytes() + bytes_of_each(&self.clones);
        self.graph.bytes() + self.pages.bytes(Buffers::bytes) + clones
    }
}
