//! What the settings of a tuple of systems mean.
//!
//! A tuple gathers settings as a group does. When it is added, it hands them to its members and is gone, unless it has
//! one that the members must share. Then it stays as their group.

use std::mem::take;

use super::config::StateCheck;
use super::{Constraint, Identity, Layer, SystemConfig};
use crate::meta::MetaSpec;

/// The type whose metadata a tuple has in a pipeline.
struct SystemTuple;

impl SystemConfig {
    pub(super) fn of_tuple(members: Vec<Self>) -> Self {
        let mut tuple = Self::new(Identity::Tuple, MetaSpec::DEFAULT.of::<SystemTuple>());
        // The name is empty unless `named` gives one.
        tuple.name = "".into();
        tuple.children = members;
        tuple.state_checks = Some(Vec::new());
        tuple
    }

    /// The systems and groups that adding this adds, in order. None of them takes further settings.
    pub(crate) fn split(mut self) -> Vec<Self> {
        let Some(state_checks) = self.state_checks.take() else {
            self.place = self.place.or(take(&mut self.declared_place));
            return vec![self];
        };
        let has_run_if = self.conditions.len() > state_checks.len();
        if has_run_if || !self.rates.is_empty() || !self.name.is_empty() {
            return vec![self.into_group()];
        }

        let mut members = take(&mut self.children);
        Constraint::mark_as_one_tuple(&mut self.constraints);
        for member in &mut members {
            self.hand_settings_to(member);
            member.check_states_first(&state_checks);
        }
        members.into_iter().flat_map(Self::split).collect()
    }

    /// Gives a member the settings of this tuple. A layer, an order or a group that the member was given itself stays.
    fn hand_settings_to(&self, member: &mut Self) {
        // Every field is listed, so that a new setting does not compile until it is dealt with here.
        let Self {
            place,
            constraints,
            group,
            states,
            is_enabled,
            skips_while_disabled,
            is_view,
            // A tuple that has any of these stays a group, except that `state_checks` stand for their conditions.
            name: _,
            conditions: _,
            rates: _,
            problems: _,
            // No setting of a tuple changes these.
            identity: _,
            meta: _,
            declared_place: _,
            state_checks: _,
            body: _,
            children: _,
            is_parallel: _,
        } = self;
        member.place = member.place.or(*place);
        member.constraints.extend_from_slice(constraints);
        member.group = member.group.take().or(group.clone());
        member.states.extend_from_slice(states);
        member.is_enabled &= is_enabled;
        member.skips_while_disabled |= skips_while_disabled;
        member.is_view |= is_view;
    }

    /// Puts the conditions of a tuple's `in_state` before its member's own, which may rely on the state.
    fn check_states_first(&mut self, checks: &[StateCheck]) {
        let conditions = checks.iter().map(|make| make());
        self.conditions.splice(0..0, conditions);
        if let Some(own) = &mut self.state_checks {
            own.splice(0..0, checks.iter().cloned());
        }
    }

    /// Makes a tuple the group of its members.
    fn into_group(mut self) -> Self {
        let is_named = !self.name.is_empty();
        for mut member in take(&mut self.children) {
            member.place.layer = member.place.layer.or(self.place.layer);
            // Without a name, the group could not be switched on again, so each member is off instead.
            member.is_enabled &= is_named || self.is_enabled;
            self.children.extend(member.split());
        }
        self.place.layer = self.place.layer.or(common_layer(&self.children));
        if is_named {
            self.identity = Identity::Group(self.name.clone());
            return self;
        }
        let names: Vec<&str> = self.children.iter().map(|member| &*member.name).collect();
        self.name = format!("({})", names.join(", ")).into();
        self.is_enabled = true;
        self
    }
}

/// The layer that all of `systems` ask for, if there is one.
fn common_layer(systems: &[SystemConfig]) -> Option<Layer> {
    let first = systems.first()?.place.layer;
    let is_common = systems.iter().all(|system| system.place.layer == first);
    first.filter(|_| is_common)
}
