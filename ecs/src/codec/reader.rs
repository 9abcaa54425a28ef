//! Reading a list of values of one version of a type, from any form.

use std::any::Any;
use std::marker::PhantomData;

use ron::extensions::Extensions;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::binary::{DEEPEST, TextSpeller, ValueShape, check_end, read_unchanged};
use super::erase::Erase;
use super::fault::Fault;
use super::positional::{PositionalReader, VariantProbe};
use super::text::{self, Strictness, TextNotes, TextReading, TextType};
use crate::component::AnyValue;

/// How many characters of a binary value an error shows.
const LONGEST_QUOTE: usize = 80;

/// Values that are still encoded.
pub(crate) enum Payload<'s> {
    /// A shape and then the data, as format 3 has them.
    Binary(&'s [u8]),
    /// Plain postcard, as formats 1 and 2 have it.
    Positional(&'s [u8]),
    /// The text of each value, and the extensions that the file's header enables.
    Text(Vec<&'s str>, Extensions),
}

impl<'s> Payload<'s> {
    /// The data from where the first value stands.
    pub fn start(&self) -> &'s [u8] {
        match self {
            Self::Binary(bytes) | Self::Positional(bytes) => bytes,
            Self::Text(texts, _) => texts.first().map_or(&[], |text| text.as_bytes()),
        }
    }
}

/// The settings of one reading, and what it reports besides the values.
#[derive(Default)]
pub(crate) struct ReadNotes {
    pub strictness: Strictness,
    /// The fields that were skipped because the type lacks them, each with the position of its value.
    pub skipped: Vec<(usize, String)>,
    pub probe: Option<VariantProbe>,
    /// Some value was read by the rules of text.
    pub has_read_text: bool,
    /// The type has chosen some variant or field of a binary value by its name.
    pub has_chosen: bool,
    /// Some value was read through serde's buffer, as an `untagged` enum is.
    pub was_buffered: bool,
}

impl ReadNotes {
    pub fn new(strictness: Strictness) -> Self {
        Self {
            strictness,
            ..Self::default()
        }
    }
}

/// A `Vec` of values that have been read.
pub(crate) trait Decoded: Any {
    fn len(&self) -> usize;
    fn value(&self, position: usize) -> &AnyValue;
    fn push(&mut self, value: Box<AnyValue>);
    fn pop(&mut self) -> Option<Box<AnyValue>>;
}

impl<T: Send + Sync + 'static> Decoded for Vec<T> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn value(&self, position: usize) -> &AnyValue {
        &self[position]
    }

    fn push(&mut self, value: Box<AnyValue>) {
        let value = value.downcast().expect("a reader makes its own type");
        Vec::push(self, *value);
    }

    fn pop(&mut self) -> Option<Box<AnyValue>> {
        Some(Box::new(Vec::pop(self)?))
    }
}

impl dyn Decoded {
    pub fn values(&self) -> Vec<&AnyValue> {
        (0..self.len()).map(|at| self.value(at)).collect()
    }

    pub fn into_vec<T: 'static>(self: Box<Self>) -> Vec<T> {
        let values: Box<dyn Any> = self;
        *values
            .downcast()
            .expect("a codec is given what it has read")
    }
}

pub(crate) type ReadResult<'s> = Result<Box<dyn Decoded>, Fault<'s>>;

pub(crate) trait Reader: Send + Sync {
    /// Reads the `count` values of a payload.
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> ReadResult<'s>;
}

/// Reads text as an `Old`, and converts that to a `T`. A type that is not saved needs no more than this.
pub(super) struct TextReader<Old, T> {
    pub convert: fn(Old) -> T,
    pub erase: Erase,
    /// `Old` is an earlier version of `T`, with fields of its own.
    pub is_converted: bool,
}

impl<Old: DeserializeOwned, T: Send + Sync + 'static> TextReader<Old, T> {
    /// Has `read` use this reader without its types, so that the checks of text are compiled only once.
    fn erased<R>(&self, read: impl FnOnce(&TextType<'_>) -> R) -> R {
        let parse = |text: &str, options: &ron::Options, notes: &TextNotes| {
            let read = text::parse(PhantomData, text, options, notes)?;
            let value: Box<AnyValue> = Box::new((self.convert)(read));
            Ok(value)
        };
        read(&TextType {
            parse: &parse,
            erase: self.erase,
            is_converted: self.is_converted,
        })
    }
}

impl<Old: DeserializeOwned, T: Send + Sync + 'static> Reader for TextReader<Old, T> {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> ReadResult<'s> {
        let values = Box::new(Vec::<T>::new());
        self.erased(|of_type| read_by_text(of_type, payload, count, values, notes))
    }
}

/// Reads one version of a saved type.
pub(super) struct SavedReader<Old, T>(pub TextReader<Old, T>);

impl<Old: DeserializeOwned, T: Send + Sync + 'static> Reader for SavedReader<Old, T> {
    fn read<'s>(
        &self,
        payload: &Payload<'s>,
        count: usize,
        notes: &mut ReadNotes,
    ) -> ReadResult<'s> {
        let convert = self.0.convert;
        match *payload {
            Payload::Text(..) => self.0.read(payload, count, notes),
            Payload::Binary(bytes) => {
                let mut section = BinarySection::open(bytes, count, notes.strictness)?;
                let mut values = Vec::with_capacity(count.min(bytes.len()));
                while values.len() < count {
                    match section.read_unchanged(PhantomData, notes) {
                        Some(value) => values.push(convert(value)),
                        None => self
                            .0
                            .erased(|of_type| section.read_as_text(of_type, &mut values, notes))?,
                    }
                }
                section.finish()?;
                Ok(Box::new(values))
            }
            Payload::Positional(mut bytes) => {
                let reader = PositionalReader::new(bytes.len(), notes.probe.as_ref());
                let mut values = Vec::with_capacity(count.min(bytes.len()));
                for _ in 0..count {
                    values.push(convert(reader.read(&mut bytes)?));
                }
                check_end(bytes)?;
                Ok(Box::new(values))
            }
        }
    }
}

/// Reads any payload by the rules of text, which is slow for bytes.
fn read_by_text<'s>(
    of_type: &TextType<'_>,
    payload: &Payload<'s>,
    count: usize,
    mut values: Box<dyn Decoded>,
    notes: &mut ReadNotes,
) -> ReadResult<'s> {
    match *payload {
        Payload::Text(ref texts, extensions) => {
            read_texts(of_type, texts, extensions, values, notes)
        }
        Payload::Binary(bytes) => {
            let mut section = BinarySection::open(bytes, count, notes.strictness)?;
            for _ in 0..count {
                section.read_as_text(of_type, &mut *values, notes)?;
            }
            section.finish()?;
            Ok(values)
        }
        Payload::Positional(_) => unreachable!("only a saved type is read from an older save"),
    }
}

pub(super) fn read_texts<'s>(
    of_type: &TextType<'_>,
    texts: &[&'s str],
    extensions: Extensions,
    mut values: Box<dyn Decoded>,
    notes: &mut ReadNotes,
) -> ReadResult<'s> {
    let mut reading = TextReading::new(extensions, notes.strictness);
    for text in texts {
        read_one(&mut reading, of_type, text, &mut *values, notes)?;
    }
    Ok(values)
}

fn read_one<'s>(
    reading: &mut TextReading,
    of_type: &TextType<'_>,
    text: &'s str,
    values: &mut dyn Decoded,
    notes: &mut ReadNotes,
) -> Result<(), Fault<'s>> {
    let position = values.len();
    values.push(reading.read(of_type, text)?);
    let skipped = reading.skipped.drain(..);
    notes.skipped.extend(skipped.map(|field| (position, field)));
    notes.has_read_text = true;
    notes.was_buffered |= reading.was_buffered;
    Ok(())
}

/// The data of the values that are still to be read.
struct SectionData<'s> {
    rest: &'s [u8],
    /// A list of units has no data, so each is read from this.
    unit: Option<&'s [u8]>,
}

impl<'s> SectionData<'s> {
    #[inline]
    fn next_value(&mut self) -> &mut &'s [u8] {
        match &mut self.unit {
            Some(unit) => {
                *unit = &[0];
                unit
            }
            None => &mut self.rest,
        }
    }
}

/// The binary values of one section, while they are read.
pub(super) struct BinarySection<'s> {
    /// All of the section. A fault in text that was made from it is placed at its start.
    bytes: &'s [u8],
    shape: ValueShape,
    data: SectionData<'s>,
    speller: TextSpeller,
    reading: TextReading,
}

impl<'s> BinarySection<'s> {
    pub fn open(bytes: &'s [u8], count: usize, strictness: Strictness) -> Result<Self, Fault<'s>> {
        /// A level of a value takes up to this many steps of ron's parser.
        const STEPS_PER_LEVEL: usize = 3;
        let mut rest = bytes;
        let shape = ValueShape::read(&mut rest)?;
        let unit = shape.is_unit().then_some(rest);
        // The spelling of a unit is longer than its data, which is nothing.
        let size = bytes.len().max(count);
        let reading = TextReading::new(Extensions::empty(), strictness);
        Ok(Self {
            bytes,
            shape,
            data: SectionData { rest, unit },
            speller: TextSpeller::new(size),
            reading: reading.with_depth(STEPS_PER_LEVEL * (DEEPEST + 1)),
        })
    }

    /// Takes the next value if its type asks for just what the data has.
    #[inline(always)]
    pub fn read_unchanged<S: DeserializeSeed<'s>>(
        &mut self,
        seed: S,
        notes: &mut ReadNotes,
    ) -> Option<S::Value> {
        let data = self.data.next_value();
        read_unchanged(seed, &self.shape, data, &mut notes.has_chosen)
    }

    /// Takes the next value as text.
    pub fn spell(&mut self) -> Result<&str, Fault<'s>> {
        self.speller.spell(&self.shape, self.data.next_value())
    }

    #[cold]
    pub fn read_as_text(
        &mut self,
        of_type: &TextType<'_>,
        values: &mut dyn Decoded,
        notes: &mut ReadNotes,
    ) -> Result<(), Fault<'s>> {
        let text = self.speller.spell(&self.shape, self.data.next_value())?;
        let read = read_one(&mut self.reading, of_type, text, values, notes);
        read.map_err(|mut fault| {
            // The cause is in the words of RON, which make sense only beside the text.
            let shown: String = text.chars().take(LONGEST_QUOTE).collect();
            let ellipsis = if shown.len() < text.len() { "…" } else { "" };
            fault.cause += &format!(", in the saved value `{shown}{ellipsis}`");
            fault.moved_to(self.bytes)
        })
    }

    pub fn finish(&self) -> Result<(), Fault<'s>> {
        check_end(self.data.rest)
    }
}
