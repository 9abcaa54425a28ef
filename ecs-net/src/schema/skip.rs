//! Finding the end of a value in postcard, without decoding it.
//!
//! postcard itself would follow any nesting, and count through any number of empty elements. Bytes from a peer pass
//! through here first, which refuses both.

use ecs::Error;

use super::node::{DEEPEST, Leaf, Node, NodeId, Schema};
use crate::wire::{Reader, append, malformed};

impl Schema {
    /// Reads the bytes of a whole value.
    #[inline]
    pub fn take_value<'a>(&self, reader: &mut Reader<'a>) -> Result<&'a [u8], Error> {
        let start = *reader;
        for field in 0..self.fields.len() {
            self.take_field(field, reader)?;
        }
        Ok(reader.since(start))
    }

    /// Reads the bytes of the field at this position.
    #[inline(always)]
    pub fn take_field<'a>(&self, field: usize, reader: &mut Reader<'a>) -> Result<&'a [u8], Error> {
        let node = self.fields[field];
        if let Node::Leaf(Leaf::F32) = self.nodes[node] {
            return reader.bytes(4);
        }
        let start = *reader;
        self.skip(node, reader, DEEPEST)?;
        Ok(reader.since(start))
    }

    /// Reads the bytes of the fields whose bits are set.
    #[inline]
    pub fn take_fields<'a>(&self, mask: u64, reader: &mut Reader<'a>) -> Result<&'a [u8], Error> {
        let start = *reader;
        for field in (0..self.fields.len()).filter(|field| mask >> field & 1 == 1) {
            self.take_field(field, reader)?;
        }
        Ok(reader.since(start))
    }

    /// Appends a value that has the fields whose bits are set from `reader`, and the others from `old`.
    #[inline]
    pub fn patch(
        &self,
        old: &[u8],
        mask: u64,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        for (field, mut bytes) in self.fields(old).enumerate() {
            if mask >> field & 1 == 1 {
                bytes = self.take_field(field, reader)?;
            }
            append(out, bytes);
        }
        Ok(())
    }

    /// The fields of a value that is known to be well formed.
    #[inline]
    pub fn fields<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut reader = Reader(bytes);
        (0..self.fields.len()).map(move |field| {
            let bytes = self.take_field(field, &mut reader);
            bytes.expect("the value has been checked")
        })
    }

    fn skip(&self, node: NodeId, reader: &mut Reader<'_>, levels: u32) -> Result<(), Error> {
        let too_deep = || malformed("a value is nested too deeply");
        let levels = levels.checked_sub(1).ok_or_else(too_deep)?;
        match &self.nodes[node] {
            Node::Leaf(leaf) => skip_leaf(*leaf, reader),
            Node::Handle(parts) => self.skip_all(parts, reader, levels),
            Node::Tuple(parts) => self.skip_all(parts, reader, levels),
            Node::Optional(content) if reader.take()? => self.skip(*content, reader, levels),
            Node::Optional(_) => Ok(()),
            Node::List(element) => self.skip_counted(&[*element], reader, levels),
            Node::Map(entry) => self.skip_counted(entry, reader, levels),
            Node::Struct(members) => members
                .iter()
                .try_for_each(|member| self.skip(member.node, reader, levels)),
            Node::Enum(variants) => {
                let index: u32 = reader.take()?;
                let variant = variants.get(index as usize);
                let variant = variant.ok_or_else(|| malformed("an enum has no such variant"))?;
                self.skip(variant.node, reader, levels)
            }
            Node::Unknown => Err(malformed("a value that must be text is not")),
        }
    }

    fn skip_all(
        &self,
        parts: &[NodeId],
        reader: &mut Reader<'_>,
        levels: u32,
    ) -> Result<(), Error> {
        parts
            .iter()
            .try_for_each(|&part| self.skip(part, reader, levels))
    }

    fn skip_counted(
        &self,
        entry: &[NodeId],
        reader: &mut Reader<'_>,
        levels: u32,
    ) -> Result<(), Error> {
        for _ in 0..reader.number()? {
            let start = *reader;
            self.skip_all(entry, reader, levels)?;
            if reader.since(start).is_empty() {
                return Err(malformed("a list has elements that take no bytes"));
            }
        }
        Ok(())
    }
}

fn skip_leaf(leaf: Leaf, reader: &mut Reader<'_>) -> Result<(), Error> {
    let len = match leaf {
        Leaf::Unit => 0,
        Leaf::Bool | Leaf::I8 | Leaf::U8 => 1,
        Leaf::F32 => 4,
        Leaf::F64 => 8,
        Leaf::Char | Leaf::Text | Leaf::Bytes => reader.number()?,
        Leaf::I128 | Leaf::U128 => return reader.take::<u128>().map(drop),
        Leaf::I16 | Leaf::I32 | Leaf::I64 | Leaf::U16 | Leaf::U32 | Leaf::U64 => {
            return reader.take::<u64>().map(drop);
        }
    };
    reader.bytes(len).map(drop)
}
