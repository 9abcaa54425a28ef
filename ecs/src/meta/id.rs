//! The ids of `#[meta(id = "...")]`.

use std::hash::{BuildHasher, RandomState};

use super::TypeMeta;

impl TypeMeta {
    /// A fresh id of 32 hex digits, to paste into `#[meta(id = "...")]`.
    ///
    /// ```
    /// # use ecs::TypeMeta;
    /// let id = TypeMeta::generate_id();
    /// assert!(TypeMeta::is_valid_id(&id));
    /// assert_ne!(id, TypeMeta::generate_id());
    /// ```
    pub fn generate_id() -> String {
        let random = RandomState::new();
        format!("{:016X}{:016X}", random.hash_one(0), random.hash_one(1))
    }

    /// Whether `id` is not empty and has no whitespace, `,`, `<` or `>`.
    ///
    /// Those three characters are reserved for the arguments of generic types.
    pub const fn is_valid_id(id: &str) -> bool {
        let mut rest = id.as_bytes();
        while !rest.is_empty() {
            let c = pop_char(&mut rest);
            if c.is_whitespace() || matches!(c, ',' | '<' | '>') {
                return false;
            }
        }
        !id.is_empty()
    }
}

/// Takes the first character off a UTF-8 text. The derives check ids in a constant, where `str::chars` cannot run.
const fn pop_char(utf8: &mut &[u8]) -> char {
    // The leading ones of the first byte count the character's bytes. An ASCII character has none.
    let leading_ones = utf8[0].leading_ones() as usize;
    let mut code = utf8[0] as u32 & (0x7f >> leading_ones);
    let mut used = 1;
    while used < leading_ones {
        // Each further byte holds six bits of the code.
        code = (code << 6) | (utf8[used] as u32 & 0x3f);
        used += 1;
    }
    let (_, rest) = utf8.split_at(used);
    *utf8 = rest;
    char::from_u32(code).expect("a `str` holds valid UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitespace_of_any_script_is_invalid() {
        assert!(TypeMeta::is_valid_id("здоровье-技能-🦀"));
        for space in ['\t', '\u{a0}', '\u{2003}', '\u{3000}'] {
            assert!(!TypeMeta::is_valid_id(&format!("я{space}b")), "{space:?}");
        }
    }
}
