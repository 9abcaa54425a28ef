//! Moving entities to other slots, so that those with the same components lie together.

mod buffers;
mod classify;
mod packing;
mod rare;
mod recent;
mod relocation;
mod staying;

pub(super) use buffers::MoveBuffers;
