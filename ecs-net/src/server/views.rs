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
    /// Whether it is in a queue or being sent. Otherwise the client is up to date.
    is_pending: bool,
}

/// Each queue is first in, first out. So what has waited longest goes next, and nothing starves.
#[derive(Clone, Copy)]
pub enum Queue {
    /// The resources, the client's own entities, and despawns.
    Urgent,
    Normal,
    /// Those whose records must go reliably.
    Large,
}

#[derive(Default)]
pub struct Views {
    pub all: Vec<View>,
    by_id: HashMap<u32, ViewId>,
    vacant: Vec<ViewId>,
    queues: [VecDeque<ViewId>; 3],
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
            is_pending: false,
        };
        let id = *self.by_id.entry(key.id()).or_insert_with(|| {
            let id = self.vacant.pop();
            id.unwrap_or(self.all.len() as ViewId)
        });
        match self.all.get_mut(id as usize) {
            Some(old) => {
                view.sent_at = old.sent_at;
                view.is_pending = old.is_pending;
                *old = view;
            }
            None => self.all.push(view),
        }
        self.touch(id, tick);
        id
    }

    pub fn hide(&mut self, id: ViewId, tick: u64) {
        let view = &mut self.all[id as usize];
        view.is_gone = true;
        view.since = tick;
        // A client that was never sent the entity is not told that it has gone.
        view.base = if view.sent_at == 0 { tick } else { 0 };
        self.touch(id, tick);
    }

    #[inline]
    pub fn touch(&mut self, id: ViewId, tick: u64) {
        let view = &mut self.all[id as usize];
        view.changed_at = tick;
        if !std::mem::replace(&mut view.is_pending, true) {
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
            let &id = queue.front()?;
            let view = &mut self.all[id as usize];
            if view.base < view.changed_at {
                return Some(id);
            }
            queue.pop_front();
            view.is_pending = false;
            if view.is_gone {
                view.sent_at = 0;
                self.by_id.remove(&view.key.id());
                self.vacant.push(id);
            }
        }
    }

    /// Takes the first view out of a queue. It stays pending, so it must be put in one again.
    #[inline]
    pub fn pop(&mut self, queue: Queue) {
        self.queues[queue as usize].pop_front();
    }

    #[inline]
    pub fn requeue(&mut self, id: ViewId) {
        let view = &self.all[id as usize];
        let is_urgent = view.is_owned || view.is_gone || view.key == Key::RESOURCES;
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
        self.queues[queue as usize].push_back(id);
    }
}
