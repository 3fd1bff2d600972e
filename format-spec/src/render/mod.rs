//! Turns a record's payload into exactly the text that C's `printf` or Rust's `format!` gives.
//!
//! A site's format and argument shapes are compiled once into a [`Plan`]: a list of steps, each a
//! short literal and one conversion. Rendering a record runs the steps and parses nothing.
//! `Columns` runs each step on many records before the next, which is quicker.

mod builder;
#[cfg(feature = "columns")]
mod columns;
mod compile_braces;
mod compile_c;
mod decimal;
mod digit_text;
mod digits;
mod dynamic;
mod expansion;
mod float;
mod float_exact;
mod float_hex;
mod float_method;
mod grid;
mod integer;
mod mask;
mod padding;
mod program;
mod string;
mod text;

#[cfg(feature = "columns")]
pub use columns::{Columns, Pending, vectorized};
pub use mask::Mask;
pub use text::Text;

use crate::reader::{DecodeError, Reader};
use crate::shape::Field;
use crate::site::Site;
use crate::syntax::FormatError;
use crate::tags::Kind;
use crate::value;
use builder::Builder;
use program::{Program, Record};

/// The most bytes of text for one record. Past it, rendering fails.
pub const MAX_RECORD_TEXT: usize = 1 << 26;

/// Why a site cannot be rendered. The macros never make such a site, but a file can hold one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The format does not parse.
    #[error(transparent)]
    Format(#[from] FormatError),
    /// The format needs an argument that the site lacks.
    #[error("`{0}` in the format has no argument")]
    Missing(String),
    /// A C format leaves arguments over.
    #[error("the format does not use the argument `{0}`")]
    Unused(String),
    /// An argument has the wrong type.
    #[error("`{field}` in the format cannot take the argument `{argument}`")]
    Mismatch {
        /// The specifier or placeholder.
        field: String,
        /// The argument's expression.
        argument: String,
    },
    /// The format and its types would need a plan far larger than any real print does.
    #[error("the format and its argument types are too large to render")]
    TooLarge,
}

/// How to render the records of one site.
#[derive(Clone, Debug)]
pub struct Plan {
    program: Program,
    /// The arguments that must be decoded in each record to find where a later one starts. This is
    /// empty unless the format refers back to an argument whose offset varies.
    measured: Vec<Field>,
}

impl Plan {
    /// Compiles a site's format, and checks it against the site's arguments.
    pub fn new(site: &Site) -> Result<Self, PlanError> {
        Self::compile(site, &mut Builder::new())
    }

    /// A plan in which each argument that has a mask shows that. It is `None` if the format prints
    /// no such argument.
    pub fn masked(
        site: &Site,
        mask: impl FnMut(&Field) -> Option<Mask>,
    ) -> Result<Option<Self>, PlanError> {
        let mut builder = Builder::masking(site.arguments.iter().map(mask).collect());
        let plan = Self::compile(site, &mut builder)?;
        Ok(builder.has_masked.then_some(plan))
    }

    /// A plan for a brace format whose arguments lie at these offsets, one for each. They may
    /// overlap, so the same bytes can be shown as two types.
    pub fn at_offsets(site: &Site, offsets: &[usize]) -> Result<Self, PlanError> {
        assert_eq!(offsets.len(), site.arguments.len());
        let mut builder = Builder::new();
        compile_braces::format_at(&mut builder, site, offsets)?;
        Ok(Self { program: builder.finish(), measured: Vec::new() })
    }

    fn compile(site: &Site, builder: &mut Builder) -> Result<Self, PlanError> {
        let measured = if site.kind == Kind::Printf || site.is_scanned {
            compile_c::format(builder, site)?;
            0
        } else {
            compile_braces::format(builder, site)?
        };
        Ok(Self { program: builder.finish(), measured: site.arguments[..measured].to_vec() })
    }

    /// Appends a record's text. After an error, `out` is as it was.
    pub fn render(&self, payload: &[u8], out: &mut Text) -> Result<(), DecodeError> {
        self.run(payload, false, out)
    }

    /// Like [`render`](Self::render), but leaves out what differs between runs and back ends:
    /// a NaN has no sign, and a pointer is `<address>`.
    pub fn render_stable(&self, payload: &[u8], out: &mut Text) -> Result<(), DecodeError> {
        self.run(payload, true, out)
    }

    #[inline(always)]
    fn run(&self, payload: &[u8], stable: bool, out: &mut Text) -> Result<(), DecodeError> {
        let starts = match &self.measured[..] {
            [] => Vec::new(),
            measured => value::starts(measured, payload)?,
        };
        let record = Record { payload, starts: &starts, stable, text_start: out.len() };
        let rest = self.program.run(Reader(payload), &record, out);
        rest.map(drop).inspect_err(|_| out.truncate(record.text_start))
    }
}
