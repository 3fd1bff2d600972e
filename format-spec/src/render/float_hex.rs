//! Prints `%a`. As in glibc, a subnormal's leading digit is 0, and rounding may make it 2.

use std::hint::select_unpredictable;

use super::decimal::Binary;
use super::digits::{self, eight_hex};
use super::float::{Float, Notation};
use super::text::{Scratch, put};

/// How many hexadecimal digits the fraction of an `f64` has.
pub(super) const HEX_PLACES: usize = 13;

/// A magnitude that is rounded to hexadecimal digits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HexFloat {
    /// The digit before the point, and [`HEX_PLACES`] after it.
    digits: u64,
    /// How many of those after the point are printed.
    places: u8,
    /// The power of two.
    exponent: i32,
}

impl Float {
    /// Rounds a finite magnitude to the precision, or to [`HEX_PLACES`] if that is less.
    #[inline(always)]
    pub fn round_hex(&self, value: f64) -> HexFloat {
        let Binary { mantissa, exponent } = Binary::from_f64(value);
        let exponent = select_unpredictable(mantissa == 0, 0, exponent + 52);
        if self.notation == Notation::ShortestHex {
            let zeros = (mantissa | 1 << 52).trailing_zeros() / 4;
            return HexFloat { digits: mantissa, places: HEX_PLACES as u8 - zeros as u8, exponent };
        }
        let places = HEX_PLACES.min(self.precision.into());
        let cut = 4 * (HEX_PLACES - places);
        // This carries into the digits that are kept just when they must be rounded up.
        let nearly_half = ((1 << cut) - 1 + (mantissa >> cut & 1) * u64::from(cut > 0)) / 2;
        HexFloat { digits: mantissa + nearly_half, places: places as u8, exponent }
    }

    /// Writes all that comes after the sign.
    #[inline(always)]
    pub fn hex(&self, scratch: &mut Scratch, number: HexFloat) -> Option<usize> {
        let at = self.hex_significand(scratch, number);
        Some(self.hex_exponent(scratch, at, number))
    }

    /// Writes what comes between the sign and the `p`.
    #[inline(always)]
    pub fn hex_significand(&self, scratch: &mut Scratch, number: HexFloat) -> usize {
        let first = b'0' + (number.digits >> (4 * HEX_PLACES)) as u8;
        put(scratch, 0, [b'0', if self.upper { b'X' } else { b'x' }, first, b'.']);
        let fraction = number.digits << (64 - 4 * HEX_PLACES);
        put(scratch, 4, eight_hex(fraction >> 32, self.upper).to_le_bytes());
        put(scratch, 12, eight_hex(fraction, self.upper).to_le_bytes());
        3 + usize::from((number.places > 0) | self.alternate) + usize::from(number.places)
    }

    /// Writes the `p` and what follows it.
    #[inline(always)]
    pub fn hex_exponent(&self, scratch: &mut Scratch, at: usize, number: HexFloat) -> usize {
        let letter = if self.upper { b'P' } else { b'p' };
        put(scratch, at, [letter, select_unpredictable(number.exponent < 0, b'-', b'+')]);
        digits::decimal(scratch, at + 2, number.exponent.unsigned_abs().into())
    }
}
