//! The figures that a game adds to the page.

use std::fmt::Display;
use std::time::Instant;

use serde_json::{Value, json};

/// A panel shows no more figures than this.
const MOST_FIGURES: usize = 5000;

struct Panel {
    title: String,
    /// Whether the page has asked for it since the game last gave its figures.
    is_wanted: bool,
    /// The figures, whether there were more, and when the game gave them.
    content: Option<(Vec<[String; 3]>, bool, Instant)>,
}

#[derive(Default)]
pub(super) struct Panels(Vec<Panel>);

impl Panels {
    pub fn set<S: Display, L: Display, V: Display, I: IntoIterator<Item = (S, L, V)>>(
        &mut self,
        title: &str,
        figures: impl FnOnce() -> I,
    ) {
        let panel = self.find_or_add(title);
        if std::mem::take(&mut panel.is_wanted) {
            let mut figures = figures().into_iter();
            let as_text = |(subject, label, value): (S, L, V)| {
                [subject.to_string(), label.to_string(), value.to_string()]
            };
            let shown = figures.by_ref().take(MOST_FIGURES).map(as_text).collect();
            panel.content = Some((shown, figures.next().is_some(), Instant::now()));
        }
    }

    fn find_or_add(&mut self, title: &str) -> &mut Panel {
        let known = self.0.iter().position(|panel| panel.title == title);
        let position = known.unwrap_or_else(|| {
            self.0.push(Panel {
                title: title.to_owned(),
                is_wanted: false,
                content: None,
            });
            self.0.len() - 1
        });
        &mut self.0[position]
    }

    pub fn titles(&self) -> Value {
        self.0.iter().map(|panel| panel.title.as_str()).collect()
    }

    /// The latest figures and their age. Asking for them has the game give new ones.
    pub fn view(&mut self, title: &str) -> Value {
        let Some(panel) = self.0.iter_mut().find(|panel| panel.title == title) else {
            return json!({});
        };
        panel.is_wanted = true;
        panel.content.as_ref().map_or(json!({}), |(figures, has_more, time)| {
            json!({ "figures": figures, "has_more": has_more, "age": time.elapsed().as_secs_f64() })
        })
    }
}
