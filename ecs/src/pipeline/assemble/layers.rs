//! Putting layers in order.

use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::system::{ConstraintSide, Layer};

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

/// Every layer that is declared, in order. Those that cannot be placed come last.
pub(crate) fn resolve(rules: &[LayerRule], problems: &mut Vec<Error>) -> Vec<Layer> {
    let mut layers = Layer::BUILT_IN.to_vec();
    let mut waiting = rules.to_vec();
    let mut applied: Vec<LayerRule> = Vec::new();
    while let Some(next) = waiting
        .iter()
        .position(|rule| layers.contains(&rule.anchor))
    {
        let rule = waiting.remove(next);
        let anchor = position(&layers, rule.anchor).unwrap_or_default();
        match position(&layers, rule.layer) {
            None => layers.insert(
                anchor + usize::from(rule.side == ConstraintSide::After),
                rule.layer,
            ),
            Some(_) if applied.contains(&rule) => {}
            Some(at) if holds(rule.side, at, anchor, &layers) => {}
            Some(_) => {
                let related = |other: &&LayerRule| [rule.layer, rule.anchor].contains(&other.layer);
                problems.push(contradiction(
                    applied.iter().filter(related).chain(Some(&rule)),
                ));
            }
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

/// Other custom layers may have come between the two, but a built-in one cannot have.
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

/// Each waiting rule hangs from an undeclared layer, or from a cycle.
fn report_unplaced(waiting: &[LayerRule], problems: &mut Vec<Error>) {
    let is_declared = |layer| waiting.iter().any(|rule| rule.layer == layer);
    let mut cyclic = waiting.to_vec();
    loop {
        let before = cyclic.clone();
        cyclic.retain(|rule| before.iter().any(|other| other.layer == rule.anchor));
        if cyclic.len() == before.len() {
            break;
        }
    }
    for rule in waiting.iter().filter(|rule| !is_declared(rule.anchor)) {
        problems.push(undeclared(
            rule.anchor,
            &format!(", so there is no place for {rule}"),
        ));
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

fn contradiction<'a>(rules: impl Iterator<Item = &'a LayerRule>) -> Error {
    let rules: Vec<_> = rules.map(LayerRule::to_string).collect();
    let message = format!(
        "layers contradict each other or the built-in order: {}; give each layer one place",
        rules.join(", ")
    );
    Error::new(ErrorKind::Conflict, message)
}

pub(crate) fn undeclared(layer: Layer, consequence: &str) -> Error {
    let message = format!(
        "layer `{layer}` is not declared{consequence}; place it with `layer_before` or `layer_after`"
    );
    Error::new(ErrorKind::Missing, message)
}
