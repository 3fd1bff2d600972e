//! Prints integers and pointers with any options, for both format languages.

use super::digits;
use super::text::{Text, put};
use crate::reader::{DecodeError, Reader};
use crate::tags::Scalar;

/// Which digits an integer shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Radix {
    Decimal,
    /// Rust's `{:e}`, with its precision.
    Scientific(Option<u16>),
    Hex,
    Octal,
    Binary,
}

/// How to print an integer. Any other scalar prints as its bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub scalar: Scalar,
    pub radix: Radix,
    /// C's precision. At 0, the number zero has no digits.
    pub least_digits: u16,
    /// The character that takes the minus sign's place before a positive value, if any.
    pub positive_sign: Option<u8>,
    /// Whether to print the radix's prefix.
    pub prefixed: bool,
    /// Whether letters are in upper case, as with `%X`.
    pub upper: bool,
    /// Whether prefixes and null pointers are spelled as in C rather than as in Rust.
    pub is_c_style: bool,
}

/// An integer's sign and magnitude.
struct SignAndMagnitude {
    negative: bool,
    magnitude: u128,
}

impl Integer {
    /// The options that print decimal digits and nothing else.
    pub fn plain(scalar: Scalar) -> Self {
        let radix = Radix::Decimal;
        Self {
            scalar,
            radix,
            least_digits: 1,
            positive_sign: None,
            prefixed: false,
            upper: false,
            is_c_style: false,
        }
    }

    /// The letter that follows the zero of its prefix, if it has one.
    pub fn prefix_letter(&self) -> Option<u8> {
        match self.radix {
            _ if !self.prefixed => None,
            Radix::Hex if self.is_c_style && self.upper => Some(b'X'),
            Radix::Hex => Some(b'x'),
            Radix::Octal if !self.is_c_style => Some(b'o'),
            Radix::Binary => Some(b'b'),
            _ => None,
        }
    }

    /// Reads the value from a payload. Only decimal digits have a sign: in another radix, a
    /// negative number prints as its two's complement.
    #[inline(always)]
    fn read(&self, reader: &mut Reader) -> Result<SignAndMagnitude, DecodeError> {
        let size = self.scalar.size();
        let bits: u128 = match size {
            4 => reader.u32()?.into(),
            8 => u64::from_le_bytes(reader.array()?).into(),
            1 if self.scalar == Scalar::Bool => (reader.byte()? != 0).into(),
            1 => reader.byte()?.into(),
            2 => u16::from_le_bytes(reader.array()?).into(),
            _ => u128::from_le_bytes(reader.array()?),
        };
        if self.scalar.is_signed() && matches!(self.radix, Radix::Decimal | Radix::Scientific(_)) {
            let unused_bits = 128 - 8 * size;
            let value = (bits << unused_bits) as i128 >> unused_bits;
            return Ok(SignAndMagnitude { negative: value < 0, magnitude: value.unsigned_abs() });
        }
        Ok(SignAndMagnitude { negative: false, magnitude: bits })
    }

    /// Appends the next value of a payload. With `stable`, a pointer is `<address>`.
    #[inline]
    pub fn write(
        &self,
        reader: &mut Reader,
        stable: bool,
        out: &mut Text,
    ) -> Result<(), DecodeError> {
        let SignAndMagnitude { negative, magnitude } = self.read(reader)?;
        match self.scalar {
            Scalar::Pointer if stable => out.push(b"<address>"),
            Scalar::Pointer if self.is_c_style && magnitude == 0 => out.push(b"(nil)"),
            _ => self.write_number(negative, magnitude, out),
        }
        Ok(())
    }

    #[inline(always)]
    fn write_number(&self, negative: bool, value: u128, out: &mut Text) {
        let scratch = out.scratch();
        let sign = if negative { Some(b'-') } else { self.positive_sign };
        // C gives zero no prefix.
        let prefix = self.prefix_letter().filter(|_| value != 0 || !self.is_c_style);
        scratch[0] = sign.unwrap_or(0);
        put(scratch, sign.is_some().into(), [b'0', prefix.unwrap_or(0)]);
        out.advance(usize::from(sign.is_some()) + 2 * usize::from(prefix.is_some()));

        let start = out.len();
        match (self.radix, u64::try_from(value)) {
            (_, Ok(0)) if self.least_digits == 0 => {}
            (Radix::Decimal, Ok(value)) => {
                let end = digits::decimal(out.scratch(), 0, value);
                out.advance(end);
            }
            (Radix::Hex, Ok(value)) => {
                let end = digits::hex(out.scratch(), 0, value);
                out.advance(end);
            }
            (Radix::Decimal, _) => write!(out, "{value}"),
            (Radix::Hex, _) => write!(out, "{value:x}"),
            (Radix::Octal, _) => write!(out, "{value:o}"),
            (Radix::Binary, _) => write!(out, "{value:b}"),
            (Radix::Scientific(None), _) => write!(out, "{value:e}"),
            (Radix::Scientific(Some(places)), _) => write!(out, "{value:.*e}", usize::from(places)),
        }
        if self.upper {
            out.since(start).make_ascii_uppercase();
        }
        // C's `%#o` starts with a zero, which may be one that is there already.
        let octal_zero = self.is_c_style
            && self.prefixed
            && self.radix == Radix::Octal
            && out.since(start).first() != Some(&b'0');
        let missing = usize::from(self.least_digits).saturating_sub(out.len() - start);
        if missing > 0 || octal_zero {
            out.insert(start, missing.max(1), b'0');
        }
    }
}
