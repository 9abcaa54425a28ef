//! Checking a definition, before anything is made from it that is never freed.

use serde::de::IgnoredAny;

use super::declaration::{DEEPEST_FIELD, Definition};
use super::field_type::{FieldDefinition, FieldType};
use super::node::Node;
use crate::error::{Error, ErrorKind};
use crate::meta::TypeMeta;
use crate::value::{FieldError, FieldResult};

/// How many bytes an id or the name of a field may have.
const LONGEST_NAME: usize = 128;
/// How many fields a definition may have, with those of its records.
const MOST_FIELDS: usize = 256;
/// How many bytes a definition may have as text, with its defaults and its metadata.
pub(crate) const LONGEST_DEFINITION: usize = 64 << 10;

impl Definition {
    /// Returns the definition as RON, which is equal for equal definitions.
    pub(crate) fn check(&self) -> Result<String, Error> {
        let id: String = self.id().chars().take(LONGEST_NAME).collect();
        let checked = self.check_id().and_then(|()| self.check_fields());
        checked.map_err(|error| error.while_doing(format_args!("cannot define `{id}`")))
    }

    fn check_id(&self) -> Result<(), Error> {
        let id = self.id();
        if id.len() > LONGEST_NAME {
            return Err(past_limit(format!(
                "its id has more than {LONGEST_NAME} bytes"
            )));
        }
        if !TypeMeta::is_valid_id(id) {
            let message = "an id cannot be empty, or have whitespace, `,`, `<` or `>`";
            return Err(Error::new(ErrorKind::BadValue, message));
        }
        if id.starts_with("ecs.") {
            let message = "ids that begin with `ecs.` are the library's own; choose another";
            return Err(Error::new(ErrorKind::Duplicate, message));
        }
        Ok(())
    }

    fn check_fields(&self) -> Result<String, Error> {
        if let Some(name) = &self.untyped_field {
            let cause = format!(
                "its default does not say what type it has, or is more than {DEEPEST_FIELD} levels \
                 deep; give it a type, with `typed_field`"
            );
            return Err(FieldError::new(cause).within(name).into());
        }
        let mut count = 0;
        measure(self.fields(), DEEPEST_FIELD, &mut count)?;
        check_names(self.fields())?;
        // This checks each default against its type, so none of them is deep either.
        Node::of_fields(self.fields())?;
        let text = ron::to_string(self).map_err(FieldError::new)?;
        if text.len() > LONGEST_DEFINITION {
            return Err(past_limit(format!(
                "with its defaults and metadata it takes more than {LONGEST_DEFINITION} bytes"
            )));
        }
        Ok(text)
    }
}

fn past_limit(message: String) -> Error {
    Error::new(ErrorKind::Limit, message)
}

/// Adds the fields to `count`, and fails as soon as they are too many or have more than `levels` levels below them.
fn measure(fields: &[FieldDefinition], levels: usize, count: &mut usize) -> Result<(), Error> {
    *count += fields.len();
    if *count > MOST_FIELDS {
        return Err(past_limit(format!("it has more than {MOST_FIELDS} fields")));
    }
    for field in fields {
        measure_type(&field.field_type, levels, count)?;
    }
    Ok(())
}

fn measure_type(field_type: &FieldType, levels: usize, count: &mut usize) -> Result<(), Error> {
    let too_deep = || {
        past_limit(format!(
            "a field has more than {DEEPEST_FIELD} levels of options, lists and records"
        ))
    };
    let below = || levels.checked_sub(1).ok_or_else(too_deep);
    match field_type {
        FieldType::Optional(inner) | FieldType::List(inner) => measure_type(inner, below()?, count),
        FieldType::Record(fields) => measure(fields, below()?, count),
        _ => Ok(()),
    }
}

fn check_names(fields: &[FieldDefinition]) -> FieldResult {
    for (
        position,
        FieldDefinition {
            name, field_type, ..
        },
    ) in fields.iter().enumerate()
    {
        if !is_field_name(name) {
            let cause = format!(
                "a name has up to {LONGEST_NAME} bytes of letters, digits and `_`, and does not \
                 begin with a digit"
            );
            return Err(FieldError::new(cause).within(name));
        }
        if fields[..position]
            .iter()
            .any(|earlier| earlier.name == *name)
        {
            return Err(FieldError::new("it is there twice").within(name));
        }
        check_names(field_type.inner_fields()).map_err(|error| error.within(name))?;
    }
    Ok(())
}

/// A text save must be able to hold the name, so RON has the last word on what a letter is.
fn is_field_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && ron::from_str::<IgnoredAny>(&format!("({name}: 0)")).is_ok()
}
