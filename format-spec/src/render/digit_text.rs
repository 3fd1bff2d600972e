//! Holds a float's significant digits as ASCII in registers, and places the point among them.

use std::hint::select_unpredictable;

use super::decimal::{Decimal, SHORT};
use super::digits::{self, ZEROS};
use super::text::{Scratch, put};
use crate::powers::TEN_TO_THE_8;

/// `N` ASCII digits, of which the first stands for `10^exponent`. `N` is 9 or 17.
#[derive(Clone, Copy)]
pub(super) struct DigitText<const N: usize> {
    pub first: u8,
    /// The next eight digits, with the first of them in the lowest byte.
    middle: u64,
    /// The last eight of seventeen digits. They are zeros if `N` is 9.
    last: u64,
    pub exponent: i32,
}

/// The masks that build the first eight bytes of a number whose point falls within them.
#[derive(Clone, Copy)]
struct PointMasks {
    /// Picks out the digits before the point.
    whole: u64,
    /// The point, with any zeros around it.
    point: u64,
    /// Picks out the digits after those.
    fraction: u64,
    /// By how many bytes the point and its zeros shift the fraction's digits.
    moved: u8,
}

/// The masks for each decimal exponent from -6 to 6.
static POINT_MASKS: [PointMasks; 13] = {
    let mut table = [PointMasks { whole: 0, point: 0, fraction: 0, moved: 1 }; _];
    let mut index = 0;
    while index < table.len() {
        let masks = &mut table[index];
        if index < 6 {
            masks.moved = 7 - index as u8;
            masks.fraction = u64::MAX << (8 * masks.moved);
            masks.point = u64::from_le_bytes(*b"0.000000") & !masks.fraction;
        } else {
            let whole_bits = 8 * (index - 5);
            masks.whole = !(u64::MAX << whole_bits);
            masks.point = (b'.' as u64) << whole_bits;
            masks.fraction = !masks.whole << 8;
        }
        index += 1;
    }
    table
};

impl<const N: usize> DigitText<N> {
    #[inline(always)]
    pub fn new(Decimal { digits, exponent }: Decimal) -> Self {
        let (upper, last) = match N {
            SHORT => (digits, ZEROS),
            _ => (digits / TEN_TO_THE_8, digits::eight(digits % TEN_TO_THE_8)),
        };
        let first = upper as u32 / TEN_TO_THE_8 as u32;
        let middle = upper as u32 % TEN_TO_THE_8 as u32;
        Self { first: b'0' + first as u8, middle: digits::eight(middle.into()), last, exponent }
    }

    /// How many digits are left without the trailing zeros. It is at least one.
    #[inline(always)]
    pub fn significant(self) -> usize {
        // Baseline x86-64 counts trailing zeros faster than leading ones, hence the byte swap.
        let zeros = |digits: u64| (digits ^ ZEROS).swap_bytes().trailing_zeros() as usize / 8;
        select_unpredictable(self.last == ZEROS, 9 - zeros(self.middle), 17 - zeros(self.last))
    }

    #[inline(always)]
    pub fn put(self, scratch: &mut Scratch, at: usize) {
        put(scratch, at, [self.first]);
        put(scratch, at + 1, self.middle.to_le_bytes());
        put(scratch, at + 9, self.last.to_le_bytes());
    }

    /// Writes `count` digits after `0.` and the zeros that follow it, and returns the end. The
    /// exponent must be from -30 to -1.
    #[inline(always)]
    pub fn after_zeros(self, scratch: &mut Scratch, count: usize) -> usize {
        put(scratch, 0, *b"0.000000000000000000000000000000");
        let start = 1 + self.exponent.unsigned_abs() as usize;
        self.put(scratch, start);
        start + count
    }

    /// Writes `count` digits in positional notation, and returns the end. The exponent must be from
    /// -6 to 16. `whole` is how many bytes of `.0` to print after a whole number.
    #[inline(always)]
    pub fn positional(self, scratch: &mut Scratch, count: usize, whole: usize) -> usize {
        let before_point = self.exponent + 1;
        let moved = if let Some(masks) = POINT_MASKS.get((self.exponent + 6) as usize) {
            self.put(scratch, masks.moved.into());
            let head = u64::from(self.first) | self.middle << 8;
            let fraction = head.wrapping_shl(8 * u32::from(masks.moved)) & masks.fraction;
            put(scratch, 0, (head & masks.whole | masks.point | fraction).to_le_bytes());
            usize::from(masks.moved)
        } else {
            let rest = u128::from(self.middle) | u128::from(self.last) << 64;
            let point = before_point as usize;
            self.put(scratch, 0);
            put(scratch, point, *b".");
            put(scratch, point + 1, rest.wrapping_shr(8 * self.exponent as u32).to_le_bytes());
            1
        };
        let whole_length = (before_point as usize).wrapping_add(whole);
        select_unpredictable(count as i32 > before_point, count + moved, whole_length)
    }
}
