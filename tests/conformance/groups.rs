use ecs::prelude::*;

use crate::*;

#[test]
fn groups_obey_set_algebra() {
    each_case("groups", |case| {
        let mut world = World::new();
        let mut all: Vec<_> = (0..number(&case["spawn"]))
            .map(|_| world.spawn(Flag::<6>))
            .collect();
        numbers(&case["despawn"])
            .into_iter()
            .for_each(|e| assert!(world.despawn(all[e])));
        world.flush();
        all.extend((0..number(&case["spawn_after"])).map(|_| world.spawn(Flag::<6>)));
        let [a, b] = ["a", "b"].map(|name| {
            numbers(&case[name])
                .into_iter()
                .map(|e| all[e])
                .collect::<Group>()
        });

        let expect = &case["expect"];
        let check = |name: &str, new: Group, in_place: &dyn Fn(&mut Group)| {
            let mut changed = a.clone();
            in_place(&mut changed);
            for result in [new, changed] {
                assert_eq!(result.len(), list(&expect[name]).len(), "{name}");
                assert_eq!(ordinals(result, &all), numbers(&expect[name]), "{name}");
            }
        };
        check("union", &a | &b, &|a| *a |= &b);
        check("intersect", &a & &b, &|a| *a &= &b);
        check("except", &a - &b, &|a| *a -= &b);
        check("symmetric_except", &a ^ &b, &|a| *a ^= &b);
        check("inverse", a.inverse(&world), &|a| a.invert(&world));
        assert_eq!(a.is_subset(&b), expect["subset"]);
        assert_eq!(a.is_superset(&b), expect["superset"]);
        assert_eq!(a.overlaps(&b), expect["overlaps"]);
        assert_eq!(a == b, expect["equals"]);
    });
}
