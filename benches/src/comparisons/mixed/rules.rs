//! The loop bodies of the mixed game, which every library shares.
//!
//! No result depends on the order of a loop, or on the value of a handle.

use super::components::*;
use super::population::{Birth, Kind, RELOAD};

/// Each status comes to an entity once in so many frames.
const STATUS_PERIOD: u32 = 256;
const STUN_FRAMES: u32 = 16;
pub const FRESH_FIRE: Burning = Burning(12);

#[inline(always)]
pub fn steer(velocity: &mut Velocity, position: &Position, speed: &Speed, goal: &Position) {
    let [x, y, z] = [0, 1, 2].map(|axis| goal.0[axis] - position.0[axis]);
    let scale = speed.0 / (x * x + y * y + z * z + 1.0).sqrt();
    velocity.0 = [x * scale, y * scale, z * scale];
}

#[inline(always)]
pub fn fall(velocity: &mut Velocity, weight: &Weight) {
    velocity.0[2] -= weight.0;
}

#[inline(always)]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    for axis in 0..3 {
        position.0[axis] += velocity.0[axis] * 0.25;
    }
}

/// The bias keeps a facing from decaying to subnormal floats, which are slow.
#[inline(always)]
pub fn face(facing: &mut Facing, velocity: &Velocity) {
    for axis in 0..2 {
        facing.0[axis] = facing.0[axis] * 0.75 + velocity.0[axis] * 0.25 + 0.001;
    }
}

#[inline(always)]
pub fn bound(bounds: &mut Bounds, position: &Position) {
    let [x, y, _] = position.0;
    bounds.0 = [x - 0.5, y - 0.5, x + 0.5, y + 0.5];
}

#[inline(always)]
pub fn animate(animation: &mut Animation) {
    let next = animation.0 + 0.02;
    animation.0 = if next < 1.0 { next } else { next - 1.0 };
}

#[inline(always)]
pub fn heal(health: &mut Health) {
    health.0 = (health.0 + 0.3).clamp(0.0, 100.0);
}

#[inline(always)]
pub fn tire(energy: &mut Energy, velocity: &Velocity) {
    let effort = velocity.0[0].abs() + velocity.0[1].abs();
    energy.0 = (energy.0 + 0.05 - effort * 0.1).clamp(1.0, 100.0);
}

#[inline(always)]
pub fn rally(energy: &mut Energy) {
    energy.0 += 0.5;
}

#[inline(always)]
pub fn produce(stock: &mut Stock, health: &Health) {
    stock.0 = stock.0 * 0.99 + health.0 * 0.01 + 0.1;
}

#[inline(always)]
pub fn gather(cargo: &mut Cargo, stock: &Stock) {
    cargo.0 = cargo.0 * 0.9 + stock.0 * 0.1;
}

/// Every bullet does the same damage, so the order of the hits on one victim does not affect the rounding.
#[inline(always)]
pub fn strike(health: &mut Health, damage: &Damage) {
    health.0 -= damage.0;
}

/// A spark may outlive the soldier that it came from.
#[inline(always)]
pub fn shine(glow: &mut Glow, source: Option<&Energy>) {
    glow.0 = glow.0 * 0.8 + source.map_or(0.0, |energy| energy.0 * 0.01);
}

#[inline(always)]
pub fn is_stunned_now(id: &Id, frame: Frame) -> bool {
    id.0.wrapping_add(frame.0).is_multiple_of(STATUS_PERIOD)
}

#[inline(always)]
pub fn wakes_now(id: &Id, frame: Frame) -> bool {
    id.0.wrapping_add(frame.0) % STATUS_PERIOD == STUN_FRAMES
}

#[inline(always)]
pub fn ignites_now(id: &Id, frame: Frame) -> bool {
    ((id.0 >> 16) + frame.0).is_multiple_of(STATUS_PERIOD)
}

/// Gives whether the fire has gone out.
#[inline(always)]
pub fn burn(health: &mut Health, burning: &mut Burning) -> bool {
    health.0 -= 1.5;
    count_down(&mut burning.0)
}

/// Gives whether the time is up.
#[inline(always)]
pub fn count_down(frames: &mut u32) -> bool {
    *frames -= 1;
    *frames == 0
}

#[inline(always)]
pub fn fires_now(id: &Id, frame: Frame) -> bool {
    ((id.0 >> 4) + frame.0).is_multiple_of(RELOAD)
}

/// A bullet that goes for the soldier's target, and a spark that refers to the soldier.
#[inline(always)]
pub fn shot<E>(id: &Id, frame: Frame, position: &Position, soldier: E, target: E) -> [Birth<E>; 2] {
    [
        Birth::new(Kind::Bullet, id, frame, position, target),
        Birth::new(Kind::Spark, id, frame, position, soldier),
    ]
}

/// The soldier who takes over from one whose service is up.
#[inline(always)]
pub fn recruit<E>(id: &Id, frame: Frame, position: &Position, target: E) -> Birth<E> {
    Birth::new(Kind::Soldier, id, frame, position, target)
}

/// One library's game.
pub trait Player {
    fn frame(&mut self);
    /// The same for the same entities and values, in any order.
    fn checksum(&mut self) -> u64;
}
