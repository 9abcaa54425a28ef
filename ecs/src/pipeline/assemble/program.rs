//! A process, flattened into a list of operations, so that it can be paused between any two systems.

use std::ops::Range;

use super::node::{NodeId, SystemTree};
use crate::pipeline::Pipeline;
use crate::progress::{Owner, RunCounter, keys};
use crate::state::StatePhase;
use crate::system::{LaterAccess, ProcessId, ProgressKey, Run, RunRate, StateChanges};
use crate::world::World;

/// `end` is where to go on when the node is skipped or done.
#[derive(Clone, Copy)]
pub(crate) enum Op {
    /// Skips a node that is switched off.
    Switch {
        node: NodeId,
        end: usize,
    },
    /// Skips a node whose conditions don't hold.
    Conditions {
        node: NodeId,
        end: usize,
    },
    /// Works out how many times its run rate lets a node run now. `Repeat` comes next.
    Begin {
        node: NodeId,
        rate: usize,
        counter: usize,
    },
    /// Starts one more run, or leaves.
    Repeat {
        node: NodeId,
        rate: usize,
        end: usize,
    },
    Jump {
        to: usize,
    },
    /// Exits or enters a value of one state type, if that is changing.
    ChangeState {
        state: usize,
        moment: StatePhase,
    },
    Call(Step),
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub node: NodeId,
    pub method: u32,
    /// The node's switch and conditions are checked as part of the call, and so on its thread.
    pub is_gated: bool,
    /// The node has no conditions, so the call may be all that there is to do.
    pub is_unconditional: bool,
    /// How many steps from this one on can run at once.
    pub batch: u32,
}

pub(crate) struct Program {
    pub process: ProcessId,
    pub is_lifecycle: bool,
    pub runner: Option<usize>,
    pub ops: Vec<Op>,
    spans: Vec<(NodeId, Range<usize>)>,
}

impl Program {
    /// The operations of one node, without a group's own switch, or with `None` all of them.
    pub fn span(&self, node: Option<NodeId>) -> Option<Range<usize>> {
        let Some(node) = node else {
            return Some(0..self.ops.len());
        };
        let (_, span) = self.spans.iter().find(|(id, _)| *id == node)?;
        let skips_switch = !self.is_lifecycle && matches!(self.ops[span.start], Op::Switch { .. });
        Some(span.start + usize::from(skips_switch)..span.end)
    }
}

impl Pipeline {
    pub(crate) fn compile(&mut self, world: &mut World) {
        self.programs.clear();
        #[cfg(feature = "inspector")]
        {
            self.remote.builds += 1;
        }
        for process in self.tree.processes(&self.tree.roots) {
            let roots = self.tree.roots.clone();
            let mut compiler = Compiler {
                program: Program {
                    process,
                    is_lifecycle: process.is_lifecycle(),
                    runner: self
                        .runners
                        .iter()
                        .position(|(wrapped, _)| *wrapped == process),
                    ops: Vec::new(),
                    spans: Vec::new(),
                },
                positions: vec![usize::MAX; self.tree.capacity()],
                tree: &mut self.tree,
                world,
            };
            compiler.siblings(&roots, self.is_parallel);
            self.programs.push(compiler.program);
        }
        let mut ops = Vec::new();
        for state in 0..self.states.len() {
            for &moment in &[StatePhase::Exit, StatePhase::Enter] {
                ops.push(Op::ChangeState { state, moment });
            }
        }
        self.programs.push(Program {
            process: ProcessId::of::<StateChanges>(),
            is_lifecycle: false,
            runner: None,
            ops,
            spans: Vec::new(),
        });
        self.tree.refresh_switches();
        world.store.rematch_progress();
    }
}

struct Compiler<'a> {
    program: Program,
    /// By node, the position of its first call, once `set_batches` has come to it.
    positions: Vec<usize>,
    tree: &'a mut SystemTree,
    world: &'a mut World,
}

impl Compiler<'_> {
    fn siblings(&mut self, nodes: &[NodeId], is_parallel: bool) {
        let first = self.program.ops.len();
        for &id in nodes {
            self.node(id, is_parallel);
        }
        let may_batch = !self.program.is_lifecycle && self.program.runner.is_none();
        if cfg!(feature = "parallel") && is_parallel && may_batch {
            set_batches(self.tree, &mut self.program.ops, first, &mut self.positions);
        }
    }

    fn node(&mut self, id: NodeId, is_parallel: bool) {
        let (process, processes) = (self.program.process, self.tree.processes(&[id]));
        if !processes.contains(&process) {
            return;
        }
        let run = ProcessId::of::<Run>();
        let is_governed =
            !process.is_lifecycle() || processes.iter().all(|other| other.is_lifecycle());
        let has_rates = !process.is_lifecycle() && (process == run || !processes.contains(&run));
        let node = &self.tree[id];
        let rates = if has_rates { node.rates.len() } else { 0 };
        let has_gates = is_governed && (node.is_group() || rates > 0);

        let start = self.program.ops.len();
        if has_gates {
            self.program.ops.extend([
                Op::Switch { node: id, end: 0 },
                Op::Conditions { node: id, end: 0 },
            ]);
        }
        self.with_rate(id, 0..rates, is_governed && !has_gates, is_parallel);
        if has_gates {
            self.land_here(start);
            self.land_here(start + 1);
        }
        self.program.spans.push((id, start..self.program.ops.len()));
    }

    fn with_rate(
        &mut self,
        id: NodeId,
        mut rates: Range<usize>,
        is_gated: bool,
        is_parallel: bool,
    ) {
        let Some(rate) = rates.next() else {
            return self.body(id, is_gated, is_parallel);
        };
        let counter = self.counter(id, rate);
        let repeat = self.program.ops.len() + 1;
        let node = id;
        self.program.ops.push(Op::Begin {
            node,
            rate,
            counter,
        });
        self.program.ops.push(Op::Repeat { node, rate, end: 0 });
        self.with_rate(id, rates, is_gated, is_parallel);
        self.program.ops.push(Op::Jump { to: repeat });
        self.land_here(repeat);
    }

    fn body(&mut self, id: NodeId, is_gated: bool, is_parallel: bool) {
        let node = &self.tree[id];
        for (method, declared) in (0..).zip(&node.body.methods) {
            if declared.processes.contains(&self.program.process) {
                self.program.ops.push(Op::Call(Step {
                    node: id,
                    method,
                    is_gated,
                    is_unconditional: node.conditions.is_empty(),
                    batch: 1,
                }));
            }
        }
        if node.is_group() {
            self.siblings(&node.children.clone(), is_parallel || node.is_parallel);
            // Keeps a batch from running on past the group's end.
            self.program.ops.push(Op::Jump {
                to: self.program.ops.len() + 1,
            });
        }
    }

    /// Makes the operation at `at` jump to whatever is compiled next.
    fn land_here(&mut self, at: usize) {
        let here = self.program.ops.len();
        if let Op::Switch { end, .. } | Op::Conditions { end, .. } | Op::Repeat { end, .. } =
            &mut self.program.ops[at]
        {
            *end = here;
        }
    }

    fn counter(&mut self, id: NodeId, rate: usize) -> usize {
        let (process, node) = (self.program.process, &mut self.tree[id]);
        let existing = node
            .counters
            .iter()
            .position(|held| (held.0, held.1) == (rate, process));
        existing.unwrap_or_else(|| {
            let key = keys::run_counter(node.info.name(), process);
            let system = format!("{} rate {rate}", node.info.meta.type_name());
            let step = match node.rates[rate] {
                RunRate::FixedStep { step, .. } => Some((node.info.name.clone(), step)),
                _ => None,
            };
            let mut counter =
                ProgressKey::new(Owner { key, system }, RunCounter { count: 0, step });
            counter.claim(self.world);
            node.counters.push((rate, process, counter));
            node.counters.len() - 1
        })
    }
}

/// Sets how many steps can run at once from each one on: they have no conflict and no constraint between them, and none but the
/// last has a deferred effect. Any step may begin a batch, as hooks can end one at run time.
fn set_batches(tree: &SystemTree, ops: &mut [Op], first: usize, positions: &mut [usize]) {
    let (mut later, mut end, mut next_node) = (LaterAccess::default(), ops.len(), None);
    for (at, op) in ops.iter_mut().enumerate().skip(first).rev() {
        let Op::Call(step @ Step { is_gated: true, .. }) = op else {
            end = at;
            continue;
        };
        // A node's methods are next to each other, and share its state.
        if next_node.replace(step.node) == Some(step.node) {
            end = at + 1;
        }
        positions[step.node.0 as usize] = at;
        let successors = tree[step.node].successors.iter();
        end = successors.fold(end, |end, later| end.min(positions[later.0 as usize]));
        let accesses = || tree[step.node].access(step.method as usize);
        for access in accesses() {
            end = end.min(if access.defers {
                at + 1
            } else {
                later.first_conflict(access, at)
            });
        }
        accesses().for_each(|access| later.add(access, at));
        step.batch = (end - at) as u32;
    }
}
