//! The records of one site, read a column at a time. A loop over one column has one type, and no
//! branch for each record.

use super::{Layout, ScalarAt};
use crate::values::number;
use crate::{Record, Scalar, Value};

/// Fewer records than this are quicker to read one by one.
const FEWEST_GATHERED: usize = 12;

/// Those of some records that are of one site, in their order.
#[derive(Clone, Copy)]
pub(crate) struct Group<'g, 'r> {
    pub site: usize,
    records: &'g [Record<'r>],
    /// Their indices among all the records.
    pub rows: &'g [u16],
}

impl<'g, 'r> Group<'g, 'r> {
    pub fn records(self) -> impl ExactSizeIterator<Item = &'g Record<'r>> + Clone {
        self.rows.iter().map(move |&row| &self.records[usize::from(row)])
    }

    pub fn record(self, index: usize) -> &'g Record<'r> {
        self.record_in_row(self.rows[index])
    }

    #[inline(always)]
    pub fn record_in_row(self, row: u16) -> &'g Record<'r> {
        &self.records[usize::from(row)]
    }
}

/// Sorts records into groups, and keeps its buffers from one call to the next.
#[derive(Default)]
pub(crate) struct Grouper {
    /// The rows of each site, by its number.
    rows: Vec<Vec<u16>>,
    /// The sites that have any.
    sites: Vec<usize>,
}

impl Grouper {
    /// Calls `visit` for each site of the records, of which there may be 65,535.
    pub fn each_group<'r>(&mut self, records: &[Record<'r>], visit: &mut dyn FnMut(Group<'_, 'r>)) {
        let mut start = 0;
        for of_one_site in records.chunk_by(|a, b| a.number == b.number) {
            let site = of_one_site[0].site_number();
            if site >= self.rows.len() {
                self.rows.resize(site + 1, Vec::new());
            }
            let rows = &mut self.rows[site];
            if rows.is_empty() {
                self.sites.push(site);
            }
            let end = start + of_one_site.len() as u16;
            if of_one_site.len() == 1 {
                rows.push(start)
            } else {
                rows.extend(start..end)
            }
            start = end;
        }
        for site in self.sites.drain(..) {
            visit(Group { site, records, rows: &self.rows[site] });
            self.rows[site].clear();
        }
    }
}

/// One column of a group. Each number is exact.
pub(crate) enum Gathered {
    /// Integers, addresses, or truth values as 1 and 0.
    Integers(Vec<i64>),
    Floats(Vec<f64>),
}

/// The columns of a group whose records can all be decoded, and have each value at a fixed offset.
pub(crate) struct GroupColumns<'g, 'r> {
    scalars: &'g [ScalarAt],
    payloads: Vec<&'r [u8]>,
}

impl Layout<'_> {
    /// The columns of a group of this layout's site, unless its records must be read one by one.
    pub(crate) fn columns_of<'g, 'r>(
        &'g self,
        group: Group<'g, 'r>,
    ) -> Option<GroupColumns<'g, 'r>> {
        let scalars = self.scalars.as_deref().filter(|_| group.rows.len() >= FEWEST_GATHERED)?;
        let size = scalars.last().map_or(0, |last| last.offset + last.scalar.size());
        // Any bits are a value of the other types, but not of a `char`.
        let payloads: Vec<_> = group.records().map(Record::payload).collect();
        let is_sound = scalars.iter().all(|column| column.scalar != Scalar::Char)
            && payloads.iter().fold(true, |all, payload| all & (payload.len() >= size));
        is_sound.then_some(GroupColumns { scalars, payloads })
    }
}

impl GroupColumns<'_, '_> {
    /// Converts the `N` bytes at one offset of each payload.
    #[inline(always)]
    fn convert<const N: usize, T>(&self, offset: usize, convert: impl Fn([u8; N]) -> T) -> Vec<T> {
        // The compiler then knows that the sum cannot overflow, and checks only its end.
        let offset = offset as u32 as usize;
        let bytes =
            |payload: &[u8]| payload[offset..offset + N].try_into().expect("it has that length");
        let value = |payload: &[u8]| convert(bytes(payload));
        // Four at a time, the loop's own work no longer outweighs theirs.
        let (fours, rest) = self.payloads.as_chunks::<4>();
        let mut values = Vec::with_capacity(fours.len() + 1);
        values.extend(fours.iter().map(|four| four.map(value)));
        let mut values = values.into_flattened();
        values.extend(rest.iter().copied().map(value));
        values
    }

    pub fn scalar(&self, column: usize) -> Scalar {
        self.scalars[column].scalar
    }

    /// The value of the group's record that has this index.
    pub fn value(&self, column: usize, index: usize) -> Value<'static> {
        let ScalarAt { scalar, offset } = self.scalars[column];
        Value::decode_scalar(scalar, &self.payloads[index][offset..]).expect("it was checked")
    }

    /// A whole column, unless it has an integer that an `i64` may not hold.
    pub fn gather(&self, column: usize) -> Option<Gathered> {
        use Gathered::{Floats, Integers};
        let ScalarAt { scalar, offset } = self.scalars[column];
        Some(match scalar {
            Scalar::I32 => Integers(self.convert(offset, |raw| i32::from_le_bytes(raw).into())),
            Scalar::U32 => Integers(self.convert(offset, |raw| u32::from_le_bytes(raw).into())),
            Scalar::F32 => Floats(self.convert(offset, |raw| f32::from_le_bytes(raw).into())),
            Scalar::F64 => Floats(self.convert(offset, f64::from_le_bytes)),
            Scalar::I64 | Scalar::Isize | Scalar::U64 | Scalar::Usize | Scalar::Pointer => {
                let integers = self.convert(offset, i64::from_le_bytes);
                let is_signed = matches!(scalar, Scalar::I64 | Scalar::Isize);
                if !is_signed && integers.iter().fold(0, |bits, integer| bits | integer) < 0 {
                    return None;
                }
                Integers(integers)
            }
            Scalar::I128 | Scalar::U128 => return None,
            // An `f64` holds every value of the narrow types.
            _ => {
                let numbers =
                    (0..self.payloads.len()).map(|index| number(&self.value(column, index)));
                let numbers = numbers.collect::<Option<Vec<_>>>()?;
                match scalar.is_float() {
                    true => Floats(numbers),
                    false => Integers(numbers.into_iter().map(|number| number as i64).collect()),
                }
            }
        })
    }
}
