use ecs::prelude::*;
use serde_json::Value;

use crate::*;

fn resolve(node: &Value) -> Mask {
    let mut mask = Mask::builder();
    for child in node["children"].as_array().into_iter().flatten() {
        mask = mask.combine(&resolve(child), child["order"].as_i64().unwrap() as i32);
    }
    mask = numbers(&node["inc"])
        .into_iter()
        .fold(mask, |mask, c| mask.inc_id(component(c)));
    mask = numbers(&node["exc"])
        .into_iter()
        .fold(mask, |mask, c| mask.exc_id(component(c)));
    mask.build().unwrap()
}

#[test]
fn masks_combine_in_order() {
    each_case("combine", |case| {
        let (mask, all) = (resolve(&case["aspect"]), (0..8).map(component));
        let numbered = |ids: &[_]| {
            (0..)
                .zip(all.clone())
                .filter(|(_, id)| ids.contains(id))
                .map(|(n, _)| n)
                .collect::<Vec<usize>>()
        };
        assert_eq!(numbered(mask.inc()), numbers(&case["expect"]["inc"]));
        assert_eq!(numbered(mask.exc()), numbers(&case["expect"]["exc"]));
        assert_eq!(mask, resolve(&case["expect"]));
    });
}
