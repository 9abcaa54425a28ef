//! Operations on whole groups: comparing, filtering, combining and consuming them.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Sub, SubAssign};

use super::{Group, Span, SpanIntoIter};
use crate::entity::Entity;

impl Group {
    /// Keeps only the members for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(Entity) -> bool) {
        for member in Span::from(&*self) {
            if !keep(member) {
                self.remove(member);
            }
        }
    }

    /// Whether every member is also in `other`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # let mut world = World::new();
    /// let [a, b] = [(); 2].map(|()| world.spawn(()));
    /// let one = Group::from_iter([a]);
    /// let both = Group::from_iter([a, b]);
    /// assert!(one.is_subset(&both) && both.is_superset(&one) && one.overlaps(&both));
    /// assert_ne!(one, both);
    /// ```
    pub fn is_subset(&self, other: &Self) -> bool {
        self.len() <= other.len() && self.iter().all(|member| other.contains(member))
    }

    /// Whether every member of `other` is in this group.
    pub fn is_superset(&self, other: &Self) -> bool {
        other.is_subset(self)
    }

    /// Whether the groups share a member.
    pub fn overlaps(&self, other: &Self) -> bool {
        if self.len() > other.len() {
            return other.overlaps(self);
        }
        self.iter().any(|member| other.contains(member))
    }
}

impl IntoIterator for Group {
    type Item = Entity;
    type IntoIter = SpanIntoIter;

    fn into_iter(self) -> Self::IntoIter {
        Span::from(&self).into_iter()
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.is_subset(other)
    }
}

impl Eq for Group {}

/// Adds the members of another group.
impl BitOrAssign<&Self> for Group {
    fn bitor_assign(&mut self, other: &Self) {
        self.extend(other);
    }
}

/// Keeps the members that another group has too.
impl BitAndAssign<&Self> for Group {
    fn bitand_assign(&mut self, other: &Self) {
        self.retain(|member| other.contains(member));
    }
}

/// Removes the members of another group.
impl SubAssign<&Self> for Group {
    fn sub_assign(&mut self, other: &Self) {
        for member in other {
            self.remove(member);
        }
    }
}

/// Keeps what is in exactly one of the two groups.
impl BitXorAssign<&Self> for Group {
    fn bitxor_assign(&mut self, other: &Self) {
        for member in other {
            if !self.remove(member) {
                self.insert(member);
            }
        }
    }
}

/// Adds a method and an operator that give, as a new group, the result of one of the operators above.
///
/// `$what` and `$result` go into the method's documentation and example.
macro_rules! as_new_group {
    (
        $what:literal, $result:literal,
        $method:ident, $Trait:ident::$operator:ident, $sign:tt, $assign:tt
    ) => {
        impl Group {
            #[doc = concat!("The ", $what, ", as a new group.")]
            #[doc = concat!("`&a ", stringify!($sign), " &b` is the same,")]
            #[doc = concat!("and `a ", stringify!($assign), " &b` works in place.")]
            #[doc = concat!(
                "\n```\n",
                "# use ecs::prelude::*;\n",
                "# let mut world = World::new();\n",
                "let [x, y, z] = [(); 3].map(|()| world.spawn(()));\n",
                "let a = Group::from_iter([x, y]);\n",
                "let b = Group::from_iter([y, z]);\n",
                "assert_eq!(a.", stringify!($method), "(&b), Group::from_iter(", $result, "));\n",
                "```"
            )]
            #[must_use]
            pub fn $method(&self, other: &Self) -> Self {
                let mut result = self.clone();
                result $assign other;
                result
            }
        }

        impl $Trait for &Group {
            type Output = Group;

            fn $operator(self, other: Self) -> Group {
                self.$method(other)
            }
        }
    };
}

as_new_group!("members of either group", "[x, y, z]", union, BitOr::bitor, |, |=);
as_new_group!("members of both groups", "[y]", intersection, BitAnd::bitand, &, &=);
as_new_group!("members that `other` lacks", "[x]", difference, Sub::sub, -, -=);
as_new_group!(
    "members of exactly one group", "[x, z]",
    symmetric_difference, BitXor::bitxor, ^, ^=
);
