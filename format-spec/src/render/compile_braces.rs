//! Compiles a brace format into steps. A struct's names and punctuation become plain text, so
//! that a derived type costs no more than its fields.

use std::borrow::Cow;
use std::num::NonZeroU8;

use super::PlanError;
use super::builder::{Builder, limited};
use super::dynamic::Programs;
use super::float::{Float, Notation};
use super::integer::{Integer, Radix};
use super::padding::{Padding, Zeros};
use super::program::{List, Op, Program, Record, Start};
use super::string::StringStyle;
use super::text::Literal;
use crate::braces::{self, Align, Argument, Count, Piece, Placeholder, Style};
use crate::reader::DecodeError;
use crate::shape::{Field, Fields, RangeSpelling, Shape, Spelling};
use crate::site::Site;
use crate::tags::Scalar;

/// The most elements of an array that is printed with no loop.
const MOST_LANES: u32 = 16;

/// Compiles the format of `site`.
///
/// A format may refer back to an argument that follows one of variable size. Its offset then has to
/// be measured in each record. This returns how many leading arguments must be decoded for that.
pub(super) fn format(builder: &mut Builder, site: &Site) -> Result<usize, PlanError> {
    // The offset of each argument that has only arguments of fixed size before it.
    let mut fixed_offsets = vec![0usize];
    let mut offset = 0usize;
    for argument in &site.arguments {
        let Some(end) = argument.shape.fixed_size().and_then(|size| offset.checked_add(size))
        else {
            break;
        };
        offset = end;
        fixed_offsets.push(offset);
    }
    format_at(builder, site, &fixed_offsets)
}

/// Like [`format`], given the offsets of the first arguments. Each later one follows the one before.
pub(super) fn format_at(
    builder: &mut Builder,
    site: &Site,
    fixed_offsets: &[usize],
) -> Result<usize, PlanError> {
    // The argument that the payload's reader is at, when the steps so far have run.
    let mut next = fixed_offsets.first().is_none_or(|&offset| offset == 0).then_some(0);
    let mut measured = 0;
    let mut start = |index: usize| match fixed_offsets.get(index) {
        Some(&offset) => Start::Fixed(offset),
        None => {
            measured = measured.max(index + 1);
            Start::Measured(index)
        }
    };
    for piece in braces::parse(&site.format)? {
        let placeholder = match piece {
            Piece::Text(text) => {
                builder.text(&text)?;
                continue;
            }
            Piece::Placeholder(placeholder) => placeholder,
        };
        let find = |argument: &Argument| match *argument {
            Argument::Index(index) if index < site.arguments.len() => {
                Ok((index, &site.arguments[index]))
            }
            _ => Err(PlanError::Missing(placeholder.to_string())),
        };
        let (index, argument) = find(&placeholder.argument)?;
        if Some(index) != next {
            builder.op(Op::Seek(start(index)), Padding::NONE)?;
        }
        let is_followed = fixed_offsets.get(index + 1).is_none_or(|&following| {
            following.checked_sub(fixed_offsets[index]) == argument.shape.fixed_size()
        });
        next = is_followed.then_some(index + 1);

        let mut counts = [None; 2];
        for (source, count) in counts.iter_mut().zip([&placeholder.width, &placeholder.precision]) {
            let Some(Count::Argument(count)) = count else { continue };
            let (index, count) = find(count)?;
            let Shape::Scalar(Scalar::Usize | Scalar::U64) = count.shape else {
                return Err(PlanError::Mismatch {
                    field: placeholder.to_string(),
                    argument: count.name.clone(),
                });
            };
            *source = Some(start(index));
        }
        let options = Options::new(&placeholder);
        if let Some(mask) = builder.mask_of(index) {
            mask.compile(builder, &argument.shape)?;
        } else if counts == [None; 2] {
            options.value(builder, &argument.shape)?;
        } else {
            // The result is not used. Compiling it now checks that it will fit the budget later.
            builder.nested(|builder| options.value(builder, &argument.shape))?;
            let dynamic = Dynamic {
                options,
                counts,
                shape: argument.shape.clone(),
                programs: Programs::default(),
            };
            builder.spend(size_of::<Dynamic>())?;
            builder.op(Op::DynamicPlaceholder(dynamic.into()), Padding::NONE)?;
        }
    }
    Ok(measured)
}

/// A placeholder whose width or precision is an argument.
#[derive(Clone, Debug)]
pub(super) struct Dynamic {
    options: Options,
    /// Where the width and the precision are, in that order. Each is a `u64`.
    counts: [Option<Start>; 2],
    shape: Shape,
    programs: Programs,
}

impl Dynamic {
    /// Reads the width and the precision from a record, and gives the placeholder's program for them.
    #[inline]
    pub fn program(&self, record: &Record) -> Result<Cow<'_, Program>, DecodeError> {
        let read = |start| {
            let count = u64::from_le_bytes(record.argument(start)?.array()?);
            Ok(u32::try_from(count).unwrap_or(u32::MAX))
        };
        let width = self.counts[0].map(read).transpose()?;
        let precision = self.counts[1].map(read).transpose()?;
        self.programs.get([width, precision].map(|count| count.unwrap_or(0).into()), |builder| {
            let width = width.or(self.options.width);
            let precision = precision.or(self.options.precision);
            Options { width, precision, ..self.options }.value(builder, &self.shape)
        })
    }
}

/// A placeholder's options. As in std, they apply to each scalar and string within its value.
#[derive(Clone, Copy, Debug)]
struct Options {
    style: Style,
    fill: char,
    align: Option<Align>,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: Option<u32>,
    precision: Option<u32>,
    /// The indent of the current line, if each field has a line of its own.
    indent: Option<u32>,
}

fn new_line(indent: u32) -> String {
    format!("\n{:1$}", "", indent as usize)
}

impl Options {
    fn new(placeholder: &Placeholder) -> Self {
        let &Placeholder { style, fill, align, plus, alternate, zero, .. } = placeholder;
        let [width, precision] =
            [&placeholder.width, &placeholder.precision].map(|count| match count {
                Some(Count::Fixed(count)) => Some(*count),
                _ => None,
            });
        let indent = (alternate && style.is_debug()).then_some(0);
        Self { style, fill, align, plus, alternate, zero, width, precision, indent }
    }

    /// The options for the fields or elements of a value, which are indented one level more.
    fn inner(self) -> Self {
        Self { indent: self.indent.map(|indent| indent + 4), ..self }
    }

    fn value(self, builder: &mut Builder, shape: &Shape) -> Result<(), PlanError> {
        let op = match shape {
            Shape::Scalar(scalar) => return self.scalar(builder, *scalar),
            Shape::Struct(body) => return self.fields(builder, body),
            Shape::Array(element, count) => return self.list(builder, element, Some(*count)),
            Shape::Slice(element) => return self.list(builder, element, None),
            Shape::Str if self.style != Style::Display => Op::String(StringStyle::Quoted),
            // Inside a value that is printed with `{:.2?}`, the precision is meant for the numbers,
            // so it must not cut this text short.
            Shape::Text if self.style != Style::Display => {
                let string_style = StringStyle::Indented(self.indent.unwrap_or(0));
                return builder.op(Op::String(string_style), self.text_padding());
            }
            Shape::Str | Shape::Text => {
                return builder.op(Op::String(self.string_style()), self.text_padding());
            }
            Shape::Grid(cell) => {
                let flat = Self { indent: None, ..self };
                Op::Grid(builder.nested(|builder| flat.value(builder, cell))?.into())
            }
            Shape::Enum(name, variants) => {
                builder.spend(name.len())?;
                let variant = |body| builder.nested(|builder| self.fields(builder, body));
                Op::Variant(variants.iter().map(variant).collect::<Result<_, _>>()?)
            }
        };
        builder.op(op, Padding::NONE)
    }

    fn list(
        self,
        builder: &mut Builder,
        element: &Shape,
        count: Option<u32>,
    ) -> Result<(), PlanError> {
        let (before, after, separator, close) = match self.indent {
            Some(indent) => (new_line(indent + 4), ",", "", new_line(indent)),
            None => (String::new(), "", ", ", String::new()),
        };
        let print_element = |builder: &mut Builder| {
            builder.text(&before)?;
            self.inner().value(builder, element)?;
            builder.text(after)
        };
        // A vector gets steps for each lane, which is quicker than a loop.
        if let (Shape::Scalar(_), Some(count @ 1..=MOST_LANES)) = (element, count) {
            for index in 0..count {
                builder.text(if index == 0 { "[" } else { separator })?;
                print_element(builder)?;
            }
            builder.text(&close)?;
            return builder.text("]");
        }
        let element = builder.nested(print_element)?;
        let list = List {
            count,
            element,
            separator: Literal::new(separator.as_bytes()),
            before_cut: format!("{separator}{before}").into(),
            close: close.into(),
        };
        builder.text("[")?;
        builder.op(Op::List(list.into()), Padding::NONE)?;
        builder.text("]")
    }

    fn fields(self, builder: &mut Builder, body: &Fields) -> Result<(), PlanError> {
        let name = body.own_name();
        let fields = &body.fields;
        let spelling = body.spelling();
        if let Spelling::Range(range) = spelling {
            return self.range(builder, range, fields);
        }
        if self.style == Style::Display && body.displays_as_list() {
            return self.as_glam_displays(builder, fields);
        }
        builder.text(name)?;
        if fields.is_empty() {
            // std pads `()` as it does a string, but not the name of a unit struct or variant.
            let unit = &"()"[..self.precision.map_or(2, |most| most.min(2) as usize)];
            return if name.is_empty() {
                builder.op(Op::Text(unit.as_bytes().into()), self.text_padding())
            } else {
                Ok(())
            };
        }
        let named = spelling == Spelling::Named;
        let space = if named { " " } else { "" };
        builder.text(if named { " {" } else { "(" })?;
        for (index, field) in fields.iter().enumerate() {
            builder.text(if index == 0 { "" } else { "," })?;
            match self.indent {
                Some(indent) => builder.text(&new_line(indent + 4))?,
                None => builder.text(if index == 0 { space } else { " " })?,
            }
            if named {
                builder.text(&field.name)?;
                builder.text(": ")?;
            }
            self.inner().value(builder, &field.shape)?;
        }
        match self.indent {
            Some(indent) => builder.text(&format!(",{}", new_line(indent)))?,
            None if name.is_empty() && !named && fields.len() == 1 => builder.text(",")?,
            None => builder.text(space)?,
        }
        builder.text(if named { "}" } else { ")" })
    }

    fn range(
        self,
        builder: &mut Builder,
        range: RangeSpelling,
        fields: &[Field],
    ) -> Result<(), PlanError> {
        let (start, rest) = fields.split_at(range.starts);
        let (end, state) = rest.split_at(range.ends);
        start.iter().try_for_each(|bound| self.value(builder, &bound.shape))?;
        builder.text(range.operator)?;
        end.iter().try_for_each(|bound| self.value(builder, &bound.shape))?;
        if state.is_empty() {
            return Ok(());
        }
        let note = |text| builder.nested(|builder| builder.text(text));
        let notes = ["", Spelling::EXHAUSTED].into_iter().map(note).collect::<Result<_, _>>()?;
        builder.op(Op::Variant(notes), Padding::NONE)
    }

    /// glam's `Display` lists the lanes or the columns, and heeds no option but the precision.
    fn as_glam_displays(self, builder: &mut Builder, fields: &[Field]) -> Result<(), PlanError> {
        let bare = Self { plus: false, width: None, ..self };
        // An affine transform lists its matrix's columns beside its translation.
        let listed = fields.iter().flat_map(|field| match &field.shape {
            Shape::Struct(matrix) if field.name.starts_with("matrix") => &matrix.fields[..],
            _ => std::slice::from_ref(field),
        });
        builder.text("[")?;
        for (index, field) in listed.enumerate() {
            builder.text(if index == 0 { "" } else { ", " })?;
            bare.value(builder, &field.shape)?;
        }
        builder.text("]")
    }

    /// Strings are cut to the precision, which counts characters.
    fn string_style(self) -> StringStyle {
        StringStyle::Characters(self.precision.unwrap_or(u32::MAX))
    }

    fn text_padding(self) -> Padding {
        let width = self.width.map_or(0, limited);
        let align = self.align.unwrap_or(Align::Left);
        Padding { width, fill: self.fill, align, zeros: Zeros::Never, unicode: true }
    }

    fn number_padding(self) -> Padding {
        let zeros = if self.zero { Zeros::Always } else { Zeros::Never };
        Padding {
            align: self.align.unwrap_or(Align::Right),
            zeros,
            unicode: false,
            ..self.text_padding()
        }
    }

    fn scalar(mut self, builder: &mut Builder, scalar: Scalar) -> Result<(), PlanError> {
        if !self.style.accepts(scalar) {
            self.style = Style::Debug;
        }
        let decimal = self.style == Style::Display || self.style.is_debug();
        if matches!(scalar, Scalar::F16 | Scalar::Bf16) && !decimal {
            // The `half` crate ignores all options when it prints with any other trait.
            self = Self { plus: false, alternate: false, width: None, precision: None, ..self };
        }
        let scientific = matches!(self.style, Style::LowerExp | Style::UpperExp);
        match scalar {
            Scalar::Char if self.style.is_debug() => {
                builder.op(Op::TextScalar(scalar, StringStyle::Quoted), Padding::NONE)
            }
            Scalar::Char | Scalar::Bool => {
                builder.op(Op::TextScalar(scalar, self.string_style()), self.text_padding())
            }
            Scalar::Pointer => self.pointer(builder),
            _ if scalar.is_float() && (decimal || scientific) => {
                self.float(builder, scalar, scientific)
            }
            _ => self.integer(builder, scalar),
        }
    }

    fn float(
        self,
        builder: &mut Builder,
        scalar: Scalar,
        scientific: bool,
    ) -> Result<(), PlanError> {
        let float = Float {
            scalar,
            notation: match (self.precision, scientific) {
                (Some(_), true) => Notation::Scientific,
                (Some(_), false) => Notation::Fixed,
                (None, true) => Notation::ShortestScientific,
                (None, false) if self.style.is_debug() => Notation::ShortestGeneral,
                (None, false) => Notation::ShortestFixed,
            },
            precision: self.precision.map_or(0, limited),
            positive_sign: if self.plus { NonZeroU8::new(b'+') } else { None },
            alternate: false,
            upper: self.style == Style::UpperExp,
            is_c_style: false,
        };
        builder.op(Op::Float(float), self.number_padding())
    }

    fn integer(self, builder: &mut Builder, scalar: Scalar) -> Result<(), PlanError> {
        let radix = match self.style {
            Style::Display | Style::Debug | Style::Pointer => Radix::Decimal,
            Style::LowerHex | Style::UpperHex | Style::DebugLowerHex | Style::DebugUpperHex => {
                Radix::Hex
            }
            Style::Octal => Radix::Octal,
            Style::Binary => Radix::Binary,
            Style::LowerExp | Style::UpperExp => Radix::Scientific(self.precision.map(limited)),
        };
        let integer = Integer {
            radix,
            positive_sign: self.plus.then_some(b'+'),
            prefixed: self.alternate && radix != Radix::Decimal,
            upper: matches!(self.style, Style::UpperHex | Style::DebugUpperHex | Style::UpperExp),
            ..Integer::plain(scalar)
        };
        builder.op(Op::Integer(integer), self.number_padding())
    }

    /// A pointer always has its prefix, and `#` asks for all sixteen digits.
    fn pointer(self, builder: &mut Builder) -> Result<(), PlanError> {
        let positive_sign = self.plus.then_some(b'+');
        let integer = Integer {
            radix: Radix::Hex,
            positive_sign,
            prefixed: true,
            ..Integer::plain(Scalar::Pointer)
        };
        let mut padding =
            Self { width: self.width.or(self.alternate.then_some(18)), ..self }.number_padding();
        if self.zero || self.alternate {
            padding.zeros = Zeros::BeforeDigits;
        }
        builder.op(Op::Integer(integer), padding)
    }
}
