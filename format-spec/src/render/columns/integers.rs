//! Prints a column of integers of up to 64 bits, or of pointers.

use super::digits::{Base, Digits};
use super::group::Group;
use super::padding;
use super::sheet::{Flag, Scratch, Sheet};
use super::simd::vectorized;
use crate::render::integer::{Integer, Radix};
use crate::render::padding::Padding;
use crate::render::text::CHUNK;
use crate::tags::Scalar;

/// The highest precision that is printed by columns.
const MOST_DIGITS: u16 = 64;

/// Returns `None`, and has then done nothing, if the column must be printed a row at a time.
pub(super) fn print(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    group: &mut Group,
    integer: &Integer,
    padding: Padding,
) -> Option<()> {
    let &Integer { scalar, least_digits, is_c_style, .. } = integer;
    let power_of_two = |bits| Base::PowerOfTwo { bits, is_upper: integer.upper };
    let base = match integer.radix {
        Radix::Decimal => Base::Ten,
        Radix::Hex => power_of_two(4),
        Radix::Octal => power_of_two(3),
        Radix::Binary => power_of_two(1),
        Radix::Scientific(_) => return None,
    };
    if scalar.size() > 8 || least_digits > MOST_DIGITS {
        return None;
    }
    if scalar == Scalar::Pointer && sheet.is_stable {
        return None;
    }
    let is_signed = base == Base::Ten && scalar.is_signed();
    let lanes = group.lanes();
    let bytes = sheet.bytes.with_slack(CHUNK);
    let has_second = vectorized(
        #[inline(always)]
        || {
            group.peek(bytes, &mut scratch.words);
            magnitudes(scratch, lanes, scalar, is_signed)
        },
    );
    // glibc prints a null pointer as `(nil)`.
    if scalar == Scalar::Pointer && is_c_style && has_second {
        return None;
    }
    group.skip(scalar.size());

    let letter = integer.prefix_letter();
    // The prefix of `%#o` is a zero, and counts as a digit.
    let is_octal_zero = integer.prefixed && integer.radix == Radix::Octal && is_c_style;
    let least = u32::from(least_digits).saturating_sub(is_octal_zero.into());
    let zero = (letter.is_some() || is_octal_zero).then_some(b'0');
    let mut lead = [0; 3];
    let bytes = [integer.positive_sign, zero, letter].into_iter().flatten();
    let lead_len = lead.iter_mut().zip(bytes).map(|(place, byte)| *place = byte).count();
    let lead = &lead[..lead_len];
    let second: &[u8] = match has_second {
        true if is_signed => b"-",
        // C gives zero no prefix.
        true if is_c_style && letter.is_some() => b"",
        _ => lead,
    };

    let first = sheet.pieces.len();
    let digits = Digits { base, least, places: None };
    digits.write(sheet, &mut scratch.words[..lanes], &mut scratch.counts);
    padding::finish(sheet, scratch, lanes, first, [lead, second], padding);
    Some(())
}

/// Turns the words that were read into magnitudes. The rows that get the second lead are those below
/// zero if `is_signed`, and otherwise those that are zero. Returns whether there are any.
#[inline(always)]
fn magnitudes(scratch: &mut Scratch, lanes: usize, scalar: Scalar, is_signed: bool) -> bool {
    let unused_bits = 64 - 8 * scalar.size() as u32;
    let rows = scratch.words[..lanes].iter_mut().zip(&mut scratch.has_second_lead);
    let mut signs = 0;
    if is_signed {
        for (word, is_second) in rows {
            let highest = *word << unused_bits;
            *word = (highest as i64).unsigned_abs() >> unused_bits;
            *is_second = Flag::of_sign(highest);
            signs |= highest;
        }
    } else {
        for (word, is_second) in rows {
            let value = *word & u64::MAX >> unused_bits;
            // Only for zero does this have its highest bit set.
            let if_zero = value.wrapping_sub(1) & !value;
            *word = if scalar == Scalar::Bool { !if_zero >> 63 } else { value };
            *is_second = Flag::of_sign(if_zero);
            signs |= if_zero;
        }
    }
    signs.cast_signed() < 0
}
