//! Prints a column of strings, characters or `bool`s. Their spans point into the payloads.

use super::group::Group;
use super::padding::{self, NO_LEADS};
use super::sheet::{Flag, Scratch, Sheet};
use super::simd::vectorized;
use crate::render::padding::Padding;
use crate::render::string::{StringStyle, needs_no_escapes};
use crate::render::text::CHUNK;
use crate::tags::{MAX_STRING, Scalar};

/// Returns `None`, and has then printed nothing, if the column must be printed a row at a time.
pub(super) fn print(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    group: &mut Group,
    style: StringStyle,
    padding: Padding,
) -> Option<()> {
    let counts_characters = padding.unicode && padding.width > 0;
    // A string is its own text if its bytes pass a test, and is then cut to so many of them.
    type Test = fn(&[u8]) -> bool;
    let (test, most): (Option<Test>, _) = match style {
        StringStyle::Bytes(most) => (None, most),
        StringStyle::Characters(u32::MAX) if !counts_characters => (None, u32::MAX),
        StringStyle::Characters(most) => (Some(<[u8]>::is_ascii), most),
        StringStyle::Quoted => (Some(needs_no_escapes), u32::MAX),
        StringStyle::Indented(_) => return None,
    };
    let lanes = group.lanes();
    let mut piece = sheet.blank();
    let bytes = sheet.bytes.with_slack(CHUNK);
    let are_whole = vectorized(
        #[inline(always)]
        || {
            piece.starts[..lanes].copy_from_slice(&group.cursors()[..lanes]);
            group.peek(bytes, &mut scratch.words);
            let mut are_whole = true;
            for row in 0..lanes {
                let len = scratch.words[row] as u32;
                let start = piece.starts[row] + 4;
                let is_whole =
                    (len <= MAX_STRING as u32) & (start.wrapping_add(len) <= group.ends[row]);
                are_whole &= is_whole | (row >= group.len);
                piece.starts[row] = start;
                piece.lens[row] = if is_whole { len } else { 0 };
            }
            are_whole
        },
    );
    let string = |row: usize| &bytes[piece.starts[row] as usize..][..piece.lens[row] as usize];
    if !are_whole || test.is_some_and(|test| !(0..group.len).map(string).all(test)) {
        sheet.unused.push(piece);
        return None;
    }
    vectorized(
        #[inline(always)]
        || {
            for (row, cursor) in group.cursors()[..lanes].iter_mut().enumerate() {
                *cursor = piece.starts[row] + piece.lens[row];
                piece.lens[row] = piece.lens[row].min(most);
            }
        },
    );
    let quote = (style == StringStyle::Quoted).then_some(b'"');
    sheet.literal.extend(quote);
    sheet.pieces.push(piece);
    padding::finish(sheet, scratch, lanes, sheet.pieces.len() - 1, NO_LEADS, padding);
    sheet.literal.extend(quote);
    Some(())
}

/// The same for a scalar that prints as text.
pub(super) fn print_scalar(
    sheet: &mut Sheet,
    scratch: &mut Scratch,
    group: &mut Group,
    scalar: Scalar,
    style: StringStyle,
    padding: Padding,
) -> Option<()> {
    let (StringStyle::Bytes(most @ 1..) | StringStyle::Characters(most @ 1..)) = style else {
        return None;
    };
    let lanes = group.lanes();
    let first = sheet.pieces.len();
    if scalar != Scalar::U8 {
        group.peek(sheet.bytes.with_slack(CHUNK), &mut scratch.words);
    }
    let words = &scratch.words[..lanes];
    let mut leads = NO_LEADS;
    match scalar {
        Scalar::Bool => {
            for (is_true, &word) in scratch.has_second_lead.iter_mut().zip(words) {
                *is_true = Flag::new(word as u8 != 0);
            }
            leads = ["false", "true"].map(|word| &word.as_bytes()[..word.len().min(most as usize)]);
        }
        Scalar::Char if words.iter().any(|&word| word as u32 > 0x7f) => return None,
        // An ASCII character is the first byte of its number.
        Scalar::U8 | Scalar::Char => {
            let mut piece = sheet.blank();
            vectorized(
                #[inline(always)]
                || {
                    piece.starts[..lanes].copy_from_slice(&group.cursors()[..lanes]);
                    piece.lens[..lanes].fill(1);
                },
            );
            sheet.pieces.push(piece);
        }
        _ => return None,
    }
    group.skip(scalar.size());
    padding::finish(sheet, scratch, lanes, first, leads, padding);
    Some(())
}
