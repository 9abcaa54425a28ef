//! Bringing the replicas up to date with the world.

use ecs::{Change, ChangeKind, ComponentId, Entity, Error, ErrorKind, Holder, World};

use super::replica::{Replica, Replicas};
use crate::components::{ClientId, Owner, Replicated, Room};
use crate::limits::LONGEST_STATE;
use crate::links::{LinkState, capture_links, differing_links};
use crate::outcome::{Outcome, within};
use crate::protocol::{KindId, Kinds, Role};
use crate::wire::Key;

/// An entity whose room or owner is new, with those that it had.
pub struct Moved {
    pub entity: Entity,
    pub room: Option<Room>,
    pub owner: Option<ClientId>,
}

/// What has happened to the replicas in one tick.
#[derive(Default)]
pub struct News {
    pub departed: Vec<Replica>,
    pub born: Vec<Entity>,
    pub moved: Vec<Moved>,
    /// Those with a change that all their viewers get.
    pub changed: Vec<Key>,
    /// Those with a change for their owner.
    pub changed_in_private: Vec<Key>,
    /// Sources, each with the targets of its links that have changed.
    pub relinked: Vec<(Entity, Vec<Entity>)>,
}

pub struct Capture<'a> {
    pub kinds: &'a Kinds,
    pub world: &'a World,
    pub tick: u64,
    pub outcome: &'a mut Outcome,
    pub buffer: Vec<u8>,
}

impl Capture<'_> {
    pub fn run(mut self, changes: &[Change], replicas: &mut Replicas) -> News {
        let mut news = News::default();
        let by_type = || changes.chunk_by(|a, b| a.id == b.id);
        let marker = ComponentId::of::<Replicated>();
        if let Some(marks) = by_type().find(|changes| changes[0].id == marker) {
            self.come_and_go(marks, replicas, &mut news);
        }

        let placing = [ComponentId::of::<Owner>(), ComponentId::of::<Room>()];
        let mut sources = Vec::new();
        for changes in by_type() {
            let id = changes[0].id;
            let as_component = self.kinds.find(id, Role::Component);
            for change in changes {
                let (key, kind) = match change.holder {
                    Holder::World => (Key::RESOURCES, self.kinds.find(id, Role::Resource)),
                    Holder::Entity(entity) => (entity.into(), as_component),
                    Holder::Link(source, _) => {
                        sources.push(source);
                        continue;
                    }
                };
                let replica = replicas.get_mut(key);
                let Some(replica) = replica.filter(|replica| replica.born_at != self.tick) else {
                    continue;
                };
                if let Some(kind) = kind {
                    self.change(replica, kind, &mut news);
                }
                if placing.contains(&id) {
                    news.moved.extend(self.place(replica));
                }
            }
        }

        sources.sort_unstable();
        sources.dedup();
        for source in sources {
            if let Some(replica) = replicas.get_mut(source.into()) {
                let links = self.links(source);
                let targets = differing_links(&replica.links, &links).map(|link| link.target);
                news.relinked.push((source, targets.collect()));
                replica.links = links;
            }
        }
        news
    }

    /// Those that go come first, as a new entity may have the index of one of them.
    fn come_and_go(&mut self, marks: &[Change], replicas: &mut Replicas, news: &mut News) {
        for mark in marks {
            match (mark.holder, mark.kind) {
                (Holder::Entity(entity), ChangeKind::Added) => news.born.push(entity),
                (Holder::Entity(entity), _) => news.departed.extend(replicas.remove(entity)),
                _ => {}
            }
        }
        for &entity in &news.born {
            let mut replica = Replica::new(entity.into(), self.tick);
            for id in self.world.components_of(entity) {
                if let Some(kind) = self.kinds.find(id, Role::Component) {
                    self.value(&mut replica, kind);
                }
            }
            replica.values.shrink_to_fit();
            replica.links = self.links(entity);
            self.place(&mut replica);
            replicas.insert(replica);
        }
    }

    fn change(&mut self, replica: &mut Replica, kind: KindId, news: &mut News) {
        if !self.value(replica, kind) {
            return;
        }
        if self.kinds[kind].is_private {
            news.changed_in_private.push(replica.key);
        } else if replica.changed_at != self.tick {
            replica.changed_at = self.tick;
            news.changed.push(replica.key);
        }
        let fits =
            |&&(kind, len): &&(KindId, usize)| replica.bytes_without(kind) + len <= LONGEST_STATE;
        if let Some(&(kind, _)) = replica.left_out.iter().find(fits) {
            self.change(replica, kind, news);
        }
    }

    /// Takes on a value, and says whether it has changed. One that cannot be sent counts as absent, so that no client
    /// goes on showing an old one.
    fn value(&mut self, replica: &mut Replica, id: KindId) -> bool {
        let kind = &self.kinds[id];
        let key = replica.key;
        replica.left_out.retain(|&(kind, _)| kind != id);
        let encoded = self.world.get_by_id(key.holder(), kind.id).map(|value| {
            let encoded = kind.encode(value, &mut self.buffer)?;
            if replica.bytes_without(id) + encoded.bytes.len() > LONGEST_STATE {
                replica.left_out.push((id, encoded.bytes.len()));
                return Err(too_large(&format!("with `{}`, the values", kind.name)));
            }
            Ok(encoded)
        });
        let encoded = encoded.transpose().map_err(|error| at(key, &error));
        let encoded = self.outcome.note(encoded).flatten();
        replica.set(id, &kind.schema, encoded, self.tick)
    }

    fn links(&mut self, source: Entity) -> Vec<LinkState> {
        let links = capture_links(self.kinds, self.world, source).and_then(|links| {
            if links.iter().map(LinkState::memory).sum::<usize>() > LONGEST_STATE {
                return Err(too_large("the links"));
            }
            Ok(links)
        });
        let links = links.map_err(|error| at(source.into(), &error));
        self.outcome.note(links).unwrap_or_default()
    }

    fn place(&self, replica: &mut Replica) -> Option<Moved> {
        let entity = replica.key.0?;
        let room = self.world.get::<Room>(entity).copied();
        let owner = self.world.get::<Owner>(entity).map(|owner| owner.0);
        let has_moved = (room, owner) != (replica.room, replica.owner);
        has_moved.then(|| Moved {
            entity,
            room: std::mem::replace(&mut replica.room, room),
            owner: std::mem::replace(&mut replica.owner, owner),
        })
    }
}

#[cold]
fn too_large(what: &str) -> Error {
    let message = format!("{what} take more than {LONGEST_STATE} bytes; spread them over entities");
    Error::new(ErrorKind::Limit, message)
}

#[cold]
fn at(key: Key, error: &Error) -> Error {
    match key.0 {
        Some(entity) => within(format_args!("entity {entity}"), error),
        None => within("the resources", error),
    }
}
