//! Choosing the blocks in which nearly all entities have become one kind, so that those need not move.
//!
//! If that is what usually becomes of a kind, such a block also goes on taking that kind's spawns. They are like their
//! neighbours by the next flush, so a game that always inserts the same components after a spawn moves nothing.

use super::buffers::{EntityClass, KeptBlock, KeptBlocks, SpawnOutcome, count_entities};
use crate::entity::{Kind, Placement};
use crate::util::bits::BLOCK;

/// Whether `part` is nearly all of `whole`.
fn is_nearly_all(part: usize, whole: usize) -> bool {
    part * 4 >= whole * 3
}

/// Frees the slots of the sorted `classes`, except for those classes that can keep their block. Those leave the list,
/// and their blocks become of their kind, so that the entities which move fill the gaps.
pub(super) fn keep_blocks(
    placement: &mut Placement,
    classes: &mut Vec<EntityClass>,
    buffers: &mut KeptBlocks,
) {
    buffers.kept.clear();
    for &class in &*classes {
        let inhabitants = placement.in_use(class.block).count_ones() as usize;
        if is_nearly_all(class.len(), inhabitants) {
            buffers.kept.push(KeptBlock {
                class,
                spawned_as: placement.kind_of(class.block),
                takes_spawns: false,
            });
        }
    }
    if !buffers.kept.is_empty() {
        note_usual_outcomes(placement, classes, buffers);
    }
    let kept = &mut buffers.kept;

    // Release all the old slots before taking any new one, so that the blocks which empty are used again.
    for class in &*classes {
        placement.release(class.block, class.slots);
    }
    drop_needless(placement, classes, kept);
    for KeptBlock { class, .. } in &*kept {
        let in_use = placement.in_use(class.block) | class.slots;
        placement.reassign(class.block, class.kind, in_use);
    }
    let mut staying = kept.iter().peekable();
    classes.retain(|class| staying.next_if(|kept| kept.class == *class).is_none());
}

/// Gives each kept block that is to take spawns the kind that it had before.
pub(super) fn return_blocks(placement: &mut Placement, buffers: &KeptBlocks) {
    for kept in buffers.kept.iter().filter(|kept| kept.takes_spawns) {
        let block = kept.class.block;
        placement.reassign(block, kept.spawned_as, placement.in_use(block));
    }
}

/// Marks the kept blocks whose class is what nearly all the listed entities that were spawned alike have become.
fn note_usual_outcomes(placement: &Placement, classes: &[EntityClass], buffers: &mut KeptBlocks) {
    let KeptBlocks { kept, outcomes } = buffers;
    outcomes.clear();
    outcomes.extend(classes.iter().map(|class| SpawnOutcome {
        change: (placement.kind_of(class.block), class.kind),
        entities: class.len(),
    }));
    outcomes.sort_unstable_by_key(|outcome| outcome.change);
    outcomes.dedup_by(|next, first| {
        let is_same = next.change == first.change;
        if is_same {
            first.entities += next.entities;
        }
        is_same
    });
    for of_spawn in outcomes.chunk_by_mut(|a, b| a.change.0 == b.change.0) {
        let spawned = of_spawn.iter().map(|outcome| outcome.entities).sum();
        for outcome in of_spawn {
            let (spawned_as, kind) = outcome.change;
            // A spawn without components says nothing of what it will be.
            let is_telling = spawned_as != Kind::default() && kind != Kind::MIXED;
            if !is_telling || !is_nearly_all(outcome.entities, spawned) {
                outcome.entities = 0;
            }
        }
    }
    outcomes.retain(|outcome| outcome.entities > 0);
    for kept in kept {
        let change = (kept.spawned_as, kept.class.kind);
        let found = outcomes.binary_search_by_key(&change, |outcome| outcome.change);
        kept.takes_spawns = found.is_ok();
    }
}

/// Leaves each kind only as many kept blocks as it needs beyond the gaps in its older ones. Otherwise new blocks would
/// keep coming while the old ones thin out.
fn drop_needless(placement: &Placement, classes: &[EntityClass], kept: &mut Vec<KeptBlock>) {
    let mut kinds = classes.chunk_by(|a, b| a.kind == b.kind);
    let mut kind = None;
    let mut blocks_left = 0;
    kept.retain(|KeptBlock { class, .. }| {
        if kind != Some(class.kind) {
            kind = Some(class.kind);
            let of_kind = kinds.find(|of_kind| of_kind[0].kind == class.kind);
            let entities = of_kind.map_or(0, count_entities);
            let homeless = entities - placement.room_for(class.kind, entities);
            blocks_left = homeless.div_ceil(BLOCK);
        }
        let is_needed = blocks_left > 0;
        blocks_left -= usize::from(is_needed);
        is_needed
    });
}
