//! Rounds a binary float to decimal digits.
//!
//! For a few digits, one floating-point multiplication is enough, unless its result is too near a
//! rounding tie to be trusted. All other cases use integer arithmetic.

use std::hint::select_unpredictable;

use crate::powers::{TEN, float_of_ten, log2_of_ten, log10_of_two, multiply, significand_of_ten};

/// How many significant digits tell any two `f32` values apart.
pub(super) const SHORT: usize = 9;
/// How many significant digits tell any two `f64` values apart.
pub(super) const LONG: usize = 17;
/// The most digits after the point that [`Binary::split`] gives.
pub(super) const MAX_FRACTION: usize = 19;

/// The magnitude of a finite float: `mantissa * 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binary {
    pub mantissa: u64,
    pub exponent: i32,
}

/// A number of [`SHORT`] or [`LONG`] decimal digits, of which the first stands for `10^exponent`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Decimal {
    pub digits: u64,
    pub exponent: i32,
}

/// A sum with this has no bits for a fraction, so its lowest bits are the nearest integer.
pub(super) const SHIFTER: f64 = (1u64 << 52) as f64;

/// The integer nearest to a value below 2^51, unless the value is within `margin` of a tie.
#[inline(always)]
fn nearest(value: f64, margin: f64) -> Option<u64> {
    let shifted = value + SHIFTER;
    let integer = shifted.to_bits().wrapping_sub(SHIFTER.to_bits());
    ((shifted - SHIFTER - value).abs() < 0.5 - margin).then_some(integer)
}

/// A magnitude in fixed notation.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FixedPoint {
    /// The digits before the point.
    pub whole: u64,
    /// The digits after the point, as an integer.
    pub fraction: u64,
}

/// Rounds a magnitude below 2^52 to at most [`MAX_FRACTION`] digits after the point.
#[inline(always)]
pub(super) fn split(value: f64, places: usize) -> Option<FixedPoint> {
    let binary = Binary::from_f64(value);
    if binary.exponent < 0 { Some(binary.split(places)) } else { None }
}

/// The decimal exponent of a normal magnitude.
#[inline(always)]
pub(super) fn exponent_of(value: f64) -> i32 {
    let below = log10_of_two((value.to_bits() >> 52) as i32 - 1023, false);
    below + i32::from(value >= float_of_ten(below + 1))
}

/// Rounds a magnitude to `count` significant digits, and appends zeros up to `N` digits, where `N`
/// is [`SHORT`] or [`LONG`]. If it returns `None`, the caller tries a slower method.
#[inline(always)]
pub(super) fn round<const N: usize>(value: f64, count: usize) -> Option<Decimal> {
    if N == LONG {
        return round_long(value, count);
    }
    if let Some(decimal) = round_short(value, count) {
        return Some(decimal);
    }
    // A result that was passed on whole would take the common one through memory too.
    let Decimal { digits, exponent } = round_short_exactly(value, count)?;
    Some(Decimal { digits, exponent })
}

/// Does what [`round_short`] leaves, which is mostly zeros and ties.
#[cold]
#[inline(never)]
fn round_short_exactly(value: f64, count: usize) -> Option<Decimal> {
    let Decimal { digits, exponent } = round_long(value, count)?;
    Some(Decimal { digits: digits / TEN[LONG - SHORT], exponent })
}

#[inline(always)]
fn round_short(value: f64, count: usize) -> Option<Decimal> {
    if !((1..=SHORT).contains(&count) && (1e-299..1e307).contains(&value)) {
        return None;
    }
    let exponent = exponent_of(value);
    // The product is below 2^30 and its relative error is below 2^-51, so this margin is safe.
    let digits = nearest(value * float_of_ten(count as i32 - 1 - exponent), 1e-6)?;
    Some(Decimal::carried::<SHORT>(digits * TEN[SHORT - count], exponent))
}

/// Rounds half to even. Gives `None` for a subnormal, and if 128 bits cannot tell which way to go.
#[inline(always)]
fn round_long(value: f64, count: usize) -> Option<Decimal> {
    let bits = value.to_bits();
    let top_bit = (value.to_bits() >> 52) as i32 - 1023;
    if !((1..=LONG).contains(&count) && (-1022..=1023).contains(&top_bit)) {
        return (bits == 0 && count <= LONG).then_some(Decimal { digits: 0, exponent: 0 });
    }
    let exponent = exponent_of(value);
    let power = count as i32 - 1 - exponent;
    let product = multiply(significand_of_ten(power), bits << 11 | 1 << 63);
    // The digits before the binary point are a number from 1 to below 2^57, so this is 6 to 63.
    let point = (62 - top_bit - log2_of_ten(power)) as u32;
    let upper = (product >> 64) as u64;
    let lower = product as u64;
    let halves = upper.wrapping_shr(point - 1);
    // The product can only be too small, by less than two. A tie therefore looks like a fraction of
    // one half or a little less, and in both cases `lower` is within two of zero.
    let digits = if lower.wrapping_add(2) <= 2
        && (upper + u64::from(lower != 0)).trailing_zeros() == point - 1
    {
        if !Binary::from_f64(value).is_tie(power) {
            return None;
        }
        (halves / 2).next_multiple_of(2)
    } else {
        halves.div_ceil(2)
    };
    Some(Decimal::carried::<LONG>(digits * TEN[LONG - count], exponent))
}

impl Decimal {
    /// Makes a decimal of `N` digits. If rounding has carried 99…9 into one more digit, it drops a
    /// zero and raises the exponent.
    #[inline(always)]
    fn carried<const N: usize>(digits: u64, exponent: i32) -> Self {
        if digits == TEN[N] {
            std::hint::cold_path();
            return Self { digits: TEN[N - 1], exponent: exponent + 1 };
        }
        Self { digits, exponent }
    }
}

impl Binary {
    #[inline(always)]
    pub fn from_f64(value: f64) -> Self {
        Self::from_bits(value.abs().to_bits(), 52, 1075)
    }

    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        Self::from_bits(value.abs().to_bits().into(), 23, 150)
    }

    #[inline(always)]
    fn from_bits(bits: u64, fraction_bits: u32, bias: i32) -> Self {
        let biased = (bits >> fraction_bits).max(1);
        Self { mantissa: bits - ((biased - 1) << fraction_bits), exponent: biased as i32 - bias }
    }

    /// The integer part and `places` digits of the fraction, rounded half to even.
    /// The exponent must be negative.
    #[inline(always)]
    pub fn split(self, places: usize) -> FixedPoint {
        let point = -self.exponent as u32;
        let whole = self.mantissa >> point.min(63);
        let fraction = self.mantissa - (whole << point.min(63));
        let scale = TEN[places];
        let (digits, rest) = if point <= 64 {
            let product = u128::from(fraction << (64 - point)) * u128::from(scale);
            ((product >> 64) as u64, product as u64)
        } else {
            // The product is below 2^117, so every longer shift rounds to zero as this one does.
            let product = u128::from(fraction) * u128::from(scale);
            let point = point.min(127);
            let rest = product << (128 - point);
            ((product >> point) as u64, (rest >> 64) as u64 | u64::from(rest as u64 != 0))
        };
        let odd = if places == 0 { whole } else { digits } & 1;
        let digits = digits + u64::from(rest > (1 << 63) - odd);
        if digits == scale {
            FixedPoint { whole: whole + 1, fraction: 0 }
        } else {
            FixedPoint { whole, fraction: digits }
        }
    }

    /// Whether the value times `10^power` lies exactly halfway between two integers.
    #[cold]
    fn is_tie(self, power: i32) -> bool {
        let fives = 5u64.checked_pow((-power).max(0) as u32);
        self.mantissa.trailing_zeros() as i32 + self.exponent + power == -1
            && fives.is_some_and(|fives| self.mantissa.is_multiple_of(fives))
    }

    /// The fewest digits that read back as this value, followed by zeros up to `N` digits.
    /// `N` is [`SHORT`] for an `f32`, and [`LONG`] for an `f64`.
    ///
    /// This is Giulietti's Schubfach method. A tie between two candidates goes up, as in std;
    /// the crates that print shortest floats send it to the even one, and so differ from `format!`.
    #[inline(always)]
    pub fn shortest<const N: usize>(self) -> Decimal {
        let Self { mantissa, exponent } = self;
        if mantissa == 0 {
            return Decimal { digits: 0, exponent: 0 };
        }
        // Below a power of two, floats are twice as close together.
        let uneven = mantissa == 1 << if N == SHORT { 23 } else { 52 };
        let power = log10_of_two(exponent, uneven);
        let shift = exponent + log2_of_ten(-power) + 1;
        let scale = significand_of_ten(-power);
        // This scales a number of quarter-ulps to quarters of the last decimal digit. The lowest
        // bit is a sticky bit: it is set if anything was cut off.
        let scaled = |quarters: u64| {
            let (product, noise) = match N {
                SHORT => {
                    (u128::from((scale >> 64) as u64 + 1) * u128::from(quarters << shift), 1 << 33)
                }
                _ => (multiply(scale + 1, quarters << shift), 2),
            };
            (product >> 64) as u64 | u64::from(product as u64 >= noise)
        };
        let value = scaled(4 * mantissa);
        let lowest = scaled(4 * mantissa - 2 + u64::from(uneven)) + (mantissa & 1);
        let highest = scaled(4 * mantissa + 2) - (mantissa & 1);

        // The rounding interval holds at most one multiple of ten, which is shorter and so wins.
        // Otherwise it holds at least one of the two integers next to the value.
        let floor = value / 4;
        let tens = highest / 40 * 10;
        let up = (4 * floor < lowest) | ((value & 2 != 0) & (4 * floor + 4 <= highest));
        let digits = select_unpredictable(lowest <= 4 * tens, tens, floor + u64::from(up));

        // Only a subnormal can be more than two digits short.
        let mut padded = Decimal { digits, exponent: power + N as i32 - 1 };
        while padded.digits < TEN[N - 3] {
            padded = Decimal { digits: padded.digits * 10, exponent: padded.exponent - 1 };
        }
        let missing =
            usize::from(padded.digits < TEN[N - 1]) + usize::from(padded.digits < TEN[N - 2]);
        Decimal { digits: padded.digits * TEN[missing], exponent: padded.exponent - missing as i32 }
    }
}
