//! One column's histograms, and the cells of its heat map.

use gpu_printf_spec::render::vectorized;
use serde_json::{Value as Json, json};

use super::heat_map::Stretch;
use super::{bin, share};
use crate::Value;
use crate::columns::Gathered;
use crate::stats::Numbers;
use crate::values::number;

const BINS: usize = 64;
/// How many values the exponent field of an `f64` has.
const BINADES: usize = 2048;
/// What the greatest number of a column adds to its cell's sum: the floats from 1 to 2 are so many.
const FULL_SCALE: u64 = 1 << 52;
/// A heat map's shades, from low to high, each one character of the page.
const SHADES: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(Clone)]
pub struct Plot {
    pub column: usize,
    range: [f64; 2],
    is_float: bool,
    bins: Vec<u64>,
    /// A histogram of the numbers other than zero, indexed by their `f64` exponent field.
    binades: Vec<u64>,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    /// The sum of its numbers, each scaled to lie from 0 to [`FULL_SCALE`]. It is exact, since the
    /// shades would magnify any rounding error in a map whose cells are all alike.
    scaled_sum: u128,
    /// The sum of the numbers themselves, for the legend. Beside an outlier, scaling loses their digits.
    sum: f64,
    count: u64,
    has_nan: bool,
    has_infinity: bool,
}

pub fn is_float(numbers: &Numbers) -> bool {
    numbers.range.as_ref().is_none_or(|range| range[0].value.as_float().is_some())
}

impl Plot {
    /// An empty plot of a column that has these numbers.
    pub fn new(column: usize, numbers: &Numbers) -> Self {
        let range =
            numbers.range.as_ref().map_or([0.0; 2], |[least, most]| [least.number, most.number]);
        let is_float = is_float(numbers);
        // A few whole numbers get a bin each.
        let bins = if is_float { BINS } else { BINS.min((range[1] - range[0] + 1.0) as usize) };
        let binades = vec![0; if is_float { BINADES } else { 0 }];
        Self { column, range, is_float, bins: vec![0; bins], binades, cells: Vec::new() }
    }

    pub fn grow_to(&mut self, cells: usize) {
        self.cells.resize(cells, Cell::default());
    }

    /// Adds the plot of later records, whose cells start at `first_cell` of its own.
    pub fn absorb(&mut self, later: &Self, first_cell: usize) {
        let counts = self.bins.iter_mut().chain(&mut self.binades);
        for (count, more) in counts.zip(later.bins.iter().chain(&later.binades)) {
            *count += more;
        }
        self.grow_to(first_cell + later.cells.len());
        for (cell, more) in self.cells[first_cell..].iter_mut().zip(&later.cells) {
            cell.scaled_sum += more.scaled_sum;
            cell.sum += more.sum;
            cell.count += more.count;
            cell.has_nan |= more.has_nan;
            cell.has_infinity |= more.has_infinity;
        }
    }

    pub fn add_value(&mut self, value: &Value, cell: Option<usize>) {
        if let Some(number) = number(value) {
            self.add(number, cell);
        }
    }

    fn add(&mut self, number: f64, cell: Option<usize>) {
        if number.is_finite() {
            let stretch = Stretch { cell, records: 0..1 };
            self.add_finite(&[number], &[scale(number, self.range)], &[stretch]);
        } else if let Some(cell) = cell.and_then(|cell| self.cells.get_mut(cell)) {
            cell.has_nan |= number.is_nan();
            cell.has_infinity |= number.is_infinite();
        }
    }

    /// Adds a group's column.
    pub fn add_column(&mut self, gathered: Gathered, stretches: &[Stretch]) {
        let range = self.range;
        let (numbers, scaled, are_finite) = vectorized(
            #[inline(always)]
            || {
                let numbers: Vec<_> = match gathered {
                    Gathered::Floats(floats) => floats,
                    Gathered::Integers(integers) => {
                        let mut floats = vec![0.0; integers.len()];
                        for (float, integer) in floats.iter_mut().zip(integers) {
                            *float = integer as f64;
                        }
                        floats
                    }
                };
                let mut scaled = vec![0; numbers.len()];
                let mut are_finite = true;
                for (scaled, &number) in scaled.iter_mut().zip(&numbers) {
                    *scaled = scale(number, range);
                    are_finite &= number.is_finite();
                }
                (numbers, scaled, are_finite)
            },
        );
        if are_finite {
            return self.add_finite(&numbers, &scaled, stretches);
        }
        for Stretch { cell, records } in stretches {
            numbers[records.clone()].iter().for_each(|&number| self.add(number, *cell));
        }
    }

    /// Adds up to a few thousand numbers, so that a sum of `scaled` cannot overflow.
    #[inline(always)]
    fn add_finite(&mut self, numbers: &[f64], scaled: &[u64], stretches: &[Stretch]) {
        let bins = &mut self.bins[..];
        let last_bin = bins.len() - 1;
        for Stretch { cell, records } in stretches {
            let mut scaled_sum = 0;
            let mut sum = 0.0;
            for (&number, &scaled) in numbers[records.clone()].iter().zip(&scaled[records.clone()])
            {
                scaled_sum += scaled;
                sum += number;
                bins[((scaled * bins.len() as u64 / FULL_SCALE) as usize).min(last_bin)] += 1;
            }
            if let Some(cell) = cell.and_then(|cell| self.cells.get_mut(cell)) {
                cell.scaled_sum += u128::from(scaled_sum);
                cell.sum += sum;
                cell.count += records.len() as u64;
            }
        }
        if let Some(binades) = self.binades.first_chunk_mut::<BINADES>() {
            for number in numbers {
                binades[(number.to_bits() >> 52) as usize % BINADES] += 1;
            }
            binades[0] -= numbers.iter().filter(|&&number| number == 0.0).count() as u64;
        }
    }

    /// The histograms, as the page takes them.
    pub fn histograms(&self) -> Json {
        let first = self.binades.iter().position(|&count| count > 0);
        let last = self.binades.iter().rposition(|&count| count > 0);
        let binades = first.zip(last).map(|(first, last)| {
            json!({ "first": first as i32 - 1023, "counts": self.binades[first..=last] })
        });
        json!({ "range": self.range, "whole": !self.is_float, "bins": self.bins, "binades": binades })
    }

    /// The lowest and the highest mean of a cell, and each cell's shade. One cell makes no map.
    pub fn shades(&self) -> Option<([f64; 2], String)> {
        let [least, most] = self.range;
        let share = |cell: &Cell| {
            Some(cell.scaled_sum.checked_div(cell.count.into())? as f64 / FULL_SCALE as f64)
        };
        let mean = |cell: &Cell| {
            // Only numbers so large that their sum overflows need the scaled sum here.
            let estimate = share(cell).map(|share| least * (1.0 - share) + most * share)?;
            Some(if cell.sum.is_finite() { cell.sum / cell.count as f64 } else { estimate })
        };
        let ends = |of: &dyn Fn(&Cell) -> Option<f64>| {
            [f64::min, f64::max]
                .map(|end| self.cells.iter().filter_map(of).reduce(end).unwrap_or(0.0))
        };
        let shares = ends(&share);
        let shade = |cell: &Cell| match share(cell) {
            _ if cell.has_nan => '!',
            _ if cell.has_infinity => '*',
            Some(share) => SHADES[bin(share, shares, SHADES.len())] as char,
            None => '.',
        };
        let means = ends(&mean).map(|mean| mean.clamp(least, most));
        (self.cells.len() > 1).then(|| (means, self.cells.iter().map(shade).collect()))
    }
}

/// Where a number lies in a range that holds it, from 0 to [`FULL_SCALE`].
#[inline(always)]
fn scale(number: f64, range: [f64; 2]) -> u64 {
    (1.0 + share(number, range)).to_bits().wrapping_sub(1f64.to_bits())
}
