//! Compiles a C format into steps. C's rules for how flags combine are all here.

use std::borrow::Cow;
use std::num::NonZeroU8;

use super::PlanError;
use super::builder::{Builder, limited};
use super::dynamic::Programs;
use super::float::{Float, Notation};
use super::integer::{Integer, Radix};
use super::padding::{Padding, Zeros};
use super::program::{Op, Program};
use super::string::StringStyle;
use crate::braces::Align;
use crate::c::{self, Conversion, Count, Piece, Specifier, Takes};
use crate::reader::{DecodeError, Reader};
use crate::shape::Shape;
use crate::site::Site;
use crate::tags::Scalar;

/// Compiles the format of `site`, and checks each argument against its specifier.
pub(super) fn format(builder: &mut Builder, site: &Site) -> Result<(), PlanError> {
    let mut arguments = site.arguments.iter();
    for piece in c::parse(&site.format)? {
        let specifier = match piece {
            Piece::Text(text) => {
                builder.text(&text)?;
                continue;
            }
            Piece::Specifier(specifier) => specifier,
        };
        let mut next = |fits: &dyn Fn(&Shape) -> bool| match arguments.next() {
            None => Err(PlanError::Missing(specifier.to_string())),
            Some(argument) if fits(&argument.shape) => Ok(&argument.shape),
            Some(argument) => Err(PlanError::Mismatch {
                field: specifier.to_string(),
                argument: argument.name.clone(),
            }),
        };
        for _ in 0..specifier.stars() {
            next(&|shape| *shape == Shape::Scalar(Scalar::I32))?;
        }
        let shape = next(&|shape| fits(&specifier, shape))?;
        let index = site.arguments.len() - arguments.len() - 1;
        if let Some(mask) = builder.mask_of(index) {
            for _ in 0..specifier.stars() {
                builder.op(Op::Skip(Shape::Scalar(Scalar::I32).into()), Padding::NONE)?;
            }
            mask.compile(builder, shape)?;
        } else if specifier.stars() == 0 {
            value(builder, &specifier, shape)?;
        } else {
            let dynamic =
                Dynamic { specifier, shape: shape.clone(), programs: Programs::default() };
            builder.spend(size_of::<Dynamic>())?;
            builder.op(Op::DynamicSpecifier(dynamic.into()), Padding::NONE)?;
        }
    }
    match arguments.next() {
        Some(argument) => Err(PlanError::Unused(argument.name.clone())),
        None => Ok(()),
    }
}

/// Whether `specifier` can print an argument of this shape.
fn fits(specifier: &Specifier, shape: &Shape) -> bool {
    use Scalar::{Bool, Char, I32, Pointer, U8};
    let lane = match (specifier.lanes, shape) {
        (None, lane) => lane,
        (Some(lanes), Shape::Array(lane, count)) if u32::from(lanes) == *count => lane,
        _ => return false,
    };
    // Scanned text gives `f64` lanes, whatever the length says.
    let takes = if specifier.conversion.is_float() { Takes::Float } else { specifier.takes() };
    match (takes, lane) {
        (Takes::Exactly(wanted), &Shape::Scalar(scalar)) => {
            scalar == wanted || (wanted, scalar) == (I32, Bool)
        }
        (Takes::Float, Shape::Scalar(scalar)) => scalar.is_float(),
        (Takes::Char, Shape::Scalar(U8 | Char))
        | (Takes::Pointer, Shape::Scalar(Pointer))
        | (Takes::Str, Shape::Str | Shape::Text) => true,
        _ => false,
    }
}

/// A specifier whose width or precision is `*`, and so comes from an argument.
#[derive(Clone, Debug)]
pub(super) struct Dynamic {
    specifier: Specifier,
    shape: Shape,
    programs: Programs,
}

impl Dynamic {
    /// Reads the `*` arguments from a record, and gives the specifier's program for them. As in C, a
    /// negative width pads on the right, and a negative precision is ignored.
    #[inline]
    pub fn program(&self, reader: &mut Reader) -> Result<Cow<'_, Program>, DecodeError> {
        let mut star = |count| match count {
            Some(Count::Star) => reader.array().map(|bytes| Some(i32::from_le_bytes(bytes))),
            _ => Ok(None),
        };
        let width = star(self.specifier.width)?;
        let precision = star(self.specifier.precision)?;
        self.programs.get([width, precision].map(|count| count.unwrap_or(0).into()), |builder| {
            let mut specifier = self.specifier.clone();
            if let Some(width) = width {
                specifier.flags.left |= width < 0;
                specifier.width = Some(Count::Fixed(width.unsigned_abs()));
            }
            if let Some(precision) = precision {
                specifier.precision = precision.try_into().ok().map(Count::Fixed);
            }
            value(builder, &specifier, &self.shape)
        })
    }
}

/// Adds the steps that print one argument.
fn value(builder: &mut Builder, specifier: &Specifier, shape: &Shape) -> Result<(), PlanError> {
    let &Specifier { flags, conversion, .. } = specifier;
    let [width, precision] = [specifier.width, specifier.precision].map(|count| match count {
        Some(Count::Fixed(count)) => Some(count),
        _ => None,
    });
    let align = if flags.left { Align::Left } else { Align::Right };
    let spaces = Padding { width: width.map_or(0, limited), align, ..Padding::NONE };
    let scalar = match shape {
        Shape::Scalar(scalar) => *scalar,
        Shape::Array(lane, lanes) => {
            for index in 0..*lanes {
                builder.text(if index == 0 { "" } else { "," })?;
                value(builder, specifier, lane)?;
            }
            return Ok(());
        }
        _ => {
            return builder
                .op(Op::String(StringStyle::Bytes(precision.unwrap_or(u32::MAX))), spaces);
        }
    };
    if conversion == Conversion::Char {
        return builder.op(Op::TextScalar(scalar, StringStyle::Bytes(u32::MAX)), spaces);
    }

    // `%-05d` pads with spaces, and so does `%05.3d`.
    let zeros = flags.zero && !flags.left && (conversion.is_float() || precision.is_none());
    let padding =
        Padding { zeros: if zeros { Zeros::BeforeDigits } else { Zeros::Never }, ..spaces };
    let positive_sign = if flags.plus { Some(b'+') } else { flags.space.then_some(b' ') };
    let letter = conversion.spelling();
    let precision = precision.map(limited);
    let upper = letter.is_ascii_uppercase();
    if conversion.is_float() {
        let digits = precision.unwrap_or(6);
        let (notation, precision) = match letter.to_ascii_lowercase() {
            'f' => (Notation::Fixed, digits),
            'e' => (Notation::Scientific, digits),
            'g' => (Notation::General, digits.max(1)),
            _ => (precision.map_or(Notation::ShortestHex, |_| Notation::Hex), digits),
        };
        let alternate = flags.alternate;
        let positive_sign = positive_sign.and_then(NonZeroU8::new);
        let float = Float {
            scalar,
            notation,
            precision,
            positive_sign,
            alternate,
            upper,
            is_c_style: true,
        };
        return builder.op(Op::Float(float), padding);
    }
    let pointer = conversion == Conversion::Pointer;
    let integer = Integer {
        scalar,
        radix: match letter {
            'x' | 'X' | 'p' => Radix::Hex,
            'o' => Radix::Octal,
            _ => Radix::Decimal,
        },
        least_digits: precision.unwrap_or(1),
        // `%+u` has no sign, but glibc gives `%+p` one.
        positive_sign: positive_sign.filter(|_| conversion.is_signed() || pointer),
        prefixed: flags.alternate || pointer,
        upper,
        is_c_style: true,
    };
    builder.op(Op::Integer(integer), padding)
}
