//! A protocol that has been checked, and whose types have their numbers.

use std::ops::{Deref, Index};

use ecs::{ChangeReader, ComponentId, Error, ErrorKind};
use foldhash::HashMap;

use super::kind::{Kind, KindId, Role};
use crate::components::{Owner, Replicated, Room};
use crate::wire::malformed;

const MOST_KINDS: usize = 4096;

/// Sorted by role and name, so that the order of declaring plays no part.
pub struct Kinds {
    all: Vec<Kind>,
    by_id: HashMap<(ComponentId, Role), KindId>,
    pub owner: KindId,
    pub input: Option<KindId>,
    pub interpolates: bool,
}

impl Kinds {
    pub fn new(mut all: Vec<Kind>) -> Result<Self, Error> {
        all.sort_by(|a, b| (a.role, &a.name).cmp(&(b.role, &b.name)));
        check(&all)?;
        let mut by_id = HashMap::default();
        let mut input = None;
        for (position, kind) in (0..).zip(&all) {
            by_id.insert((kind.id, kind.role), position);
            if kind.is_input {
                input = Some(position);
            }
        }
        Ok(Self {
            owner: by_id[&(ComponentId::of::<Owner>(), Role::Component)],
            interpolates: all.iter().any(|kind| kind.blend.is_some()),
            all,
            by_id,
            input,
        })
    }

    pub fn find(&self, id: ComponentId, role: Role) -> Option<KindId> {
        self.by_id.get(&(id, role)).copied()
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (KindId, &Kind)> {
        let start = self.all.partition_point(|kind| kind.role < role);
        let numbered = (start as KindId..).zip(&self.all[start..]);
        numbered.take_while(move |(_, kind)| kind.role == role)
    }

    /// A reader of the protocol's components, resources and links, and of [`Replicated`] and [`Room`].
    ///
    /// It fails if one of them lacks serde's traits.
    pub fn change_reader(&self) -> Result<ChangeReader, Error> {
        let state = || self.all.iter().filter(|kind| kind.mail.is_none());
        let own = [ComponentId::of::<Replicated>(), ComponentId::of::<Room>()];
        let mut reader = ChangeReader::new(state().map(|kind| kind.id).chain(own))?;
        state().for_each(|kind| kind.codec.specialize(&mut reader));
        Ok(reader)
    }

    /// The kind that a peer has named.
    #[inline]
    pub fn checked(&self, kind: KindId, role: Role) -> Result<&Kind, Error> {
        let found = self.all.get(usize::from(kind));
        let found = found.filter(|found| found.role == role);
        found.ok_or_else(|| malformed(format_args!("no {role} has the number {kind}")))
    }
}

fn check(all: &[Kind]) -> Result<(), Error> {
    if all.len() > MOST_KINDS {
        let message = format!("a protocol may have at most {MOST_KINDS} types");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let is_clash = |pair: &&[Kind]| (pair[0].role, &pair[0].name) == (pair[1].role, &pair[1].name);
    if let Some(pair) = all.windows(2).find(is_clash) {
        let [first, second] = [&pair[0], &pair[1]].map(|kind| kind.id.meta().type_name());
        let message = format!(
            "`{first}` and `{second}` are both called `{}` in the protocol; give one a `#[meta(id)]`",
            pair[0].name
        );
        return Err(Error::new(ErrorKind::Duplicate, message));
    }
    let mut inputs = all.iter().filter(|kind| kind.is_input);
    if let Some((first, second)) = inputs.next().zip(inputs.next()) {
        let message = format!(
            "a protocol has one input, but both `{}` and `{}` are; put them in one struct",
            first.name, second.name
        );
        return Err(Error::new(ErrorKind::Duplicate, message));
    }
    for kind in all {
        if kind.id.is_relation() != (kind.role == Role::Relation) {
            let message = format!("`{}` is a relation; add it with `relation`", kind.name);
            return Err(Error::new(ErrorKind::BadValue, message));
        }
    }
    Ok(())
}

impl Deref for Kinds {
    type Target = [Kind];

    fn deref(&self) -> &[Kind] {
        &self.all
    }
}

impl Index<KindId> for Kinds {
    type Output = Kind;

    #[inline]
    fn index(&self, kind: KindId) -> &Kind {
        &self.all[usize::from(kind)]
    }
}
