//! The ways to write a loop in aspect-ecs, so that one system can be compiled in each.

pub const FOR: u8 = 0;
pub const FOR_EACH: u8 = 1;
pub const ENTITIES: u8 = 2;
pub const LOCATIONS: u8 = 3;
pub const PARALLEL: u8 = 4;

/// Runs `$body` for each match of `$all`, in the given style, but always on one thread.
///
/// `$all` is a tuple of terms. Those that are written come first, then those that are read, and then the filters. If
/// the body needs the entity, `Entities` is the last term.
macro_rules! walk_in_turn {
    ($STYLE:ident, $all:ident, [$($written:ident),*], [$($read:ident),*], $([$entity:ident],)? $body:block) => {
        match $STYLE {
            $crate::style::FOR => {
                for ($($written,)* $($read,)* .., $($entity)?) in $all.iter_mut() $body
            }
            $crate::style::ENTITIES => {
                for entity in $all.entities() {
                    let ($($written,)* $($read,)* ..) = &mut $all;
                    $(let $written = &mut $written[entity];)*
                    $(let $read = &$read[entity];)*
                    $(let $entity = entity;)?
                    $body
                }
            }
            $crate::style::LOCATIONS => {
                for location in $all.locations() {
                    let ($($written,)* $($read,)* ..) = &mut $all;
                    $(let $written = &mut $written[location];)*
                    $(let $read = &$read[location];)*
                    $(let $entity = location.entity();)?
                    $body
                }
            }
            _ => $all.for_each(|($($written,)* $($read,)* .., $($entity)?)| $body),
        }
    };
}
pub(crate) use walk_in_turn;

/// As [`walk_in_turn`], for a body that can run on several threads.
macro_rules! walk {
    ($STYLE:ident, $all:ident, [$($written:ident),*], [$($read:ident),*], $body:block) => {
        if $STYLE == $crate::style::PARALLEL {
            $all.par_for_each(|($($written,)* $($read,)* ..)| $body);
        } else {
            $crate::style::walk_in_turn!($STYLE, $all, [$($written),*], [$($read),*], $body);
        }
    };
}
pub(crate) use walk;

/// As [`walk`], for a body that needs the entity and queues commands.
macro_rules! walk_with {
    ($STYLE:ident, $all:ident, [$($written:ident),*], [$($read:ident),*], $entity:ident, $commands:ident, $body:block) => {
        if $STYLE == $crate::style::PARALLEL {
            $all.par_for_each_with(&mut $commands, |($($written,)* $($read,)* .., $entity), $commands| $body);
        } else {
            $crate::style::walk_in_turn!($STYLE, $all, [$($written),*], [$($read),*], [$entity], $body);
        }
    };
}
pub(crate) use walk_with;
