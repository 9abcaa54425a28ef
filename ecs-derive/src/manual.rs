//! Turns a page of the manual into rustdoc. The pages link to each other as files, and rustdoc needs modules.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub fn page(path: &str) -> io::Result<String> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    // The package has `docs` as a symbolic link, which a checkout on Windows turns into a plain file.
    let docs = Some(package.join("docs")).filter(|docs| docs.is_dir());
    let text = fs::read_to_string(docs.unwrap_or_else(|| package.join("../docs")).join(path))?;
    // Pictures are not packaged.
    let lines = text.lines().filter(|line| !line.starts_with("!["));
    Ok(lines.map(|line| relink(line) + "\n").collect())
}

/// Points the links to other pages at their modules, and makes plain text of links to other files.
fn relink(line: &str) -> String {
    let (mut done, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once("](")
        && let Some((plain, label)) = before.rsplit_once('[')
        && let Some((target, after)) = after.split_once(')')
    {
        let (file, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
        // The files of the repository itself, such as `CONTRIBUTING.md`, have names in capitals.
        let name = Path::new(file).file_stem().and_then(|stem| stem.to_str());
        done += plain;
        done += &match name {
            Some(name) if file.ends_with(".md") && name == name.to_lowercase() => {
                format!(
                    "[{label}](crate::guide::{}{anchor})",
                    name.replace('-', "_")
                )
            }
            Some(_) if !file.contains("://") => label.to_owned(),
            _ => format!("[{label}]({target})"),
        };
        rest = after;
    }
    done + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn links_lead_to_modules_or_become_text() {
        let line = "[a](../save-format.md#limits), `x[e]`, [b](#here), [c](../../examples/c.rs), [d](https://d.rs/d), [e](../CONTRIBUTING.md).";
        let expected =
            "[a](crate::guide::save_format#limits), `x[e]`, [b](#here), c, [d](https://d.rs/d), e.";
        assert_eq!(super::relink(line), expected);
    }
}
