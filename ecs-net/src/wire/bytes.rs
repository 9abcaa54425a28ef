//! Writing and reading postcard, one piece at a time.

use std::fmt::Display;

use ecs::{Entity, Error, ErrorKind};
use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use crate::limits::TOO_HIGH;

/// The error for bytes that no correct peer sends.
#[cold]
pub fn malformed(cause: impl Display) -> Error {
    Error::new(ErrorKind::BadValue, cause.to_string())
}

/// Copying a slice of unknown length is a call, which takes longer than the commonest fields do.
#[inline]
pub fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    match *bytes {
        [byte] => out.push(byte),
        [a, b, c, d] => out.extend([a, b, c, d]),
        _ => out.extend_from_slice(bytes),
    }
}

struct Append<'a>(&'a mut Vec<u8>);

impl Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        append(self.0, bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Appends a number, a text or one of this crate's own types.
#[inline]
pub fn put<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) {
    postcard::serialize_with_flavor(value, Append(out)).expect("postcard can write such a type");
}

/// The handle with these numbers, which only serde can make.
pub fn handle(index: u32, generation: u32) -> Result<Entity, Error> {
    let mut buffer = [0; 10];
    let bytes = postcard::to_slice(&(index, generation), &mut buffer).map_err(malformed)?;
    postcard::from_bytes(bytes).map_err(|_| malformed("no entity has this generation"))
}

/// The rest of a message.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Reads a number, a text or one of this crate's own types.
    #[inline]
    pub fn take<T: Deserialize<'a>>(&mut self) -> Result<T, Error> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(unreadable)?;
        self.0 = rest;
        Ok(value)
    }

    /// Reads a tick or a count.
    #[inline]
    pub fn number(&mut self) -> Result<u64, Error> {
        let number = self.take()?;
        if number >= TOO_HIGH {
            return Err(malformed("a number is too high"));
        }
        Ok(number)
    }

    #[inline]
    pub fn bytes(&mut self, len: u64) -> Result<&'a [u8], Error> {
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        let bytes = self.0.split_off(..len);
        bytes.ok_or_else(|| malformed("it is cut short"))
    }

    /// What has been read since this reader was `earlier`.
    #[inline]
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(self) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        Err(malformed("it has bytes after its end"))
    }
}

#[cold]
fn unreadable(cause: postcard::Error) -> Error {
    match cause {
        postcard::Error::DeserializeUnexpectedEnd => malformed("it is cut short"),
        _ => malformed("it has a malformed number, text or tag"),
    }
}
