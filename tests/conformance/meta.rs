use ecs::__private::MetaSpec;
use ecs::prelude::*;
use ecs::{Color, TypeMeta};
use serde_json::{Value, json};

use crate::*;

fn leaked(value: &Value) -> &'static str {
    for_ever(value.as_str().unwrap().into())
}

fn type_name(ty: &Value) -> String {
    let path: Vec<_> = list(&ty["path"]).iter().map(leaked).collect();
    match list(&ty["args"])
        .iter()
        .map(type_name)
        .collect::<Vec<_>>()
        .join(", ")
    {
        arguments if arguments.is_empty() => path.join("::"),
        arguments => format!("{}<{arguments}>", path.join("::")),
    }
}

// An attribute cannot be written at run time, so groups and names go in where the derives put them.
#[test]
fn metadata_is_read_alike() {
    each_case("meta", |case| {
        let input = &case["input"];
        let result = match case["kind"].as_str().unwrap() {
            "id" => json!(TypeMeta::is_valid_id(leaked(input))),
            "color" => json!(Color::parse(leaked(input)).map(Color::to_rgb)),
            "name" => json!(
                MetaSpec::DEFAULT
                    .resolve(for_ever(type_name(input).into_boxed_str()))
                    .name()
            ),
            "group" => {
                let group = for_ever::<[_]>(list(input).iter().map(leaked).collect());
                json!(
                    MetaSpec {
                        group,
                        ..MetaSpec::DEFAULT
                    }
                    .resolve("Any")
                    .group()
                )
            }
            other => panic!("unknown kind {other}"),
        };
        assert_eq!(result, case["expect"]);
    });
}

#[test]
fn the_derive_takes_the_same_route() {
    mod combat {
        #[derive(ecs::Meta)]
        pub struct Event<T>(T);
    }
    #[derive(Meta)]
    #[meta(group("/Input\\Input / 技能/", "Net"), color = "DeepPink")]
    struct Pair<A, B>(A, B);

    let meta = Pair::<combat::Event<u8>, String>::meta();
    assert_eq!(meta.name(), "Pair<Event<u8>, String>");
    assert_eq!(meta.group(), ["Input", "Input", "技能", "Net"]);
    assert_eq!(meta.color().to_rgb(), [255, 105, 180]);
}
