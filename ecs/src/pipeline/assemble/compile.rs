//! Compiling the tree of systems into a program for each process.

use std::ops::Range;

use super::node::{NodeId, RateCounter, SystemNode, SystemTree};
use super::program::{Op, Program, Step};
use crate::pipeline::Pipeline;
use crate::progress::{Owner, RunCounter, keys};
use crate::state::StatePhase;
use crate::system::{LaterAccess, ProcessId, ProgressKey, Run, RunRate, StateChanges};
use crate::world::World;

impl Pipeline {
    /// Makes all programs anew, after systems have been added or removed.
    pub(crate) fn compile(&mut self, world: &mut World) {
        self.programs.clear();
        #[cfg(feature = "inspector")]
        {
            self.remote.builds += 1;
        }
        let roots = self.tree.roots.clone();
        for process in self.tree.processes(&roots) {
            let runner = self
                .runners
                .iter()
                .position(|(wrapped, _)| *wrapped == process);
            let mut compiler = Compiler {
                program: Program::new(process, runner),
                first_calls: vec![usize::MAX; self.tree.capacity()],
                takes_turns: true,
                tree: &mut self.tree,
                world,
            };
            compiler.siblings(&roots, self.is_parallel);
            compiler.program.has_only_views = compiler.tree.has_only_views_in(process);
            self.programs.push(compiler.program);
        }
        self.programs.push(state_changes());
        self.claim_marks(world);
        world
            .store
            .progress
            .update_roster(&self.roster, self.names());
        self.tree.views = self.summarise_views();
        let rosters = &mut world.store.progress.rosters;
        rosters.set_view(&self.roster, self.tree.views.are_all);
        world.store.rematch_progress();
        self.tree.refresh_switches();
        self.tree.list_readers();
        self.publish_bindings();
    }

    /// Has the world remember the switches that systems may throw, and how far a change of state has got.
    fn claim_marks(&mut self, world: &mut World) {
        let mut access = self.tree.unordered().flat_map(SystemNode::all_access);
        let has_control = access.any(|access| access.has_control);
        drop(access);
        for id in self.tree.ids_in_order() {
            let node = &mut self.tree[id];
            let owner = |key| Owner {
                key,
                system: node.info.meta.type_name().to_owned(),
            };
            if has_control {
                node.switch
                    .keep_in(world, || owner(keys::switch(node.info.name())));
            }
            let mut processes = node
                .body
                .methods
                .iter()
                .flat_map(|method| &method.processes);
            let takes_turns =
                processes.any(|process| process.is_state_change()) || repeats_in_transitions(node);
            if node.transition_turn.is_none() && takes_turns {
                let system = node.info.meta.type_name().to_owned();
                let owner = node.owner(keys::transition(node.info.name()), system);
                node.transition_turn = Some(world.store.claim_mark(owner));
            }
        }
        if has_control {
            for (module, switch) in &mut self.tree.module_switches {
                switch.keep_in(world, || Owner {
                    key: keys::switch(&module.name),
                    system: String::new(),
                });
            }
        }
    }
}

fn state_changes() -> Program {
    let mut program = Program::new(ProcessId::of::<StateChanges>(), None);
    program.ops.push(Op::ChangeStates);
    program
}

/// Whether a node's run rates are meant for a change of state. Those of a group are not, unless the group itself has
/// `on_enter` or `on_exit`.
fn repeats_in_transitions(node: &SystemNode) -> bool {
    let mut bindings = node.states.iter();
    !node.rates.is_empty() && bindings.any(|binding| binding.moment != StatePhase::During)
}

/// Writes the program of one process.
struct Compiler<'a> {
    program: Program,
    /// For each node, the position of its first call, once `set_batches` has come to it.
    first_calls: Vec<usize>,
    /// See [`Op::Turn`].
    takes_turns: bool,
    tree: &'a mut SystemTree,
    world: &'a mut World,
}

impl Compiler<'_> {
    /// Compiles the roots, or the members of one group.
    fn siblings(&mut self, nodes: &[NodeId], is_parallel: bool) {
        let first = self.program.ops.len();
        for &id in nodes {
            self.node(id, is_parallel);
        }
        let may_batch = self.program.is_plain();
        if cfg!(feature = "parallel") && is_parallel && may_batch {
            set_batches(
                self.tree,
                &mut self.program.ops,
                first,
                &mut self.first_calls,
            );
            let ops = self.program.ops.len();
            self.program.paces.resize_with(ops, Default::default);
        }
    }

    /// Compiles a system or a group, with its switch, conditions and run rates.
    fn node(&mut self, id: NodeId, is_parallel: bool) {
        let process = self.program.process;
        let own_processes = self.tree.processes(&[id]);
        if !own_processes.contains(&process) {
            return;
        }
        if process.is_state_change() {
            self.node_in_transition(id, &own_processes);
            return;
        }
        let node = &self.tree[id];
        let recurs = !process.is_lifecycle();
        // A switch or a condition holds back a lifecycle process only if the node has no other kind of process.
        let is_governed = recurs || own_processes.iter().all(|own| own.is_lifecycle());
        // Run rates apply to `Run`. For a node that is not in `Run`, they apply to each process that recurs.
        let run = ProcessId::of::<Run>();
        let has_rates = recurs && (process == run || !own_processes.contains(&run));
        let rates = if has_rates { node.rates.len() } else { 0 };
        // A single call checks its own switch and conditions. Several calls need operations that do so for them all.
        let has_gate_ops = is_governed && (node.is_group() || rates > 0);

        let start = self.program.ops.len();
        if has_gate_ops {
            self.program.ops.push(Op::Switch { node: id, end: 0 });
            self.program.ops.push(Op::Conditions { node: id, end: 0 });
        }
        self.rate_loops(id, 0..rates, is_governed && !has_gate_ops, is_parallel);
        if has_gate_ops {
            self.land_here(start);
            self.land_here(start + 1);
        }
        self.program.spans.push((id, start..self.program.ops.len()));
    }

    /// As [`node`](Self::node), for the `on_exit` or the `on_enter` systems of a state type.
    fn node_in_transition(&mut self, node: NodeId, own_processes: &[ProcessId]) {
        let takes_turn = self.takes_turns;
        let is_only_in_transitions = own_processes
            .iter()
            .all(|own| own.is_state_change() || own.is_lifecycle());
        let has_rates = is_only_in_transitions && repeats_in_transitions(&self.tree[node]);
        let rates = if has_rates {
            self.tree[node].rates.len()
        } else {
            0
        };
        let start = self.program.ops.len();
        self.program.ops.push(Op::Turn {
            node,
            takes_turn,
            end: 0,
        });
        self.program.ops.push(Op::Switch { node, end: 0 });
        self.program.ops.push(if is_only_in_transitions {
            Op::Conditions { node, end: 0 }
        } else {
            Op::Peek { node, end: 0 }
        });
        self.takes_turns &= !has_rates;
        self.rate_loops(node, 0..rates, false, false);
        self.takes_turns = takes_turn;
        for gate in start..start + 3 {
            self.land_here(gate);
        }
    }

    /// Compiles the node's body inside a loop for each of `rates`. The first of them is the outermost.
    fn rate_loops(
        &mut self,
        node: NodeId,
        mut rates: Range<usize>,
        is_gated: bool,
        is_parallel: bool,
    ) {
        let Some(rate) = rates.next() else {
            self.body(node, is_gated, is_parallel);
            return;
        };
        let counter = self.counter(node, rate);
        self.program.ops.push(Op::Begin {
            node,
            rate,
            counter,
        });
        let repeat = self.program.ops.len();
        self.program.ops.push(Op::Repeat { node, rate, end: 0 });
        self.rate_loops(node, rates, is_gated, is_parallel);
        if self.tree[node].is_fixed_step(rate) {
            self.program.ops.push(Op::EndStep { node, counter });
        }
        self.program.ops.push(Op::Jump { to: repeat });
        self.land_here(repeat);
    }

    /// Compiles the calls of a system, or the members of a group.
    fn body(&mut self, id: NodeId, is_gated: bool, is_parallel: bool) {
        let node = &self.tree[id];
        for (position, method) in (0..).zip(&node.body.methods) {
            if method.processes.contains(&self.program.process) {
                self.program.ops.push(Op::Call(Step {
                    node: id,
                    method: position,
                    is_gated,
                    is_unconditional: node.conditions.is_empty(),
                    batch: 1,
                }));
            }
        }
        if node.is_group() {
            self.siblings(&node.children.clone(), is_parallel || node.is_parallel);
            // This jump leads to the next operation. It only keeps a batch from running on past the group's end.
            let next = self.program.ops.len() + 1;
            self.program.ops.push(Op::Jump { to: next });
        }
    }

    /// Makes the operation at `at` jump to whatever is compiled next.
    fn land_here(&mut self, at: usize) {
        let here = self.program.ops.len();
        if let Op::Switch { end, .. }
        | Op::Conditions { end, .. }
        | Op::Repeat { end, .. }
        | Op::Turn { end, .. }
        | Op::Peek { end, .. } = &mut self.program.ops[at]
        {
            *end = here;
        }
    }

    /// The position of the node's counter for a run rate in this process. It is made unless an earlier compilation
    /// has made it.
    fn counter(&mut self, id: NodeId, rate: usize) -> usize {
        let process = self.program.process;
        let node = &mut self.tree[id];
        let existing = node
            .counters
            .iter()
            .position(|counter| counter.rate == rate && counter.process == process);
        if let Some(position) = existing {
            return position;
        }
        let owner = node.owner(
            keys::run_counter(node.info.name(), process),
            format!("{} rate {rate}", node.info.meta.type_name()),
        );
        let step = match node.rates[rate] {
            RunRate::FixedStep { step, .. } => Some((node.info.name.clone(), step)),
            _ => None,
        };
        let mut key = ProgressKey::new(owner, RunCounter { count: 0, step });
        key.claim(self.world);
        node.counters.push(RateCounter { rate, process, key });
        node.counters.len() - 1
    }
}

/// For each step from `first` on, sets how many steps can run at once if a batch begins there.
///
/// The steps of a batch have no conflict and no constraint between them, and none but the last has a deferred effect.
/// Any step may begin a batch, as hooks can end the one before it at run time.
fn set_batches(tree: &SystemTree, ops: &mut [Op], first: usize, first_calls: &mut [usize]) {
    // The steps are visited backwards, as a batch can reach no further than one that begins a step later.
    let mut batch_end = ops.len();
    let mut later_access = LaterAccess::default();
    let mut next_node = None;
    for (at, op) in ops.iter_mut().enumerate().skip(first).rev() {
        let Op::Call(step @ Step { is_gated: true, .. }) = op else {
            batch_end = at;
            continue;
        };
        let node = &tree[step.node];

        // A node's methods are next to each other, and cannot run at once because they share its state.
        if next_node == Some(step.node) {
            batch_end = at + 1;
        }
        next_node = Some(step.node);

        first_calls[step.node.0 as usize] = at;
        for successor in &node.successors {
            batch_end = batch_end.min(first_calls[successor.0 as usize]);
        }

        for access in node.access(step.method as usize) {
            let limit = if access.defers {
                at + 1
            } else {
                later_access.first_conflict(access, at)
            };
            batch_end = batch_end.min(limit);
        }
        for access in node.access(step.method as usize) {
            later_access.add(access, at);
        }
        step.batch = (batch_end - at) as u32;
    }
}
