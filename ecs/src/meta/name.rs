//! Readable names from [`std::any::type_name`].

/// Drops the paths from a type's name: `game::Pair<game::Health, u8>` becomes `Pair<Health, u8>`.
pub(crate) fn short_name(type_name: &str) -> String {
    match type_name.split_once("::{{closure}}") {
        Some((owner, rest)) if rest.split("::{{closure}}").all(str::is_empty) => {
            format!("closure in {}", short_name(owner))
        }
        _ => shorten_paths(type_name, |_| true),
    }
}

/// Drops the paths from the arguments of an id: `pair<game::Health>` becomes `pair<Health>`.
pub(crate) fn portable_id(id: &str) -> String {
    let (own, arguments) = id.split_at(id.find('<').unwrap_or(id.len()));
    own.to_owned() + &shorten_paths(arguments, |_| true)
}

/// A type's generic arguments with their brackets, or nothing.
///
/// Paths stay, so that `a::X` and `b::X` differ, except those of the standard library, which are
/// private and change between compilers.
pub(super) fn arguments(type_name: &str) -> String {
    let is_standard =
        |path: &str| matches!(path.split("::").next(), Some("core" | "alloc" | "std"));
    let name = shorten_paths(type_name, is_standard);
    if !name.ends_with('>') {
        return String::new();
    }
    // Go backwards to the `<` that matches the last `>`. The `>` of a `->` is no bracket.
    let mut depth = 0;
    for (at, c) in name.char_indices().rev() {
        match c {
            '>' if !name[..at].ends_with('-') => depth += 1,
            '<' if depth == 1 => return name[at..].replace(", ", ","),
            '<' => depth -= 1,
            _ => {}
        }
    }
    String::new()
}

/// Cuts each path for which `should_shorten` is true down to its last segment.
fn shorten_paths(type_name: &str, should_shorten: fn(&str) -> bool) -> String {
    let in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '#' | '{' | '}');
    let mut name = String::new();
    for piece in type_name.split_inclusive(|c| !in_path(c)) {
        match piece.rsplit_once("::") {
            // A piece that starts with `::` continues a path after `>`.
            Some((_, last)) if piece.starts_with("::") => name.extend(["::", last]),
            Some((_, last)) if should_shorten(piece) => name.push_str(last),
            _ => name.push_str(piece),
        }
    }
    // Drop lifetimes and the prefix of raw identifiers, as only some compilers print them.
    for noise in ["'_, ", "<'_>", "'_ ", "r#"] {
        name = name.replace(noise, "");
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_lifetimes_go() {
        for (long, short) in [
            (
                "a::B<'_, (c::D, [e::F; 3]), &mut g::H>",
                "B<(D, [F; 3]), &mut H>",
            ),
            ("a::B<'_, '_>", "B"),
            ("a::B<u8>::run", "B<u8>::run"),
            ("a::main::{{closure}}::{{closure}}", "closure in main"),
            ("игра::Жизнь", "Жизнь"),
        ] {
            assert_eq!(short_name(long), short);
        }
    }

    #[test]
    fn arguments_keep_only_the_users_paths() {
        assert_eq!(arguments("a::B"), "");
        assert_eq!(arguments("a::f<u8>::B"), "");
        assert_eq!(
            arguments("a::B<c::D, alloc::vec::Vec<u8>>"),
            "<c::D,Vec<u8>>"
        );
        assert_eq!(arguments("a::B<fn() -> u8>"), "<fn() -> u8>");
        assert_eq!(
            arguments(std::any::type_name::<Vec<crate::Entity>>()),
            "<ecs::entity::Entity>"
        );
    }
}
