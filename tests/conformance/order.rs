use ecs::prelude::*;
use serde_json::Value;

use crate::*;

#[derive(System)]
#[system(pre_init = note, init = note, run = note, post_run = note, destroy = note, post_destroy = note)]
struct Kind<const K: usize>(usize);

impl<const K: usize> Kind<K> {
    fn note(&self, mut log: Lent<Vec<usize>>) {
        log.push(self.0);
    }
}

struct Calls(Vec<Value>);

fn layer(name: &Value) -> Option<Layer> {
    Some(Layer::new(for_ever(name.as_str()?.into())))
}

impl Module for Calls {
    fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
        self.0.iter().fold(builder, make_call)
    }
}

fn make_call(builder: PipelineBuilder, call: &Value) -> PipelineBuilder {
    use ecs::IntoSystem;
    let (own_layer, order) = (
        layer(&call["layer"]),
        call["order"].as_i64().map(|order| order as i32),
    );
    match call["op"].as_str().unwrap() {
        "layer" => match (layer(&call["name"]).unwrap(), layer(&call["before"])) {
            (new, Some(anchor)) => builder.layer_before(new, anchor),
            (new, None) => builder.layer_after(new, layer(&call["after"]).unwrap()),
        },
        "module" => match (Calls(list(&call["calls"]).to_vec()), own_layer, order) {
            (module, None, None) => builder.add_module(module),
            (module, Some(layer), None) => builder.add_module(module.layer(layer)),
            (module, None, Some(order)) => builder.add_module(module.order(order)),
            (module, Some(layer), Some(order)) => {
                builder.add_module(module.layer(layer).order(order))
            }
        },
        op => {
            macro_rules! kinds {
                ($($k:literal)*) => { [$((|id| Kind::<$k>(id).into_system()) as fn(_) -> _),*] };
            }
            let mut system = kinds!(0 1 2 3 4 5 6 7)[number(&call["kind"])](number(&call["id"]));
            system = own_layer.into_iter().fold(system, SystemExt::layer);
            system = order.into_iter().fold(system, SystemExt::order);
            match op {
                "add" => builder.add_system(system),
                "add_unique" => builder.add_unique(system),
                other => panic!("unknown op {other}"),
            }
        }
    }
}

#[test]
fn every_process_runs_systems_in_order() {
    each_case("order", |case| {
        let (mut world, mut log) = (World::new(), Vec::<usize>::new());
        let builder = list(&case["calls"])
            .iter()
            .fold(Pipeline::builder(), make_call);
        let mut pipeline = builder.build(&mut world).unwrap();
        pipeline.lend(&mut log).init(&mut world).unwrap();
        pipeline.lend(&mut log).run(&mut world).unwrap();
        pipeline.lend(&mut log).destroy(&mut world).unwrap();
        assert_eq!(log, numbers(&case["expect"]).repeat(6));
    });
}
