use std::sync::{Arc, Mutex};

use ecs::Collector;
use ecs::Trigger::{Entered, Left, Updated};
use serde_json::json;

use crate::world::{ROUTES, Route};
use crate::*;

fn replay(case: &Value, route: Route) {
    let (mut world, mut all) = (World::new(), Vec::new());
    let masks: Vec<_> = list(&case["groups"])
        .iter()
        .map(|group| mask([&group["all"], &group["none"], &group["any"]]))
        .collect();
    let heard = Arc::new(Mutex::new(Vec::new()));
    for (group, mask) in masks.iter().enumerate() {
        let heard = heard.clone();
        world.watch(mask, move |_, entity, trigger| {
            let names: &[_] = match trigger {
                Entered => &["added"],
                Left => &["removed"],
                _ => &["removed", "added", "updated"],
            };
            heard
                .lock()
                .unwrap()
                .extend(names.iter().map(|&name| (group, name, entity)));
        });
    }
    let mut collectors = Vec::new();
    for causes in list(&case["collectors"]) {
        let mut collector = Collector::new(&world);
        for cause in list(causes) {
            let triggers = match cause[1].as_str().unwrap() {
                "added" => vec![Entered, Updated],
                "removed" => vec![Left, Updated],
                _ => vec![Entered, Left, Updated],
            };
            collector
                .watch(&masks[number(&cause[0])], triggers, &mut world)
                .unwrap();
        }
        collectors.push(collector);
    }

    for op in list(&case["ops"]) {
        let (subject, expected) = (number(&op[1]), list(op).last().unwrap());
        match op[0].as_str().unwrap() {
            "spawn" => all.push(world.spawn(())),
            name @ ("activate" | "deactivate") => collectors[subject]
                .set_active(name == "activate", &mut world)
                .unwrap(),
            "clear" => collectors[subject].clear(&mut world).unwrap(),
            "group" => assert_eq!(
                ordinals(world.matching(&masks[subject]).entities(), &all),
                numbers(expected),
                "{op}"
            ),
            "collected" => assert_eq!(
                ordinals(collectors[subject].entities(&mut world).unwrap(), &all),
                numbers(expected),
                "{op}"
            ),
            name => {
                if name == "destroy" {
                    assert!(world.despawn(all[subject]));
                } else {
                    let value = op[3].as_i64().unwrap_or(0) as i32;
                    route[number(&op[2])](
                        &mut world,
                        &name.replace("replace", "set"),
                        all[subject],
                        value,
                    );
                    world.flush();
                }
                let mut heard = std::mem::take(&mut *heard.lock().unwrap());
                assert!(heard.iter().all(|&(.., entity)| entity == all[subject]));
                heard.sort_by_key(|&(group, ..)| group);
                let heard: Vec<_> = heard
                    .into_iter()
                    .map(|(group, name, _)| json!([group, name]))
                    .collect();
                assert_eq!(heard, list(expected), "{op}");
            }
        }
    }
}

#[test]
fn through_the_world() {
    each_case("reactive", |case| replay(case, ROUTES[0]));
}

#[test]
fn through_pools() {
    each_case("reactive", |case| replay(case, ROUTES[1]));
}
