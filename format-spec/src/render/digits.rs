//! Writes the digits of an integer, eight at a time. Each function takes the offset at which to
//! start, and returns the offset of the end.

use super::text::{Scratch, put};
use crate::powers::TEN_TO_THE_8;

/// Eight ASCII zeros.
pub(super) const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The four ASCII digits of each number below 10,000, the first in the lowest byte.
static FOUR: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut value = 0;
    while value < 10_000 {
        let digits =
            (value / 1000) | (value / 100 % 10) << 8 | (value / 10 % 10) << 16 | (value % 10) << 24;
        table[value as usize] = digits | ZEROS as u32;
        value += 1;
    }
    table
};

/// The digits of each number below 1,000, with no leading zeros. The last byte is their count.
static SMALL: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; _];
    let mut value = 0;
    while value < table.len() {
        let count = 1 + (value >= 10) as u32 + (value >= 100) as u32;
        table[value] = (FOUR[value] >> (32 - 8 * count) | count << 24).to_le_bytes();
        value += 1;
    }
    table
};

/// The two hexadecimal digits of each byte, in lower case and then in upper case.
static HEX: [[u16; 256]; 2] = [hex_pairs(b"0123456789abcdef"), hex_pairs(b"0123456789ABCDEF")];

const fn hex_pairs(digits: &[u8; 16]) -> [u16; 256] {
    let mut table = [0; _];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = u16::from_le_bytes([digits[byte / 16], digits[byte % 16]]);
        byte += 1;
    }
    table
}

/// The eight ASCII digits of a number below [`TEN_TO_THE_8`], the first in the lowest byte.
#[inline(always)]
pub(super) fn eight(value: u64) -> u64 {
    let value = value as u32;
    let four = |value: u32| u64::from(FOUR[value as usize]);
    four(value / 10_000) | four(value % 10_000) << 32
}

/// Writes eight digits without their leading zeros, but keeps at least the last.
#[inline(always)]
fn trimmed(scratch: &mut Scratch, at: usize, digits: u64) -> usize {
    let zero_bits = ((digits ^ ZEROS) | 1 << 56).trailing_zeros() & 56;
    put(scratch, at, (digits >> zero_bits).to_le_bytes());
    at + 8 - zero_bits as usize / 8
}

/// Writes a number if it is below 1,000, as most thread indices are.
#[inline(always)]
fn small(scratch: &mut Scratch, at: usize, value: u64) -> Option<usize> {
    let digits = *SMALL.get(usize::try_from(value).ok()?)?;
    put(scratch, at, digits);
    Some(at + usize::from(digits[3]))
}

/// Writes exactly `count` digits, up to eight, of a number that has no more than that.
#[inline(always)]
fn last(scratch: &mut Scratch, at: usize, value: u64, count: usize) -> usize {
    let digits = if count <= 4 { u64::from(FOUR[value as usize]) << 32 } else { eight(value) };
    put(scratch, at, digits.wrapping_shr(64 - 8 * count as u32).to_le_bytes());
    at + count
}

/// Writes a number in decimal.
#[inline(always)]
pub(super) fn decimal(scratch: &mut Scratch, at: usize, value: u64) -> usize {
    match small(scratch, at, value) {
        Some(end) => end,
        None if value < TEN_TO_THE_8 => trimmed(scratch, at, eight(value)),
        None => long(scratch, at, value),
    }
}

/// The same for more than eight digits.
#[inline(never)]
fn long(scratch: &mut Scratch, at: usize, value: u64) -> usize {
    let at = decimal(scratch, at, value / TEN_TO_THE_8);
    last(scratch, at, value % TEN_TO_THE_8, 8)
}

/// Writes exactly `count` digits of a number that has no more than that.
#[inline(always)]
pub(super) fn exactly(scratch: &mut Scratch, at: usize, value: u64, count: usize) -> usize {
    if count <= 8 {
        return last(scratch, at, value, count);
    }
    let upper = value / TEN_TO_THE_8;
    let at = if count <= 16 {
        last(scratch, at, upper, count - 8)
    } else {
        let at = last(scratch, at, upper / TEN_TO_THE_8, count - 16);
        last(scratch, at, upper % TEN_TO_THE_8, 8)
    };
    last(scratch, at, value % TEN_TO_THE_8, 8)
}

/// The eight hexadecimal digits of a number's low half, the first in the lowest byte.
#[inline(always)]
pub(super) fn eight_hex(value: u64, upper: bool) -> u64 {
    let pairs = &HEX[usize::from(upper)];
    (0..4).fold(0, |digits, byte| {
        digits << 16 | u64::from(pairs[usize::from((value >> (8 * byte)) as u8)])
    })
}

/// Writes a number in hexadecimal, in lower case.
#[inline(always)]
pub(super) fn hex(scratch: &mut Scratch, at: usize, value: u64) -> usize {
    if value >> 32 == 0 {
        return trimmed(scratch, at, eight_hex(value, false));
    }
    let at = trimmed(scratch, at, eight_hex(value >> 32, false));
    put(scratch, at, eight_hex(value, false).to_le_bytes());
    at + 8
}
