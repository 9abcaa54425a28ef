//! Writes `trace.json`, to open in `chrome://tracing` or Perfetto:
//! `cargo run --release --example chrome_trace --features tracing`.

use std::error::Error;
use std::fmt;

use ecs::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing_chrome::{ChromeLayerBuilder, EventOrSpan};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{self, Context, Layered, SubscriberExt};

#[derive(Component)]
struct Heat(f32);

fn diffuse(mut cells: Inc<&mut Heat>) {
    let mean = {
        let _scope = ecs::marker("average");
        cells.iter().map(|heat| heat.0).sum::<f32>() / cells.count() as f32
    };
    let _scope = ecs::marker("blend");
    cells.for_each(|heat| heat.0 += (mean - heat.0) * 0.1);
}

fn cool(mut cells: Inc<&mut Heat>) {
    cells.for_each(|heat| heat.0 *= 0.99);
}

/// The spans are all called `system` or `marker`. This keeps their `name` field, to label the bars.
struct Labels;
struct Label(String);

impl layer::Layer<Registry> for Labels {
    fn on_new_span(&self, fields: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        fields.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if let (Some(span), "name") = (context.span(id), field.name()) {
                span.extensions_mut()
                    .replace(Label(format!("{value:?}").replace('"', "")));
            }
        });
    }
}

fn label(item: &EventOrSpan<'_, '_, Layered<Labels, Registry>>) -> String {
    match item {
        EventOrSpan::Span(span) => span
            .extensions()
            .get::<Label>()
            .map_or(span.name(), |label| &label.0)
            .to_owned(),
        EventOrSpan::Event(event) => event.metadata().name().to_owned(),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::fs::File::create("trace.json")?;
    let (chrome, _flush_on_drop) = ChromeLayerBuilder::new()
        .writer(file)
        .name_fn(Box::new(label))
        .build();
    tracing::subscriber::set_global_default(Registry::default().with(Labels).with(chrome))?;

    let mut world = World::new();
    world.spawn_batch((0..200_000).map(|i| Heat((i % 100) as f32)));
    let mut pipeline = Pipeline::builder()
        .add_system(diffuse)
        .add_system(cool)
        .build_and_init(&mut world)?;
    for _ in 0..60 {
        pipeline.run(&mut world)?;
    }
    println!("wrote trace.json");
    Ok(())
}
