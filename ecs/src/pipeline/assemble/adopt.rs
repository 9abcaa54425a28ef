//! Turning the systems that were added into nodes of the tree.

use super::layers;
use super::node::{AddedSystem, NodeId, SystemNode};
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::pipeline::timing::MethodRecord;
use crate::system::{Identity, Layer};
use crate::system::{SystemConfig, SystemInfo};
use crate::world::World;

impl Pipeline {
    /// Checks and wires systems, and gives them their places. They run once the pipeline is compiled.
    pub(crate) fn adopt_all(
        &mut self,
        mut entries: Vec<AddedSystem>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> Vec<NodeId> {
        let (mut adopted, first_new) = (Vec::new(), self.tree.next_serial);
        // A group may be added after those that join it, and may itself join another.
        loop {
            let is_ready = |entry: &mut AddedSystem| {
                (entry.config.group.as_ref()).is_none_or(|name| self.tree.group(name).is_some())
            };
            let ready = entries.extract_if(.., is_ready).collect::<Vec<_>>();
            if ready.is_empty() {
                break;
            }
            for AddedSystem {
                mut config,
                modules,
                is_unique,
            } in ready
            {
                let parent = config.group.take().and_then(|name| self.tree.group(&name));
                let id = self.make_node(config, parent, world, problems);
                (self.tree[id].modules, self.tree[id].is_unique) = (modules, is_unique);
                adopted.push(id);
            }
        }
        problems.extend(
            entries
                .iter()
                .filter_map(|entry| self.missing_group(entry, &entries)),
        );
        // What is missing for want of its group would be reported again, as a missing target.
        self.sort(
            if entries.is_empty() {
                first_new
            } else {
                u64::MAX
            },
            problems,
        );
        adopted
    }

    fn missing_group(
        &self,
        AddedSystem { config, .. }: &AddedSystem,
        waiting: &[AddedSystem],
    ) -> Option<Error> {
        let name = config.group.as_ref()?;
        let group = Identity::Group(name.clone());
        let error = match waiting.iter().find(|other| other.config.includes(&group)) {
            Some(AddedSystem { config: other, .. }) => {
                let message = format!(
                    "group `{name}` has no place, as `{}` waits to join group `{}`; add one of them \
                     without `in_group`",
                    other.name,
                    other.group.as_deref()?
                );
                Error::new(ErrorKind::Conflict, message)
            }
            None => self.unknown("group", name, SystemNode::is_group),
        };
        Some(error.in_system(&config.name))
    }

    fn make_node(
        &mut self,
        mut config: SystemConfig,
        parent: Option<NodeId>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> NodeId {
        let default_layer = parent.map_or(Layer::BASIC, |parent| self.tree[parent].info.layer);
        let layer = config.place.layer.unwrap_or(default_layer);
        let state_notes = self.states.bind(&mut config, world);
        self.tree.next_serial += 1;
        let mut node = SystemNode {
            info: SystemInfo {
                name: config.name,
                meta: config.meta,
                layer,
                order: config.place.order.unwrap_or(0),
            },
            identity: config.identity,
            modules: Vec::new(),
            is_unique: false,
            parent,
            serial: self.tree.next_serial - 1,
            constraints: config.constraints,
            successors: Vec::new(),
            state_notes,
            records: config
                .body
                .methods
                .iter()
                .map(|_| MethodRecord::default())
                .collect::<Vec<_>>(),
            body: config.body,
            children: Vec::new(),
            is_parallel: config.is_parallel,
            is_enabled: config.is_enabled,
            is_active: config.is_enabled,
            conditions: config.conditions,
            true_conditions: 0,
            skips_while_disabled: config.skips_while_disabled,
            has_warned: false,
            rates: config.rates,
            counters: Vec::new(),
            completed: Vec::new(),
        };
        let mut own = config.problems;
        if config.place.layer.is_some() && !self.layers.contains(&layer) {
            own.push(layers::undeclared(layer, ""));
        }
        if let Some(group) = config.group {
            let message = format!(
                "it is in a group already, so it cannot join `{group}`; add it to the pipeline itself"
            );
            own.push(Error::new(ErrorKind::Conflict, message));
        }
        own.extend(node.set_up(world, &self.injections));
        problems.extend(
            own.into_iter()
                .map(|problem| problem.in_system(node.info.name())),
        );
        let group_name = node.is_group().then(|| node.info.name.clone());
        let id = self.tree.insert(node);
        self.tree.children_mut(parent).push(id);
        for child in config.children {
            self.make_node(child, Some(id), world, problems);
        }
        if let Some(name) = group_name
            && *self.tree.groups.entry(name.clone()).or_insert(id) != id
        {
            let message = format!("two groups are named `{name}`; rename one, or merge them");
            problems.push(Error::new(ErrorKind::Duplicate, message));
        }
        id
    }
}
