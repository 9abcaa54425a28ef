//! The clients, and which of them sees what.

use std::collections::{BTreeMap, BTreeSet};

use ecs::{Entity, World};

use super::capture::News;
use super::peer::Peer;
use super::replica::{Replica, Replicas, Viewer};
use super::secrets::{Fallen, Secrets};
use crate::components::{ClientId, Room};
use crate::protocol::{Kinds, Role};
use crate::wire::Key;

/// A position in [`Audience::peers`].
pub type Seat = u32;

/// Sets of things by a key. A set that becomes empty is dropped.
struct Groups<K, T>(BTreeMap<K, BTreeSet<T>>);

impl<K, T> Default for Groups<K, T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord, T: Ord + Copy> Groups<K, T> {
    fn insert(&mut self, key: K, member: T) {
        self.0.entry(key).or_default().insert(member);
    }

    fn remove(&mut self, key: K, member: T) {
        if let Some(members) = self.0.get_mut(&key)
            && members.remove(&member)
            && members.is_empty()
        {
            self.0.remove(&key);
        }
    }

    fn get(&self, key: K) -> impl Iterator<Item = T> + use<'_, K, T> {
        self.0.get(&key).into_iter().flatten().copied()
    }
}

pub struct Audience {
    pub peers: Vec<Option<Peer>>,
    pub seats: BTreeMap<ClientId, Seat>,
    /// Every client is a member of `None`, which is where the entities without a room are.
    members: Groups<Option<Room>, Seat>,
    contents: Groups<Option<Room>, Entity>,
    owned: Groups<Option<ClientId>, Entity>,
    pub secrets: Secrets,
}

/// What a change of visibility needs to look at.
pub struct Scene<'a> {
    pub kinds: &'a Kinds,
    pub world: &'a World,
    pub replicas: &'a mut Replicas,
    pub tick: u64,
}

impl Audience {
    pub fn new(world: &mut World) -> Self {
        Self {
            peers: Vec::new(),
            seats: BTreeMap::new(),
            members: Groups::default(),
            contents: Groups::default(),
            owned: Groups::default(),
            secrets: Secrets::new(world),
        }
    }

    pub fn peer(&self, client: ClientId) -> Option<&Peer> {
        self.peers[*self.seats.get(&client)? as usize].as_ref()
    }

    pub fn peer_mut(&mut self, client: ClientId) -> Option<&mut Peer> {
        self.peers[*self.seats.get(&client)? as usize].as_mut()
    }

    #[inline]
    pub fn at(&mut self, seat: Seat) -> &mut Peer {
        let peer = self.peers[seat as usize].as_mut();
        peer.expect("nothing names the seat of a client that has left")
    }

    /// Oldest first, which does not depend on their seats.
    pub fn each_peer(&mut self, mut visit: impl FnMut(&mut Peer)) {
        for &seat in self.seats.values() {
            visit(self.peers[seat as usize].as_mut().expect("it has a seat"));
        }
    }

    /// Each owner with its entities, whether or not it is connected.
    pub fn possessions(&self) -> impl Iterator<Item = (ClientId, &BTreeSet<Entity>)> {
        let groups = self.owned.0.iter();
        groups.filter_map(|(&owner, entities)| Some((owner?, entities)))
    }

    /// `tick` is the next one.
    pub fn add(&mut self, mut peer: Peer, replicas: &mut Replicas, tick: u64) {
        let vacant = self.peers.iter().position(Option::is_none);
        let seat = vacant.unwrap_or(self.peers.len()) as Seat;
        let view = peer.views.show(Key::RESOURCES, false, tick);
        let resources = replicas
            .get_mut(Key::RESOURCES)
            .expect("it is always there");
        resources.viewers.push(Viewer { peer: seat, view });
        peer.in_doubt.extend(self.contents.get(None));
        self.members.insert(None, seat);
        self.seats.insert(peer.id, seat);
        match vacant {
            Some(vacant) => self.peers[vacant] = Some(peer),
            None => self.peers.push(Some(peer)),
        }
    }

    pub fn remove(&mut self, client: ClientId, replicas: &mut Replicas) {
        let Some(seat) = self.seats.remove(&client) else {
            return;
        };
        let peer = self.peers[seat as usize].take().expect("it has a seat");
        for room in peer.rooms.into_iter().map(Some).chain([None]) {
            self.members.remove(room, seat);
        }
        for view in peer.views.all.iter().filter(|view| !view.is_gone) {
            let replica = replicas.get_mut(view.key).expect("the view is not gone");
            replica.viewers.retain(|viewer| viewer.peer != seat);
        }
        self.secrets.forget_client(client);
    }

    pub fn set_member(&mut self, client: ClientId, room: Room, is_member: bool) {
        let Some(&seat) = self.seats.get(&client) else {
            return;
        };
        let peer = self.peers[seat as usize].as_mut().expect("it has a seat");
        if peer.rooms.contains(&room) == is_member {
            return;
        }
        if is_member {
            peer.rooms.insert(room);
            self.members.insert(Some(room), seat);
        } else {
            peer.rooms.remove(&room);
            self.members.remove(Some(room), seat);
        }
        peer.in_doubt.extend(self.contents.get(Some(room)));
    }

    pub fn choose(&mut self, client: ClientId, entity: Entity, is_visible: Option<bool>) {
        if !self.seats.contains_key(&client) {
            return;
        }
        let has_changed = self.secrets.choose(entity, client, is_visible);
        if let Some(peer) = self.peer_mut(client).filter(|_| has_changed) {
            peer.in_doubt.insert(entity);
        }
    }

    /// Brings each client's views up to date with a tick.
    pub fn follow(&mut self, news: News, scene: &mut Scene<'_>) {
        self.spread_changes(&news, scene);

        while let Ok(fallen) = self.secrets.fallen.try_recv() {
            self.note_fallen(fallen);
        }
        for replica in news.departed {
            self.see_off(replica, scene);
        }
        for moved in &news.moved {
            self.unfile(moved.entity, moved.room, moved.owner);
        }
        let moved = news.moved.iter().map(|moved| moved.entity);
        for entity in moved.chain(news.born) {
            self.place(entity, scene);
        }
        for seat in 0..self.peers.len() {
            let peer = self.peers[seat].as_mut();
            let in_doubt = peer.map(|peer| std::mem::take(&mut peer.in_doubt));
            for entity in in_doubt.into_iter().flatten() {
                self.review(seat as Seat, entity, scene);
            }
        }

        self.secrets.sweep(scene.world);
    }

    /// Remembers who would have seen an entity. If it had a replica, that has the last word.
    fn note_fallen(&mut self, (entity, room, owner): Fallen) {
        let members = self.members.get(Some(room));
        let members = members.filter_map(|seat| Some(self.peers[seat as usize].as_ref()?.id));
        let witnesses = members.chain(owner).chain(self.secrets.choosers(entity));
        self.secrets.note_gone(entity, Some(witnesses.collect()));
    }

    fn see_off(&mut self, replica: Replica, scene: &Scene<'_>) {
        let entity = replica.key.0.expect("the resources never depart");
        self.unfile(entity, replica.room, replica.owner);
        let mut witnesses = Vec::new();
        for viewer in &replica.viewers {
            let peer = self.at(viewer.peer);
            peer.views.hide(viewer.view, scene.tick);
            witnesses.push(peer.id);
            self.touch_sources(viewer.peer, entity, scene);
        }
        self.secrets
            .note_gone(entity, replica.room.map(|_| witnesses));
        if !scene.world.is_alive(entity) {
            self.secrets.note_dead(entity);
        }
    }

    /// This goes by what each client saw before the tick. A client hears nothing of a link whose target it cannot see.
    fn spread_changes(&mut self, news: &News, scene: &Scene<'_>) {
        let replica = |key| scene.replicas.get(key).expect("it has just changed");
        for &key in &news.changed {
            for viewer in &replica(key).viewers {
                self.at(viewer.peer).views.touch(viewer.view, scene.tick);
            }
        }
        for &key in &news.changed_in_private {
            let owner = replica(key).owner.and_then(|owner| self.peer_mut(owner));
            if let Some((peer, entity)) = owner.zip(key.0)
                && let Some(view) = peer.views.find(entity)
            {
                peer.views.touch(view, scene.tick);
            }
        }
        for (source, targets) in &news.relinked {
            for viewer in &replica((*source).into()).viewers {
                let views = &mut self.at(viewer.peer).views;
                if targets.iter().any(|&target| views.sees(target)) {
                    views.touch_links(viewer.view, scene.tick);
                }
            }
        }
    }

    fn unfile(&mut self, entity: Entity, room: Option<Room>, owner: Option<ClientId>) {
        self.contents.remove(room, entity);
        self.owned.remove(owner, entity);
    }

    /// Files an entity under its room and its owner, and reviews it for each client that saw it or may see it.
    fn place(&mut self, entity: Entity, scene: &mut Scene<'_>) {
        let replica = scene
            .replicas
            .get(entity.into())
            .expect("it is in the news");
        self.contents.insert(replica.room, entity);
        if replica.owner.is_some() {
            self.owned.insert(replica.owner, entity);
        }
        let clients = self.secrets.choosers(entity).chain(replica.owner);
        let mut seats = Vec::from_iter(clients.filter_map(|id| self.seats.get(&id).copied()));
        seats.extend(replica.viewers.iter().map(|viewer| viewer.peer));
        seats.extend(self.members.get(replica.room));
        for seat in seats {
            self.review(seat, entity, scene);
        }
    }

    /// Shows an entity to a client or hides it, as the rules now say.
    fn review(&mut self, seat: Seat, entity: Entity, scene: &mut Scene<'_>) {
        let Some(replica) = scene.replicas.get_mut(entity.into()) else {
            return;
        };
        let peer = self.peers[seat as usize].as_mut().expect("it has a seat");
        let is_owned = replica.owner == Some(peer.id);
        let is_near = replica.room.is_none_or(|room| peer.rooms.contains(&room));
        let choice = self.secrets.choice(entity, peer.id);
        let is_visible = choice.unwrap_or(is_owned || is_near);
        match (peer.views.find(entity), is_visible) {
            (None, false) => return,
            (Some(view), true) => {
                // The private components come or go with the ownership.
                if peer.views.all[view as usize].is_owned != is_owned {
                    peer.views.show(replica.key, is_owned, scene.tick);
                }
                return;
            }
            (None, true) => {
                let view = peer.views.show(replica.key, is_owned, scene.tick);
                replica.viewers.push(Viewer { peer: seat, view });
            }
            (Some(view), false) => {
                peer.views.hide(view, scene.tick);
                replica.viewers.retain(|viewer| viewer.peer != seat);
            }
        }
        self.touch_sources(seat, entity, scene);
    }

    /// The links to an entity come and go with it.
    fn touch_sources(&mut self, seat: Seat, target: Entity, scene: &Scene<'_>) {
        let views = &mut self.at(seat).views;
        for (_, kind) in scene.kinds.with_role(Role::Relation) {
            for source in scene.world.sources_by_id(target, kind.id) {
                if let Some(view) = views.find(source) {
                    views.touch_links(view, scene.tick);
                }
            }
        }
    }
}
