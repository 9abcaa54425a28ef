//! Finding and replacing names in tokens.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Lifetime;

/// `tokens`, with `lifetime` renamed to `replacement`, which has no apostrophe.
pub fn replace(tokens: TokenStream, lifetime: &Lifetime, replacement: &str) -> TokenStream {
    let mut follows_apostrophe = false;
    let replace_one = |token| {
        let is_apostrophe = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        let is_lifetime = std::mem::replace(&mut follows_apostrophe, is_apostrophe);
        match token {
            TokenTree::Ident(ident) if is_lifetime && ident == lifetime.ident => {
                Ident::new(replacement, ident.span()).into()
            }
            TokenTree::Group(group) => {
                let mut new = Group::new(
                    group.delimiter(),
                    replace(group.stream(), lifetime, replacement),
                );
                new.set_span(group.span());
                new.into()
            }
            other => other,
        }
    };
    tokens
        .into_iter()
        .map(replace_one)
        .collect::<Vec<TokenTree>>()
        .into_iter()
        .collect()
}

pub fn mentions(tokens: impl ToTokens, lifetime: &Lifetime) -> bool {
    let renamed = |name| replace(tokens.to_token_stream(), lifetime, name).to_string();
    renamed("a") != renamed("b")
}

pub fn mentions_ident(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions_ident(group.stream(), name),
        _ => false,
    })
}

pub fn calls_macro(tokens: TokenStream) -> bool {
    let mut follows_bang = false;
    tokens.into_iter().any(|token| {
        let is_bang = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '!');
        let is_argument = std::mem::replace(&mut follows_bang, is_bang);
        matches!(token, TokenTree::Group(group) if is_argument || calls_macro(group.stream()))
    })
}
