//! A float's options, for both format languages, and how the quick methods lay out its digits.
//!
//! Each layout starts at an offset. It gives the end of its text, or `None` to leave
//! the value to `float_exact`.

use std::num::NonZeroU8;

use half::{bf16, f16};

use super::decimal::{Decimal, FixedPoint};
use super::digit_text::DigitText;
use super::digits;
use super::float_method::Method;
use super::text::{Scratch, Text, put};
use crate::reader::{DecodeError, Reader};
use crate::tags::Scalar;
use crate::value::Value;

/// Which digits a float shows, and where its point goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    /// `%f` and `{:.3}`.
    Fixed,
    /// `%e` and `{:.3e}`.
    Scientific,
    /// `%g`.
    General,
    /// `%.3a`.
    Hex,
    /// `%a`.
    ShortestHex,
    /// `{}`.
    ShortestFixed,
    /// `{:e}`.
    ShortestScientific,
    /// `{:?}`.
    ShortestGeneral,
}

/// How to print a float.
#[derive(Clone, Copy, Debug)]
pub(super) struct Float {
    pub scalar: Scalar,
    pub notation: Notation,
    /// Digits after the point. For [`Notation::General`], significant digits, and at least one.
    pub precision: u16,
    /// The character that takes the minus sign's place before a positive value, if any.
    pub positive_sign: Option<NonZeroU8>,
    /// C's `#`: keep the point, and the trailing zeros of `%g`.
    pub alternate: bool,
    /// Whether letters are in upper case, as with `%E`.
    pub upper: bool,
    /// Whether exponents, infinity and NaN are spelled as in C rather than as in Rust.
    pub is_c_style: bool,
}

/// Reads a float from a payload. Widening it to `f64` is exact.
#[inline(always)]
pub(super) fn read(scalar: Scalar, reader: &mut Reader) -> Result<f64, DecodeError> {
    Ok(if scalar == Scalar::F32 {
        f32::from_le_bytes(reader.array()?).into()
    } else if scalar == Scalar::F64 {
        f64::from_le_bytes(reader.array()?)
    } else {
        widen_narrow(scalar, reader.take(scalar.size())?).ok_or(DecodeError::Invalid("float"))?
    })
}

#[inline(never)]
pub(super) fn widen_narrow(scalar: Scalar, bytes: &[u8]) -> Option<f64> {
    match scalar {
        Scalar::F16 => Some(f16::from_le_bytes(*bytes.first_chunk()?).to_f32().into()),
        Scalar::Bf16 => Some(bf16::from_le_bytes(*bytes.first_chunk()?).to_f32().into()),
        _ => Value::decode_scalar(scalar, bytes).ok()?.as_float(),
    }
}

impl Float {
    /// Appends any value. With `stable`, a NaN has no sign.
    #[inline]
    pub fn write(&self, value: f64, stable: bool, out: &mut Text) {
        let is_negative = value.is_sign_negative();
        let hides_sign = value.is_nan() && (stable || !self.is_c_style);
        out.scratch()[0] = if is_negative { b'-' } else { self.positive_sign.map_or(0, u8::from) };
        out.advance(usize::from((is_negative | self.positive_sign.is_some()) & !hides_sign));
        match Method::of(self).and_then(|method| method.once(self, out.scratch(), value.abs())) {
            Some(len) => out.advance(len),
            None => self.write_exact(value.abs(), out),
        }
    }

    /// Writes fixed notation with as many places as a word holds.
    #[inline(always)]
    pub fn fixed(&self, scratch: &mut Scratch, number: FixedPoint) -> Option<usize> {
        let point = digits::decimal(scratch, 0, number.whole);
        put(scratch, point, *b".");
        let at = point + usize::from((self.precision > 0) | self.alternate);
        Some(digits::exactly(scratch, at, number.fraction, self.precision.into()))
    }

    /// Writes scientific notation from `N` digits.
    #[inline(always)]
    pub fn scientific<const N: usize>(
        &self,
        scratch: &mut Scratch,
        number: Decimal,
    ) -> Option<usize> {
        let count = usize::from(self.precision) + 1;
        Some(self.with_exponent(scratch, DigitText::<N>::new(number), count))
    }

    /// Writes `%g` from `N` digits.
    #[inline(always)]
    pub fn general<const N: usize>(&self, scratch: &mut Scratch, number: Decimal) -> Option<usize> {
        let most = usize::from(self.precision);
        let digit_text = DigitText::<N>::new(number);
        let count = if self.alternate { most } else { digit_text.significant() };
        // One unsigned comparison tests C's rule for leaving the exponent out: -4 <= exponent <
        // most.
        Some(if ((digit_text.exponent + 4) as u32) < most as u32 + 4 {
            digit_text.positional(scratch, count, self.alternate.into())
        } else {
            self.with_exponent(scratch, digit_text, count)
        })
    }

    /// Writes one of Rust's notations that have no precision, from `N` digits.
    #[inline(always)]
    pub fn shortest<const N: usize>(
        &self,
        scratch: &mut Scratch,
        number: Decimal,
    ) -> Option<usize> {
        let digit_text = DigitText::<N>::new(number);
        let count = digit_text.significant();
        // After a whole number, `{:?}` prints the two bytes `.0` and `{}` prints nothing.
        let whole = match (self.notation, digit_text.exponent) {
            (Notation::ShortestFixed, -6..=16) => 0,
            (Notation::ShortestFixed, -30..0) => {
                return Some(digit_text.after_zeros(scratch, count));
            }
            (Notation::ShortestFixed, _) => return None,
            (Notation::ShortestGeneral, -4..=15) => 2,
            _ => return Some(self.with_exponent(scratch, digit_text, count)),
        };
        Some(digit_text.positional(scratch, count, whole))
    }

    #[inline(always)]
    fn with_exponent<const N: usize>(
        &self,
        scratch: &mut Scratch,
        digit_text: DigitText<N>,
        count: usize,
    ) -> usize {
        digit_text.put(scratch, 1);
        put(scratch, 0, [digit_text.first, b'.']);
        self.exponent(
            scratch,
            count + usize::from((count > 1) | self.alternate),
            digit_text.exponent,
        )
    }

    /// Writes `e+05` for C, and `e5` for Rust.
    #[inline(always)]
    pub fn exponent(&self, scratch: &mut Scratch, at: usize, exponent: i32) -> usize {
        let spelling = EXPONENTS[(exponent + MAX_EXPONENT) as usize][usize::from(self.is_c_style)];
        // Flipping bit 5 turns `e` into `E`.
        put(scratch, at, (spelling ^ u64::from(self.upper) << 5).to_le_bytes());
        at + (spelling >> 56) as usize
    }
}

/// The decimal exponent of the smallest `f64`, without its sign.
const MAX_EXPONENT: i32 = 324;

/// Rust's and C's spelling of each exponent from its `e` on, with its length in the last byte.
static EXPONENTS: [[u64; 2]; 2 * MAX_EXPONENT as usize] = {
    let mut table = [[0; 2]; _];
    let mut index = 0;
    while index < 2 * table.len() {
        let exponent = index as i32 / 2 - MAX_EXPONENT;
        let c = index % 2 == 1;
        let mut spelling = [b'e'; 8];
        let magnitude = exponent.unsigned_abs();
        spelling[1] = if exponent < 0 { b'-' } else { b'+' };
        let mut length = 1 + (exponent < 0 || c) as usize;
        let mut unit = 100;
        while unit > 0 {
            if magnitude >= unit || unit <= if c { 10 } else { 1 } {
                spelling[length] = b'0' + (magnitude / unit % 10) as u8;
                length += 1;
            }
            unit /= 10;
        }
        spelling[7] = length as u8;
        table[index / 2][index % 2] = u64::from_le_bytes(spelling);
        index += 1;
    }
    table
};
