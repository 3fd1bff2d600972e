//! A capture's records as the rows of its table, which several threads encode a part at a time.

use std::mem::ManuallyDrop;

use super::schema::{FIXED, OF_THREAD, SITE, Slot, THREAD};
use super::{ExportError, Flaws, Output, Table};
use crate::capture::{AsPrinted, Part, Texts};
use crate::parallel::in_order;
use crate::progress::{Progress, Task};
use crate::store::Merge;
use crate::values::{each_leaf, is_cut};
use crate::{Record, Value};

/// The bytes of records that one job turns into text or into an array.
const PART_SIZE: usize = 128 << 10;
/// A job pauses when it has this much output, so that wide rows take no more memory than narrow ones.
pub(super) const MOST_OUTPUT: usize = 8 << 20;

const EMPTY: Value = Value::Str { bytes: &[], left_out: 0 };

/// One record's values.
pub(super) struct Row<'a> {
    pub record: &'a Record<'a>,
    pub slots: &'a [Slot],
    pub values: &'a [Value<'a>],
    /// The text, the kernel and the prefix, which follow the other values.
    pub trailing: &'a [Value<'a>; 3],
}

impl<'a> Row<'a> {
    /// The columns that it has, in rising order, with their values.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = (usize, &'a Value<'a>)> {
        let Self { slots, values, trailing, .. } = *self;
        let thread = self.record.thread();
        let has_block = thread.is_some_and(|thread| thread.known_block().is_some());
        let has_thread = thread.is_some_and(|thread| thread.known_flat().is_some());
        let has_all = has_block && has_thread;
        let slots = slots.iter().filter(move |slot| match slot.column {
            _ if has_all => true,
            THREAD => has_thread,
            _ => has_block || !OF_THREAD.contains(&slot.column),
        });
        slots.map(move |&Slot { column, value: index }| {
            (column, values.get(index).unwrap_or_else(|| &trailing[index - values.len()]))
        })
    }
}

/// The rows of one part of a capture.
pub(super) struct Rows<'a> {
    table: &'a Table<'a>,
    part: Part<'a>,
    /// It is `None` if the table has no column for them.
    texts: Option<Texts<'a>>,
    /// The flaws and the number of the records that have been read.
    flaws: Flaws,
    records: u64,
}

impl<'a> Rows<'a> {
    fn new(table: &'a Table<'a>) -> Self {
        let part = Part::new(table.capture);
        let texts = table.has_text.then(|| Texts::new(&table.capture.sites, &AsPrinted));
        Self { table, part, texts, flaws: Flaws::default(), records: 0 }
    }

    /// Takes about `size` bytes of records, and says whether there were any.
    fn refill(&mut self, runs: &mut Merge<'a>, size: usize) -> bool {
        let has_any = self.part.refill(runs, size);
        self.texts.iter_mut().for_each(|texts| texts.start(&self.part));
        has_any
    }

    /// Calls `visit` with the row of each record that can be decoded, for as long as it returns true.
    #[inline]
    pub fn visit_while(&mut self, mut visit: impl FnMut(Row) -> bool) {
        let Self { table, part, texts, flaws, records } = self;
        let mut values = vec![Value::Uint(0); SITE];
        values.push(EMPTY);
        for record in part {
            *records += 1;
            let text = texts.as_mut().map(Texts::next).unwrap_or_default();
            let Some(site) = &table.schema.sites[record.site_number()] else { continue };
            let source = record.source();
            let ([x, y, z], flat) =
                record.thread().map_or(([0; 3], 0), |thread| (thread.block, thread.flat));
            for (slot, number) in
                values.iter_mut().zip(&[source.rank, source.launch, x, y, z, flat])
            {
                if let Value::Uint(place) = slot {
                    *place = (*number).into();
                }
            }
            if let Value::Str { bytes, .. } = &mut values[SITE] {
                *bytes = site.name.as_bytes();
            }
            let layout = &table.layouts[record.site_number()];
            if layout.read(&record, &mut values, FIXED.len()).is_err() {
                flaws.undecodable += 1;
                continue;
            }
            if !layout.is_flat() {
                flaws.cut += u64::from(values.iter().any(is_cut));
                flaws.not_utf8 += u64::from(values[FIXED.len()..].iter().any(has_stray_bytes));
            }
            // Strings own nothing, so there is nothing to drop. Filling them in place is quicker
            // than moving them there.
            let mut trailing = const { ManuallyDrop::new([EMPTY, EMPTY, EMPTY]) };
            let kernel = record.kernel().unwrap_or("").as_bytes();
            let strings = [text, kernel, record.prefix().unwrap_or_default()];
            for (slot, string) in trailing.iter_mut().zip(strings) {
                if let Value::Str { bytes, .. } = slot {
                    *bytes = string;
                }
            }
            let trailing = &trailing;
            if !visit(Row { record: &record, slots: &site.slots, values: &values, trailing }) {
                return;
            }
        }
    }
}

impl Table<'_> {
    /// Calls `visit` on this thread with the row of each record that can be decoded.
    pub(super) fn each_row(
        &self,
        task: &'static str,
        progress: &mut dyn Progress,
        mut visit: impl FnMut(Row) -> Result<(), ExportError>,
    ) -> Result<Flaws, ExportError> {
        let mut task = Task::start(progress, task, Some(self.capture.len()));
        let mut runs = self.capture.runs();
        let mut rows = Rows::new(self);
        let mut outcome = Ok(());
        while outcome.is_ok() && rows.refill(&mut runs, PART_SIZE) {
            rows.visit_while(|row| {
                outcome = visit(row);
                outcome.is_ok()
            });
            task.advance(std::mem::take(&mut rows.records));
        }
        outcome.map(|()| rows.flaws)
    }

    /// Encodes parts of `part_size` bytes on every core, and writes them in order.
    ///
    /// `encode` leaves its output in its encoder, and `write` takes it from there. If `encode`
    /// pauses before the part's end, it is called again.
    pub(super) fn write_parts<Encoder: Send>(
        &self,
        part_size: usize,
        progress: &mut dyn Progress,
        new: impl Fn() -> Encoder,
        encode: impl Fn(&mut Encoder, &mut Rows) + Sync,
        mut write: impl FnMut(&mut Encoder) -> Result<(), ExportError>,
    ) -> Result<Flaws, ExportError> {
        let mut task = Task::start(progress, "writing", Some(self.capture.len()));
        let mut runs = self.capture.runs();
        let mut flaws = Flaws::default();
        in_order(
            || (new(), Rows::new(self)),
            |(_, rows)| rows.refill(&mut runs, part_size),
            |(encoder, rows)| encode(encoder, rows),
            |(encoder, rows)| {
                write(encoder)?;
                while !rows.part.is_empty() {
                    encode(encoder, rows);
                    write(encoder)?;
                }
                task.advance(std::mem::take(&mut rows.records));
                let Flaws { undecodable, cut, not_utf8 } = std::mem::take(&mut rows.flaws);
                flaws.undecodable += undecodable;
                flaws.cut += cut;
                flaws.not_utf8 += not_utf8;
                Ok::<_, ExportError>(())
            },
        )?;
        Ok(flaws)
    }

    /// Writes what `put` appends for each row. It may keep a state from one row to the next.
    pub(super) fn write_rows<State: Default + Send>(
        &self,
        out: &mut Output,
        progress: &mut dyn Progress,
        put: impl Fn(&mut State, &Row, &mut Vec<u8>) + Sync,
    ) -> Result<Flaws, ExportError> {
        let encode = |bytes: &mut Vec<u8>, rows: &mut Rows| {
            let mut state = State::default();
            bytes.clear();
            rows.visit_while(|row| {
                put(&mut state, &row, bytes);
                bytes.len() < MOST_OUTPUT
            });
        };
        self.write_parts(PART_SIZE, progress, Vec::new, encode, |bytes| Ok(out.write_all(bytes)?))
    }
}

/// A string that was cut may end in half a character, and is counted as cut.
fn has_stray_bytes(value: &Value) -> bool {
    let mut has_any = false;
    each_leaf(value, &mut |leaf| {
        has_any |=
            matches!(leaf, Value::Str { bytes, left_out: 0 } if str::from_utf8(bytes).is_err())
    });
    has_any
}
