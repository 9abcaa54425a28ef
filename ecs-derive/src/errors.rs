//! Gathering errors, so that one compile shows them all.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, at_fault: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(at_fault, message));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// An expression that is the latest error, if there has been one since the count was `since`.
    ///
    /// rustc reports nothing about such a value, and prints a repeated error only once.
    pub fn as_value(&self, since: usize) -> Option<TokenStream> {
        self.0[since..].last().map(syn::Error::to_compile_error)
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// A type about which rustc reports nothing. A failed macro in a type's place would count as `()`.
pub fn as_type(error: &TokenStream) -> TokenStream {
    quote!(<[(); #error] as ::core::iter::IntoIterator>::IntoIter)
}

/// Tokens as a person would write them, for messages.
pub fn written(tokens: impl ToTokens) -> String {
    let tight = [
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        ("& ", "&"),
        (" ,", ","),
        (" ::", "::"),
        (":: ", "::"),
    ];
    let spaced = tokens.to_token_stream().to_string();
    tight
        .iter()
        .fold(spaced, |text, (from, to)| text.replace(from, to))
}
