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

/// The paths in one `use` statement, with its braces expanded.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, rest)) = tree.split_once('{') else {
        return Vec::from_iter(tree.split_whitespace().next().map(str::to_owned));
    };
    let mut depth = 0;
    let branches = rest[..rest.rfind('}').unwrap_or(0)].split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    branches
        .flat_map(expand)
        .map(|path| format!("{}{path}", prefix.trim()))
        .collect()
}

/// The paths that a file re-exports, and those that it uses itself.
fn paths(text: &str) -> [Vec<String>; 2] {
    let [mut exported, mut used] = [Vec::new(), Vec::new()];
    // A visibility is no import.
    let code = code(text).replace("pub(in ", "pub(in_");
    for statement in code.split(';') {
        let is_use = |(before, _): &(&str, &str)| {
            let start = before.rsplit('\n').next().unwrap().trim();
            start.is_empty() || start == "pub" || start.starts_with("pub(") && start.ends_with(')')
        };
        let (before, tree) = statement
            .split_once("use ")
            .filter(is_use)
            .unwrap_or((statement, ""));
        let is_public = before.rsplit('\n').next().unwrap().contains("pub");
        if is_public { &mut exported } else { &mut used }.extend(expand(tree));
        let words = before.split(|c: char| !c.is_alphanumeric() && !"_:$".contains(c));
        used.extend(
            words
                .map(str::to_owned)
                .filter(|word| word.starts_with("crate::") || word.starts_with("super::")),
        );
    }
    [exported, used]
}

/// The file that defines what `path` names in `file`. What the crate's root re-exports counts as the root's own.
fn resolve(path: &str, file: &str, sources: &Sources) -> String {
    let file_of = |parts: &[&str]| {
        let names = [".rs", "/mod.rs"].map(|ending| parts.join("/") + ending);
        names.into_iter().find(|name| sources.contains_key(name))
    };
    let mut parts: Vec<_> = file
        .trim_end_matches(".rs")
        .trim_end_matches("/mod")
        .split('/')
        .collect();
    for part in path.split("::") {
        match part {
            "crate" => parts.clear(),
            "super" => _ = parts.pop(),
            "self" => {}
            name if file_of(&[&parts[..], &[name]].concat()).is_some() => parts.push(name),
            name => {
                let Some(holder) = file_of(&parts) else {
                    return name.to_owned();
                };
                if !holder.ends_with("mod.rs") {
                    return holder;
                }
                let imports = paths(&sources[&holder]).concat();
                let origin = imports
                    .iter()
                    .find(|origin| origin.ends_with(&format!("::{name}")) && *origin != path);
                return origin.map_or(holder.clone(), |origin| resolve(origin, &holder, sources));
            }
        }
    }
    file_of(&parts).unwrap_or_default()
}

/// Each file with another whose items it uses.
fn imports(sources: &Sources) -> BTreeSet<(&str, String)> {
    // These only gather names for users.
    const ABOVE_ALL: [&str; 4] = ["lib.rs", "private.rs", "prelude.rs", "guide.rs"];
    let mut found = BTreeSet::new();
    for (file, text) in sources
        .iter()
        .filter(|(file, _)| !ABOVE_ALL.contains(&file.as_str()))
    {
        let [_, used] = paths(text);
        let others = used
            .iter()
            .map(|path| resolve(path, file, sources))
            .filter(|other| other != file);
        found.extend(others.map(|other| (file.as_str(), other)));
    }
    found
}

fn imports_from_later_rungs(sources: &Sources) -> Vec<String> {
    // Unit tests use these.
    const DERIVES: [&str; 2] = ["Component", "TagComponent"];
    let ladder = first_column("CONTRIBUTING.md", "| Module |");
    let rung = |path: &str, depth| {
        let parts = path.trim_end_matches(".rs").split('/').take(depth);
        let name = parts.collect::<Vec<_>>().join("/");
        ladder.iter().position(|rung| *rung == name)
    };
    let mut faults = Vec::new();
    for (file, used) in imports(sources) {
        let depth = file.matches('/').count().max(1);
        assert!(rung(file, depth).is_some(), "the ladder lacks {file}");
        let is_later = match (rung(file, 1), rung(&used, 1)) {
            (_, None) => !DERIVES.contains(&used.as_str()),
            (own, other) if own != other => other > own,
            _ => depth > 1 && rung(&used, 2) > rung(file, 2),
        };
        faults.extend(is_later.then(|| format!("{file} uses {used}")));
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

fn circles(sources: &Sources) -> Vec<String> {
    // The methods of these two traits take and return types that are generic over the traits themselves.
    const RECURSIVE: [&str; 2] = ["aspect/traits.rs", "component/traits.rs"];
    let mut imports = imports(sources);
    imports.retain(|(file, _)| !RECURSIVE.contains(file));
    let is_circle = |(file, used): &&(&str, String)| {
        **file < **used && imports.contains(&(used, file.to_string()))
    };
    imports
        .iter()
        .filter(is_circle)
        .map(|(file, used)| format!("{file} and {used}"))
        .collect()
}

#[test]
fn no_file_imports_one_that_imports_it() {
    let mut sources = sources();
    assert_eq!(circles(&sources), [""; 0]);
    sources
        .get_mut("storage/pool/table.rs")
        .unwrap()
        .insert_str(0, "use super::{RawPool};\n");
    assert_eq!(
        circles(&sources),
        ["storage/pool/raw_pool.rs and storage/pool/table.rs"]
    );
}

#[test]
fn no_two_types_have_one_name() {
    let mut files = BTreeMap::<String, Vec<String>>::new();
    for (file, text) in sources() {
        for line in code(&text).lines() {
            let mut words = line
                .split(' ')
                .skip_while(|word| word.starts_with("pub") || *word == "unsafe");
            if let (Some("struct" | "enum" | "trait" | "type"), Some(rest)) =
                (words.next(), words.next())
            {
                let name = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                files.entry(name.to_owned()).or_default().push(file.clone());
            }
        }
    }
    assert_eq!(files["World"], ["world/mod.rs"]);
    files.retain(|_, files| files.len() > 1);
    assert_eq!(files, BTreeMap::new());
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

/// The places where the inspector could reach a value by another way than the public API by id.
fn private_ways_to_values(sources: &Sources) -> Vec<String> {
    const NAMES: [&str; 13] = [
        "AnyValue",
        "Boxed",
        "Codec",
        "Debugged",
        "Schema",
        "Shown",
        "SkipsFields",
        "codec",
        "storage",
        "insert_boxed",
        "insert_boxed_resource",
        "take_boxed",
        "vtable",
    ];
    const ACCESSES: [&str; 6] = [
        ".info()",
        ".resources",
        ".cell()",
        ".values()",
        ".data)",
        ".links)",
    ];
    // These tell only which entities there are and which types they have, or bring change counters up to date.
    const OF_THE_STORE: [&str; 4] = [
        ".entities",
        ".presence()",
        ".table(",
        ".deliver_all_changes()",
    ];

    let mut faults = Vec::new();
    for (file, text) in sources
        .iter()
        .filter(|(file, _)| file.starts_with("inspector/"))
    {
        let code = code(text);
        let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut found: Vec<_> = words.filter(|word| NAMES.contains(word)).collect();
        // A chain of calls may be spread over lines.
        let joined = String::from_iter(code.split_whitespace());
        found.extend(ACCESSES.iter().filter(|access| joined.contains(**access)));
        let is_allowed = |rest: &str| OF_THE_STORE.iter().any(|allowed| rest.starts_with(allowed));
        if !joined.split("world.store").skip(1).all(is_allowed) {
            found.push("world.store");
        }
        faults.extend(found.iter().map(|way| format!("{file} uses {way}")));
    }
    faults
}

#[test]
fn the_inspector_reaches_values_only_through_the_public_api() {
    assert_eq!(private_ways_to_values(&sources()), [""; 0]);
}

#[test]
fn each_private_way_to_a_value_is_found() {
    for (code, way) in [
        ("use crate::codec::single;", "codec"),
        ("use crate::component::{AnyValue, ComponentId};", "AnyValue"),
        ("world\n    .store\n    .value(id, entity);", "world.store"),
        ("let store = &world.store;", "world.store"),
        ("world.resources.value(id);", ".resources"),
        ("id.info().layout;", ".info()"),
    ] {
        let sources = Sources::from([("inspector/views.rs".to_owned(), code.to_owned())]);
        assert_eq!(
            private_ways_to_values(&sources),
            [format!("inspector/views.rs uses {way}")]
        );
    }
}

#[test]
fn each_file_says_what_it_holds() {
    for (file, text) in sources() {
        assert!(text.starts_with("//! "), "{file} has no `//!` line");
    }
}
