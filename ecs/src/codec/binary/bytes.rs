//! Plain data as postcard, which encodes every number and text of the binary form.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use crate::codec::fault::Fault;

/// Has postcard write at the end of a buffer that has content already.
struct Appender<'b>(&'b mut Vec<u8>);

impl Flavor for Appender<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Writes the library's own data, for which postcard cannot fail. A user's type must not come here.
#[inline(always)]
pub(crate) fn append<T: Serialize + ?Sized>(bytes: &mut Vec<u8>, data: &T) {
    let mut serializer = postcard::Serializer {
        output: Appender(bytes),
    };
    data.serialize(&mut serializer)
        .expect("postcard writes any plain data");
}

/// Reads the library's own data off the front of `bytes`.
pub(crate) fn take<'s, T: Deserialize<'s>>(bytes: &mut &'s [u8]) -> Result<T, Fault<'s>> {
    let mut deserializer = postcard::Deserializer::from_bytes(bytes);
    let data = T::deserialize(&mut deserializer);
    *bytes = deserializer.finalize().unwrap_or(bytes);
    data.map_err(|cause| Fault::new(*bytes, explain(cause)))
}

pub(crate) fn check_end(rest: &[u8]) -> Result<(), Fault<'_>> {
    if rest.is_empty() {
        return Ok(());
    }
    let cause = format!("{} bytes are left over", rest.len());
    Err(Fault::new(rest, cause))
}

#[cold]
pub(crate) fn explain(cause: postcard::Error) -> String {
    match cause {
        postcard::Error::DeserializeUnexpectedEnd => "the data ends early".to_owned(),
        postcard::Error::SerdeDeCustom => "the value is not one that the type accepts".to_owned(),
        other => other.to_string(),
    }
}
