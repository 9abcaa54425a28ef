//! The shape of a serialised value: its structure, types and names, without its numbers and texts.

use serde::ser::{self, Serialize, Serializer};

use super::hasher::Unhashable;

type Name = &'static str;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Token {
    /// A value without parts, by the name of its type.
    Leaf(Name),
    /// `Some`, or a newtype.
    Wrapper(Name),
    Tuple(Name),
    Struct(Name),
    Field(Name),
    /// A field that `skip_serializing_if` has left out.
    Skipped(Name),
    Variant(u32, Name),
    /// A sequence or a map, with its length.
    Collection(usize),
    /// The name of a field that `flatten` has turned into the key of a map.
    Key(String),
}

/// A tree as a list, with each token before its children. It has their depths.
#[derive(Default)]
pub(crate) struct Shape {
    pub nodes: Vec<(usize, Token)>,
    /// How many fields and elements of tuples there are, in all elements of collections.
    pub fields: usize,
    /// A collection lists every element, and not only one of neighbours with equal shapes.
    pub keeps_repeats: bool,
}

impl Shape {
    /// Makes this the shape of `value`, in the text form or the binary one.
    pub fn trace(&mut self, value: &dyn erased_serde::Serialize, is_text: bool) -> Done {
        self.nodes.clear();
        self.fields = 0;
        value.serialize(Tracer {
            shape: self,
            depth: 0,
            is_text,
            is_key: false,
        })
    }

    /// Whether another value of the type could have another shape.
    pub fn may_vary(&self) -> bool {
        use Token::{Collection, Leaf, Skipped, Variant, Wrapper};
        let varies = |token: &Token| {
            matches!(
                token,
                Leaf("None") | Wrapper("Some") | Skipped(_) | Variant(..) | Collection(_)
            )
        };
        self.nodes.iter().any(|(_, token)| varies(token))
    }

    /// The first place where two shapes differ. A collection may have its elements in any order, or
    /// another number of them, which only the type's own `Deserialize` can have decided.
    pub fn difference(&self, other: &Self) -> Option<[Option<Token>; 2]> {
        if self.nodes == other.nodes {
            return None;
        }
        first_difference(&Tree::forest(&self.nodes), &Tree::forest(&other.nodes))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Tree<'s>(&'s Token, Vec<Tree<'s>>);

impl<'s> Tree<'s> {
    fn forest(mut nodes: &'s [(usize, Token)]) -> Vec<Self> {
        let mut trees = Vec::new();
        while let [(depth, token), rest @ ..] = nodes {
            let below = rest.iter().take_while(|(other, _)| other > depth).count();
            let mut children = Self::forest(&rest[..below]);
            if let Token::Collection(_) = token {
                children.sort_unstable();
            }
            trees.push(Self(token, children));
            nodes = &rest[below..];
        }
        trees
    }
}

fn first_difference(ours: &[Tree<'_>], theirs: &[Tree<'_>]) -> Option<[Option<Token>; 2]> {
    (0..ours.len().max(theirs.len())).find_map(|at| match (ours.get(at), theirs.get(at)) {
        (Some(a), Some(b)) if a.0 == b.0 => first_difference(&a.1, &b.1),
        (Some(Tree(Token::Collection(_), _)), Some(Tree(Token::Collection(_), _))) => None,
        (a, b) => Some([a, b].map(|tree| Some(tree?.0.clone()))),
    })
}

type Done = Result<(), Unhashable>;

struct Tracer<'s> {
    shape: &'s mut Shape,
    depth: usize,
    is_text: bool,
    /// A string here is the name of a flattened field.
    is_key: bool,
}

impl<'s> Tracer<'s> {
    /// Adds a token, and goes on among its children.
    fn open(mut self, token: Token) -> Self {
        self.shape.nodes.push((self.depth, token));
        (self.depth, self.is_key) = (self.depth + 1, false);
        self
    }

    fn leaf(self, name: Name) -> Done {
        self.open(Token::Leaf(name));
        Ok(())
    }

    fn again(&mut self) -> Tracer<'_> {
        Tracer {
            shape: self.shape,
            ..*self
        }
    }

    fn collection(self, is_flattened: bool) -> Collection<'s> {
        let head = self.shape.nodes.len();
        Collection {
            head,
            previous: head + 1,
            current: head + 1,
            is_flattened,
            tracer: self.open(Token::Collection(0)),
        }
    }
}

macro_rules! leaves {
    ($($method:ident: $Type:ty),*) => {$(
        fn $method(self, _: $Type) -> Done {
            self.leaf(stringify!($Type))
        }
    )*};
}

impl<'s> Serializer for Tracer<'s> {
    type Ok = ();
    type Error = Unhashable;
    type SerializeSeq = Collection<'s>;
    type SerializeMap = Collection<'s>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128,
        serialize_f32: f32, serialize_f64: f64, serialize_bool: bool, serialize_char: char, serialize_bytes: &[u8]
    }

    fn serialize_str(self, text: &str) -> Done {
        match self.is_key {
            true => _ = self.open(Token::Key(text.to_owned())),
            false => self.leaf("String")?,
        }
        Ok(())
    }

    fn serialize_none(self) -> Done {
        self.leaf("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.serialize_newtype_struct("Some", value)
    }

    fn serialize_unit(self) -> Done {
        self.leaf("()")
    }

    fn serialize_unit_struct(self, name: Name) -> Done {
        self.leaf(name)
    }

    fn serialize_unit_variant(self, _: Name, position: u32, name: Name) -> Done {
        self.open(Token::Variant(position, name));
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Done {
        value.serialize(self.open(Token::Wrapper(name)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        position: u32,
        name: Name,
        value: &T,
    ) -> Done {
        value.serialize(self.open(Token::Variant(position, name)))
    }

    fn serialize_tuple(self, len: usize) -> Result<Self, Unhashable> {
        self.serialize_tuple_struct("(..)", len)
    }

    fn serialize_tuple_struct(self, name: Name, _: usize) -> Result<Self, Unhashable> {
        Ok(self.open(Token::Tuple(name)))
    }

    fn serialize_struct(self, name: Name, _: usize) -> Result<Self, Unhashable> {
        Ok(self.open(Token::Struct(name)))
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        position: u32,
        name: Name,
        len: usize,
    ) -> Result<Self, Unhashable> {
        self.open(Token::Variant(position, name))
            .serialize_tuple(len)
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        position: u32,
        name: Name,
        len: usize,
    ) -> Result<Self, Unhashable> {
        self.open(Token::Variant(position, name))
            .serialize_struct(name, len)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Collection<'s>, Unhashable> {
        Ok(self.collection(false))
    }

    // A real map knows its length.
    fn serialize_map(self, len: Option<usize>) -> Result<Collection<'s>, Unhashable> {
        Ok(self.collection(len.is_none()))
    }

    fn is_human_readable(&self) -> bool {
        self.is_text
    }
}

macro_rules! fields {
    ($($Trait:ident::$method:ident($($name:ident)?)),*) => {$(
        impl ser::$Trait for Tracer<'_> {
            type Ok = ();
            type Error = Unhashable;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Done {
                self.shape.fields += 1;
                value.serialize(self.again()$(.open(Token::Field($name)))?)
            }

            $(
                fn skip_field(&mut self, $name: Name) -> Done {
                    self.again().open(Token::Skipped($name));
                    Ok(())
                }
            )?

            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name)
}

struct Collection<'s> {
    tracer: Tracer<'s>,
    /// Where its own token, the last element that it lists, and the next one begin.
    head: usize,
    previous: usize,
    current: usize,
    is_flattened: bool,
}

impl Collection<'_> {
    /// Counts the element that has just been traced, and keeps it if its shape is new.
    fn end_element(&mut self) -> Done {
        let Shape {
            nodes,
            keeps_repeats,
            ..
        } = self.tracer.shape;
        if let Token::Collection(len) = &mut nodes[self.head].1 {
            *len += 1;
        }
        match !*keeps_repeats && nodes[self.previous..self.current] == nodes[self.current..] {
            true => nodes.truncate(self.current),
            false => (self.previous, self.current) = (self.current, nodes.len()),
        }
        Ok(())
    }
}

impl ser::SerializeSeq for Collection<'_> {
    type Ok = ();
    type Error = Unhashable;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(self.tracer.again())?;
        self.end_element()
    }

    fn end(self) -> Done {
        Ok(())
    }
}

impl ser::SerializeMap for Collection<'_> {
    type Ok = ();
    type Error = Unhashable;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        let entry = self.tracer.again().open(Token::Tuple("(..)"));
        key.serialize(Tracer {
            is_key: self.is_flattened,
            ..entry
        })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        let depth = self.tracer.depth + 1;
        value.serialize(Tracer {
            depth,
            ..self.tracer.again()
        })?;
        self.end_element()
    }

    // Flattened fields are the struct's own, so one more or less is another structure.
    fn end(self) -> Done {
        if self.is_flattened {
            self.tracer.shape.nodes[self.head].1 = Token::Collection(0);
        }
        Ok(())
    }
}
