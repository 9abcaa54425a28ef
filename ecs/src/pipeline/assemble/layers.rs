//! Putting layers in order.

use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::system::{ConstraintSide, Layer};

/// A call of `layer_before` or `layer_after`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct LayerRule {
    pub layer: Layer,
    pub side: ConstraintSide,
    pub anchor: Layer,
}

impl fmt::Display for LayerRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` directly {} `{}`",
            self.layer, self.side, self.anchor
        )
    }
}

pub(crate) fn position(layers: &[Layer], layer: Layer) -> Option<usize> {
    layers.iter().position(|&placed| placed == layer)
}

/// Returns every layer that is declared, in order. Those that cannot be placed come last.
pub(crate) fn resolve(rules: &[LayerRule], problems: &mut Vec<Error>) -> Vec<Layer> {
    let mut layers = Layer::BUILT_IN.to_vec();
    let mut waiting = rules.to_vec();
    let mut applied = Vec::new();
    while let Some((rule, anchor)) = take_anchored_rule(&mut waiting, &layers) {
        if let Some(placed) = position(&layers, rule.layer) {
            if !applied.contains(&rule) && !holds(rule.side, placed, anchor, &layers) {
                problems.push(contradiction(rule, &applied));
            }
        } else {
            let place = match rule.side {
                ConstraintSide::Before => anchor,
                ConstraintSide::After => anchor + 1,
            };
            layers.insert(place, rule.layer);
        }
        applied.push(rule);
    }
    report_unplaced(&waiting, problems);
    for rule in waiting {
        if !layers.contains(&rule.layer) {
            layers.push(rule.layer);
        }
    }
    layers
}

/// Takes out the first rule whose anchor has been placed, and returns it with the position of that anchor.
fn take_anchored_rule(
    waiting: &mut Vec<LayerRule>,
    layers: &[Layer],
) -> Option<(LayerRule, usize)> {
    let next = waiting
        .iter()
        .position(|rule| layers.contains(&rule.anchor))?;
    let rule = waiting.remove(next);
    let anchor = position(layers, rule.anchor)?;
    Some((rule, anchor))
}

/// Whether a rule is met by the positions that its layer and its anchor have already. Other custom layers may have
/// come between the two, but a built-in one may not.
fn holds(side: ConstraintSide, layer: usize, anchor: usize, layers: &[Layer]) -> bool {
    let (first, second) = match side {
        ConstraintSide::Before => (layer, anchor),
        ConstraintSide::After => (anchor, layer),
    };
    first < second
        && !layers[first + 1..second]
            .iter()
            .any(|between| Layer::BUILT_IN.contains(between))
}

/// Reports the rules whose anchors never got a place. Each leads to an undeclared layer or into a cycle.
fn report_unplaced(waiting: &[LayerRule], problems: &mut Vec<Error>) {
    for rule in waiting {
        if !declares(waiting, rule.anchor) {
            let consequence = format!(", so there is no place for {rule}");
            problems.push(undeclared(rule.anchor, &consequence));
        }
    }

    // Drop the rules that lead to an undeclared layer, until only those that lead into a cycle are left.
    let mut cyclic = waiting.to_vec();
    loop {
        let before = cyclic.clone();
        cyclic.retain(|rule| declares(&before, rule.anchor));
        if cyclic.len() == before.len() {
            break;
        }
    }
    if !cyclic.is_empty() {
        let rules: Vec<_> = cyclic.iter().map(LayerRule::to_string).collect();
        let message = format!(
            "layers are placed only against each other: {}; place one against a built-in layer",
            rules.join(", ")
        );
        problems.push(Error::new(ErrorKind::Conflict, message));
    }
}

fn declares(rules: &[LayerRule], layer: Layer) -> bool {
    rules.iter().any(|rule| rule.layer == layer)
}

/// The error for a rule that does not hold. It also lists the earlier rules that placed its layer and its anchor.
fn contradiction(rule: LayerRule, applied: &[LayerRule]) -> Error {
    let related = applied
        .iter()
        .filter(|other| other.layer == rule.layer || other.layer == rule.anchor);
    let rules: Vec<_> = related.chain([&rule]).map(LayerRule::to_string).collect();
    let message = format!(
        "layers contradict each other or the built-in order: {}; give each layer one place",
        rules.join(", ")
    );
    Error::new(ErrorKind::Conflict, message)
}

pub(crate) fn undeclared(layer: Layer, consequence: &str) -> Error {
    let message = format!(
        "layer `{layer}` is not declared{consequence}; place it with `layer_before` or \
         `layer_after`"
    );
    Error::new(ErrorKind::Missing, message)
}
