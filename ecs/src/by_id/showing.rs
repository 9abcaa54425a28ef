//! Telling whether the values of a type can be shown.

use crate::component::ComponentId;

impl ComponentId {
    /// Whether the `Debug` of a [`ComponentRef`](crate::ComponentRef) shows the value, and not only the type's name.
    /// That takes a run-time type, or `Debug`.
    pub fn is_debug(self) -> bool {
        self.has_debug()
    }
}
