//! Filling a vector from an iterator, with little code to compile.
//!
//! Each use of `collect` or `extend` with another closure makes the compiler generate about twenty
//! functions, which adds up to seconds of the library's build time. The plain loops here need a
//! quarter of that. They reserve no room ahead, so a hot path should use the standard methods.

pub(crate) trait CollectVec: Iterator + Sized {
    /// As `collect::<Vec<_>>()`.
    fn collect_vec(self) -> Vec<Self::Item> {
        let mut list = Vec::new();
        for item in self {
            list.push(item);
        }
        list
    }
}

impl<I: Iterator> CollectVec for I {}

pub(crate) trait PushAll<T> {
    /// As `extend`.
    fn push_all(&mut self, items: impl IntoIterator<Item = T>);
}

impl<T> PushAll<T> for Vec<T> {
    fn push_all(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            self.push(item);
        }
    }
}
