//! Calls to [`Commands`] that another thread has put off, so that they reserve their handles in a fixed order.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use super::Commands;

/// The recorded calls of one closure type, unboxed.
trait CallTrack: Any + Send {
    fn replay_oldest(&mut self, commands: &mut Commands<'_>);
}

impl<C: FnOnce(&mut Commands<'_>) + Send + 'static> CallTrack for VecDeque<C> {
    fn replay_oldest(&mut self, commands: &mut Commands<'_>) {
        if let Some(call) = self.pop_front() {
            call(commands);
        }
    }
}

/// Calls in the order in which they were recorded.
#[derive(Default)]
pub struct CommandRecording {
    tracks: Vec<(TypeId, Box<dyn CallTrack>)>,
    /// The position of each call's track.
    order: Vec<u32>,
}

impl CommandRecording {
    // If this were inlined into the closure of a user's loop, that closure would be too large to inline.
    #[inline(never)]
    pub(super) fn push<C: FnOnce(&mut Commands<'_>) + Send + 'static>(&mut self, call: C) {
        let make = || Box::new(VecDeque::<C>::new()) as _;
        let track = self.next_in(TypeId::of::<C>(), make).downcast_mut();
        let track: &mut VecDeque<C> = track.expect("a track is filed under its type");
        track.push_back(call);
    }

    /// Counts one more call of the type `key`, and returns the track in which the caller must put it.
    fn next_in(&mut self, key: TypeId, make: fn() -> Box<dyn CallTrack>) -> &mut dyn Any {
        let found = self.tracks.iter().position(|(held, _)| *held == key);
        let position = found.unwrap_or_else(|| {
            self.tracks.push((key, make()));
            self.tracks.len() - 1
        });
        self.order.push(position as u32);
        &mut *self.tracks[position].1
    }

    pub(crate) fn replay(mut self, commands: &mut Commands<'_>) {
        for position in self.order {
            self.tracks[position as usize].1.replay_oldest(commands);
        }
    }
}
