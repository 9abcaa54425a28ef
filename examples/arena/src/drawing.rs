//! The `Draw` process. It only reads, so it can run however often the screen wants.

use arena::Rules;
use arena::combat::PLAYER_RADIUS;
use arena::components::*;
use arena::waves::Wave;
use ecs::prelude::*;
use macroquad::prelude::*;

const HELP: &str = "WASD move   Mouse or Space fire   Hold R rewind   F5 save   F9 load";
const FAINT: Color = Color::new(0.55, 0.59, 0.67, 1.0);

#[derive(Process)]
pub struct Draw;

/// What the game loop wants shown.
pub struct Overlay<'a> {
    pub notice: &'a str,
    pub is_rewinding: bool,
}

pub struct Drawing;

impl Module for Drawing {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        let systems = SystemGroup::new("drawing").add_systems((
            floor,
            streaks,
            enemies,
            ship,
            hud,
            health,
            game_over.in_state(Phase::Over),
        ));
        builder.add_system(systems.on::<Draw>().layer(Layer::POST_END))
    }
}

/// The game and the inspector share the colours of the metadata.
fn colour_of<T: Meta>() -> Color {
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
    lifetime: Inc<&'w Lifetime>,
    spark: Opt<&'w Spark>,
}

fn streaks(streaks: Streaks) {
    for streak in &streaks {
        let colour = if streak.spark.is_some() {
            colour_of::<Spark>()
        } else {
            colour_of::<Bullet>()
        };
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
            colour.with_alpha((streak.lifetime.0 as f32 / 15.0).min(1.0)),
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

fn ship(
    player: Single<(Inc<&Position>, Inc<&Player>)>,
    tree: &Links<ChildOf>,
    positions: Opt<&Position>,
) {
    let (entity, (&Position(centre), _)) = (player.entity(), player.into_row());
    for &Position(turret) in tree
        .children(entity)
        .filter_map(|child| positions.get(child))
    {
        draw_line(
            centre.x,
            centre.y,
            turret.x,
            turret.y,
            1.0,
            colour_of::<Turret>().with_alpha(0.3),
        );
        outlined(turret, 4, 6.0, turret - centre, colour_of::<Turret>());
    }
    outlined(centre, 24, PLAYER_RADIUS, Vec2::X, colour_of::<Player>());
}

fn centred(text: &str, at: Vec2, size: u16, colour: Color) {
    draw_text(
        text,
        (at.x - measure_text(text, None, size, 1.0).width / 2.0).round(),
        at.y,
        size.into(),
        colour,
    );
}

#[derive(Aspect)]
#[aspect(inc(Player))]
struct Survivor<'w> {
    health: Inc<&'w Health>,
}

fn hud(score: Res<Score>, wave: Res<Wave>, rules: Injected<Rules>) {
    let centre = rules.arena / 2.0;
    draw_text(
        format!("SCORE {}", score.0),
        16.0,
        32.0,
        32.0,
        colour_of::<Score>(),
    );
    centred(
        &format!("WAVE {}", wave.number),
        vec2(centre.x, 32.0),
        32,
        WHITE,
    );
    centred(HELP, vec2(centre.x, rules.arena.y - 14.0), 16, FAINT);
}

fn health(player: Single<Survivor>, rules: Injected<Rules>) {
    for n in 0..player.health.0.min(20) {
        draw_circle(
            rules.arena.x - 24.0 - n as f32 * 22.0,
            24.0,
            8.0,
            colour_of::<Player>(),
        );
    }
}

fn game_over(rules: Injected<Rules>) {
    let (centre, advice) = (
        rules.arena / 2.0,
        "Enter starts again. Or hold R, and do better.",
    );
    centred("GAME OVER", centre, 64, WHITE);
    centred(advice, centre + vec2(0.0, 36.0), 16, FAINT);
}

impl Overlay<'_> {
    pub fn draw(&self, arena: Vec2) {
        if self.is_rewinding {
            draw_rectangle(
                0.0,
                0.0,
                arena.x,
                arena.y,
                colour_of::<Position>().with_alpha(0.1),
            );
        }
        centred(
            if self.is_rewinding {
                "<< REWINDING"
            } else {
                self.notice
            },
            vec2(arena.x / 2.0, 64.0),
            16,
            colour_of::<Position>(),
        );
    }
}
