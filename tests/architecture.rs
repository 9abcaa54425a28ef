//! The source of the runtime against what `CONTRIBUTING.md` and `docs/safety.md` say about it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each file's text, by its path below `ecs/src`.
type Sources = BTreeMap<String, String>;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("ecs/src");
    let (mut found, mut waiting) = (Sources::new(), vec![root.clone()]);
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            found.insert(name.replace('\\', "/"), fs::read_to_string(path).unwrap());
        }
    }
    found
}

/// The names in backticks in the first column of the table that has this header.
fn first_column(page: &str, header: &str) -> Vec<String> {
    let page = read(page);
    let rows = page.lines().skip_while(|line| !line.starts_with(header));
    let rows = rows.take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| row.split('|').nth(1).unwrap());
    cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .map(str::to_owned)
        .collect()
}

fn code(text: &str) -> String {
    let text = text.split("#[cfg(test)]\nmod tests").next().unwrap();
    let lines = text.lines().filter(|line| !line.trim().starts_with("//"));
    lines.collect::<Vec<_>>().join("\n")
}

/// Every path in `code` that begins with `prefix`, with one level of braces expanded.
fn paths(code: &str, prefix: &str) -> Vec<String> {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let mut found = Vec::new();
    for (at, _) in code.match_indices(prefix) {
        if !code[..at].ends_with(is_in_path) {
            let rest = code[at..].trim_start_matches(is_in_path);
            let path = &code[at..code.len() - rest.len()];
            let names = rest
                .strip_prefix('{')
                .and_then(|rest| rest.split('}').next());
            let names = names.unwrap_or_default().split(',');
            found.extend(names.map(|name| format!("{path}{}", name.trim())));
        }
    }
    found
}

/// The path from the crate's root to what `path` names in `file`, following one re-export.
fn resolve(path: &str, file: &str, sources: &Sources) -> String {
    let module = file.trim_end_matches(".rs").trim_end_matches("/mod");
    let mut parts: Vec<_> = module.split('/').collect();
    for part in path.split("::") {
        match part {
            "crate" => parts.clear(),
            "super" => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    if let [folder, name] = parts[..]
        && let Some(exports) = sources.get(&format!("{folder}/mod.rs"))
    {
        let exports = code(exports);
        let statements = exports.split("use ").skip(1);
        let children = statements.filter_map(|statement| statement.split("::").next());
        for child in children.filter(|child| !["crate", "std"].contains(child)) {
            let is_it = |path: &String| path.ends_with(&format!("::{name}"));
            if paths(&exports, &format!("{child}::")).iter().any(is_it) {
                return format!("{folder}/{child}");
            }
        }
    }
    parts.join("/")
}

fn imports_from_later_rungs(sources: &Sources) -> Vec<String> {
    const ABOVE_ALL: [&str; 4] = ["lib.rs", "private.rs", "prelude.rs", "guide.rs"];
    // Unit tests use these.
    const DERIVES: [&str; 2] = ["Component", "TagComponent"];
    let ladder = first_column("CONTRIBUTING.md", "| Module |");
    let rung = |path: &str, depth| {
        let parts = path.trim_end_matches(".rs").split('/').take(depth);
        let name = parts.collect::<Vec<_>>().join("/");
        ladder.iter().position(|rung| *rung == name)
    };
    let mut faults = Vec::new();
    for (file, text) in sources {
        if ABOVE_ALL.contains(&file.as_str()) {
            continue;
        }
        let depth = file.matches('/').count().max(1);
        assert!(rung(file, depth).is_some(), "the ladder lacks {file}");
        let code = code(text);
        for path in [paths(&code, "crate::"), paths(&code, "super::")].concat() {
            let used = resolve(&path, file, sources);
            let is_later = match (rung(file, 1), rung(&used, 1)) {
                (_, None) => !DERIVES.contains(&used.as_str()),
                (own, other) if own != other => other > own,
                _ => depth > 1 && rung(&used, 2) > rung(file, 2),
            };
            faults.extend(is_later.then(|| format!("{file} uses {path}")));
        }
    }
    faults
}

#[test]
fn no_module_imports_from_a_later_rung() {
    assert_eq!(imports_from_later_rungs(&sources()), [""; 0]);
}

#[test]
fn each_way_of_importing_upwards_is_found() {
    for (file, code) in [
        ("entity/table.rs", "use crate::world::{World};"),
        ("entity/mod.rs", "fn f(_: super::mask::Mask) {}"),
        ("entity/table.rs", "fn f(_: &crate::World) {}"),
        ("storage/raw/boxed.rs", "use super::super::pool::Entry;"),
        ("storage/raw/boxed.rs", "use crate::storage::{Store, View};"),
    ] {
        let mut sources = sources();
        sources
            .get_mut(file)
            .unwrap()
            .insert_str(0, &format!("{code}\n"));
        assert_eq!(imports_from_later_rungs(&sources).len(), 1, "{code}");
    }
}

#[test]
fn the_audit_order_lists_exactly_the_files_that_allow_unsafe() {
    let sources = sources().into_iter();
    let allowing = sources.filter(|(_, text)| text.contains("allow(unsafe_code)"));
    let allowing: BTreeSet<_> = allowing.map(|(file, _)| file).collect();
    let listed = first_column("docs/safety.md", "| Files with `unsafe` |");
    assert_eq!(allowing, listed.into_iter().skip(1).collect());
    // The other files of its folder would inherit it.
    assert!(!allowing.iter().any(|file| file.ends_with("mod.rs")));
}

#[test]
fn each_file_says_what_it_holds() {
    for (file, text) in sources() {
        assert!(text.starts_with("//! "), "{file} has no `//!` line");
    }
}
