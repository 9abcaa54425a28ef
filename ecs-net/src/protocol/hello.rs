//! The first message of each side, which shows that both have one protocol.

use std::collections::BTreeMap;

use ecs::{Error, ErrorKind};

use super::kind::Kind;
use super::kinds::Kinds;
use crate::limits::LONGEST_HELLO;
use crate::wire::{Reader, Reliable, VERSION, malformed, put};

/// How many characters of a description an error shows.
const EXCERPT: usize = 120;

/// What each type is for, such as "component `position`", with its structure.
fn entries(kinds: &Kinds) -> Vec<(String, String)> {
    let entry = |kind: &Kind| {
        let marks = [
            (kind.is_input, "input "),
            (kind.is_private, "private "),
            (kind.blend.is_some(), "interpolated "),
        ];
        let marks = marks.iter().filter(|(holds, _)| *holds);
        let marks: String = marks.map(|(_, mark)| *mark).collect();
        let title = format!("{} `{}`", kind.role, kind.name);
        (title, marks + &kind.schema.describe())
    };
    kinds.iter().map(entry).collect()
}

/// The message, but for the client's id, which a server appends.
pub fn write_hello(kinds: &Kinds) -> Result<Vec<u8>, Error> {
    let mut hello = Vec::new();
    put(&mut hello, &(Reliable::Hello, VERSION, entries(kinds)));
    if hello.len() > LONGEST_HELLO {
        let message = format!("describing the protocol takes more than {LONGEST_HELLO} bytes");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(hello)
}

/// Reads what [`write_hello`] has written after the tag. An error of the kind `Conflict` says how it differs.
pub fn read_hello(reader: &mut Reader<'_>, kinds: &Kinds, is_server: bool) -> Result<(), Error> {
    let [here, there] = if is_server {
        ["the server", "the client"]
    } else {
        ["the client", "the server"]
    };
    let refusal = |difference: String| {
        let message = format!("the protocols differ, so update one side: {difference}");
        Err(Error::new(ErrorKind::Conflict, message))
    };
    let version: u32 = reader.take()?;
    if version != VERSION {
        return refusal(format!(
            "{here} has wire format {VERSION}, and {there} has {version}"
        ));
    }
    if reader.0.len() > LONGEST_HELLO + 16 {
        return Err(malformed("the protocol's description is too long"));
    }
    let listed: Vec<(&str, &str)> = reader.take()?;
    let mut theirs: BTreeMap<&str, &str> = listed.into_iter().collect();
    for (title, own) in entries(kinds) {
        let Some(other) = theirs.remove(title.as_str()) else {
            return refusal(format!("{here} has the {title}, and {there} does not"));
        };
        if own != other {
            let alike = own.chars().zip(other.chars()).take_while(|(a, b)| a == b);
            let start = alike.count().saturating_sub(EXCERPT / 2);
            let [own, other] = [&own, other].map(|text| excerpt(text, start));
            return refusal(format!(
                "the {title} is `{own}` on {here}, and `{other}` on {there}"
            ));
        }
    }
    match theirs.keys().next() {
        Some(title) => {
            let title = excerpt(title, 0);
            refusal(format!("{there} has the {title}, and {here} does not"))
        }
        None => Ok(()),
    }
}

/// A part of a text, which is safe to print even if it is from a peer.
fn excerpt(text: &str, start: usize) -> String {
    let mut rest = text.chars().skip(start);
    let shown = rest.by_ref().take(EXCERPT).flat_map(char::escape_debug);
    let shown: String = shown.collect();
    let before = if start > 0 { "…" } else { "" };
    let after = if rest.next().is_some() { "…" } else { "" };
    format!("{before}{shown}{after}")
}
