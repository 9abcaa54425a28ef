//! The components of the mixed game, and what each adds to a checksum.

use crate::random::mix;

/// Stands for the entity in every decision, as handles differ between libraries.
#[derive(Clone, Copy, ecs::Component)]
pub struct Id(pub u32);

/// The number of the frame, which is a resource.
#[derive(Clone, Copy, ecs::Component)]
pub struct Frame(pub u32);

pub trait Digest {
    /// What this value of the entity `id` adds to the world's checksum.
    fn digest(&self, id: &Id) -> u64;
}

fn digest_words(name: &str, id: &Id, words: impl IntoIterator<Item = u32>) -> u64 {
    let words = name.bytes().map(u32::from).chain(words);
    words.fold(u64::from(id.0), |hash, word| mix(hash ^ u64::from(word)))
}

/// The digest of a handle, from the id of the entity that it names, if that is alive.
pub fn digest_target(id: &Id, target: Option<&Id>) -> u64 {
    digest_words("Target", id, target.map(|target| target.0))
}

macro_rules! components {
    ($($Name:ident $(($ty:ty))?: $Derive:ident, |$this:pat_param| $words:expr;)*) => {$(
        #[derive(Clone, Copy, ecs::$Derive)]
        pub struct $Name $((pub $ty))?;

        impl Digest for $Name {
            fn digest(&self, id: &Id) -> u64 {
                let $this = self;
                digest_words(stringify!($Name), id, $words)
            }
        }
    )*};
}

components! {
    Position([f32; 3]): Component, |this| this.0.map(f32::to_bits);
    Velocity([f32; 3]): Component, |this| this.0.map(f32::to_bits);
    Facing([f32; 2]): Component, |this| this.0.map(f32::to_bits);
    Bounds([f32; 4]): Component, |this| this.0.map(f32::to_bits);
    Speed(f32): Component, |this| [this.0.to_bits()];
    Weight(f32): Component, |this| [this.0.to_bits()];
    Animation(f32): Component, |this| [this.0.to_bits()];
    Health(f32): Component, |this| [this.0.to_bits()];
    Energy(f32): Component, |this| [this.0.to_bits()];
    Stock(f32): Component, |this| [this.0.to_bits()];
    Cargo(f32): Component, |this| [this.0.to_bits()];
    Damage(f32): Component, |this| [this.0.to_bits()];
    Glow(f32): Component, |this| [this.0.to_bits()];
    Lifetime(u32): Component, |this| [this.0];
    Service(u32): Component, |this| [this.0];
    Burning(u32): Component, |this| [this.0];
    Stunned: TagComponent, |_| [];
    Elite: TagComponent, |_| [];
}

/// Calls a macro with the names of all the components that have a [`Digest`].
macro_rules! with_components {
    ($each:ident) => {
        $each!(
            Position, Velocity, Facing, Bounds, Speed, Weight, Animation, Health, Energy, Stock,
            Cargo, Damage, Glow, Lifetime, Service, Burning, Stunned, Elite
        )
    };
}
pub(crate) use with_components;
