//! Runs a program's steps on a group. As a warp does, the group splits where its rows take different
//! ways, such as the variants of an enum, and joins again afterwards.

use std::borrow::Cow;

use super::group::{Group, Partition};
use super::join::MOST_TEXT;
use super::sheet::Sheet;
use super::{ROWS, floats, integers, strings};
use crate::reader::{DecodeError, Reader};
use crate::render::program::{List, Op, Program, Record, Start, Step};
use crate::render::text::Text;

/// A record that has a list of more elements than this is left to be rendered alone.
const LONGEST_LIST: u64 = 64;
/// A group whose text has more pieces than this is given up.
const MOST_PIECES: usize = 1024;

/// Adds the program's text to the sheet.
pub(super) fn run(sheet: &mut Sheet, group: &mut Group, program: &Program) {
    for step in &program.steps {
        if is_too_large(sheet) {
            return group.give_up();
        }
        sheet.literal.extend_from_slice(step.prefix.as_bytes());
        let padding = step.padding;
        // These may only add to the literal.
        if !matches!(step.op, Op::Text(_) | Op::Seek(_) | Op::Skip(_) | Op::List(_)) {
            sheet.end_value();
        }
        let done = match &step.op {
            Op::Integer(integer) => sheet.with_scratch(|sheet, scratch| {
                integers::print(sheet, scratch, group, integer, padding)
            }),
            Op::Float(float) => sheet.with_scratch(|sheet, scratch| {
                floats::print(sheet, scratch, group, float, padding)
            }),
            &Op::String(style) => sheet.with_scratch(|sheet, scratch| {
                strings::print(sheet, scratch, group, style, padding)
            }),
            &Op::TextScalar(scalar, style) => sheet.with_scratch(|sheet, scratch| {
                strings::print_scalar(sheet, scratch, group, scalar, style, padding)
            }),
            Op::Text(text) => (padding.width == 0).then(|| sheet.literal.extend_from_slice(text)),
            &Op::Seek(Start::Fixed(offset)) => {
                group.seek(offset);
                Some(())
            }
            Op::Skip(shape) => {
                shape.fixed_size().filter(|&size| size <= MOST_TEXT).map(|size| group.skip(size))
            }
            Op::Exact(shape) => sheet
                .with_scratch(|sheet, scratch| floats::print_exact(sheet, scratch, group, shape)),
            Op::Variant(_) | Op::DynamicSpecifier(_) | Op::DynamicPlaceholder(_) => {
                choice(sheet, group, &step.op);
                Some(())
            }
            Op::List(list) => list.close.is_empty().then(|| elements(sheet, group, list)),
            Op::Seek(Start::Measured(_)) | Op::Grid(_) => None,
        };
        if done.is_none() {
            row_by_row(sheet, group, step);
        }
    }
    sheet.literal.extend_from_slice(program.tail.as_bytes());
}

fn is_too_large(sheet: &Sheet) -> bool {
    sheet.bytes.len() + sheet.literal.len() > MOST_TEXT || sheet.pieces.len() > MOST_PIECES
}

/// Calls `read` with each row's index, its record and the rest of its payload. It gives up the rows
/// for which that fails.
#[inline(always)]
fn read_each(
    sheet: &Sheet,
    group: &mut Group,
    mut read: impl for<'a> FnMut(usize, &Record<'a>, &mut Reader<'a>) -> Option<()>,
) {
    let mut cursors = *group.cursors();
    for (row, cursor) in cursors[..group.len].iter_mut().enumerate() {
        let payload = group.payload(row, sheet);
        let record = Record { payload, starts: &[], stable: sheet.is_stable, text_start: 0 };
        let mut reader = Reader(&payload[(*cursor - group.starts[row]) as usize..]);
        group.is_given_up[row] =
            group.is_given_up[row] || read(row, &record, &mut reader).is_none();
        *cursor = group.ends[row] - reader.0.len() as u32;
    }
    *group.cursors() = cursors;
}

/// Prints a step's value with the code for a single record, which handles every case.
fn row_by_row(sheet: &mut Sheet, group: &mut Group, step: &Step) {
    sheet.end_value();
    sheet.insert_literal(sheet.pieces.len(), group.lanes());
    let mut piece = sheet.blank();
    piece.starts.fill(0);
    piece.lens.fill(0);
    let start = sheet.position();
    let mut text = Text::new();
    read_each(sheet, group, |row, record, reader| {
        let before = Some(text.len()).filter(|&len| len <= MOST_TEXT)?;
        let printed: Result<_, DecodeError> = step.print_value(*reader, record, &mut text);
        *reader = printed.inspect_err(|_| text.truncate(before)).ok()?;
        piece.starts[row] = start + before as u32;
        piece.lens[row] = (text.len() - before) as u32;
        Some(())
    });
    sheet.bytes.push(text.as_bytes());
    sheet.pieces.push(piece);
}

/// Runs on each row the program that its payload chooses.
fn choice(sheet: &mut Sheet, group: &mut Group, op: &Op) {
    let mut programs = Vec::<&Program>::new();
    let mut keys = [0; ROWS];
    read_each(sheet, group, |row, record, reader| {
        let Ok(Cow::Borrowed(program)) = op.choose(reader, record) else { return None };
        let known = programs.iter().position(|known| std::ptr::eq(*known, program));
        keys[row] = known.unwrap_or_else(|| {
            programs.push(program);
            programs.len() - 1
        }) as u16;
        Some(())
    });
    match programs[..] {
        [] => {}
        [program] => run(sheet, group, program),
        _ => {
            let partition = Partition::new(&keys[..group.len], programs.len());
            branch(sheet, group, &partition, &mut |sheet, group, key| {
                run(sheet, group, programs[key])
            });
        }
    }
}

/// Prints each row's first element, then the second of those that have one, and so on.
fn elements(sheet: &mut Sheet, group: &mut Group, list: &List) {
    let mut lengths = [0; ROWS];
    read_each(sheet, group, |row, _, reader| {
        lengths[row] = list.length(reader).ok().filter(|&length| length <= LONGEST_LIST)? as u8;
        Some(())
    });
    let longest = lengths.iter().copied().max().unwrap_or(0);
    for index in 0..longest {
        if is_too_large(sheet) {
            return group.give_up();
        }
        let print_element = |sheet: &mut Sheet, group: &mut Group| {
            if index > 0 {
                sheet.literal.extend_from_slice(list.separator.as_bytes());
            }
            run(sheet, group, &list.element);
        };
        let has_ended = &lengths.map(|length| u16::from(length <= index))[..group.len];
        if !has_ended.contains(&1) {
            print_element(sheet, group);
            continue;
        }
        branch(sheet, group, &Partition::new(has_ended, 2), &mut |sheet, group, has_ended| {
            if has_ended == 0 {
                print_element(sheet, group);
            }
        });
    }
}

/// Calls `print` with each part of a group, and its key. All that they print becomes one piece.
fn branch(
    sheet: &mut Sheet,
    group: &mut Group,
    partition: &Partition,
    print: &mut dyn FnMut(&mut Sheet, &mut Group, usize),
) {
    sheet.end_value();
    sheet.insert_literal(sheet.pieces.len(), group.lanes());
    group.cursors();
    let first = sheet.pieces.len();
    let mut joined = sheet.blank();
    let mut part = Group::EMPTY;
    for (key, rows) in partition.parts().enumerate() {
        part.select(group, rows);
        print(sheet, &mut part, key);
        sheet.prepare(&mut part, first);
        sheet.collapse(rows.len(), first, |own, start, len| {
            let row = usize::from(rows[own]) % ROWS;
            joined.starts[row] = start;
            joined.lens[row] = len;
            group.rejoin(&part, own, row);
        });
    }
    sheet.pieces.push(joined);
}
