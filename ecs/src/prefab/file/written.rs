//! The text of a value, which may be put together from several places in several files.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use ron::extensions::Extensions;

use crate::codec::fault::offset_in;
use crate::save::format::source::SaveSource;

/// A prefab file. It is kept for the errors in later files that build on it.
pub(super) struct SourceFile {
    pub path: Option<PathBuf>,
    pub source: SaveSource<'static>,
}

#[derive(Clone)]
pub(super) struct FilePlace {
    pub file: Arc<SourceFile>,
    pub offset: usize,
}

impl fmt::Display for FilePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file.source.place(self.offset))?;
        match &self.file.path {
            Some(path) => write!(f, " of `{}`", path.display()),
            None => Ok(()),
        }
    }
}

/// A value as it is written, with all the fields that it inherits.
///
/// An heir's fields are laid over this text and not over the value, as a type need not write what it has read.
#[derive(Clone)]
pub(super) struct WrittenValue {
    pub text: String,
    pub version: u32,
    pub extensions: Extensions,
    /// For each piece of `text`, in order: where it begins, and where it comes from.
    origins: Vec<(usize, FilePlace)>,
}

/// Other text for a range of a [`WrittenValue`].
pub(super) struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
    pub origin: FilePlace,
}

impl WrittenValue {
    pub fn new(text: &str, origin: FilePlace, version: u32, extensions: Extensions) -> Self {
        Self {
            text: text.to_owned(),
            version,
            extensions,
            origins: vec![(0, origin)],
        }
    }

    /// Where a part of the text lies in it.
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = offset_in(self.text.as_bytes(), part.as_bytes());
        start..start + part.len()
    }

    /// Where the text at this offset comes from.
    pub fn origin(&self, offset: usize) -> FilePlace {
        let (start, origin) = &self.origins[self.pieces_up_to(offset) - 1];
        FilePlace {
            file: Arc::clone(&origin.file),
            offset: origin.offset + offset - start,
        }
    }

    /// How many pieces begin at this offset or before it.
    fn pieces_up_to(&self, offset: usize) -> usize {
        self.origins.partition_point(|(start, _)| *start <= offset)
    }

    /// A copy with the edits made. They must not overlap.
    pub fn edited<'e>(&self, edits: impl IntoIterator<Item = &'e TextEdit>) -> Self {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut edited = Self {
            text: String::new(),
            origins: Vec::new(),
            ..*self
        };
        let mut copied_to = 0;
        for edit in edits {
            edited.append(self, copied_to..edit.range.start);
            if !edit.text.is_empty() {
                let start = edited.text.len();
                edited.origins.push((start, edit.origin.clone()));
                edited.text += &edit.text;
            }
            copied_to = edit.range.end;
        }
        edited.append(self, copied_to..self.text.len());
        edited
    }

    fn append(&mut self, other: &Self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let start = self.text.len();
        self.origins.push((start, other.origin(range.start)));
        let later = other.pieces_up_to(range.start)..other.pieces_up_to(range.end - 1);
        for (offset, origin) in &other.origins[later] {
            let moved = start + offset - range.start;
            self.origins.push((moved, origin.clone()));
        }
        self.text += &other.text[range];
    }
}
