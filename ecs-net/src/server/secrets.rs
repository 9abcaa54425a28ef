//! What the game has said about who sees single entities, and who saw those that have gone.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, channel};

use ecs::{Entity, World};
use foldhash::HashMap;

use crate::components::{ClientId, Owner, Replicated, Room};

/// How many entities that have gone are remembered. An event may still name one, and a restore may bring one back.
const MOST_REMEMBERED: usize = 1 << 16;

/// A replicated entity that was despawned in a room, with its owner.
pub type Fallen = (Entity, Room, Option<ClientId>);

/// Who may know of an entity that has gone.
#[derive(Default)]
struct Memory {
    /// `None` if that is anyone from whom it was not hidden.
    witnesses: Option<Vec<ClientId>>,
    hidden_from: Vec<ClientId>,
}

pub struct Secrets {
    /// What `set_visible` has said. It may be of an entity that is not replicated yet.
    choices: HashMap<Entity, BTreeMap<ClientId, bool>>,
    /// How many entities had choices after those of the dead were last dropped.
    swept: usize,
    memories: HashMap<Entity, Memory>,
    /// The keys of `memories`, oldest first.
    order: VecDeque<Entity>,
    /// This also has the entities that lived too briefly for a tick to see them.
    pub fallen: Receiver<Fallen>,
}

impl Secrets {
    pub fn new(world: &mut World) -> Self {
        let (sender, fallen) = channel();
        world.on_despawn::<Room>(move |entity, &room, world, _| {
            if world.has::<Replicated>(entity) {
                let owner = world.get::<Owner>(entity).map(|owner| owner.0);
                // This fails only if the server has been dropped.
                let _ = sender.send((entity, room, owner));
            }
        });
        Self {
            choices: HashMap::default(),
            swept: 0,
            memories: HashMap::default(),
            order: VecDeque::new(),
            fallen,
        }
    }

    pub fn choice(&self, entity: Entity, client: ClientId) -> Option<bool> {
        let chosen = self.choices.get(&entity).and_then(|all| all.get(&client));
        let memory = self.memories.get(&entity);
        let was_hidden = memory.is_some_and(|memory| memory.hidden_from.contains(&client));
        chosen.copied().or(was_hidden.then_some(false))
    }

    /// The clients for which something has been chosen about an entity.
    pub fn choosers(&self, entity: Entity) -> impl Iterator<Item = ClientId> {
        self.choices
            .get(&entity)
            .into_iter()
            .flat_map(|all| all.keys().copied())
    }

    /// Says whether that is a change.
    pub fn choose(&mut self, entity: Entity, client: ClientId, is_visible: Option<bool>) -> bool {
        let earlier = self.choice(entity, client);
        if let Some(memory) = self.memories.get_mut(&entity) {
            memory.hidden_from.retain(|&own| own != client);
        }
        let choices = self.choices.entry(entity).or_default();
        match is_visible {
            Some(is_visible) => choices.insert(client, is_visible),
            None => choices.remove(&client),
        };
        if choices.is_empty() {
            self.choices.remove(&entity);
        }
        earlier != is_visible
    }

    pub fn forget_client(&mut self, client: ClientId) {
        self.choices.retain(|_, choices| {
            choices.remove(&client);
            !choices.is_empty()
        });
    }

    /// Notes that only these clients saw an entity when it went, or else that it was in no room.
    pub fn note_gone(&mut self, entity: Entity, witnesses: Option<Vec<ClientId>>) {
        if witnesses.is_some() || self.memories.contains_key(&entity) {
            self.memory_of(entity).witnesses = witnesses;
        }
    }

    /// After a restore, its handle may name another entity. So only the choices that hide it are kept.
    pub fn note_dead(&mut self, entity: Entity) {
        let choices = self.choices.remove(&entity).into_iter().flatten();
        for (client, _) in choices.filter(|&(_, is_visible)| !is_visible) {
            self.memory_of(entity).hidden_from.push(client);
        }
    }

    fn memory_of(&mut self, entity: Entity) -> &mut Memory {
        if !self.memories.contains_key(&entity) {
            if self.order.len() == MOST_REMEMBERED {
                let oldest = self.order.pop_front().expect("there are many");
                self.memories.remove(&oldest);
            }
            self.order.push_back(entity);
        }
        self.memories.entry(entity).or_default()
    }

    /// Whether a client must not hear of an entity that has no replica. One that never had is hidden from nobody.
    pub fn is_hidden(&self, entity: Entity, client: ClientId) -> bool {
        let witnesses = self
            .memories
            .get(&entity)
            .and_then(|own| own.witnesses.as_ref());
        let is_stranger = witnesses.is_some_and(|witnesses| !witnesses.contains(&client));
        is_stranger || self.choice(entity, client) == Some(false)
    }

    /// Now and then, finds the entities with choices that have died without having been replicated.
    pub fn sweep(&mut self, world: &World) {
        if self.choices.len() <= 2 * self.swept + 64 {
            return;
        }
        let mut dead = Vec::from_iter(self.choices.keys().copied());
        dead.retain(|&entity| !world.is_alive(entity));
        dead.sort_unstable();
        dead.into_iter().for_each(|entity| self.note_dead(entity));
        self.swept = self.choices.len();
    }
}
