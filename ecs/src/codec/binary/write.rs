//! A serialiser that writes the data of values, and learns their shape as it goes.

use std::fmt::{Display, Write as _};

use serde::ser::{self, Error as _, Serialize, Serializer};

use super::bytes::append;
use super::shape::{DEEPEST, Form, Leaf, ShapeName, StructForm, ValueShape};
use crate::codec::fault::{WriteError, WriteResult};
use crate::util::bits::cold_path;

/// Stands for a unit, an empty tuple or an empty struct. As every value takes a byte, the size of a section bounds the
/// work of reading it.
const FILLER: u8 = 0;

/// The binary form of a list of values. A file has the shape, and then the data.
#[derive(Default)]
pub(crate) struct BinaryList {
    pub shape: Vec<u8>,
    pub data: Vec<u8>,
}

/// Replaces the content of `list`, and reuses its memory.
pub(crate) fn write(
    values: impl Iterator<Item: Serialize> + Clone,
    list: &mut BinaryList,
) -> WriteResult {
    write_list(list, &mut |shape, output| {
        for value in values.clone() {
            value.serialize(ValueWriter {
                shape,
                output,
                depth: 0,
            })?;
        }
        Ok(())
    })
}

/// The part of [`write`] that is the same for every type.
fn write_list(
    list: &mut BinaryList,
    write_values: &mut dyn FnMut(&mut ValueShape, &mut Output) -> WriteResult,
) -> WriteResult {
    let mut shape = ValueShape::default();
    let mut output = Output {
        bytes: std::mem::take(&mut list.data),
        is_stale: false,
        text: String::new(),
    };
    output.bytes.clear();
    write_values(&mut shape, &mut output)?;
    if output.is_stale {
        // The shape is complete now, so the second attempt cannot change it.
        output.bytes.clear();
        output.is_stale = false;
        write_values(&mut shape, &mut output)?;
    }
    if output.is_stale {
        return Err(WriteError::custom("it is serialised differently each time"));
    }
    list.data = output.bytes;
    if shape.is_unit() {
        list.data.clear();
    }
    list.shape.clear();
    shape.write(&mut list.shape);
    Ok(())
}

struct Output {
    bytes: Vec<u8>,
    /// The shape has changed so that earlier values lack a tag or the numbers of their fields.
    is_stale: bool,
    /// A buffer for the values that are written as their `Display`.
    text: String,
}

/// Writes one value at a place that has this shape so far.
struct ValueWriter<'w> {
    shape: &'w mut ValueShape,
    output: &'w mut Output,
    depth: usize,
}

/// Writes the content of a value whose form has been chosen.
struct FormWriter<'w> {
    form: &'w mut Form,
    /// No value has had this form before.
    is_new: bool,
    output: &'w mut Output,
    /// That of the value's parts.
    depth: usize,
}

/// Names from one type are nearly always the same string, so their addresses are compared first.
#[inline(always)]
fn is_same(known: &ShapeName, name: &'static str) -> bool {
    std::ptr::eq(&**known, name) || **known == *name
}

fn new_tuple(len: usize) -> Form {
    Form::Tuple((0..len).map(|_| ValueShape::default()).collect())
}

fn new_struct() -> Form {
    Form::Struct(StructForm {
        fields: Vec::new(),
        is_regular: true,
    })
}

fn new_newtype() -> Form {
    Form::Newtype(ValueShape::default())
}

#[inline(always)]
fn is_tuple(form: &Form, len: usize) -> bool {
    matches!(form, Form::Tuple(elements) if elements.len() == len)
}

#[inline(always)]
fn is_struct(form: &Form) -> bool {
    matches!(form, Form::Struct(_))
}

#[inline(always)]
fn is_newtype(form: &Form) -> bool {
    matches!(form, Form::Newtype(_))
}

/// Finds or adds a form, and writes its tag if it needs one. Returns its position, and whether it is new.
#[inline(never)]
fn search(
    shape: &mut ValueShape,
    output: &mut Output,
    depth: usize,
    is_wanted: &dyn Fn(&Form) -> bool,
    make: &dyn Fn() -> Form,
) -> WriteResult<(usize, bool)> {
    let known = shape.forms.iter().position(is_wanted);
    let position = known.unwrap_or(shape.forms.len());
    if known.is_none() {
        // The parts of a form are one level further down, even if it turns out to have none.
        let form = make();
        if depth >= DEEPEST && !matches!(form, Form::Leaf(_) | Form::None) {
            let cause = format!("the value is nested more than {DEEPEST} deep");
            return Err(WriteError::custom(cause));
        }
        output.is_stale |= !shape.forms.is_empty() && !shape.is_tagged();
        shape.add(form);
    }
    if shape.is_tagged() {
        append(&mut output.bytes, &position);
    }
    Ok((position, known.is_none()))
}

#[cold]
#[inline(never)]
fn search_leaf(shape: &mut ValueShape, output: &mut Output, leaf: Leaf) {
    let is_wanted = |form: &Form| matches!(form, Form::Leaf(known) if *known == leaf);
    search(shape, output, 0, &is_wanted, &|| Form::Leaf(leaf)).expect("a leaf is never too deep");
}

impl<'w> ValueWriter<'w> {
    /// Chooses the form of an option or a variant, which always has a tag.
    #[inline(always)]
    fn choose_tagged(
        self,
        is_wanted: impl Fn(&Form) -> bool,
        make: impl Fn() -> Form,
    ) -> WriteResult<FormWriter<'w>> {
        let (position, is_new) = search(self.shape, self.output, self.depth, &is_wanted, &make)?;
        Ok(self.form_at(position, is_new))
    }

    /// Chooses any other form. It is nearly always the only one at its place, and then it has no tag.
    #[inline(always)]
    fn choose(
        self,
        is_wanted: impl Fn(&Form) -> bool,
        make: impl Fn() -> Form,
    ) -> WriteResult<FormWriter<'w>> {
        match &self.shape.forms[..] {
            [only] if is_wanted(only) => Ok(self.form_at(0, false)),
            _ => {
                cold_path();
                self.choose_tagged(is_wanted, make)
            }
        }
    }

    #[inline(always)]
    fn form_at(self, position: usize, is_new: bool) -> FormWriter<'w> {
        FormWriter {
            form: &mut self.shape.forms[position],
            is_new,
            output: self.output,
            depth: self.depth + 1,
        }
    }

    #[inline(always)]
    fn leaf<T: Serialize + ?Sized>(self, leaf: Leaf, data: &T) -> WriteResult {
        if self.shape.only_leaf != Some(leaf) {
            search_leaf(self.shape, self.output, leaf);
        }
        append(&mut self.output.bytes, data);
        Ok(())
    }

    /// Chooses a variant, and goes on with its content.
    #[inline(always)]
    fn variant(
        self,
        name: &'static str,
        is_content: impl Fn(&Form) -> bool,
        make_content: impl Fn() -> Form,
    ) -> WriteResult<FormWriter<'w>> {
        let is_wanted = |form: &Form| match form {
            Form::Variant(known, content) => is_same(known, name) && is_content(content),
            _ => false,
        };
        let make = || Form::Variant(name.into(), Box::new(make_content()));
        let chosen = self.choose_tagged(is_wanted, make)?;
        let Form::Variant(_, content) = chosen.form else {
            unreachable!("a variant was chosen")
        };
        Ok(FormWriter {
            form: content,
            ..chosen
        })
    }
}

impl<'w> FormWriter<'w> {
    #[inline(always)]
    fn inner<T: Serialize + ?Sized>(self, value: &T) -> WriteResult {
        let (Form::Some(shape) | Form::Newtype(shape)) = self.form else {
            unreachable!("an option or a newtype was chosen")
        };
        value.serialize(ValueWriter {
            shape,
            output: self.output,
            depth: self.depth,
        })
    }

    #[inline(always)]
    fn tuple(self) -> TupleWriter<'w> {
        let Form::Tuple(elements) = self.form else {
            unreachable!("a tuple was chosen")
        };
        if elements.is_empty() {
            self.output.bytes.push(FILLER);
        }
        TupleWriter {
            elements: elements.iter_mut(),
            output: self.output,
            depth: self.depth,
        }
    }

    #[inline(always)]
    fn fields(self) -> StructWriter<'w> {
        let Form::Struct(form) = self.form else {
            unreachable!("a struct was chosen")
        };
        StructWriter {
            form,
            is_new: self.is_new,
            count: 0,
            output: self.output,
            depth: self.depth,
        }
    }

    fn collection(self, len: Option<usize>) -> CollectionWriter<'w> {
        let announced = len.unwrap_or(0);
        let start = self.output.bytes.len();
        append(&mut self.output.bytes, &announced);
        CollectionWriter {
            length_at: start..self.output.bytes.len(),
            announced,
            count: 0,
            chosen: self,
        }
    }
}

macro_rules! leaves {
    ($($method:ident($Type:ty) => $Leaf:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, data: $Type) -> WriteResult {
            self.leaf(Leaf::$Leaf, &data)
        }
    )*};
}

impl<'w> Serializer for ValueWriter<'w> {
    type Ok = ();
    type Error = WriteError;
    type SerializeSeq = CollectionWriter<'w>;
    type SerializeMap = CollectionWriter<'w>;
    type SerializeTuple = TupleWriter<'w>;
    type SerializeTupleStruct = TupleWriter<'w>;
    type SerializeTupleVariant = TupleWriter<'w>;
    type SerializeStruct = StructWriter<'w>;
    type SerializeStructVariant = StructWriter<'w>;

    leaves! {
        serialize_bool(bool) => Bool,
        serialize_i8(i8) => I8,
        serialize_i16(i16) => I16,
        serialize_i32(i32) => I32,
        serialize_i64(i64) => I64,
        serialize_i128(i128) => I128,
        serialize_u8(u8) => U8,
        serialize_u16(u16) => U16,
        serialize_u32(u32) => U32,
        serialize_u64(u64) => U64,
        serialize_u128(u128) => U128,
        serialize_f32(f32) => F32,
        serialize_f64(f64) => F64,
        serialize_char(char) => Char,
        serialize_str(&str) => Str,
        serialize_bytes(&[u8]) => Bytes,
    }

    #[inline(always)]
    fn serialize_unit(self) -> WriteResult {
        self.leaf(Leaf::Unit, &FILLER)
    }

    fn serialize_unit_struct(self, _: &'static str) -> WriteResult {
        self.serialize_unit()
    }

    fn serialize_none(self) -> WriteResult {
        self.choose_tagged(|form| matches!(form, Form::None), || Form::None)?;
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> WriteResult {
        let is_some = |form: &Form| matches!(form, Form::Some(_));
        let chosen = self.choose_tagged(is_some, || Form::Some(ValueShape::default()))?;
        chosen.inner(value)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> WriteResult {
        self.choose(is_newtype, new_newtype)?.inner(value)
    }

    #[inline(always)]
    fn serialize_tuple(self, len: usize) -> WriteResult<TupleWriter<'w>> {
        let chosen = self.choose(move |form| is_tuple(form, len), move || new_tuple(len))?;
        Ok(chosen.tuple())
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> WriteResult<TupleWriter<'w>> {
        self.serialize_tuple(len)
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, _: usize) -> WriteResult<StructWriter<'w>> {
        Ok(self.choose(is_struct, new_struct)?.fields())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> WriteResult {
        let is_unit = |form: &Form| matches!(form, Form::Leaf(_));
        self.variant(name, is_unit, || Form::Leaf(Leaf::Unit))?;
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> WriteResult {
        self.variant(name, is_newtype, new_newtype)?.inner(value)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> WriteResult<TupleWriter<'w>> {
        let chosen = self.variant(name, |form| is_tuple(form, len), || new_tuple(len))?;
        Ok(chosen.tuple())
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> WriteResult<StructWriter<'w>> {
        Ok(self.variant(name, is_struct, new_struct)?.fields())
    }

    fn serialize_seq(self, len: Option<usize>) -> WriteResult<CollectionWriter<'w>> {
        let is_seq = |form: &Form| matches!(form, Form::Seq(_));
        let chosen = self.choose(is_seq, || Form::Seq(ValueShape::default()))?;
        Ok(chosen.collection(len))
    }

    fn serialize_map(self, len: Option<usize>) -> WriteResult<CollectionWriter<'w>> {
        let is_map = |form: &Form| matches!(form, Form::Map(..));
        let chosen = self.choose(is_map, || {
            Form::Map(ValueShape::default(), ValueShape::default())
        })?;
        Ok(chosen.collection(len))
    }

    // serde would make a `String` for each handle.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> WriteResult {
        let mut text = std::mem::take(&mut self.output.text);
        text.clear();
        write!(text, "{value}").map_err(WriteError::custom)?;
        let output = &mut *self.output;
        ValueWriter { output, ..self }.serialize_str(&text)?;
        self.output.text = text;
        Ok(())
    }

    // A type must give the data that it gives to text, so that either form can be read by the rules of text. serde
    // also takes all that it buffers for `flatten`, `tag` and `untagged` to be readable.
    fn is_human_readable(&self) -> bool {
        true
    }
}

struct TupleWriter<'w> {
    elements: std::slice::IterMut<'w, ValueShape>,
    output: &'w mut Output,
    depth: usize,
}

#[cold]
fn wrong_tuple_length() -> WriteError {
    WriteError::custom("its `Serialize` gives a tuple another length than it announces")
}

macro_rules! tuple_writers {
    ($($Trait:ident::$method:ident)*) => {$(
        impl ser::$Trait for TupleWriter<'_> {
            type Ok = ();
            type Error = WriteError;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
                value.serialize(self.next_element()?)
            }

            #[inline(always)]
            fn end(self) -> WriteResult {
                self.finish()
            }
        }
    )*};
}

tuple_writers! {
    SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field
    SerializeTupleVariant::serialize_field
}

impl TupleWriter<'_> {
    #[inline(always)]
    fn next_element(&mut self) -> WriteResult<ValueWriter<'_>> {
        Ok(ValueWriter {
            shape: self.elements.next().ok_or_else(wrong_tuple_length)?,
            output: self.output,
            depth: self.depth,
        })
    }

    #[inline(always)]
    fn finish(self) -> WriteResult {
        if self.elements.len() > 0 {
            return Err(wrong_tuple_length());
        }
        Ok(())
    }
}

struct StructWriter<'w> {
    form: &'w mut StructForm,
    /// This is the first struct at its place, so its fields set the order.
    is_new: bool,
    /// How many fields have been written.
    count: usize,
    output: &'w mut Output,
    depth: usize,
}

macro_rules! struct_writers {
    ($($Trait:ident)*) => {$(
        impl ser::$Trait for StructWriter<'_> {
            type Ok = ();
            type Error = WriteError;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> WriteResult {
                value.serialize(self.next_field(name))
            }

            #[inline(always)]
            fn end(self) -> WriteResult {
                self.finish();
                Ok(())
            }
        }
    )*};
}

struct_writers!(SerializeStruct SerializeStructVariant);

impl StructWriter<'_> {
    #[inline(always)]
    fn next_field(&mut self, name: &'static str) -> ValueWriter<'_> {
        let position = match self.form.fields.get(self.count) {
            Some((expected, _)) if self.form.is_regular && is_same(expected, name) => self.count,
            _ => self.find_field(name),
        };
        self.count += 1;
        ValueWriter {
            shape: &mut self.form.fields[position].1,
            output: self.output,
            depth: self.depth,
        }
    }

    /// Finds or adds a field that is not simply the next of a regular struct.
    #[inline(never)]
    fn find_field(&mut self, name: &'static str) -> usize {
        let fields = &mut self.form.fields;
        let known = fields.iter().position(|(known, _)| is_same(known, name));
        let position = known.filter(|_| !self.is_new).unwrap_or(fields.len());
        if position == fields.len() {
            fields.push((name.into(), ValueShape::default()));
        }
        if !self.is_new {
            self.make_irregular();
            append(&mut self.output.bytes, &(position + 1));
        }
        position
    }

    fn make_irregular(&mut self) {
        self.output.is_stale |= self.form.is_regular;
        self.form.is_regular = false;
    }

    #[inline(always)]
    fn finish(mut self) {
        if self.count != self.form.fields.len() {
            self.make_irregular();
        }
        // Zero is also the number that ends the fields of an irregular struct.
        if !self.form.is_regular || self.count == 0 {
            self.output.bytes.push(FILLER);
        }
    }
}

struct CollectionWriter<'w> {
    chosen: FormWriter<'w>,
    /// Where the announced length stands in the output.
    length_at: std::ops::Range<usize>,
    announced: usize,
    count: usize,
}

impl CollectionWriter<'_> {
    /// The writer for an element of a sequence, or for a key or a value of a map.
    #[inline(always)]
    fn part(&mut self, is_map_value: bool) -> ValueWriter<'_> {
        let shape = match &mut *self.chosen.form {
            Form::Map(_, value) if is_map_value => value,
            Form::Map(shape, _) | Form::Seq(shape) => shape,
            _ => unreachable!("a sequence or a map was chosen"),
        };
        ValueWriter {
            shape,
            output: self.chosen.output,
            depth: self.chosen.depth,
        }
    }

    /// Corrects the length if the collection did not know it ahead, as a struct with `flatten` does not.
    fn finish(self) -> WriteResult {
        if self.count != self.announced {
            let mut length = Vec::new();
            append(&mut length, &self.count);
            self.chosen.output.bytes.splice(self.length_at, length);
        }
        Ok(())
    }
}

impl ser::SerializeSeq for CollectionWriter<'_> {
    type Ok = ();
    type Error = WriteError;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        self.count += 1;
        value.serialize(self.part(false))
    }

    fn end(self) -> WriteResult {
        self.finish()
    }
}

impl ser::SerializeMap for CollectionWriter<'_> {
    type Ok = ();
    type Error = WriteError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> WriteResult {
        self.count += 1;
        key.serialize(self.part(false))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        value.serialize(self.part(true))
    }

    fn end(self) -> WriteResult {
        self.finish()
    }
}
