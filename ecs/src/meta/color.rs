//! The colour in which tools show a type.

use std::fmt;

/// The colour in which tools show a type. It prints as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color([u8; 3]);

// The named colours are DragonECS's palette, which differs from that of CSS in green, lime, deep pink and gray.
const NAMED: [(&str, [u8; 3]); 20] = [
    ("americanrose", [255, 3, 62]),
    ("aquamarine", [127, 255, 212]),
    ("black", [0, 0, 0]),
    ("blue", [0, 0, 255]),
    ("blueviolet", [138, 43, 226]),
    ("crimson", [220, 20, 60]),
    ("cyan", [0, 255, 255]),
    ("deeppink", [255, 105, 180]),
    ("goldenrod", [218, 165, 32]),
    ("gray", [127, 127, 127]),
    ("green", [0, 255, 0]),
    ("grey", [127, 127, 127]),
    ("lime", [125, 255, 0]),
    ("magenta", [255, 0, 255]),
    ("orange", [255, 165, 0]),
    ("orangered", [255, 69, 0]),
    ("red", [255, 0, 0]),
    ("silver", [192, 192, 192]),
    ("white", [255, 255, 255]),
    ("yellow", [255, 255, 0]),
];

impl Color {
    /// The colour of a type that names none.
    pub const WHITE: Self = Self::rgb(255, 255, 255);

    /// A colour from its channels.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue])
    }

    /// Red, green and blue.
    pub const fn to_rgb(self) -> [u8; 3] {
        self.0
    }

    /// Reads `#rrggbb`, `#rgb` or a name. In a name, case, spaces, `_` and `-` don't matter.
    ///
    /// The names are american rose, aquamarine, black, blue, blue violet, crimson, cyan, deep pink,
    /// goldenrod, gray, green, grey, lime, magenta, orange, orange red, red, silver, white and yellow.
    ///
    /// ```
    /// # use ecs::Color;
    /// assert_eq!(Color::parse("orange_red"), Some(Color::rgb(255, 69, 0)));
    /// assert_eq!(Color::parse("#0aF"), Color::parse("#00aaff"));
    /// assert_eq!(Color::parse("#12345"), None);
    /// assert_eq!(Color::parse("reddish"), None);
    /// ```
    pub const fn parse(text: &str) -> Option<Self> {
        match *text.as_bytes() {
            [b'#', r, g, b] => from_hex([r, r, g, g, b, b]),
            [b'#', r1, r0, g1, g0, b1, b0] => from_hex([r1, r0, g1, g0, b1, b0]),
            _ => from_name(text.as_bytes()),
        }
    }
}

const fn from_hex(digits: [u8; 6]) -> Option<Color> {
    let mut channels = [0; 3];
    let mut at = 0;
    while at < digits.len() {
        let Some(digit) = (digits[at] as char).to_digit(16) else {
            return None;
        };
        channels[at / 2] = channels[at / 2] * 16 + digit as u8;
        at += 1;
    }
    Some(Color(channels))
}

const fn from_name(text: &[u8]) -> Option<Color> {
    let mut candidates = NAMED.as_slice();
    while let [(name, channels), rest @ ..] = candidates {
        if spells(text, name.as_bytes()) {
            return Some(Color(*channels));
        }
        candidates = rest;
    }
    None
}

/// Whether `text` is `name`, apart from case, spaces, `_` and `-`.
const fn spells(text: &[u8], name: &[u8]) -> bool {
    match (text, name) {
        ([b' ' | b'_' | b'-', text @ ..], _) => spells(text, name),
        ([a, text @ ..], [b, name @ ..]) => a.eq_ignore_ascii_case(b) && spells(text, name),
        _ => text.is_empty() && name.is_empty(),
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}
