//! The components and loop bodies that every library shares.

use crate::random::mix;

/// A value's contribution to a world's checksum.
pub trait Digest {
    fn digest(&self) -> u64;
}

fn digest_words(name: &str, words: impl IntoIterator<Item = u32>) -> u64 {
    let words = name.bytes().map(u32::from).chain(words);
    words.fold(0, |hash, word| mix(hash ^ u64::from(word)))
}

macro_rules! components {
    ($($Name:ident $(($ty:ty))?: |$this:pat_param| $words:expr;)*) => {$(
        #[derive(Clone, Copy, Default, ecs::Component, bevy_ecs::component::Component)]
        pub struct $Name $((pub $ty))?;

        impl specs::Component for $Name {
            type Storage = specs_storage!($($ty)?);
        }

        impl Digest for $Name {
            fn digest(&self) -> u64 {
                let $this = self;
                digest_words(stringify!($Name), $words)
            }
        }
    )*};
}

macro_rules! specs_storage {
    () => { specs::NullStorage<Self> };
    ($ty:ty) => { specs::VecStorage<Self> };
}

components! {
    Position([f32; 3]): |this| this.0.map(f32::to_bits);
    Velocity([f32; 3]): |this| this.0.map(f32::to_bits);
    Rotation([f32; 3]): |this| this.0.map(f32::to_bits);
    Transform([f32; 16]): |this| this.0.map(f32::to_bits);
    Data(f32): |this| [this.0.to_bits()];
    Health(i32): |this| [this.0 as u32];
    Lifetime(u32): |this| [this.0];
    Burning(u32): |this| [this.0];
    Frozen: |_| [];
    Tag: |_| [];
}

#[derive(Clone, Copy, Default, ecs::TagComponent, bevy_ecs::component::Component)]
pub struct Marker<const N: usize>;

impl<const N: usize> specs::Component for Marker<N> {
    type Storage = specs::NullStorage<Self>;
}

/// Calls a macro with each of the 26 marker numbers.
macro_rules! each_marker {
    ($each:ident) => { each_marker!($each: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25) };
    ($each:ident: $($n:literal)*) => { $($each!($n);)* };
}
pub(crate) use each_marker;

#[inline(always)]
pub fn position(id: u32) -> Position {
    Position([id as f32, 1.0, (id & 255) as f32])
}

#[inline(always)]
pub fn velocity(id: u32) -> Velocity {
    Velocity([1.0, (id & 3) as f32, -1.0])
}

#[inline(always)]
pub fn rotation(id: u32) -> Rotation {
    Rotation([0.0, 0.0, (id & 7) as f32])
}

#[inline(always)]
pub fn transform(id: u32) -> Transform {
    let x = id as f32;
    Transform([
        1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., x, 0., 0., 1.,
    ])
}

#[inline(always)]
pub fn health(id: u32) -> Health {
    Health(100 + (id & 63) as i32)
}

pub fn lifetime(id: u32) -> Lifetime {
    Lifetime(1 + (mix(u64::from(id)) % 20) as u32)
}

#[inline(always)]
pub fn body(id: u32) -> (Transform, Position, Rotation, Velocity) {
    (transform(id), position(id), rotation(id), velocity(id))
}

#[inline(always)]
pub fn fresh_bullet(id: u32) -> (Position, Velocity, Lifetime) {
    (position(id), velocity(id), Lifetime(20))
}

/// A set of components, by their initials. `L` is `Lifetime`.
#[derive(Clone, Copy)]
#[allow(clippy::upper_case_acronyms)]
pub enum Kind {
    P,
    PV,
    PR,
    PH,
    PT,
    PVR,
    PRH,
    PTR,
    PVRH,
    PVL,
}

/// Evaluates `$spawn` with `$bundle` bound to the kind's components as a tuple.
macro_rules! with_bundle {
    ($kind:expr, $id:expr, |$bundle:ident| $spawn:expr) => {
        with_bundle!($kind, $id, $bundle, $spawn;
            P: position; PV: position velocity; PR: position rotation; PH: position health;
            PT: position transform; PVR: position velocity rotation; PRH: position rotation health;
            PTR: position transform rotation; PVRH: position velocity rotation health;
            PVL: position velocity lifetime;)
    };
    ($kind:expr, $id:expr, $bundle:ident, $spawn:expr; $($Kind:ident: $($make:ident)+;)+) => {
        match $kind {
            $(Kind::$Kind => {
                let $bundle = ($($make($id),)+);
                $spawn
            })+
        }
    };
}
pub(crate) use with_bundle;

/// Sums `$sum!(Type)` over the shared components that are not toggled.
macro_rules! sum_of_plain {
    ($sum:ident) => {
        total([
            $sum!(Position),
            $sum!(Velocity),
            $sum!(Rotation),
            $sum!(Transform),
            $sum!(Data),
            $sum!(Health),
            $sum!(Lifetime),
            $sum!(Frozen),
        ])
    };
}
pub(crate) use sum_of_plain;

/// A sum, so that order doesn't matter.
pub fn total(digests: impl IntoIterator<Item = u64>) -> u64 {
    digests.into_iter().fold(0, u64::wrapping_add)
}

#[inline(always)]
pub fn step(position: &mut Position, velocity: &Velocity) {
    position.0[0] += velocity.0[0];
    position.0[1] += velocity.0[1];
    position.0[2] += velocity.0[2];
}

#[inline(always)]
pub fn heavy(position: &mut Position, velocity: &Velocity) {
    position.0[0] = grind(position.0[0], velocity.0[1]);
}

#[inline(always)]
pub fn grind(a: f32, b: f32) -> f32 {
    let seed = u64::from(a.to_bits()) << 32 | u64::from(b.to_bits());
    ((0..32).fold(seed, |z, round| mix(z.wrapping_add(round))) >> 40) as f32
}

/// What `random_get` adds up.
#[inline(always)]
pub fn reading(position: Option<&Position>) -> u64 {
    position.map_or(1 << 40, |position| u64::from(position.0[0].to_bits()))
}

/// Says whether the bullet has expired.
#[inline(always)]
pub fn age(lifetime: &mut Lifetime) -> bool {
    lifetime.0 -= 1;
    lifetime.0 == 0
}

/// Says whether the fire is out.
#[inline(always)]
pub fn burn(health: &mut Health, burning: &mut Burning) -> bool {
    health.0 -= 1;
    burning.0 -= 1;
    burning.0 == 0
}
