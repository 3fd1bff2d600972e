//! The steps of a plan, and the loop that runs them.

use std::borrow::Cow;

use super::float::{self, Float};
use super::integer::Integer;
use super::padding::Padding;
use super::string::StringStyle;
use super::text::{Literal, Text};
use super::{MAX_RECORD_TEXT, compile_braces, compile_c, grid, mask};
use crate::reader::{DecodeError, Reader};
use crate::shape::Shape;
use crate::tags::{MAX_SLICE, Scalar};
use crate::value::Value;

/// Prints a whole record, or one element or variant within it.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub steps: Box<[Step]>,
    /// The text after the last step.
    pub tail: Literal,
}

/// A piece of literal text, followed by one value.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub prefix: Literal,
    pub op: Op,
    pub padding: Padding,
}

/// What a step does after its literal text. Most operations print the next value of the payload.
#[derive(Clone, Debug)]
pub(super) enum Op {
    Float(Float),
    Integer(Integer),
    String(StringStyle),
    /// A scalar that prints as text.
    TextScalar(Scalar, StringStyle),
    /// Text that is too long to be a step's prefix, or that is padded.
    Text(Box<[u8]>),
    /// Moves the payload's reader to the start of an argument.
    Seek(Start),
    /// Passes a value, and prints nothing.
    Skip(Box<Shape>),
    /// Prints a value as [`Mask::Exact`](super::Mask::Exact) has it.
    Exact(Box<Shape>),
    List(Box<List>),
    /// Runs the program of an enum's variant.
    Variant(Box<[Program]>),
    /// Prints a matrix, by running this program for each cell.
    Grid(Box<Program>),
    /// A specifier that can be compiled only once its `*` arguments are known.
    DynamicSpecifier(Box<compile_c::Dynamic>),
    /// A placeholder that can be compiled only once its width and precision are known.
    DynamicPlaceholder(Box<compile_braces::Dynamic>),
}

/// Where an argument starts in a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    /// At this offset in every record.
    Fixed(usize),
    /// At an offset that differs between records. This is the index into [`Record::starts`].
    Measured(usize),
}

/// What stands between the brackets of an array or a slice.
#[derive(Clone, Debug)]
pub(super) struct List {
    /// `None` for a slice, whose length is in the payload.
    pub count: Option<u32>,
    /// Prints one element.
    pub element: Program,
    /// The text between elements.
    pub separator: Literal,
    /// The text before the count of elements left out.
    pub before_cut: Box<str>,
    /// The text after the elements, if there are any.
    pub close: Box<str>,
}

/// What every step may need to know about the record.
pub(super) struct Record<'a> {
    pub payload: &'a [u8],
    /// The offsets of the arguments that had to be measured.
    pub starts: &'a [usize],
    /// Whether to leave out what differs between runs: addresses, and the sign of a NaN.
    pub stable: bool,
    /// Where the record's text starts in the output.
    pub text_start: usize,
}

impl<'a> Record<'a> {
    /// A reader at the start of an argument.
    pub fn argument(&self, start: Start) -> Result<Reader<'a>, DecodeError> {
        let offset = match start {
            Start::Fixed(offset) => offset,
            Start::Measured(index) => self.starts[index],
        };
        self.payload.get(offset..).map(Reader).ok_or(DecodeError::Truncated)
    }

    /// Fails if the record's text has grown too long. With wide padding or zero-sized elements, a
    /// few bytes of payload could otherwise ask for any amount of text.
    #[inline]
    pub fn check_length(&self, out: &Text) -> Result<(), DecodeError> {
        if out.len() - self.text_start > MAX_RECORD_TEXT {
            return Err(DecodeError::Invalid("length of text: one record gives over 64 MiB"));
        }
        Ok(())
    }
}

impl Program {
    /// Appends the text, and returns what is left of the payload.
    pub fn run<'a>(
        &self,
        mut reader: Reader<'a>,
        record: &Record<'a>,
        out: &mut Text,
    ) -> Result<Reader<'a>, DecodeError> {
        for step in &self.steps {
            out.push_literal(&step.prefix);
            reader = step.print_value(reader, record, out)?;
        }
        out.push_literal(&self.tail);
        Ok(reader)
    }
}

impl Step {
    /// Appends all that comes after the prefix, and returns what is left of the payload.
    #[inline(always)]
    pub fn print_value<'a>(
        &self,
        reader: Reader<'a>,
        record: &Record<'a>,
        out: &mut Text,
    ) -> Result<Reader<'a>, DecodeError> {
        let start = out.len();
        let reader = self.op.run(reader, record, out)?;
        self.padding.apply(start, out);
        record.check_length(out)?;
        Ok(reader)
    }
}

impl Op {
    /// The program that a record's variant, or its width and precision, asks for.
    #[inline(always)]
    pub fn choose(
        &self,
        reader: &mut Reader,
        record: &Record,
    ) -> Result<Cow<'_, Program>, DecodeError> {
        match self {
            Self::Variant(variants) => {
                let index = usize::from(u16::from_le_bytes(reader.array()?));
                variants.get(index).map(Cow::Borrowed).ok_or(DecodeError::Invalid("enum variant"))
            }
            Self::DynamicSpecifier(dynamic) => dynamic.program(reader),
            Self::DynamicPlaceholder(dynamic) => dynamic.program(record),
            _ => unreachable!("no other operation chooses a program"),
        }
    }

    #[inline(always)]
    fn run<'a>(
        &self,
        mut reader: Reader<'a>,
        record: &Record<'a>,
        out: &mut Text,
    ) -> Result<Reader<'a>, DecodeError> {
        match self {
            Self::Float(float) => {
                float.write(float::read(float.scalar, &mut reader)?, record.stable, out)
            }
            Self::Integer(integer) => integer.write(&mut reader, record.stable, out)?,
            Self::String(style) => style.write_string(&mut reader, out)?,
            Self::TextScalar(scalar, style) => style.write_scalar(*scalar, &mut reader, out)?,
            Self::Text(text) => out.push(text),
            Self::Seek(start) => reader = record.argument(*start)?,
            // As by columns, bytes of a known size are passed unread, whatever they are.
            Self::Skip(shape) => match shape.fixed_size() {
                Some(size) => drop(reader.take(size)?),
                None => drop(Value::read(shape, &mut reader)?),
            },
            Self::Exact(shape) => mask::write_exact(&Value::read(shape, &mut reader)?, out),
            Self::List(list) => reader = list.run(reader, record, out)?,
            Self::Grid(cell) => grid::write(cell, &mut reader, record, out)?,
            Self::Variant(_) | Self::DynamicSpecifier(_) | Self::DynamicPlaceholder(_) => {
                reader = self.choose(&mut reader, record)?.run(reader, record, out)?;
            }
        }
        Ok(reader)
    }
}

impl List {
    /// How many elements the kernel had. A payload holds only the first of a long slice.
    #[inline]
    pub fn length(&self, reader: &mut Reader) -> Result<u64, DecodeError> {
        self.count.map_or_else(|| reader.array().map(u64::from_le_bytes), |count| Ok(count.into()))
    }

    fn run<'a>(
        &self,
        mut reader: Reader<'a>,
        record: &Record<'a>,
        out: &mut Text,
    ) -> Result<Reader<'a>, DecodeError> {
        let length = self.length(&mut reader)?;
        let kept = if self.count.is_some() { length } else { length.min(MAX_SLICE as u64) };
        let left_out = length - kept;
        for index in 0..kept {
            if index > 0 {
                out.push_literal(&self.separator);
            }
            reader = self.element.run(reader, record, out)?;
            record.check_length(out)?;
        }
        if left_out > 0 {
            write!(out, "{}… {left_out} more", self.before_cut);
        }
        if kept > 0 && !self.close.is_empty() {
            out.push(self.close.as_bytes());
        }
        Ok(reader)
    }
}
