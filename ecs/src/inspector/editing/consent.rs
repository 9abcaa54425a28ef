//! Asking a person before a change, and knowing that their answer is to the question as it stands.
//!
//! The game runs on while a dialog is open. So each warning has a token that is made from what it says, and a change is
//! made only if the page has sent back the tokens of the warnings that hold at that moment.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::entity::Entity;
use crate::pipeline::Pipeline;

#[derive(Clone, Serialize)]
pub(crate) struct Warning {
    token: String,
    text: String,
    /// Whether agreeing once is enough for later edits too.
    is_standing: bool,
}

impl Warning {
    pub fn new(text: String) -> Self {
        Self::about(&[], text)
    }

    /// For a text that names only the first few of some entities.
    pub fn about(entities: &[Entity], text: String) -> Self {
        let mut hasher = DefaultHasher::new();
        (entities, &text).hash(&mut hasher);
        Self {
            token: format!("{:x}", hasher.finish()),
            text,
            is_standing: false,
        }
    }

    pub fn standing(text: String) -> Self {
        Self {
            is_standing: true,
            ..Self::new(text)
        }
    }
}

/// One way to go ahead, which is a button in the page's dialog.
#[derive(Serialize)]
pub(crate) struct Choice {
    pub action: &'static str,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DialogStage {
    /// The person has seen no dialog yet.
    #[default]
    Unasked,
    /// The dialog is open, and only wants to be brought up to date.
    Open,
    Confirmed,
}

/// What the person has agreed to.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Consent {
    stage: DialogStage,
    /// The `action` of the choice that they have made.
    action: Option<String>,
    tokens: Vec<String>,
}

impl Consent {
    pub fn is_only_asking(&self) -> bool {
        self.stage == DialogStage::Open
    }

    pub fn allows(&self, choice: &Choice) -> bool {
        let is_accepted = |warning: &Warning| self.tokens.contains(&warning.token);
        let is_meant = self.action.as_ref().is_none_or(|own| own == choice.action);
        !self.is_only_asking() && is_meant && choice.warnings.iter().all(is_accepted)
    }

    /// The answer that has the page ask. If the person has agreed to something that no longer holds, the game is paused,
    /// as it could otherwise outrun them every time.
    pub fn question(&self, label: &str, choices: &[Choice], pipeline: &mut Pipeline) -> Value {
        let is_outdated = self.stage == DialogStage::Confirmed;
        if is_outdated {
            pipeline.pause();
        }
        json!({ "label": label, "choices": choices, "is_outdated": is_outdated })
    }
}
