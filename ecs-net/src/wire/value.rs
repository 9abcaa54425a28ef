//! One of the game's values, as bytes.

use ecs::Error;
use smallvec::SmallVec;

use super::bytes::{Reader, put};

/// A value in postcard, or in RON if postcard cannot hold it. Its handles are the server's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoded {
    pub is_text: bool,
    pub bytes: SmallVec<[u8; 16]>,
}

/// A borrowed [`Encoded`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncodedRef<'a> {
    pub is_text: bool,
    pub bytes: &'a [u8],
}

impl Encoded {
    #[inline]
    pub fn view(&self) -> EncodedRef<'_> {
        EncodedRef {
            is_text: self.is_text,
            bytes: &self.bytes,
        }
    }

    /// Takes on another value, and keeps its own memory if that suits.
    #[inline]
    pub fn assign(&mut self, new: EncodedRef<'_>) {
        if self.bytes.len() == new.bytes.len() {
            self.is_text = new.is_text;
            self.bytes.copy_from_slice(new.bytes);
        } else {
            *self = new.to_owned();
        }
    }
}

impl<'a> EncodedRef<'a> {
    #[inline]
    pub fn to_owned(self) -> Encoded {
        Encoded {
            is_text: self.is_text,
            bytes: SmallVec::from_slice(self.bytes),
        }
    }

    /// Appends the value with its length and its form.
    pub fn write(self, out: &mut Vec<u8>) {
        let len = self.bytes.len() as u64;
        put(out, &(len << 1 | u64::from(self.is_text)));
        out.extend_from_slice(self.bytes);
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        let head = reader.number()?;
        Ok(Self {
            is_text: head & 1 == 1,
            bytes: reader.bytes(head >> 1)?,
        })
    }
}
