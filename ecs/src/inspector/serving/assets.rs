//! The page's files, which are compiled into the game.

/// Where the files are that the page loads.
pub(super) const FOLDER: &str = "/page/";

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$((concat!($name, ".js"), include_str!(concat!("../page/", $name, ".js")))),*]
    };
}

const MODULES: &[(&str, &str)] = modules![
    "adding",
    "address",
    "app",
    "box",
    "catalogue",
    "chart",
    "connection",
    "definitions",
    "dialogs",
    "dom",
    "editor",
    "edits",
    "entity",
    "fields",
    "filters",
    "format",
    "list",
    "memory",
    "numbers",
    "outage",
    "panel",
    "picker",
    "pipeline",
    "plot",
    "state",
    "time",
    "values",
    "widgets",
    "writers",
];

/// The type and the text of the file at a path.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    if path == "/" {
        return Some(("text/html", include_str!("../page/index.html")));
    }
    let name = path.strip_prefix(FOLDER)?;
    if name == "style.css" {
        return Some(("text/css", include_str!("../page/style.css")));
    }
    let &(_, text) = MODULES.iter().find(|&&(own, _)| own == name)?;
    Some(("text/javascript", text))
}
