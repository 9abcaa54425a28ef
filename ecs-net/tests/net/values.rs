//! Whatever serde can say about a type arrives as it was.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::net::IpAddr;
use std::num::NonZeroU8;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ecs::prelude::*;
use ecs_net::{Protocol, Replicated};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::harness::Net;

/// Gives an entity each value in turn, and returns the bytes that each has taken.
#[track_caller]
fn sizes<T, const N: usize>(values: [T; N]) -> [u64; N]
where
    T: Component + Clone + Debug + PartialEq + Serialize + DeserializeOwned,
{
    let mut net = Net::with_players(Protocol::new().component::<T>(), 1);
    let entity = net.world.spawn(Replicated);
    let mut total = 0;
    values.map(|value| {
        net.world.insert(entity, value.clone()).unwrap();
        net.run(2);
        assert_eq!(net.players[0].get(entity), Some(value));
        let now: u64 = net.players[0].client.stats().bytes_by_type.values().sum();
        now - std::mem::replace(&mut total, now)
    })
}

macro_rules! values {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

#[test]
fn nested_structs_and_arrays_are_opened() {
    values! {
        struct Pose { place: [f32; 3], name: String, inner: Inner }
        struct Inner(u8, (i128, char), (), Option<bool>);
    }
    let pose = |y, name: &str, letter| Pose {
        place: [1.0, y, 3.0],
        name: name.to_owned(),
        inner: Inner(1, (i128::MIN, letter), (), Some(true)),
    };
    let poses = [
        pose(0.0, "a", 'x'),
        pose(1.0, "a", 'x'),
        pose(1.0, "abc", 'é'),
    ];
    assert_eq!(sizes(poses), [38, 4, 7]);
}

#[test]
fn a_type_with_more_fields_than_a_mask_has_bits() {
    values! { struct Board([[u8; 20]; 20]); }
    let board = |row: usize| {
        let mut cells = [[0; 20]; 20];
        cells[row][3] = 1;
        Board(cells)
    };
    assert_eq!(sizes([board(0), board(1), board(19)]), [400, 2, 21]);
}

#[test]
fn aliases_and_types_that_check_their_input_stay_compact() {
    values! {
        struct Contact {
            #[serde(alias = "adress", alias = "ip")]
            address: IpAddr,
            age: Even,
            rank: NonZeroU8,
            away: Duration,
            mood: Mood,
        }
        #[serde(try_from = "u8")]
        struct Even(u8);
        enum Mood {
            #[serde(alias = "Quiet")]
            Calm,
            Angry { at: u8 },
        }
    }
    impl TryFrom<u8> for Even {
        type Error = &'static str;

        fn try_from(number: u8) -> Result<Self, Self::Error> {
            number
                .is_multiple_of(2)
                .then_some(Self(number))
                .ok_or("odd")
        }
    }
    // `Even` writes a wrapper and reads a bare number, which RON would not take.
    let contact = |mood| Contact {
        address: [10, 0, 0, 1].into(),
        age: Even(4),
        rank: NonZeroU8::MIN,
        away: Duration::from_secs(2),
        mood,
    };
    assert_eq!(
        sizes([Mood::Calm, Mood::Angry { at: 9 }].map(contact)),
        [10, 2]
    );
}

#[test]
fn fields_and_variants_that_serde_leaves_out_shift_nothing() {
    fn is_zero(number: &u8) -> bool {
        *number == 0
    }
    values! {
        struct Sparse {
            #[serde(default, skip_serializing_if = "is_zero")]
            count: u8,
            list: Vec<u8>,
        }
        enum Skipping {
            #[serde(skip)]
            #[allow(dead_code)]
            Secret,
            First,
            Second,
        }
    }
    // Without its count, postcard would read the second as a count of 2 and the list `[7]`.
    let sparse = |count| Sparse {
        count,
        list: vec![1, 7],
    };
    let [plain, text, again] = sizes([sparse(1), sparse(0), sparse(2)]);
    assert!(plain == 4 && text > 10 && again == 4);
    assert_eq!(sizes([Skipping::First, Skipping::Second]), [1, 1]);
}

#[test]
fn types_that_describe_themselves() {
    values! {
        struct Flat { id: u8, #[serde(flatten)] rest: Rest }
        struct Rest { speed: f32 }
        #[serde(untagged)]
        enum Loose { Number(u8), Words(String) }
        struct Maybe(Option<Loose>, Vec<()>);
    }
    sizes([1.5, f32::INFINITY].map(|speed| Flat {
        id: 1,
        rest: Rest { speed },
    }));
    sizes([Loose::Number(1), Loose::Words("a \"b\"\n".to_owned())]);
    let loose = Some(Loose::Number(2));
    let [plain, ..] = sizes([
        Maybe(None, vec![]),
        Maybe(loose, vec![]),
        Maybe(None, vec![(); 3]),
    ]);
    assert_eq!(plain, 2);
}

#[test]
fn collections_and_types_that_contain_themselves() {
    values! {
        struct Bag(BTreeMap<String, Vec<(u32, u32)>>, HashSet<i64>);
        enum Chain { End, Link(Box<Chain>) }
    }
    let entries = [("a".to_owned(), vec![(1, 2)])];
    sizes([Bag(entries.into(), (-9..9).collect())]);
    let chain = |len| (0..len).fold(Chain::End, |rest, _| Chain::Link(Box::new(rest)));
    assert_eq!(sizes([chain(0), chain(40)]), [1, 41]);
}

#[test]
fn a_value_that_no_client_could_read_is_an_error_and_holds_nothing_up() {
    values! {
        struct Chain(Option<Box<Chain>>);
        struct Age(u8);
    }
    let protocol = Protocol::new().component::<Chain>().component::<Age>();
    let mut net = Net::with_players(protocol, 1);
    let entity = net.world.spawn((Replicated, Chain(None), Age(1)));
    net.run(2);
    let deep = (0..100).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
    net.world.insert_bundle(entity, (deep, Age(2))).unwrap();
    let error = net.try_serve().unwrap_err().to_string();
    assert!(
        error.starts_with("entity 0v0: a `Chain` cannot be sent"),
        "{error}"
    );
    net.carry();
    let player = &net.players[0];
    assert_eq!(
        (player.get(entity), player.get::<Chain>(entity)),
        (Some(Age(2)), None)
    );
}

#[test]
fn a_value_is_encoded_once_however_many_clients_get_it() {
    static WRITES: AtomicUsize = AtomicUsize::new(0);
    fn counted<S: serde::Serializer>(number: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        WRITES.fetch_add(1, Relaxed);
        number.serialize(serializer)
    }
    values! {
        #[derive(Copy)]
        struct Counted { #[serde(serialize_with = "counted")] number: u8 }
    }
    let writes = [1, 8].map(|clients| {
        let mut net = Net::with_players(Protocol::new().component::<Counted>(), clients);
        net.world.spawn((Replicated, Counted { number: 1 }));
        net.run(5);
        WRITES.swap(0, Relaxed)
    });
    // The other time is for the hash that finds changes.
    assert_eq!(writes, [2, 2]);
}
