//! The most that an expression may build. Each is checked before the memory is taken.

/// The elements of one collection.
pub const MAX_ELEMENTS: usize = 2_000_000;

/// The bytes of one string, and of a file that is read into one.
pub const MAX_STRING_BYTES: usize = 128 << 20;

/// The size of one value when written out, however much of it is shared in memory.
pub const MAX_VALUE_BYTES: usize = 2 << 30;

/// The new strings and collections that one expression holds at a time.
pub const MAX_BUILT_BYTES: usize = 512 << 20;

/// How deeply templates may render other templates.
pub const MAX_TEMPLATE_DEPTH: usize = 100;

/// A limit that was passed. Unlike other errors, `try` and `can` do not catch it: that would be a wrong answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Elements,
    StringBytes,
    ValueBytes,
    BuiltBytes,
    Nesting,
    NumberRange,
    TemplateDepth,
}

impl Limit {
    pub(crate) fn statement(self) -> String {
        match self {
            Self::Elements => format!("A collection may have {MAX_ELEMENTS} elements."),
            Self::StringBytes => format!("A string may hold {} MiB.", MAX_STRING_BYTES >> 20),
            Self::ValueBytes => format!("A value may take {} GiB when written out.", MAX_VALUE_BYTES >> 30),
            Self::BuiltBytes => format!("One expression may build {} MiB of values.", MAX_BUILT_BYTES >> 20),
            Self::Nesting => format!("Collections may be nested {} levels deep.", terrane_value::MAX_DEPTH),
            Self::NumberRange => "A number's magnitude may be from 1e-10000 to 1e10000.".into(),
            Self::TemplateDepth => format!("Templates may render each other {MAX_TEMPLATE_DEPTH} levels deep."),
        }
    }
}

pub(crate) fn check_elements(count: usize) -> Result<(), Limit> {
    if count <= MAX_ELEMENTS { Ok(()) } else { Err(Limit::Elements) }
}

pub(crate) fn check_string(bytes: usize) -> Result<(), Limit> {
    if bytes <= MAX_STRING_BYTES { Ok(()) } else { Err(Limit::StringBytes) }
}
