//! The `Draw` process. It only reads, so it can run however often the screen wants.

use ecs::prelude::*;
use ecs_net::{ClientId, Owner};
use macroquad::prelude::*;

use super::overlay::centred;
use crate::Rules;
use crate::combat::PLAYER_RADIUS;
use crate::components::*;
use crate::waves::Wave;

const ALLY: Color = Color::new(0.38, 0.69, 1.0, 1.0);

/// Lend it a [`Viewer`].
#[derive(Process)]
pub struct Draw;

/// Who is looking. In a game for one, neither the player nor the ship has an id.
pub struct Viewer(pub Option<ClientId>);

impl Viewer {
    fn is(&self, owner: Option<&Owner>) -> bool {
        self.0 == owner.map(|owner| owner.0)
    }
}

pub struct Drawing;

impl Module for Drawing {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        let systems = (floor, streaks, enemies, ships, hud, health);
        let group = SystemGroup::new("drawing").add_systems(systems);
        builder.add_system(group.on::<Draw>().layer(Layer::POST_END))
    }
}

/// The game and the inspector share the colours of the metadata.
pub(super) fn colour_of<T: Meta>() -> Color {
    let [red, green, blue] = T::meta().color().to_rgb();
    Color::from_rgba(red, green, blue, 255)
}

fn floor(rules: Injected<Rules>) {
    clear_background(Color::from_hex(0x10131a));
    let line = Color::from_hex(0x1a1f2b);
    (0..rules.arena.x as u32)
        .step_by(48)
        .for_each(|x| draw_rectangle(x as f32, 0.0, 1.0, rules.arena.y, line));
    (0..rules.arena.y as u32)
        .step_by(48)
        .for_each(|y| draw_rectangle(0.0, y as f32, rules.arena.x, 1.0, line));
}

#[derive(Aspect)]
#[aspect(any(Bullet, Spark))]
struct Streaks<'w> {
    position: Inc<&'w Position>,
    velocity: Inc<&'w Velocity>,
    /// A client is not told this of other players' bullets.
    lifetime: Opt<&'w Lifetime>,
    spark: Opt<&'w Spark>,
}

fn streaks(streaks: Streaks) {
    for streak in &streaks {
        let colour = if streak.spark.is_some() {
            colour_of::<Spark>()
        } else {
            colour_of::<Bullet>()
        };
        let fade = |lifetime: &Lifetime| (lifetime.0 as f32 / 15.0).min(1.0);
        let alpha = streak.lifetime.map_or(1.0, fade);
        let (head, tail) = (
            streak.position.0,
            streak.position.0 - streak.velocity.0 * 1.6,
        );
        draw_line(
            head.x,
            head.y,
            tail.x,
            tail.y,
            2.5,
            colour.with_alpha(alpha),
        );
    }
}

fn outlined(at: Vec2, sides: u8, radius: f32, facing: Vec2, colour: Color) {
    let degrees = facing.to_angle().to_degrees();
    draw_poly(at.x, at.y, sides, radius, degrees, colour.with_alpha(0.25));
    draw_poly_lines(at.x, at.y, sides, radius, degrees, 2.0, colour);
}

fn enemies(mut enemies: (Enemies, Inc<&Velocity>)) {
    enemies.for_each(|(row, velocity)| {
        outlined(
            row.position.0,
            (row.enemy.radius / 4.0) as u8 + 1,
            row.enemy.radius,
            velocity.0,
            colour_of::<Enemy>(),
        )
    });
}

fn ships(ships: Ships, tree: &Links<ChildOf>, viewer: LentRef<Viewer>) {
    for ship in &ships {
        let centre = ship.position.0;
        let turrets = tree.children(ship.entity);
        for &Position(turret) in turrets.filter_map(|child| ships.position.get(child)) {
            let tether = colour_of::<Turret>().with_alpha(0.3);
            draw_line(centre.x, centre.y, turret.x, turret.y, 1.0, tether);
            outlined(turret, 4, 6.0, turret - centre, colour_of::<Turret>());
        }
        let colour = if viewer.is(ship.owner) {
            colour_of::<Player>()
        } else {
            ALLY
        };
        outlined(centre, 24, PLAYER_RADIUS, Vec2::X, colour);
    }
}

/// A client has neither resource until the server has sent it.
fn hud(score: Option<Res<Score>>, wave: Option<Res<Wave>>, rules: Injected<Rules>) {
    if let Some(score) = score {
        let text = format!("SCORE {}", score.0);
        draw_text(text, 16.0, 32.0, 32.0, colour_of::<Score>());
    }
    if let Some(wave) = wave {
        let text = format!("WAVE {}", wave.number);
        centred(&text, vec2(rules.arena.x / 2.0, 32.0), 32, WHITE);
    }
}

fn health(mut ships: (Ships, Inc<&Health>), viewer: LentRef<Viewer>, rules: Injected<Rules>) {
    ships.for_each(|(ship, health)| {
        if !viewer.is(ship.owner) {
            return;
        }
        for n in 0..health.0.min(20) {
            let x = rules.arena.x - 24.0 - n as f32 * 22.0;
            draw_circle(x, 24.0, 8.0, colour_of::<Player>());
        }
    });
}
