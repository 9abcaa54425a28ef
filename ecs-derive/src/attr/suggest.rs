//! The help for a key that isn't known.

pub fn valid_keys(keys: &[&str]) -> String {
    let quoted: Vec<_> = keys.iter().map(|key| format!("`{key}`")).collect();
    match quoted.as_slice() {
        [only] => format!("the only key is {only}"),
        _ => format!("the keys are {}", quoted.join(", ")),
    }
}

pub fn unknown_key(key: &str, attribute: &str, keys: &[&str]) -> String {
    let guess = nearest(key, keys).map_or(String::new(), |nearest| {
        format!("; did you mean `{nearest}`?")
    });
    format!(
        "unknown key `{key}` in `#[{attribute}]`{guess}\n{}",
        valid_keys(keys)
    )
}

fn nearest<'a>(key: &str, keys: &[&'a str]) -> Option<&'a str> {
    let key = key.to_lowercase();
    let nearest = keys
        .iter()
        .min_by_key(|candidate| edit_distance(&key, candidate));
    let near = nearest.filter(|nearest| edit_distance(&key, nearest) <= key.len().div_ceil(3));
    let abbreviates = |candidate: &&&str| {
        key.len() > 2 && (candidate.starts_with(&key) || key.starts_with(**candidate))
    };
    near.or_else(|| keys.iter().find(abbreviates)).copied()
}

/// Levenshtein's, a row at a time.
fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.chars().count()).collect();
    for (done, a) in from.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (at, b) in to.chars().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[at].min(row[at + 1]) + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[row.len() - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_what_is_near() {
        let keys = ["name", "color", "description", "inc"];
        let guesses = ["colour", "nmae", "desc", "include", "NAME", "icon_size"]
            .map(|key| nearest(key, &keys));
        assert_eq!(
            guesses,
            [
                Some("color"),
                Some("name"),
                Some("description"),
                Some("inc"),
                Some("name"),
                None
            ]
        );
    }
}
