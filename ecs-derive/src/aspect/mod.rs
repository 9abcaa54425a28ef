//! `#[derive(Aspect)]`.

mod check;
mod emit;
mod gate;
mod spelling;

use proc_macro2::TokenStream;
use syn::{Field, Ident, Member, Type};

pub use spelling::wrapper;

use crate::attr;
use crate::errors::Errors;
use crate::input::Input;

struct Model<'a> {
    input: &'a Input,
    fields: Vec<AspectField<'a>>,
    /// From the struct's attribute: a key such as `inc`, with a component.
    conditions: Vec<(Ident, Type)>,
}

struct AspectField<'a> {
    syntax: &'a Field,
    member: Member,
    is_combined: bool,
    order: Option<TokenStream>,
}

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    let errors_before = errors.count();
    let mut model = Model {
        input,
        fields: Vec::new(),
        conditions: Vec::new(),
    };
    for item in attr::items(
        &input.attrs,
        "aspect",
        &[
            "inc",
            "exc",
            "any",
            "added",
            "changed",
            "any_changed",
            "removed",
        ],
        errors,
    ) {
        let components = item.list("components", "Enemy, Flying", errors);
        model.conditions.extend(
            components
                .into_iter()
                .map(|component| (item.key.clone(), component)),
        );
    }
    if let Some(fields) = input.struct_fields(
        "an aspect",
        "of terms; for alternatives, use `AnyOf` or `Opt`",
        errors,
    ) {
        let parse = |(member, field)| parse_field(member, field, errors);
        model.fields = fields.members().zip(fields).map(parse).collect();
        if errors.count() == errors_before
            && let Some(refused) = check::refused_by_rustc(&model)
        {
            return emit::silent_stub(input, refused);
        }
        check::check(&model, errors);
    }
    match errors.as_value(errors_before) {
        None => emit::aspect(&model),
        Some(error) => emit::stub(input, &error),
    }
}

fn parse_field<'a>(member: Member, syntax: &'a Field, errors: &mut Errors) -> AspectField<'a> {
    let items = attr::items(&syntax.attrs, "aspect", &["combine", "order"], errors);
    let [combine, order] =
        ["combine", "order"].map(|name| items.iter().find(|item| item.name == name));
    match (combine, order) {
        (Some(combine), _) => combine.flag(errors),
        (None, Some(order)) => errors.add(
            &order.key,
            "`order` ranks combined aspects; write `#[aspect(combine, order = ..)]`",
        ),
        (None, None) => {}
    }
    AspectField {
        syntax,
        member,
        is_combined: combine.is_some(),
        order: order.and_then(|order| order.order(errors)),
    }
}
