//! The content of a save, and places in it.

use std::borrow::Cow;
use std::fmt::Display;

use super::document::{Document, EncodedValues};
use super::{binary, read_text};
use crate::codec::fault::offset_in;
use crate::error::{Error, ErrorKind};
use crate::progress::keys;

pub(crate) enum SaveSource<'s> {
    Binary(&'s [u8]),
    Text(Cow<'s, str>),
}

impl<'s> SaveSource<'s> {
    /// Tells the forms apart, and undoes what editors do to text.
    pub fn new(bytes: &'s [u8]) -> Result<Self, Error> {
        match bytes.first() {
            Some(&first) if first == binary::MAGIC[0] => Ok(Self::Binary(bytes)),
            _ => Self::text(bytes, "neither a binary save nor UTF-8 text"),
        }
    }

    /// `otherwise` says what the bytes are if they are not text.
    pub fn text(bytes: &'s [u8], otherwise: &str) -> Result<Self, Error> {
        if bytes.is_empty() {
            return Err(Error::new(ErrorKind::BadSave, "it is empty"));
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            let valid = Self::Text(String::from_utf8_lossy(&bytes[..error.valid_up_to()]));
            valid.error(
                usize::MAX,
                format_args!("it is {otherwise}; have the editor save it as UTF-8"),
            )
        })?;
        let text = text.trim_start_matches('\u{feff}');
        if !text.contains('\r') {
            return Ok(Self::Text(text.into()));
        }
        // Format 1 wrote the `char` of a carriage return as it is, in a file of line feeds.
        let kept = if text.contains('\n') { "'\\r'" } else { "'\n'" };
        let text = text.replace("'\r'", kept).replace("\r\n", "\n");
        Ok(Self::Text(text.replace('\r', "\n").into()))
    }

    pub(crate) fn parse(&self) -> Result<Document<EncodedValues<'_>>, Error> {
        let parsed = match self {
            Self::Binary(bytes) => binary::read(bytes),
            Self::Text(text) => read_text::read(text),
        };
        let mut document =
            parsed.map_err(|fault| self.error(self.offset(fault.at), fault.cause))?;
        for saved in &mut document.progress {
            let (key, number) = keys::split_number(&saved.key);
            saved.key = key.to_owned();
            saved.order = number;
        }
        Ok(document)
    }

    pub fn offset(&self, part: &[u8]) -> usize {
        match self {
            Self::Binary(bytes) => offset_in(bytes, part),
            Self::Text(text) => offset_in(text.as_bytes(), part),
        }
    }

    pub fn place(&self, offset: usize) -> String {
        let Self::Text(text) = self else {
            return format!("byte {offset}");
        };
        let before = text.get(..offset).unwrap_or(text);
        let line = before.matches('\n').count() + 1;
        let in_line = before.rsplit('\n').next().unwrap_or_default();
        format!("line {line}, column {}", in_line.chars().count() + 1)
    }

    /// The line of each of many ascending offsets, in one pass over the text.
    pub fn lines(&self, offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let text = match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(_) => &[],
        };
        let mut counted_to = 0;
        let mut line = 1;
        offsets.map_while(move |offset| {
            let passed = text.get(counted_to..offset)?;
            counted_to = offset;
            line += passed.iter().filter(|&&byte| byte == b'\n').count();
            Some(line)
        })
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> Error {
        Error::new(
            ErrorKind::BadSave,
            format!("{}: {cause}", self.place(offset)),
        )
    }
}
