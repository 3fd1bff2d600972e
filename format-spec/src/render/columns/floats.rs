//! Prints a column of floats.

use std::iter::zip;

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};

use super::digits::{Base, Digits};
use super::group::Group;
use super::sheet::{Flag, Scratch, Sheet};
use super::simd::vectorized;
use super::{Column, ROWS, padding};
use crate::powers::TEN;
use crate::render::decimal::{self, FixedPoint, MAX_FRACTION, SHIFTER};
use crate::render::float::{self, Float, Notation};
use crate::render::float_method::{FloatRunner, Method};
use crate::render::mask::{MARK, exact_float};
use crate::render::padding::{Padding, Zeros};
use crate::render::text::{self, CHUNK};
use crate::shape::Shape;
use crate::tags::Scalar;

/// With up to this many places, every fraction that is halfway between two results is an `f64`.
const MOST_SCALED_PLACES: usize = 15;
/// With up to this many, scaling the fraction of an `f32` is exact.
const MOST_EXACT_PLACES: usize = 12;
/// Adding this rounds a number to a whole one, even if it is negative.
const SIGNED_SHIFTER: f64 = 1.5 * SHIFTER;

/// Returns `None`, and has then done nothing, if the column must be printed a row at a time.
pub(super) fn print(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    group: &mut Group,
    float: &Float,
    padding: Padding,
) -> Option<()> {
    let lanes = group.lanes();
    let hides_nan_sign = sheet.is_stable || !float.is_c_style;
    let (has_negative, are_finite) = read(sheet, scratch, group, float.scalar, hides_nan_sign);
    // In these cases a row's sign or zeros would not be in the place where the others have theirs.
    let is_hex = matches!(float.notation, Notation::Hex | Notation::ShortestHex);
    let is_irregular = padding.zeros == Zeros::BeforeDigits && (is_hex || !are_finite)
        || !are_finite && hides_nan_sign && float.positive_sign.is_some();
    if is_irregular {
        return None;
    }
    group.skip(float.scalar.size());

    let first = sheet.pieces.len();
    let mut is_left = [true; ROWS];
    if float.notation == Notation::Fixed && usize::from(float.precision) <= MAX_FRACTION {
        fixed(sheet, scratch, lanes, float, &mut is_left);
    } else {
        let piece = sheet.blank();
        sheet.pieces.push(piece);
        if let Some(method) = Method::of(float) {
            let magnitudes = &scratch.floats[..group.len];
            method.run(*float, Stages { sheet, magnitudes, is_left: &mut is_left });
        }
    }
    let rows = &mut [0; ROWS];
    let left = chosen(&is_left[..group.len], rows);
    if !left.is_empty() {
        sheet.close_slots(0);
    }
    for &row in left {
        let row = usize::from(row);
        let start = sheet.position();
        float.write_exact(scratch.floats[row], &mut sheet.bytes);
        let len = sheet.position() - start;
        for piece in &mut sheet.pieces[first..] {
            piece.starts[row] = start;
            piece.lens[row] = 0;
        }
        sheet.pieces[first].lens[row] = len;
    }
    let positive = float.positive_sign.map(u8::from);
    let positive = positive.as_slice();
    let leads = [positive, if has_negative { b"-" } else { positive }];
    padding::finish(sheet, scratch, lanes, first, leads, padding);
    Some(())
}

/// Like [`print`], for [`Mask::Exact`](crate::render::Mask::Exact).
pub(super) fn print_exact(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    group: &mut Group,
    shape: &Shape,
) -> Option<()> {
    let &Shape::Scalar(scalar @ (Scalar::F32 | Scalar::F64)) = shape else { return None };
    let (_, are_finite) = read(sheet, scratch, group, scalar, true);
    are_finite.then(|| {
        sheet.literal.extend_from_slice(MARK);
        print(sheet, scratch, group, &exact_float(scalar), Padding::NONE)
            .expect("finite floats are regular");
        sheet.literal.extend_from_slice(scalar.name().as_bytes());
    })
}

/// Reads each row's magnitude and sign. Returns whether any is negative, and whether all are finite.
fn read(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    group: &Group,
    scalar: Scalar,
    hides_nan_sign: bool,
) -> (bool, bool) {
    let lanes = group.lanes();
    let bytes = sheet.bytes.with_slack(CHUNK);
    vectorized(
        #[inline(always)]
        || {
            group.peek(bytes, &mut scratch.words);
            widen(scalar, &scratch.words[..lanes], &mut scratch.floats[..lanes]);
            take_signs(scratch, lanes, hides_nan_sign)
        },
    )
}

#[inline(always)]
fn widen(scalar: Scalar, words: &[u64], floats: &mut [f64]) {
    let pairs = floats.iter_mut().zip(words);
    match scalar {
        Scalar::F64 => pairs.for_each(|(float, &word)| *float = f64::from_bits(word)),
        Scalar::F32 => pairs.for_each(|(float, &word)| *float = f32::from_bits(word as u32).into()),
        _ => widen_narrow(scalar, words, floats),
    }
}

#[inline(never)]
fn widen_narrow(scalar: Scalar, words: &[u64], floats: &mut [f64]) {
    let mut halves = [0; ROWS];
    let halves = &mut halves[..words.len()];
    for (half, &word) in halves.iter_mut().zip(words) {
        *half = word as u16;
    }
    match scalar {
        Scalar::F16 => halves.reinterpret_cast::<f16>().convert_to_f64_slice(floats),
        Scalar::Bf16 => {
            for (float, &half) in floats.iter_mut().zip(&*halves) {
                *float = bf16::from_bits(half).to_f32().into();
            }
        }
        _ => {
            for (float, half) in floats.iter_mut().zip(halves) {
                *float = float::widen_narrow(scalar, &half.to_le_bytes()).unwrap_or_default();
            }
        }
    }
}

/// Leaves each row its magnitude. Returns whether any is negative, and whether all are finite.
#[inline(always)]
fn take_signs(scratch: &mut Scratch, lanes: usize, hides_nan_sign: bool) -> (bool, bool) {
    const INFINITY: u64 = f64::INFINITY.to_bits();
    // A difference of two magnitudes' bits has its highest bit set if the second is greater.
    let greatest_signed = if hides_nan_sign { INFINITY } else { u64::MAX >> 1 };
    let mut signs = 0;
    let mut overflows = 0;
    for (value, is_negative) in zip(&mut scratch.floats[..lanes], &mut scratch.has_second_lead) {
        let magnitude = value.abs().to_bits();
        let sign = value.to_bits() & !greatest_signed.wrapping_sub(magnitude);
        *is_negative = Flag::of_sign(sign);
        *value = value.abs();
        signs |= sign;
        overflows |= (INFINITY - 1).wrapping_sub(magnitude);
    }
    (signs.cast_signed() < 0, overflows.cast_signed() >= 0)
}

/// The rows whose flags are set, found with no branch on each.
fn chosen<'r>(flags: &[bool], rows: &'r mut Column<u16>) -> &'r [u16] {
    let mut count = 0;
    if flags.iter().fold(false, |any, &flag| any | flag) {
        for (row, &flag) in flags.iter().enumerate() {
            rows[count % ROWS] = row as u16;
            count += usize::from(flag);
        }
    }
    &rows[..count]
}

/// Adds the pieces for fixed notation. It leaves the rows that are very large or not finite.
fn fixed(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    lanes: usize,
    float: &Float,
    is_left: &mut Column<bool>,
) {
    let Scratch { words: wholes, more_words: fractions, floats, counts, .. } = scratch;
    let places = usize::from(float.precision);
    let digits = |least, places| Digits { base: Base::Ten, least, places };
    if places <= MOST_SCALED_PLACES {
        let scale = TEN[places] as f64;
        let is_exact = float.scalar != Scalar::F64 && places <= MOST_EXACT_PLACES;
        let numbers = &mut wholes[..lanes];
        if places > 0
            && vectorized(
                #[inline(always)]
                || scale_small(&floats[..lanes], scale, is_exact, numbers),
            )
        {
            is_left.fill(false);
            return digits(places as u32 + 2, Some(places as u32)).write(sheet, numbers, counts);
        }
        let rows =
            floats[..lanes].iter().zip(&mut *is_left).zip(wholes.iter_mut().zip(&mut *fractions));
        vectorized(
            #[inline(always)]
            move || {
                for ((&magnitude, is_left), (whole, fraction)) in rows {
                    let (number, is_tie) = split_by_scaling(magnitude, scale);
                    *whole = number.whole;
                    *fraction = number.fraction;
                    let is_small = magnitude < SHIFTER / 2.0;
                    *is_left = !is_small | (is_tie & !is_exact);
                }
            },
        );
    }
    for &row in chosen(&is_left[..lanes], &mut [0; ROWS]) {
        let row = usize::from(row);
        let number = decimal::split(floats[row], places);
        is_left[row] = number.is_none();
        FixedPoint { whole: wholes[row], fraction: fractions[row] } = number.unwrap_or_default();
    }
    let [wholes, fractions] = [wholes, fractions].map(|column| &mut column[..lanes]);
    let places = places as u32;
    if places == 0 && !float.alternate {
        digits(1, None).write(sheet, wholes, counts);
    } else if vectorized(
        #[inline(always)]
        || unite(wholes, fractions, places + 1),
    ) {
        digits(places + 2, Some(places)).write(sheet, wholes, counts);
    } else {
        digits(1, None).write(sheet, wholes, counts);
        sheet.close_slots(0);
        digits(places + 1, Some(places)).write(sheet, fractions, counts);
    }
}

/// Gives each magnitude's digits as one number, with a zero where the point is. That takes half the work
/// of splitting and uniting them, but it returns false if any has too many digits or may have met a tie.
///
/// As in [`split_by_scaling`], rounding the product can take it to a tie, but never past one.
#[inline(always)]
fn scale_small(magnitudes: &[f64], scale: f64, is_exact: bool, numbers: &mut [u64]) -> bool {
    /// Below this, the quotient's error is far less than its distance from a tie.
    const LIMIT: f64 = (1u64 << 44) as f64;
    let tie = if is_exact { 1.0 } else { 0.5 };
    let mut doubts = 0;
    for (number, &magnitude) in zip(&mut *numbers, magnitudes) {
        let scaled = magnitude * scale;
        let rounded = scaled + SHIFTER - SHIFTER;
        let is_sure = (scaled < LIMIT) & ((rounded - scaled).abs() < tie);
        doubts |= u64::from(!is_sure);
        *number = rounded.to_bits();
    }
    if doubts != 0 {
        return false;
    }
    // With this offset, the nearest whole number is the quotient rounded down.
    let offset = 0.5 / scale - 0.5;
    let reciprocal = 1.0 / scale;
    for number in numbers {
        let rounded = f64::from_bits(*number);
        let whole = rounded * reciprocal + offset + SIGNED_SHIFTER - SIGNED_SHIFTER;
        *number = (whole * (9.0 * scale) + (rounded + SHIFTER)).to_bits() - SHIFTER.to_bits();
    }
    true
}

/// Appends its fraction to each whole number, as so many digits. It does nothing, and returns false,
/// if any result would be too large.
#[inline(always)]
fn unite(wholes: &mut [u64], fractions: &[u64], count: u32) -> bool {
    let highest = wholes.iter().fold(0, |highest, &whole| whole.max(highest));
    let scale = TEN.get(count as usize).copied();
    let Some(scale) = scale.filter(|scale| scale.checked_mul(highest + 1).is_some()) else {
        return false;
    };
    zip(wholes, fractions).for_each(|(whole, fraction)| *whole = *whole * scale + fraction);
    true
}

/// Rounds a magnitude below 2^51 to a multiple of `1 / scale`, and says whether that met a tie.
///
/// Only the product is inexact. Rounding can take it to a tie, but never past one.
#[inline(always)]
fn split_by_scaling(magnitude: f64, scale: f64) -> (FixedPoint, bool) {
    let as_integer = |shifted: f64| shifted.to_bits().wrapping_sub(SHIFTER.to_bits());
    let nearest = magnitude + SHIFTER - SHIFTER;
    // With no places, a tie goes to the even whole number, which `nearest` is already.
    let whole = if (nearest > magnitude) & (scale > 1.0) { nearest - 1.0 } else { nearest };
    let scaled = if scale > 1.0 { (magnitude - whole) * scale } else { 0.0 };
    let fraction = scaled + SHIFTER - SHIFTER;
    let carries = fraction == scale;
    let number = FixedPoint {
        whole: as_integer(whole + SHIFTER).wrapping_add(carries.into()),
        fraction: if carries { 0 } else { as_integer(fraction + SHIFTER) },
    };
    (number, (fraction - scaled).abs() == 0.5)
}

/// Runs each of a method's two stages as a loop of its own, and fills in the sheet's last piece. A
/// processor overlaps the rows of a short loop, while all the work on one float is too long a chain.
struct Stages<'a> {
    sheet: &'a mut Sheet,
    magnitudes: &'a [f64],
    is_left: &'a mut Column<bool>,
}

impl FloatRunner for Stages<'_> {
    type Output = ();

    #[inline(never)]
    fn run<Rounded: Copy + Default>(
        self,
        round: impl Fn(f64) -> Option<Rounded>,
        write: impl Fn(&mut text::Scratch, Rounded) -> Option<usize>,
    ) {
        /// No method writes more than this for one magnitude.
        const LONGEST: usize = 64;
        let Self { sheet, magnitudes, is_left } = self;
        let mut rounded = [Rounded::default(); ROWS];
        for ((&magnitude, rounded), is_left) in
            magnitudes.iter().zip(&mut rounded).zip(&mut *is_left)
        {
            let number = round(magnitude);
            *is_left = number.is_none();
            *rounded = number.unwrap_or_default();
        }
        let start = sheet.position();
        let piece = sheet.pieces.last_mut().expect("the caller has added it");
        let room = sheet.bytes.room(LONGEST * magnitudes.len() + size_of::<text::Scratch>());
        let mut end = 0;
        for row in 0..magnitudes.len().min(ROWS) {
            let scratch = room[end..].first_chunk_mut().expect("there is room for every row");
            let len = write(scratch, rounded[row]).unwrap_or_else(|| {
                is_left[row] = true;
                0
            });
            piece.starts[row] = start + end as u32;
            piece.lens[row] = len as u32;
            end += len;
        }
        sheet.bytes.advance(end);
    }
}
