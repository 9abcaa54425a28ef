//! A component for each storage, with its drops counted.

use std::cell::Cell;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::common::Tree;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
}

/// How many counted values exist on this thread.
pub fn live() -> isize {
    LIVE.get()
}

/// Has no size, so that it can count a zero-sized component too.
#[derive(Serialize, Deserialize)]
#[serde(from = "()", into = "()")]
pub struct Counted(());

impl From<()> for Counted {
    fn from((): ()) -> Self {
        Self::new()
    }
}

impl From<Counted> for () {
    fn from(_: Counted) {}
}

impl Counted {
    fn new() -> Self {
        LIVE.set(LIVE.get() + 1);
        Self(())
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        LIVE.set(LIVE.get() - 1);
    }
}

pub trait Value: Component<Access = ecs::access::Direct> {
    const KIND: usize;
    fn new(value: i32) -> Self;
    fn get(&self) -> i32;
    fn set(&mut self, value: i32) {
        *self = Self::new(value);
    }
}

macro_rules! values {
    ($($kind:literal $id:literal $(#[$attribute:meta])* $Name:ident $fields:tt = |$value:pat_param| $new:expr, |$this:pat_param| $get:expr;)*) => {$(
        $(#[$attribute])*
        #[derive(Serialize, Deserialize)]
        #[component(save)]
        #[meta(id = $id)]
        #[allow(dead_code)]
        pub struct $Name $fields;

        impl Value for $Name {
            const KIND: usize = $kind;
            fn new($value: i32) -> Self {
                $new
            }
            fn get(&self) -> i32 {
                let $this = self;
                $get
            }
        }
    )*};
}

values! {
    0 "plain" #[derive(Component, Clone, Copy)] Plain(i32) = |v| Self(v), |this| this.0;
    1 "owning" #[derive(Component, Clone)] Owning(Box<i32>, Counted) = |v| Self(Box::new(v), Counted::new()), |this| *this.0;
    2 "rare" #[derive(Component, Clone)] #[component(storage = Packed)]
        Rare(Box<i32>, Counted) = |v| Self(Box::new(v), Counted::new()), |this| *this.0;
    3 "custom" #[derive(Component, Clone)] #[component(storage = Tree<Self>)]
        Custom(Box<i32>, Counted) = |v| Self(Box::new(v), Counted::new()), |this| *this.0;
    4 "empty" #[derive(Component, Clone)] Empty(Counted) = |_| Self(Counted::new()), |_| 0;
    5 "tag" #[derive(TagComponent)] Tag() = |_| Self(), |_| 0;
    6 "aligned" #[derive(Component, Clone)] #[repr(align(256))]
        Aligned(i32, Counted) = |v| Self(v, Counted::new()), |this| {
            assert_eq!(std::ptr::from_ref(this).addr() % 256, 0);
            this.0
        };
}

pub const KINDS: usize = 7;

pub fn is_counted(kind: usize) -> bool {
    kind != Plain::KIND && kind != Tag::KIND
}

/// What a component of this kind reads as, once made from `value`.
pub fn stored(kind: usize, value: i32) -> i32 {
    if kind == Empty::KIND || kind == Tag::KIND {
        0
    } else {
        value
    }
}

/// Evaluates `$body` with `$T` as the type of that kind.
macro_rules! with_type {
    ($kind:expr, $T:ident => $body:expr) => {
        with_type!($kind, $T, $body; Plain Owning Rare Custom Empty Tag Aligned)
    };
    ($kind:expr, $T:ident, $body:expr; $($Name:ident)*) => {
        match $kind {
            $(<$Name as Value>::KIND => {
                type $T = $Name;
                $body
            })*
            _ => unreachable!(),
        }
    };
}
pub(crate) use with_type;
