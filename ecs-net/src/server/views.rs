//! What one client has of each replica, and the queues of those of which it lacks something.

use std::collections::VecDeque;

use ecs::Entity;
use foldhash::HashMap;

use crate::wire::Key;

/// A position in [`Views::all`].
pub type ViewId = u32;

/// There is one for each id that the client may see, or has yet to hear that it may not.
pub struct View {
    pub key: Key,
    /// The latest tick at which the client is known to have had it, or zero.
    pub base: u64,
    /// Acknowledgements of earlier ticks are of another entity, or of another share in this one.
    since: u64,
    changed_at: u64,
    /// When a link that the client may see last changed.
    pub links_at: u64,
    /// When it was last sent, or zero. This outlasts a change of entity, as the client may still have the old one.
    pub sent_at: u64,
    pub is_gone: bool,
    pub is_owned: bool,
    place: Place,
    /// Counts the times that it has been queued. An entry of a queue with an earlier number is void.
    ticket: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The client is up to date.
    Resting,
    Queued(Queue),
    /// It is being sent.
    Away,
}

/// Each queue is first in, first out. So what has waited longest goes next, and nothing starves.
#[derive(Clone, Copy, PartialEq)]
pub enum Queue {
    /// The resources, the client's own entities, and despawns.
    Urgent,
    Normal,
    /// Those whose records must go reliably.
    Large,
}

impl View {
    #[inline]
    fn is_urgent(&self) -> bool {
        self.is_owned || self.is_gone || self.key == Key::RESOURCES
    }
}

#[derive(Default)]
pub struct Views {
    pub all: Vec<View>,
    by_id: HashMap<u32, ViewId>,
    vacant: Vec<ViewId>,
    queues: [VecDeque<(ViewId, u32)>; 3],
}

impl Views {
    /// The view of an entity that the client may see.
    pub fn find(&self, entity: Entity) -> Option<ViewId> {
        let key = Key::from(entity);
        let &id = self.by_id.get(&key.id())?;
        let view = &self.all[id as usize];
        (view.key == key && !view.is_gone).then_some(id)
    }

    pub fn sees(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// Has a replica sent whole, in place of whatever the client has under its id.
    pub fn show(&mut self, key: Key, is_owned: bool, tick: u64) -> ViewId {
        let mut view = View {
            key,
            base: 0,
            since: tick,
            changed_at: tick,
            links_at: 0,
            sent_at: 0,
            is_gone: false,
            is_owned,
            place: Place::Resting,
            ticket: 0,
        };
        let id = *self.by_id.entry(key.id()).or_insert_with(|| {
            let id = self.vacant.pop();
            id.unwrap_or(self.all.len() as ViewId)
        });
        match self.all.get_mut(id as usize) {
            Some(old) => {
                view.sent_at = old.sent_at;
                view.place = old.place;
                view.ticket = old.ticket;
                *old = view;
            }
            None => self.all.push(view),
        }
        self.touch(id, tick);
        self.hurry(id);
        id
    }

    pub fn hide(&mut self, id: ViewId, tick: u64) {
        let view = &mut self.all[id as usize];
        view.is_gone = true;
        view.since = tick;
        // A client that was never sent the entity is not told that it has gone.
        view.base = if view.sent_at == 0 { tick } else { 0 };
        self.touch(id, tick);
        self.hurry(id);
    }

    /// Takes a view that has just become urgent out of the queue in which it was waiting.
    ///
    /// So a despawn never goes as a large record, which an older update could come after and undo.
    fn hurry(&mut self, id: ViewId) {
        let view = &self.all[id as usize];
        if view.is_urgent() && matches!(view.place, Place::Queued(Queue::Normal | Queue::Large)) {
            self.push(Queue::Urgent, id);
        }
    }

    #[inline]
    pub fn touch(&mut self, id: ViewId, tick: u64) {
        let view = &mut self.all[id as usize];
        view.changed_at = tick;
        if view.place == Place::Resting {
            self.requeue(id);
        }
    }

    pub fn touch_links(&mut self, id: ViewId, tick: u64) {
        self.all[id as usize].links_at = tick;
        self.touch(id, tick);
    }

    #[inline]
    pub fn acknowledge(&mut self, id: ViewId, tick: u64) {
        let view = &mut self.all[id as usize];
        if tick >= view.since {
            view.base = view.base.max(tick);
        }
    }

    /// The first view in a queue of which the client lacks something. Those before it leave the queue.
    #[inline]
    pub fn peek(&mut self, queue: Queue) -> Option<ViewId> {
        let queue = &mut self.queues[queue as usize];
        loop {
            let &(id, ticket) = queue.front()?;
            let view = &mut self.all[id as usize];
            if view.ticket != ticket {
                queue.pop_front();
                continue;
            }
            if view.base < view.changed_at {
                return Some(id);
            }
            queue.pop_front();
            view.place = Place::Resting;
            if view.is_gone {
                view.sent_at = 0;
                self.by_id.remove(&view.key.id());
                self.vacant.push(id);
            }
        }
    }

    /// Takes out the view that [`peek`](Self::peek) has given. It must be put in a queue again.
    #[inline]
    pub fn pop(&mut self, queue: Queue) {
        if let Some((id, _)) = self.queues[queue as usize].pop_front() {
            self.all[id as usize].place = Place::Away;
        }
    }

    #[inline]
    pub fn requeue(&mut self, id: ViewId) {
        let is_urgent = self.all[id as usize].is_urgent();
        self.push(
            if is_urgent {
                Queue::Urgent
            } else {
                Queue::Normal
            },
            id,
        );
    }

    #[inline]
    pub fn push(&mut self, queue: Queue, id: ViewId) {
        let view = &mut self.all[id as usize];
        view.place = Place::Queued(queue);
        view.ticket = view.ticket.wrapping_add(1);
        self.queues[queue as usize].push_back((id, view.ticket));
    }

    /// The views whose records wait to go reliably.
    pub fn large(&self) -> impl Iterator<Item = &View> {
        self.queues[Queue::Large as usize]
            .iter()
            .filter_map(|&(id, ticket)| {
                Some(&self.all[id as usize]).filter(|view| view.ticket == ticket)
            })
    }
}
