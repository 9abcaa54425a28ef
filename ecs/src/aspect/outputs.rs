//! Where a parallel loop puts its commands and events.

use crate::world::{CommandRecording, Commands, LoopCommands};

/// What [`par_for_each_with`](crate::Aspect::par_for_each_with) can queue to.
///
/// | Output | The closure gets a `&mut` of |
/// |---|---|
/// | `&mut Commands` | [`LoopCommands`] |
/// | `&mut EventWriter<E>` | [`LoopEvents<E>`](crate::LoopEvents) |
/// | A tuple of up to 16 outputs | A tuple of those |
///
/// A loop with more than one `Commands` stays on one thread, which keeps their calls in order.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot queue to `{Self}`",
    note = "pass `&mut commands`, a `&mut` of an `EventWriter`, or a tuple of those"
)]
pub trait LoopOutput {
    /// What the loop's closure queues to.
    type Sink: LoopSink;

    /// A sink that passes everything straight on to this output.
    #[doc(hidden)]
    fn into_sink(self) -> Self::Sink;
}

/// What the closure of a loop queues to. A loop on one thread has one sink, which is connected to the output. In a
/// shared loop each run of rows has a sink with a buffer, and the buffers are appended to the first kind in order.
///
/// This is not exported, so no other crate can make an output.
pub trait LoopSink {
    /// What a sink that is not connected has gathered.
    type Buffer: Send;

    /// How many of the outputs are `Commands`. Several may share a queue, in which their calls must take turns row by
    /// row. Buffers don't keep that order, so such a loop stays on one thread.
    const COMMANDS: usize = 0;

    /// An empty sink that is not connected.
    fn buffering() -> Self;

    /// Gives up what the sink has gathered.
    fn into_buffer(self) -> Self::Buffer;

    /// Queues all that another sink has gathered.
    fn append(&mut self, buffer: Self::Buffer);
}

/// The sink of a loop without outputs.
impl LoopSink for () {
    type Buffer = ();

    fn buffering() {}

    fn into_buffer(self) {}

    fn append(&mut self, (): ()) {}
}

/// The sink of `par_map`.
impl<T: Send> LoopSink for Vec<T> {
    type Buffer = Self;

    fn buffering() -> Self {
        Self::new()
    }

    fn into_buffer(self) -> Self {
        self
    }

    fn append(&mut self, mut buffer: Self) {
        if self.is_empty() {
            *self = buffer;
        } else {
            Vec::append(self, &mut buffer);
        }
    }
}

impl<'a> LoopOutput for &'a mut Commands<'_> {
    type Sink = LoopCommands<'a>;

    #[inline]
    fn into_sink(self) -> LoopCommands<'a> {
        LoopCommands::new(Some(self.reborrow()))
    }
}

impl LoopSink for LoopCommands<'_> {
    type Buffer = CommandRecording;

    const COMMANDS: usize = 1;

    fn buffering() -> Self {
        Self::new(None)
    }

    fn into_buffer(self) -> CommandRecording {
        self.into_recording()
    }

    fn append(&mut self, buffer: CommandRecording) {
        self.queue(|commands| buffer.replay(commands));
    }
}

macro_rules! tuple_output {
    ($($T:ident $value:ident),+) => {
        impl<$($T: LoopOutput),+> LoopOutput for ($($T,)+) {
            type Sink = ($($T::Sink,)+);

            #[inline]
            fn into_sink(self) -> Self::Sink {
                let ($($value,)+) = self;
                ($($value.into_sink(),)+)
            }
        }

        impl<$($T: LoopSink),+> LoopSink for ($($T,)+) {
            type Buffer = ($($T::Buffer,)+);

            const COMMANDS: usize = 0 $(+ $T::COMMANDS)+;

            fn buffering() -> Self {
                ($($T::buffering(),)+)
            }

            fn into_buffer(self) -> Self::Buffer {
                let ($($value,)+) = self;
                ($($value.into_buffer(),)+)
            }

            #[allow(non_snake_case, reason = "the names of the types serve for the buffers")]
            fn append(&mut self, ($($T,)+): Self::Buffer) {
                let ($($value,)+) = self;
                $($value.append($T);)+
            }
        }
    };
}

for_each_arity!(tuple_output);
