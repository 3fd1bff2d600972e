//! Writes the digits of a column of integers, eight at a time.

use std::iter::zip;

use super::Column;
use super::sheet::Sheet;
use super::simd::vectorized;
use super::slots::{Word, ZEROS};
use crate::powers::TEN_TO_THE_8;
use crate::render::decimal::SHIFTER;

/// The digits that a number is written in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Base {
    Ten,
    /// Two to the power of `bits`, which is 1, 3 or 4.
    PowerOfTwo {
        bits: u32,
        is_upper: bool,
    },
}

/// How to write a column of numbers.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    pub base: Base,
    /// The least number of digits. At 0, the number zero has none.
    pub least: u32,
    /// How many digits come after a point, if there is one. It takes the place of a digit, which
    /// must be one of the `least`, and a zero in every row.
    pub places: Option<u32>,
}

impl Digits {
    /// Adds an open piece for `numbers`, which it uses up.
    pub fn write(self, sheet: &mut Sheet, numbers: &mut [u64], parts: &mut Column<u32>) {
        let mut piece = sheet.blank();
        let parts = &mut parts[..numbers.len()];
        let lens = &mut piece.lens[..numbers.len()];
        vectorized(
            #[inline(always)]
            || {
                lens.fill(self.least);
                // This goes from the last digits to the first.
                for done in (0..).step_by(8) {
                    let has_more = self.base.split(numbers, parts);
                    self.spell(parts, done, sheet.slots.prepend(parts.len()), lens);
                    if !has_more && self.least <= done + 8 {
                        break;
                    }
                }
            },
        );
        sheet.pieces.push(piece);
    }

    /// Writes the eight digits before the last `done`, and lengthens the rows that need any of them.
    #[inline(always)]
    fn spell(self, parts: &[u32], done: u32, words: &mut [Word], lens: &mut [u32]) {
        let mut zeros = ZEROS;
        if let Some(places @ ..8) = self.places.map(|places| places.wrapping_sub(done)) {
            zeros[7 - places as usize] = b'.';
        }
        match self.base {
            Base::Ten => spell_by(parts, done, words, lens, zeros, spread_decimal, |four| four),
            Base::PowerOfTwo { bits, is_upper } => {
                let spread = |part| spread_bits(part, bits);
                spell_by(parts, done, words, lens, zeros, spread, |four| letters(four, is_upper))
            }
        }
    }
}

impl Base {
    /// Moves each number's last eight digits to its part. Returns whether any has more.
    #[inline(always)]
    fn split(self, numbers: &mut [u64], parts: &mut [u32]) -> bool {
        // AVX2 has no maximum of long integers. Their union has the same highest bit, and a number
        // that has more than eight digits sets the sign of its difference.
        let (union, differences) = numbers.iter().fold((0, 0), |(union, differences), &number| {
            (union | number, differences | (TEN_TO_THE_8 - 1).wrapping_sub(number))
        });
        let pairs = parts.iter_mut().zip(numbers);
        match self {
            Self::Ten if (union | differences).cast_signed() >= 0 => {
                pairs.for_each(|(part, number)| *part = std::mem::take(number) as u32);
                return false;
            }
            // Vectors cannot divide long integers, but floats hold these exactly.
            Self::Ten if union < SHIFTER as u64 => pairs.for_each(|(part, number)| {
                let value = f64::from_bits(*number | SHIFTER.to_bits()) - SHIFTER;
                let nearest = (value * 1e-8 + SHIFTER).to_bits() as u32;
                let rest = (*number as u32).wrapping_sub(nearest.wrapping_mul(TEN_TO_THE_8 as u32));
                let is_too_high = rest.cast_signed() < 0;
                *part = if is_too_high { rest.wrapping_add(TEN_TO_THE_8 as u32) } else { rest };
                *number = nearest.wrapping_sub(is_too_high.into()).into();
            }),
            Self::Ten => divide_long(pairs),
            Self::PowerOfTwo { bits, .. } => {
                pairs.for_each(|(part, number)| {
                    *part = *number as u32 & u32::MAX >> (32 - 8 * bits);
                    *number >>= 8 * bits;
                });
                return union >> (8 * bits) != 0;
            }
        }
        true
    }
}

/// It is not inlined, so that the compiler does not spread it over vectors, where it is slower.
#[inline(never)]
fn divide_long<'a>(pairs: impl Iterator<Item = (&'a mut u32, &'a mut u64)>) {
    for (part, number) in pairs {
        *part = (*number % TEN_TO_THE_8) as u32;
        *number /= TEN_TO_THE_8;
    }
}

/// `spread` gives a part's digits a byte each, the first in the lowest. It gives two halves, since a
/// vector holds twice as many of those. `adjust` takes one, and gives each byte's distance from
/// `zeros`, which is the text of zero.
#[inline(always)]
fn spell_by(
    parts: &[u32],
    done: u32,
    words: &mut [Word],
    lens: &mut [u32],
    zeros: Word,
    spread: impl Fn(u32) -> [u32; 2],
    adjust: impl Fn(u32) -> u32,
) {
    let zeros = u64::from_le_bytes(zeros);
    for (&part, (word, len)) in zip(parts, zip(words, lens)) {
        let [high, low] = spread(part);
        // This has no choice and counts no bits: AVX2 would store under a mask and count by tables,
        // and both are slow.
        let count = significant(high) + significant(low).max(4 * u32::from(high != 0));
        *len = (count + done.min(count << 8)).max(*len);
        word[..4].copy_from_slice(&(adjust(high) + zeros as u32).to_le_bytes());
        word[4..].copy_from_slice(&(adjust(low) + (zeros >> 32) as u32).to_le_bytes());
    }
}

/// How many of four spread digits are left without their leading zeros.
#[inline(always)]
fn significant(four: u32) -> u32 {
    [0, 8, 16, 24].map(|shift| u32::from(four << shift != 0)).iter().sum()
}

#[inline(always)]
fn spread_decimal(part: u32) -> [u32; 2] {
    // Each product and shift divides exactly, for numbers as small as these.
    let four = |number: u32| {
        let hundreds = number.wrapping_mul(5243) >> 19;
        let pairs = hundreds | number.wrapping_sub(100 * hundreds) << 16;
        let tens = pairs.wrapping_mul(103) >> 10 & 0x000f_000f;
        tens | pairs.wrapping_sub(10 * tens) << 8
    };
    [four(part / 10_000), four(part % 10_000)]
}

#[inline(always)]
fn spread_bits(part: u32, bits: u32) -> [u32; 2] {
    let four = |number: u32| {
        let pairs = (number >> (2 * bits) | number << 16) & (0x1_0001 * ((1 << (2 * bits)) - 1));
        (pairs >> bits | pairs << 8) & (0x0101_0101 * ((1 << bits) - 1))
    };
    [four(part >> (4 * bits)), four(part & ((1 << (4 * bits)) - 1))]
}

/// Raises each byte of 10 or more by the gap between the digits and the letters.
#[inline(always)]
fn letters(four: u32, is_upper: bool) -> u32 {
    let gap = if is_upper { b'A' } else { b'a' } - b'9' - 1;
    four + ((four + 0x0606_0606) >> 4 & 0x0101_0101) * u32::from(gap)
}
