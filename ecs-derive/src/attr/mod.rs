//! Attribute arguments: `key`, `key = value` and `key(list)`.
//!
//! They are split before they are parsed, so one mistake doesn't hide the next.

mod suggest;

use proc_macro2::{Delimiter, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parse;
use syn::{Attribute, Lit, Meta};

use crate::errors::Errors;

/// The keys that may come more than once, since each adds to a list.
const REPEATABLE: [&str; 13] = [
    "alias",
    "requires",
    "any_changed",
    "on",
    "inc",
    "exc",
    "any",
    "added",
    "changed",
    "removed",
    "entered",
    "updated",
    "left",
];

pub struct Item {
    pub key: Ident,
    /// The spelling among the valid keys.
    pub name: &'static str,
    rest: Vec<TokenTree>,
}

/// The arguments of each `#[attribute(...)]`, without those that are unknown or repeated.
pub fn items(
    attrs: &[Attribute],
    attribute: &str,
    keys: &[&'static str],
    errors: &mut Errors,
) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    for attr in attrs.iter().filter(|attr| attr.path().is_ident(attribute)) {
        let Meta::List(list) = &attr.meta else {
            errors.add(
                attr,
                format!("write `#[{attribute}(...)]`; {}", suggest::valid_keys(keys)),
            );
            continue;
        };
        for tokens in split(list.tokens.clone()) {
            let known = |key: &Ident| keys.iter().find(|&&name| key == name);
            match tokens.as_slice() {
                [TokenTree::Ident(key), rest @ ..] if known(key).is_some() => {
                    let name = known(key).copied().unwrap_or_default();
                    if !REPEATABLE.contains(&name) && items.iter().any(|item| item.name == name) {
                        errors.add(
                            key,
                            format!("`{name}` is given twice in `#[{attribute}]`; remove one"),
                        );
                    } else {
                        items.push(Item {
                            key: key.clone(),
                            name,
                            rest: rest.to_vec(),
                        });
                    }
                }
                [first, ..] => errors.add(
                    first,
                    suggest::unknown_key(&first.to_string(), attribute, keys),
                ),
                [] => {}
            }
        }
    }
    items
}

/// Splits at the commas that are outside brackets, the angle brackets of generics included.
fn split(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut pieces, mut piece, mut depth) = (Vec::new(), Vec::<TokenTree>::new(), 0_usize);
    for token in tokens {
        let previous = piece.last().and_then(punctuation);
        match (punctuation(&token), previous) {
            (Some((',', _)), _) if depth == 0 => {
                pieces.push(std::mem::take(&mut piece));
                continue;
            }
            // A shift, and an arrow.
            (Some(('<', _)), Some(('<', Spacing::Joint))) if depth == 1 => depth = 0,
            (Some(('>', _)), Some(('-', Spacing::Joint))) => {}
            (Some(('<', _)), _) => depth += 1,
            (Some(('>', _)), _) => depth = depth.saturating_sub(1),
            _ => {}
        }
        // What a `macro_rules!` passes on as a `meta` fragment arrives in invisible brackets.
        match token {
            TokenTree::Group(group) if piece.is_empty() && group.delimiter() == Delimiter::None => {
                piece.extend(group.stream());
            }
            token => piece.push(token),
        }
    }
    pieces.extend((!piece.is_empty()).then_some(piece));
    pieces
}

fn punctuation(token: &TokenTree) -> Option<(char, Spacing)> {
    match token {
        TokenTree::Punct(punct) => Some((punct.as_char(), punct.spacing())),
        _ => None,
    }
}

impl Item {
    pub fn positive_number(&self, errors: &mut Errors) -> Option<u32> {
        let literal = self.try_value::<syn::LitInt>();
        let number = literal.and_then(|literal| literal.base10_parse().ok());
        let number = number.filter(|&number| number > 0);
        if number.is_none() {
            self.reject("a whole number from 1 up", "2", errors);
        }
        number
    }
    pub fn is_bare(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn is_list(&self) -> bool {
        matches!(self.rest.as_slice(), [TokenTree::Group(_)])
    }

    /// Checks that the key has no value.
    pub fn flag(&self, errors: &mut Errors) {
        if !self.is_bare() {
            errors.add(
                self.at_fault(),
                format!("`{0}` takes no value; write just `{0}`", self.name),
            );
        }
    }

    fn value_tokens(&self) -> Option<TokenStream> {
        match self.rest.as_slice() {
            [TokenTree::Punct(equals), value @ ..]
                if equals.as_char() == '=' && !value.is_empty() =>
            {
                Some(value.iter().cloned().collect())
            }
            _ => None,
        }
    }

    pub fn try_value<T: Parse>(&self) -> Option<T> {
        syn::parse2(self.value_tokens()?).ok()
    }

    /// The value of `key = value`. `kind` and `example` are for the error.
    pub fn value<T: Parse>(&self, kind: &str, example: &str, errors: &mut Errors) -> Option<T> {
        let value = self.try_value();
        if value.is_none() {
            self.reject(kind, example, errors);
        }
        value
    }

    /// Any expression, except for a literal that `fits` refuses. rustc checks the rest.
    pub fn expression(
        &self,
        fits: fn(&Lit) -> bool,
        kind: &str,
        example: &str,
        errors: &mut Errors,
    ) -> Option<TokenStream> {
        let value = self
            .value_tokens()
            .filter(|_| self.try_value().as_ref().is_none_or(fits));
        if value.is_none() {
            self.reject(kind, example, errors);
        }
        value
    }

    pub fn order(&self, errors: &mut Errors) -> Option<TokenStream> {
        self.expression(
            |literal| matches!(literal, Lit::Int(_)),
            "an integer",
            "10",
            errors,
        )
    }

    pub fn reject(&self, kind: &str, example: &str, errors: &mut Errors) {
        errors.add(
            self.at_fault(),
            format!("`{0}` takes {kind}, as in `{0} = {example}`", self.name),
        );
    }

    /// The elements of `key(a, b)`.
    pub fn list<T: Parse>(&self, kind: &str, example: &str, errors: &mut Errors) -> Vec<T> {
        let message = format!(
            "`{0}` takes a list of {kind}, as in `{0}({example})`",
            self.name
        );
        let pieces = match self.rest.as_slice() {
            [TokenTree::Group(group)] => split(group.stream()),
            _ => Vec::new(),
        };
        if pieces.is_empty() {
            errors.add(self.at_fault(), &message);
        }
        let parse = |piece: Vec<TokenTree>| {
            let tokens: TokenStream = piece.into_iter().collect();
            syn::parse2(tokens.clone())
                .map_err(|_| errors.add(tokens, &message))
                .ok()
        };
        pieces
            .into_iter()
            .filter(|piece| !piece.is_empty())
            .filter_map(parse)
            .collect()
    }

    fn at_fault(&self) -> TokenStream {
        match self.value_tokens() {
            Some(value) => value,
            None if self.is_bare() => self.key.to_token_stream(),
            None => self.rest.iter().cloned().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;

    #[test]
    fn only_top_level_commas_split() {
        let tokens = quote!(a = Map<Vec<u8>, fn() -> u8>, b = 1 << 2, c(x, y), d = f::<1, 2>,);
        let keys: Vec<_> = split(tokens)
            .iter()
            .map(|piece| piece[0].to_string())
            .collect();
        assert_eq!(keys, ["a", "b", "c", "d"]);
    }
}
