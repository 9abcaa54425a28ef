//! Random constraints among systems, groups and layers.

use ecs::SystemConfig;
use ecs::prelude::*;
use proptest::prelude::*;

/// A system. Those that `is_grouped` join one group, which stands in the middle.
#[derive(Clone, Debug)]
struct Plan {
    layer: usize,
    order: i32,
    is_grouped: bool,
    /// Whether it is to run before the target, and that one's number.
    constraints: Vec<(bool, usize)>,
}

fn plans() -> impl Strategy<Value = Vec<Plan>> {
    let constraints = prop_oneof![3 => Just(Vec::new()), 2 => prop::collection::vec((any::<bool>(), 0..7_usize), 1..3)];
    let plan =
        (0..12_usize, 0..2, 0..4, constraints).prop_map(|(layer, order, group, constraints)| {
            Plan {
                layer: layer / 11,
                order,
                is_grouped: group == 0,
                constraints,
            }
        });
    prop::collection::vec(plan, 1..7)
}

fn system(number: usize, plan: &Plan, is_constrained: bool) -> SystemConfig {
    let mut system = (|| {})
        .named(&number.to_string())
        .layer([Layer::BASIC, Layer::END][plan.layer])
        .order(plan.order);
    for &(is_before, target) in plan.constraints.iter().filter(|_| is_constrained) {
        system = match is_before {
            true => system.before_if_present(target.to_string()),
            false => system.after_if_present(target.to_string()),
        };
    }
    if plan.is_grouped {
        system.in_group("group")
    } else {
        system
    }
}

fn order(plans: &[Plan], is_constrained: bool) -> Option<Vec<usize>> {
    let mut builder = Pipeline::builder();
    for (number, plan) in plans.iter().enumerate() {
        if number == plans.len() / 2 {
            builder = builder.add_system(SystemGroup::new("group"));
        }
        builder = builder.add_system(system(number, plan, is_constrained));
    }
    let pipeline = builder.build(&mut World::new()).ok()?;
    Some(
        pipeline
            .systems()
            .map(|system| system.name().parse().unwrap())
            .collect(),
    )
}

fn meets_constraints(order: &[usize], plans: &[Plan]) -> bool {
    order.iter().enumerate().all(|(at, &number)| {
        plans[number]
            .constraints
            .iter()
            .all(|&(is_before, target)| {
                !(if is_before {
                    &order[..at]
                } else {
                    &order[at + 1..]
                })
                .contains(&target)
            })
    })
}

/// Whether `order` differs from `plain` only by moves of constrained systems within their layer and group.
fn is_allowed(order: &[usize], plain: &[usize], plans: &[Plan]) -> bool {
    let section = |number: usize| (plans[number].is_grouped, plans[number].layer);
    let is_free = |number: usize| !plans[number].constraints.is_empty();
    let may_swap = |a: usize, b: usize| match (section(a), section(b)) {
        (ours, theirs) if ours == theirs => is_free(a) || is_free(b),
        ((false, 0), (true, _)) => is_free(a),
        ((true, _), (false, 0)) => is_free(b),
        _ => false,
    };
    let position = |number| plain.iter().position(|&other| other == number);
    let keeps_pairs = (0..order.len()).all(|at| {
        order[..at]
            .iter()
            .all(|&earlier| position(earlier) < position(order[at]) || may_swap(earlier, order[at]))
    });
    keeps_pairs
        && order
            .chunk_by(|&a, &b| plans[a].is_grouped == plans[b].is_grouped)
            .filter(|run| plans[run[0]].is_grouped)
            .count()
            <= 1
}

fn any_permutation(items: &mut [usize], from: usize, test: &impl Fn(&[usize]) -> bool) -> bool {
    from == items.len() && test(items)
        || (from..items.len()).any(|at| {
            items.swap(from, at);
            let found = any_permutation(items, from + 1, test);
            items.swap(from, at);
            found
        })
}

proptest! {
    #![proptest_config(crate::common::seeded(1500))]

    #[test]
    fn an_order_is_accepted_exactly_if_one_exists_and_then_it_is_right(plans in plans()) {
        let plain = order(&plans, false).unwrap();
        let is_right = |order: &[usize]| meets_constraints(order, &plans) && is_allowed(order, &plain, &plans);
        match order(&plans, true) {
            Some(order) => {
                prop_assert!(order.len() == plans.len() && is_right(&order), "{order:?}");
                prop_assert!(order == plain || !meets_constraints(&plain, &plans), "{order:?}");
            }
            None => prop_assert!(!any_permutation(&mut plain.clone(), 0, &is_right)),
        }
    }
}
