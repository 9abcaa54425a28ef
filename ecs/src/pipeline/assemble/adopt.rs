//! Turning the systems that were added into nodes of the tree.

use super::layers;
use super::node::{AddedSystem, NodeId, SystemNode};
use super::switch::Switch;
use crate::error::{Error, ErrorKind};
use crate::pipeline::Pipeline;
use crate::system::{Identity, Layer, SystemConfig, SystemInfo};
use crate::timing::MethodRecord;
use crate::world::World;

impl Pipeline {
    /// Checks and wires systems, and gives them their places. They run once the pipeline is compiled.
    pub(crate) fn adopt_all(
        &mut self,
        mut waiting: Vec<AddedSystem>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> Vec<NodeId> {
        let first_new = self.tree.next_serial;
        let mut adopted = Vec::new();
        // A group may be added after those that join it, and may itself join another, so this takes several passes.
        loop {
            let is_ready = |added: &mut AddedSystem| match &added.config.group {
                Some(name) => self.tree.group(name).is_some(),
                None => true,
            };
            let ready: Vec<_> = waiting.extract_if(.., is_ready).collect();
            if ready.is_empty() {
                break;
            }
            for added in ready {
                adopted.push(self.adopt(added, world, problems));
            }
        }
        for added in &waiting {
            if let Some(problem) = self.missing_group(&added.config, &waiting) {
                problems.push(problem);
            }
        }
        // A system that could not join its group has just been reported. It must not be reported again as the
        // missing target of a constraint.
        let first_to_check = waiting.is_empty().then_some(first_new);
        self.sort(first_to_check, problems);
        adopted
    }

    /// Makes the node of a system whose group, if it joins one, is in the tree.
    fn adopt(
        &mut self,
        added: AddedSystem,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> NodeId {
        let mut config = added.config;
        if added.is_unique && matches!(config.identity, Identity::Tuple) {
            let message = "`add_unique` cannot tell whether a tuple that runs as one is there \
                           already; give the tuple a name with `.named(..)`";
            config
                .problems
                .push(Error::new(ErrorKind::Missing, message));
        }
        let parent = config.group.take().and_then(|name| self.tree.group(&name));
        let id = self.make_node(config, parent, world, problems);
        for module in &added.modules {
            let switches = &mut self.tree.module_switches;
            if switches
                .iter()
                .all(|(known, _)| known.type_id != module.type_id)
            {
                switches.push((module.clone(), Switch::new(true)));
            }
        }
        self.tree[id].modules = added.modules;
        self.tree[id].is_unique = added.is_unique;
        id
    }

    /// The error for a system whose group is not in the tree. That group may be among the `waiting` itself.
    fn missing_group(&self, config: &SystemConfig, waiting: &[AddedSystem]) -> Option<Error> {
        let name = config.group.as_ref()?;
        let group = Identity::Group(name.clone());
        let error = match waiting.iter().find(|other| other.config.includes(&group)) {
            Some(other) => {
                let message = format!(
                    "group `{name}` has no place, as `{}` waits to join group `{}`; add one of \
                     them without `in_group`",
                    other.config.name,
                    other.config.group.as_deref()?
                );
                Error::new(ErrorKind::Conflict, message)
            }
            None => self.unknown_group(name),
        };
        Some(error.in_system(&config.name))
    }

    /// Adds the node of a system, or those of a group and all its members, after the other children of `parent`.
    fn make_node(
        &mut self,
        mut config: SystemConfig,
        parent: Option<NodeId>,
        world: &mut World,
        problems: &mut Vec<Error>,
    ) -> NodeId {
        let default_layer = parent.map_or(Layer::BASIC, |parent| self.tree[parent].info.layer);
        let layer = config.place.layer.unwrap_or(default_layer);
        self.bind_transitions(&mut config);
        if config.is_view || parent.is_some_and(|parent| self.tree[parent].is_view) {
            config.make_view();
        }
        let records = vec![MethodRecord::default(); config.body.methods.len()];
        let serial = self.tree.next_serial;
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
            serial,
            constraints: config.constraints,
            successors: Vec::new(),
            states: config.states,
            records,
            body: config.body,
            children: Vec::new(),
            is_parallel: config.is_parallel,
            switch: Switch::new(config.is_enabled),
            transition_turn: None,
            is_active: config.is_enabled,
            conditions: config.conditions,
            true_conditions: 0,
            skips_while_disabled: config.skips_while_disabled,
            is_view: config.is_view,
            has_warned: false,
            rates: config.rates,
            counters: Vec::new(),
            completed: Vec::new(),
        };

        let mut own_problems = config.problems;
        if config.place.layer.is_some() && !self.layers.contains(&layer) {
            own_problems.push(layers::undeclared(layer, ""));
        }
        let tuple = parent.filter(|&parent| matches!(self.tree[parent].identity, Identity::Tuple));
        if let Some(tuple) = tuple
            && layer != default_layer
        {
            let message = format!(
                "it asks for layer `{layer}`, but the tuple `{}` runs as one in `{default_layer}`, \
                 as it has `run_if` or a rate; take it out of the tuple, and give it that setting \
                 itself",
                self.tree.name(tuple)
            );
            own_problems.push(Error::new(ErrorKind::Conflict, message));
        }
        // `adopt` has taken the group of a system that was added directly, so this one is a member of a group.
        if let Some(group) = config.group {
            let holder = tuple.map_or("a group", |_| "a tuple that runs as one");
            let message = format!(
                "it is in {holder} already, so it cannot join `{group}`; add it to the pipeline \
                 itself"
            );
            own_problems.push(Error::new(ErrorKind::Conflict, message));
        }
        own_problems.extend(node.set_up(world, &self.injections));
        for problem in own_problems {
            problems.push(problem.in_system(node.info.name()));
        }

        let is_named_group = matches!(node.identity, Identity::Group(_));
        let group_name = is_named_group.then(|| node.info.name.clone());
        let id = self.tree.insert(node);
        self.tree.children_mut(parent).push(id);
        for problem in self.state_problems(id, world) {
            problems.push(problem.in_system(self.tree.name(id)));
        }
        if let Some(problem) = self.tree.shared_condition(id) {
            problems.push(problem.in_system(self.tree.name(id)));
        }
        for child in config.children {
            self.make_node(child, Some(id), world, problems);
        }
        if let Some(name) = group_name {
            if self.tree.group(&name).is_some() {
                let message = format!("two groups are named `{name}`; rename one, or merge them");
                problems.push(Error::new(ErrorKind::Duplicate, message));
            } else {
                self.tree.groups.insert(name, id);
            }
        }
        id
    }
}
