//! Writes the digits of a column of integers, eight at a time.

use std::iter::zip;

use super::sheet::Sheet;
use super::simd::vectorized;
use super::slots::{Word, ZEROS};
use super::{Column, ROWS};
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
                let mut has_more = true;
                // This goes from the last digits to the first.
                for done in (0..).step_by(8) {
                    let words = sheet.slots.prepend(parts.len());
                    if has_more {
                        has_more = self.base.split(numbers, parts);
                        self.base.spell(parts, words);
                        if self.least < done + 8 {
                            lengthen(lens, parts, self.base.radix(), done);
                        }
                    } else {
                        words.fill(ZEROS);
                    }
                    if let Some(places @ ..8) = self.places.map(|places| places.wrapping_sub(done))
                    {
                        put_point(words, places);
                    }
                    if !has_more && self.least <= done + 8 {
                        break;
                    }
                }
            },
        );
        sheet.pieces.push(piece);
    }
}

impl Base {
    fn radix(self) -> u32 {
        match self {
            Self::Ten => 10,
            Self::PowerOfTwo { bits, .. } => 1 << bits,
        }
    }

    /// Writes each part's eight digits.
    #[inline(always)]
    fn spell(self, parts: &[u32], words: &mut [Word]) {
        let Self::PowerOfTwo { bits, is_upper } = self else { return spell_decimal(parts, words) };
        for (&part, word) in zip(parts, words) {
            // It works on halves, since a vector holds twice as many of those.
            let [high, low] = spread_bits(part, bits);
            let text = |four| (letters(four, is_upper) + 0x3030_3030).to_le_bytes();
            word[..4].copy_from_slice(&text(high));
            word[4..].copy_from_slice(&text(low));
        }
    }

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
                pairs.for_each(|(part, number)| *part = *number as u32);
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

/// Lengthens the rows that need any of their part's digits, which come before the last `done`.
#[inline(always)]
fn lengthen(lens: &mut [u32], parts: &[u32], radix: u32, done: u32) {
    let highest: [i32; 7] = std::array::from_fn(|count| radix.pow(count as u32 + 1) as i32 - 1);
    for (len, &part) in zip(lens, parts) {
        // AVX2 compares only signed numbers, and would count bits by tables.
        let part = part.min(i32::MAX as u32) as i32;
        let more: u32 = highest.map(|highest| u32::from(part > highest)).iter().sum();
        *len = (more + u32::from(part > 0) * (done + 1)).max(*len);
    }
}

/// Turns a zero into a point, which has so many digits after it.
#[inline(always)]
fn put_point(words: &mut [Word], places: u32) {
    let flip = u64::from(b'0' ^ b'.') << (8 * (7 - places));
    words.iter_mut().for_each(|word| *word = (u64::from_le_bytes(*word) ^ flip).to_le_bytes());
}

/// Splits the parts into numbers of four digits, and spells those in a loop of their own. There they
/// have 16 bits, so a vector holds twice as many, and no division waits for another.
#[inline(always)]
fn spell_decimal(parts: &[u32], words: &mut [Word]) {
    let mut halves = [[0; 4]; ROWS];
    let halves = &mut halves[..parts.len()];
    for (pair, &part) in zip(&mut *halves, parts) {
        *pair = ((part / 10_000) | ((part % 10_000) << 16)).to_le_bytes();
    }
    let texts = words.as_flattened_mut().as_chunks_mut::<4>().0;
    for (text, &four) in zip(texts, halves.as_flattened().as_chunks().0) {
        let four = u16::from_le_bytes(four);
        // Each product and shift divides exactly, for numbers as small as these.
        let high_product = |factor: u32| ((u32::from(four) * factor) >> 16) as u16;
        let thousands = high_product(8389) >> 7;
        let hundreds = high_product(5243) >> 3;
        let tens = high_product(6554);
        let pair = |first: u16, second: u16| (first + (second << 8) + 0x3030).to_le_bytes();
        text[..2].copy_from_slice(&pair(thousands, hundreds - 10 * thousands));
        text[2..].copy_from_slice(&pair(tens - 10 * hundreds, four - 10 * tens));
    }
}

/// A part's digits a byte each, the first in the lowest, in two halves.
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
