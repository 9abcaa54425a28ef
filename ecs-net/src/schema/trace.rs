//! The schema of a compiled type, from one probe for each of its parts.

use std::any::TypeId;

use ecs::EntityMap;
use serde::de::DeserializeOwned;

use super::node::{DEEPEST, Leaf, Member, Node, NodeId, Schema};
use super::probe::{Findings, MARK, Names, Probe, Shape, Step};

impl Schema {
    pub fn of<T: DeserializeOwned>() -> Self {
        let mut tracer = Tracer {
            deserialize: |probe| drop(T::deserialize(probe)),
            path: Vec::new(),
            met: Vec::new(),
            nodes: Vec::new(),
        };
        tracer.node();
        Self::new(tracer.nodes)
    }
}

struct Tracer {
    deserialize: fn(Probe<'_>),
    /// The way to the part that is being traced.
    path: Vec<Step>,
    /// What each node was made for. A part that comes again, perhaps inside itself, gets the same node.
    met: Vec<(Shape, TypeId)>,
    nodes: Vec<Node>,
}

impl Tracer {
    fn probe(&self) -> Findings {
        let findings = Findings::default();
        if self.path.len() < DEEPEST as usize {
            (self.deserialize)(Probe::Following(&self.path, &findings));
        }
        findings
    }

    fn at<R>(&mut self, step: Step, look: impl FnOnce(&mut Self) -> R) -> R {
        self.path.push(step);
        let found = look(self);
        self.path.pop();
        found
    }

    fn nth(&mut self, position: usize) -> NodeId {
        self.at(Step::Nth(position), Self::node)
    }

    fn node(&mut self) -> NodeId {
        let unknown = (Shape::Unknown, TypeId::of::<()>());
        let found = self.probe().shape.get().unwrap_or(unknown);
        // A handle is read by the visitor of any pair of `u32`, so pairs cannot be told apart by that.
        let is_pair = found.0 == Shape::Tuple(2);
        let is_handle = is_pair && self.is_handle();
        let is_same = |&id: &NodeId| {
            self.met[id] == found && matches!(self.nodes[id], Node::Handle(_)) == is_handle
        };
        if let Some(id) = (0..self.nodes.len()).find(is_same) {
            return id;
        }

        let id = self.nodes.len();
        self.met.push(found);
        self.nodes.push(Node::Unknown);
        self.nodes[id] = match found.0 {
            Shape::Leaf(leaf) => Node::Leaf(leaf),
            Shape::Optional => Node::Optional(self.nth(0)),
            Shape::List => Node::List(self.nth(0)),
            Shape::Map => self.map(),
            Shape::Tuple(_) if is_handle => Node::Handle([self.nth(0), self.nth(1)]),
            Shape::Tuple(len) => Node::Tuple((0..len).map(|nth| self.nth(nth)).collect()),
            Shape::Struct(names) => Node::Struct(self.members(names)),
            Shape::Enum(names) => Node::Enum(self.members(names)),
            Shape::Unknown => Node::Unknown,
        };
        id
    }

    fn is_handle(&mut self) -> bool {
        let number = self.at(Step::Nth(0), |tracer| tracer.probe()).shape.get();
        if !matches!(number, Some((Shape::Leaf(Leaf::U32), _))) {
            return false;
        }
        let mark = || self.at(Step::Mark, |tracer| tracer.probe());
        let (_, handles) = EntityMap::new().decoding(mark);
        handles.iter().any(|handle| handle.index() == MARK)
    }

    fn map(&mut self) -> Node {
        let key = self.nth(0);
        // A struct with `flatten` asks for a map whose keys may be anything.
        if self.met[key].0 == Shape::Unknown {
            return Node::Unknown;
        }
        Node::Map([key, self.nth(1)])
    }

    /// serde lists each alias as a name of its own, next to the name that it stands for.
    fn members(&mut self, names: Names) -> Vec<Member> {
        let mut numbered = Vec::new();
        for &name in names {
            let findings = self.at(Step::Named(name), |tracer| tracer.probe());
            numbered.push((name, findings.member.get()));
        }
        // Where all names get one number, the type has its own way to tell them apart.
        let has_aliases = numbered.windows(2).any(|pair| pair[0].1 != pair[1].1);
        let mut members = Vec::new();
        for aliases in numbered.chunk_by(|a, b| has_aliases && a.1.is_some() && a.1 == b.1) {
            members.push(Member {
                names: aliases.iter().map(|&(name, _)| name.to_owned()).collect(),
                node: self.at(Step::Named(aliases[0].0), Self::node),
            });
        }
        members
    }
}
