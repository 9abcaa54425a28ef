//! `#[component(requires(..))]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Token, Type, WherePredicate, parse_quote};

use crate::attr::Item;
use crate::errors::{Errors, written};
use crate::input::Input;

/// `Position`, or `Health = Health(10)`.
pub struct Requirement {
    component: Type,
    value: Option<TokenStream>,
}

impl Parse for Requirement {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let component = input.parse()?;
        let value = match input.parse::<Option<Token![=]>>()? {
            Some(_) if input.is_empty() => return Err(input.error("no value")),
            Some(_) => Some(input.parse()?),
            None => None,
        };
        Ok(Self { component, value })
    }
}

pub fn parse(items: &[Item], errors: &mut Errors) -> Vec<Requirement> {
    let mut all: Vec<Requirement> = Vec::new();
    for item in items.iter().filter(|item| item.name == "requires") {
        for next in item.list::<Requirement>("components", "Position, Health = Health(10)", errors)
        {
            let name = written(&next.component);
            match all
                .iter()
                .any(|earlier| written(&earlier.component) == name)
            {
                true => errors.add(
                    &next.component,
                    format!("`{name}` is required twice; remove one"),
                ),
                false => all.push(next),
            }
        }
    }
    all
}

impl Requirement {
    /// A call on the descriptor, without its receiver.
    pub fn setting(&self) -> TokenStream {
        let component = &self.component;
        match &self.value {
            Some(value) => quote!(requires::<#component>(|| #value)),
            None => quote_spanned!(component.span()=> requires_default::<#component>()),
        }
    }

    pub fn bound(&self, input: &Input) -> Option<WherePredicate> {
        let (component, ecs) = (&self.component, &input.ecs);
        let default = self
            .value
            .is_none()
            .then(|| quote!(+ #ecs::__private::HasDefault));
        (input.mentions_type_parameter(component))
            .then(|| parse_quote!(#component: #ecs::Component #default))
    }
}
