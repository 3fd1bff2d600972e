//! Puts around a value's pieces what is not the value itself: the literal before it, its sign or
//! prefix, and its padding. As far as their order allows, those share one piece.

use std::iter::zip;

use super::sheet::{Flag, Piece, Scratch, Sheet};
use super::simd::vectorized;
use crate::braces::Align;
use crate::render::padding::Padding;

/// The two texts that can stand before a value's digits, such as `+` and `-`.
/// [`Scratch::has_second_lead`] chooses between them.
pub(super) type Leads<'a> = [&'a [u8]; 2];

pub(super) const NO_LEADS: Leads = [b""; 2];

/// One character, as many times as a row's count says.
struct Fill {
    character: char,
    /// No count is higher than this.
    most: u32,
}

impl Fill {
    const NONE: Self = Self { character: ' ', most: 0 };
}

/// Completes the value whose pieces start at `first`. The width must count bytes.
pub(super) fn finish(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    lanes: usize,
    first: usize,
    leads: Leads,
    padding: Padding,
) {
    if first + 1 == sheet.pieces.len() && sheet.slots.can_have(padding) {
        sheet.pad_slots(leads, &scratch.has_second_lead, padding);
        return sheet.insert_literal(first, lanes);
    }
    sheet.close_slots(0);
    vectorized(
        #[inline(always)]
        || {
            let most = count_missing(&sheet.pieces[first..], scratch, lanes, leads, padding.width);
            let fill = Fill { character: padding.fill, most };
            let mut insert = |scratch: &Scratch, index: Option<usize>, leads, fill: &Fill| {
                let index = index.unwrap_or(sheet.pieces.len());
                usize::from(insert(sheet, scratch, lanes, index, leads, fill))
            };
            if most == 0 || padding.has_zeros() {
                insert(scratch, Some(first), leads, &Fill { character: '0', most });
                return;
            }
            let mut next = first;
            if padding.align == Align::Center {
                let missing = scratch.counts;
                scratch.counts = missing.map(|count| count / 2);
                next += insert(scratch, Some(next), NO_LEADS, &fill);
                scratch.counts = missing.map(|count| count.div_ceil(2));
            } else if padding.align == Align::Right {
                next += insert(scratch, Some(next), NO_LEADS, &fill);
            }
            insert(scratch, Some(next), leads, &Fill::NONE);
            if padding.align != Align::Right {
                insert(scratch, None, NO_LEADS, &fill);
            }
        },
    )
}

/// Sets each row's count to how much its value is short of the width, and returns the highest.
#[inline(always)]
fn count_missing(
    value: &[Box<Piece>],
    Scratch { counts, has_second_lead, .. }: &mut Scratch,
    lanes: usize,
    leads: Leads,
    width: u16,
) -> u32 {
    if width == 0 {
        return 0;
    }
    let rooms = leads.map(|lead| u32::from(width).saturating_sub(lead.len() as u32));
    let counts = &mut counts[..lanes];
    for (count, &is_second) in counts.iter_mut().zip(&*has_second_lead) {
        *count = is_second.choose(rooms);
    }
    for piece in value {
        for (count, &len) in counts.iter_mut().zip(&piece.lens) {
            *count = count.saturating_sub(len);
        }
    }
    counts.iter().fold(0, |most, &count| most.max(count))
}

/// Inserts a piece that has the sheet's literal, a lead and then the fill, unless all are empty.
#[inline(never)]
fn insert(
    sheet: &mut Sheet,
    Scratch { counts, has_second_lead, .. }: &Scratch,
    lanes: usize,
    index: usize,
    leads: Leads,
    &Fill { character, most }: &Fill,
) -> bool {
    if sheet.literal.is_empty() && leads.iter().all(|lead| lead.is_empty()) && most == 0 {
        return false;
    }
    // Each row's text is the start of one of two strips.
    let mut strip = |lead: &[u8]| {
        let start = sheet.position();
        sheet.bytes.push(&sheet.literal);
        sheet.bytes.push(lead);
        let len = sheet.position() - start;
        sheet.bytes.repeat_character(most as usize, character);
        (start, len)
    };
    let first = strip(leads[0]);
    let second = if leads[1].iter().eq(leads[0]) { first } else { strip(leads[1]) };
    let size = if most == 0 { 0 } else { character.len_utf8() as u32 };
    let mut piece = sheet.blank();
    vectorized(
        #[inline(always)]
        || choose([first, second], &has_second_lead[..lanes], size, counts, &mut piece),
    );
    sheet.pieces.insert(index, piece);
    sheet.literal.clear();
    true
}

/// Gives each row one of two strips, which are a start and a length, and its count of characters more.
#[inline(always)]
fn choose(
    [(first_start, first_len), (second_start, second_len)]: [(u32, u32); 2],
    has_second: &[Flag],
    character_size: u32,
    counts: &[u32],
    Piece { starts, lens, .. }: &mut Piece,
) {
    for ((start, len), (&is_second, &count)) in zip(zip(starts, lens), zip(has_second, counts)) {
        *start = is_second.choose([first_start, second_start]);
        *len = is_second.choose([first_len, second_len]) + character_size * count;
    }
}
