//! The graph of a type's parts.

/// A position in [`Schema::nodes`]. The type itself is the first.
pub type NodeId = usize;

/// How deep the parts of a value in postcard may lie inside each other.
pub const DEEPEST: u32 = 64;

/// One for each bit of a mask.
const MOST_FIELDS: usize = u64::BITS as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Unit,
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    Text,
    Bytes,
}

/// A field of a struct, or a variant of an enum.
pub struct Member {
    /// Its name and its aliases.
    pub names: Vec<String>,
    pub node: NodeId,
}

pub enum Node {
    Leaf(Leaf),
    /// An entity, which serde presents as the pair of these nodes.
    Handle([NodeId; 2]),
    Optional(NodeId),
    List(NodeId),
    Map([NodeId; 2]),
    /// A tuple, an array, or a struct whose fields have no names.
    Tuple(Vec<NodeId>),
    Struct(Vec<Member>),
    Enum(Vec<Member>),
    /// Only a value can tell, as with `flatten` or `untagged`. A value that has such a part travels as text.
    Unknown,
}

pub struct Schema {
    pub(super) nodes: Vec<Node>,
    /// The parts that are compared and sent singly. Together they make up the bytes of a value.
    pub(super) fields: Vec<NodeId>,
    pub has_handles: bool,
}

impl Schema {
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        Self {
            fields: split(&nodes),
            has_handles: nodes.iter().any(|node| matches!(node, Node::Handle(_))),
            nodes,
        }
    }

    /// That of a tag.
    pub fn unit() -> Self {
        Self::new(vec![Node::Leaf(Leaf::Unit)])
    }

    /// That of a type about which nothing is known.
    pub fn unknown() -> Self {
        Self::new(vec![Node::Unknown])
    }

    pub fn field_count(&self) -> usize {
        self.fields.len()
    }
}

/// Opens structs and tuples, from the outside in, as long as a mask has a bit for each part.
fn split(nodes: &[Node]) -> Vec<NodeId> {
    let mut fields = vec![0];
    for _ in 0..DEEPEST {
        let mut count = fields.len();
        let mut opened = Vec::new();
        for &field in &fields {
            let parts = match &nodes[field] {
                Node::Leaf(Leaf::Unit) => Vec::new(),
                Node::Tuple(parts) => parts.clone(),
                Node::Struct(members) => members.iter().map(|member| member.node).collect(),
                _ => vec![field],
            };
            if count - 1 + parts.len() > MOST_FIELDS {
                opened.push(field);
            } else {
                count = count - 1 + parts.len();
                opened.extend(parts);
            }
        }
        if opened == fields {
            break;
        }
        fields = opened;
    }
    fields
}
