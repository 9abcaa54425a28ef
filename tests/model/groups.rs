//! Groups and spans against a `BTreeSet`, with several generations of each slot.

use std::collections::BTreeSet;

use ecs::prelude::*;
use proptest::prelude::*;

fn handles() -> impl Strategy<Value = Vec<Entity>> {
    let handle = |(index, generation): (u64, u64)| {
        Entity::from_bits((index * 401) << 32 | (generation * 2 + 1)).unwrap()
    };
    prop::collection::vec((0..20_u64, 0..3_u64).prop_map(handle), 0..60)
}

fn members(group: &Group) -> BTreeSet<Entity> {
    assert_eq!(group.iter().count(), group.len());
    group.iter().collect()
}

proptest! {
    #![proptest_config(crate::common::seeded(200))]

    #[test]
    fn a_group_is_a_set_of_handles(added in handles(), removed in handles(), others in handles()) {
        let (mut group, mut set) = (Group::new(), BTreeSet::new());
        added.iter().for_each(|&e| assert_eq!(group.insert(e), set.insert(e)));
        removed.iter().for_each(|&e| assert_eq!(group.remove(e), set.remove(&e)));
        others.iter().for_each(|&e| assert_eq!(group.contains(e), set.contains(&e)));
        prop_assert!(group.iter().eq(&Group::from_iter(set.iter().copied())));

        let (other_group, other_set) = (Group::from_iter(others.clone()), BTreeSet::from_iter(others.clone()));
        prop_assert_eq!(members(&(&group | &other_group)), &set | &other_set);
        prop_assert_eq!(members(&(&group & &other_group)), &set & &other_set);
        prop_assert_eq!(members(&(&group - &other_group)), &set - &other_set);
        prop_assert_eq!(members(&(&group ^ &other_group)), &set ^ &other_set);
        prop_assert_eq!(Span::from_iter(others).len(), other_set.len());
        group.clear();
        prop_assert!(members(&group).is_empty() && !added.iter().any(|&e| group.contains(e)));
    }
}
