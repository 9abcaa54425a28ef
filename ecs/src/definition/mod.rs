//! Component types that are defined at run time: what a definition says, and how its values are stored.

mod declaration;
mod field_type;
mod limits;
mod node;
mod reading;
mod scalar;
mod schema;
mod stored;
mod writing;

pub use declaration::Definition;
pub use field_type::{FieldDefault, FieldDefinition, FieldType};
pub(crate) use limits::LONGEST_DEFINITION;
pub(crate) use reading::ValueSeed;
pub(crate) use schema::{ScalarField, Schema};
