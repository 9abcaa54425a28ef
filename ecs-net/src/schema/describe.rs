//! A schema as text, for peers to compare and for people to read.

use super::node::{Leaf, Member, Node, NodeId, Schema};

impl Schema {
    /// Something like `{x: f32, keys: [text], mood: <Calm, Angry(u8)>}`.
    pub fn describe(&self) -> String {
        let mut description = Description {
            schema: self,
            met: Vec::new(),
            text: String::new(),
        };
        description.node(0);
        description.text
    }
}

struct Description<'a> {
    schema: &'a Schema,
    /// The nodes with parts that have been described. One that comes again is given by its position here.
    met: Vec<NodeId>,
    text: String,
}

impl Description<'_> {
    fn node(&mut self, id: NodeId) {
        let node = &self.schema.nodes[id];
        if !matches!(node, Node::Leaf(_) | Node::Handle(_) | Node::Unknown) {
            if let Some(position) = self.met.iter().position(|&met| met == id) {
                self.text += &format!("#{position}");
                return;
            }
            self.met.push(id);
        }
        match node {
            Node::Leaf(leaf) => self.text += &format!("{leaf:?}").to_lowercase(),
            Node::Handle(_) => self.text += "entity",
            Node::Unknown => self.text += "any",
            Node::Optional(content) => {
                self.text += "optional ";
                self.node(*content);
            }
            Node::List(element) => self.enclosed(["[", "]"], &[*element], Self::part),
            Node::Map(entry) => self.enclosed(["map(", ")"], entry, Self::part),
            Node::Tuple(parts) => self.tuple(parts),
            Node::Struct(fields) => self.enclosed(["{", "}"], fields, Self::field),
            Node::Enum(variants) => self.enclosed(["<", ">"], variants, Self::variant),
        }
    }

    fn tuple(&mut self, parts: &[NodeId]) {
        let is_array = parts.len() > 4 && parts.iter().all(|&part| part == parts[0]);
        if is_array {
            let end = format!("; {}]", parts.len());
            self.enclosed(["[", &end], &parts[..1], Self::part);
        } else {
            self.enclosed(["(", ")"], parts, Self::part);
        }
    }

    fn enclosed<T>(&mut self, [open, close]: [&str; 2], parts: &[T], each: fn(&mut Self, &T)) {
        self.text += open;
        for (position, part) in parts.iter().enumerate() {
            if position > 0 {
                self.text += ", ";
            }
            each(self, part);
        }
        self.text += close;
    }

    fn part(&mut self, part: &NodeId) {
        self.node(*part);
    }

    fn field(&mut self, field: &Member) {
        self.text += &field.names.join("|");
        self.text += ": ";
        self.node(field.node);
    }

    fn variant(&mut self, variant: &Member) {
        self.text += &variant.names.join("|");
        if !matches!(self.schema.nodes[variant.node], Node::Leaf(Leaf::Unit)) {
            self.text += " ";
            self.node(variant.node);
        }
    }
}
