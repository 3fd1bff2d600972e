//! A column's histograms, and its heat map by block and thread.

use std::collections::HashMap;
use std::convert::Infallible;

use serde_json::{Value as Json, json};

use super::bin;
use super::heat_map::{Extent, HeatMap, Stretch};
use crate::capture::{Index, MOST_SIFTED, Part};
use crate::columns::{Column, Gathered, Group, Grouper};
use crate::parallel::in_order;
use crate::progress::{Progress, Task};
use crate::stats::{Numbers, SiteSummary};
use crate::store::StoredRecord;
use crate::values::{each_leaf, number};
use crate::{Capture, Kind, Record, Value};

/// The most columns that are drawn. Those with NaNs or infinities come first, and then floats.
const MOST_PLOTS: usize = 48;
const BINS: usize = 64;
/// The bytes of records that one job draws.
const PART_SIZE: usize = 512 << 10;
/// What the greatest number of a column adds to its cell's sum: the floats from 1 to 2 are so many.
const FULL_SCALE: u64 = 1 << 52;
/// A heat map's shades, from low to high, each one character of the page.
const SHADES: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// One site's plots, or one part's share of them.
#[derive(Clone)]
struct Plots<'a> {
    summary: &'a SiteSummary<'a>,
    map: HeatMap<'a>,
    columns: Vec<Plot>,
}

#[derive(Clone)]
struct Plot {
    column: usize,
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
    sum: u128,
    count: u64,
    has_nan: bool,
    has_infinity: bool,
}

fn is_float(numbers: &Numbers) -> bool {
    numbers.range.as_ref().is_none_or(|range| range[0].value.as_float().is_some())
}

/// How many of a site's columns to show. The later columns of a `gpu_cell!` hold only its position.
pub fn column_count(summary: &SiteSummary) -> usize {
    let is_placing = |column: &Column| column.name == "cell[0]" && summary.site.kind == Kind::Cell;
    summary.layout.columns.iter().take_while(|column| !is_placing(column)).count()
}

/// The plots, by site and column.
pub fn draw<'a>(
    capture: &'a Capture,
    sites: &'a [SiteSummary],
    progress: &mut dyn Progress,
) -> HashMap<(usize, usize), Json> {
    let columns = sites.iter().flat_map(|site| {
        site.columns
            .iter()
            .enumerate()
            .take(column_count(site))
            .map(move |(index, numbers)| (site, index, numbers))
    });
    let mut columns: Vec<_> = columns.filter(|(.., numbers)| numbers.count() > 1).collect();
    columns.sort_by_key(|(.., numbers)| (numbers.count() == numbers.finite, !is_float(numbers)));
    columns.truncate(MOST_PLOTS);
    // For each site that is drawn, its index among those.
    let mut indices = vec![None; capture.sites().len()];
    let mut drawn = Vec::new();
    for &(site, ..) in &columns {
        indices[site.number].get_or_insert_with(|| {
            drawn.push(site);
            drawn.len() - 1
        });
    }

    let mut task = Task::start(progress, "drawing", Some(capture.len()));
    let extents = extents(capture, &indices, drawn.len());
    let whole = extents.last().expect("there is one for the end");
    let mut blank: Vec<_> = (drawn.into_iter().zip(whole))
        .map(|(summary, &whole)| Plots { summary, map: HeatMap::new(whole), columns: Vec::new() })
        .collect();
    for (site, column, numbers) in columns {
        blank[indices[site.number].expect("it is drawn")].add_column(column, numbers);
    }

    let mut all = blank.clone();
    let mut runs = capture.runs();
    let mut starts = extents.iter();
    let Ok(()) = in_order(
        || Job { part: Part::new(capture), start: &[], plots: vec![None; blank.len()], records: 0 },
        |job| {
            job.start = starts.next().map_or(&[], Vec::as_slice);
            job.part.refill(&mut runs, PART_SIZE)
        },
        |job| job.draw(&indices, &blank),
        |job| {
            task.advance(std::mem::take(&mut job.records));
            for (plots, share) in all.iter_mut().zip(&mut job.plots) {
                if let Some(share) = share.take() {
                    plots.absorb(share);
                }
            }
            Ok::<_, Infallible>(())
        },
    );
    let drawn = all.iter().flat_map(|plots| {
        let key = |plot: &Plot| (plots.summary.number, plot.column);
        plots.columns.iter().map(move |plot| (key(plot), plots.as_json(plot, capture)))
    });
    drawn.collect()
}

/// The extents of the `count` sites that are drawn: before each part, and then at the end.
fn extents(capture: &Capture, indices: &[Option<usize>], count: usize) -> Vec<Vec<Extent>> {
    let mut latest = vec![Extent::default(); count];
    let mut all = vec![latest.clone()];
    let mut runs = capture.runs();
    let Ok(()) = in_order(
        || (Part::new(capture), vec![Extent::default(); count]),
        |(part, _)| part.refill(&mut runs, PART_SIZE),
        |(part, own)| {
            for mut run in part.runs.drain(..) {
                let launch = capture.launches.with_tag(run.launch());
                // Of one site's records in one block, only the last tells anything.
                let last = run.take_alike(usize::from(u16::MAX)).and_then(|(site, alike)| {
                    alike.last().map(|(origin, payload)| StoredRecord { origin, site, payload })
                });
                for StoredRecord { origin, site, payload } in last.into_iter().chain(run) {
                    if let Some(index) = indices[usize::from(site)] {
                        own[index].add(
                            &Record::new(&capture.sites, site, origin, payload).in_launch(launch),
                        );
                    }
                }
            }
        },
        |(_, own)| {
            for (extent, later) in latest.iter_mut().zip(own) {
                extent.append(std::mem::take(later));
            }
            all.push(latest.clone());
            Ok::<_, Infallible>(())
        },
    );
    all
}

struct Job<'a, 'e> {
    part: Part<'a>,
    /// For each site that is drawn: its extent before this part, and its plots if it has records here.
    start: &'e [Extent],
    plots: Vec<Option<Plots<'a>>>,
    records: u64,
}

impl<'a> Job<'a, '_> {
    fn draw(&mut self, indices: &[Option<usize>], blank: &[Plots<'a>]) {
        let mut records = Vec::with_capacity(MOST_SIFTED);
        let mut grouper = Grouper::default();
        while self.part.next_records(&mut records) {
            self.records += records.len() as u64;
            grouper.each_group(&records, &mut |group| {
                let Some(index) = indices[group.site] else { return };
                let plots = self.plots[index].get_or_insert_with(|| {
                    let mut plots = blank[index].clone();
                    plots.map.skip(self.start[index]);
                    plots
                });
                plots.add(group);
            });
        }
    }
}

impl<'a> Plots<'a> {
    fn add_column(&mut self, column: usize, numbers: &Numbers) {
        let range =
            numbers.range.as_ref().map_or([0.0; 2], |[least, most]| [least.number, most.number]);
        let is_float = is_float(numbers);
        // A few whole numbers get a bin each.
        let bins = if is_float { BINS } else { BINS.min((range[1] - range[0] + 1.0) as usize) };
        self.columns.push(Plot {
            column,
            range,
            is_float,
            bins: vec![0; bins],
            binades: vec![0; 2048],
            cells: Vec::new(),
        });
    }

    fn add(&mut self, group: Group<'_, 'a>) {
        let stretches = self.map.place(group);
        let cells =
            || stretches.iter().flat_map(|stretch| stretch.records.clone().map(|_| stretch.cell));
        for plot in &mut self.columns {
            plot.cells.resize(self.map.cell_count(), Cell::default());
        }
        let layout = &self.summary.layout;
        let Some(columns) = layout.columns_of(group) else {
            let mut values = Vec::new();
            for (record, cell) in group.records().zip(cells()) {
                if layout.read(record, &mut values, 0).is_ok() {
                    for plot in &mut self.columns {
                        each_leaf(&values[plot.column], &mut |leaf| plot.add_value(leaf, cell));
                    }
                }
            }
            return;
        };
        for plot in &mut self.columns {
            let numbers = match columns.gather(plot.column) {
                Some(Gathered::Floats(floats)) => floats,
                Some(Gathered::Integers(integers)) => {
                    integers.into_iter().map(|integer| integer as f64).collect()
                }
                None => {
                    for (index, cell) in cells().enumerate() {
                        plot.add_value(&columns.value(plot.column, index), cell);
                    }
                    continue;
                }
            };
            if numbers.iter().fold(true, |are_finite, number| are_finite & number.is_finite()) {
                plot.add_finite(&numbers, &stretches);
            } else {
                numbers.iter().zip(cells()).for_each(|(&number, cell)| plot.add(number, cell));
            }
        }
    }

    /// Adds the next part's share.
    fn absorb(&mut self, later: Self) {
        for (plot, share) in self.columns.iter_mut().zip(&later.columns) {
            plot.absorb(share, later.map.first_cell());
        }
        for row in later.map.rows {
            self.map.add_row(row);
        }
    }

    fn as_json(&self, plot: &Plot, capture: &Capture) -> Json {
        let used = || {
            plot.binades
                .iter()
                .enumerate()
                .filter(|(_, count)| **count > 0)
                .map(|(exponent, _)| exponent)
        };
        let binades = used().min().zip(used().max()).filter(|_| plot.is_float).map(|(first, last)| {
            json!({ "first": first as i32 - 1023, "counts": plot.binades[first..=last] })
        });
        let mean =
            |cell: &Cell| Some(cell.sum.checked_div(cell.count.into())? as f64 / FULL_SCALE as f64);
        let means = || plot.cells.iter().filter_map(mean);
        let ends = [means().fold(1.0, f64::min), means().fold(0.0, f64::max)];
        let shade = |cell: &Cell| match mean(cell) {
            _ if cell.has_nan => '!',
            _ if cell.has_infinity => '*',
            Some(mean) => SHADES[bin(mean, ends, SHADES.len())] as char,
            None => '.',
        };
        let name = |record: &Record| {
            let launch = capture.launch_label(record.launch());
            match record.thread().and_then(|thread| thread.known_block()) {
                Some(block) => format!("{launch}block {}", Index(block)),
                None => format!("{launch}any block"),
            }
        };
        let map = (plot.cells.len() > 1).then(|| {
            json!({
                "width": self.map.width,
                "threads": self.map.threads,
                "step": self.map.threads_per_column,
                "rows": self.map.rows.iter().map(|row| row.ends.each_ref().map(name)).collect::<Vec<_>>(),
                "range": ends.map(|share| plot.range[0] * (1.0 - share) + plot.range[1] * share),
                "cells": plot.cells.iter().map(shade).collect::<String>(),
            })
        });
        json!({ "range": plot.range, "whole": !plot.is_float, "bins": plot.bins, "binades": binades, "map": map })
    }
}

impl Plot {
    fn absorb(&mut self, later: &Self, first_cell: usize) {
        let counts = self.bins.iter_mut().chain(&mut self.binades);
        for (count, more) in counts.zip(later.bins.iter().chain(&later.binades)) {
            *count += more;
        }
        self.cells.resize(first_cell + later.cells.len(), Cell::default());
        for (cell, more) in self.cells[first_cell..].iter_mut().zip(&later.cells) {
            cell.sum += more.sum;
            cell.count += more.count;
            cell.has_nan |= more.has_nan;
            cell.has_infinity |= more.has_infinity;
        }
    }

    fn add_value(&mut self, value: &Value, cell: Option<usize>) {
        if let Some(number) = number(value) {
            self.add(number, cell);
        }
    }

    fn add(&mut self, number: f64, cell: Option<usize>) {
        let cell = cell.and_then(|cell| self.cells.get_mut(cell));
        if number.is_finite() {
            let scaled = scale(number, self.range);
            cell.into_iter().for_each(|cell| cell.add(&[scaled]));
            let bin = bin_of_scaled(scaled, self.bins.len());
            self.bins[bin] += 1;
            self.add_binades(&[number]);
        } else if let Some(cell) = cell {
            cell.has_nan |= number.is_nan();
            cell.has_infinity |= number.is_infinite();
        }
    }

    /// Does what [`add`](Self::add) does with each number, in a few short loops.
    fn add_finite(&mut self, numbers: &[f64], stretches: &[Stretch]) {
        let range = self.range;
        let scaled: Vec<_> = numbers.iter().map(|&number| scale(number, range)).collect();
        for Stretch { cell, records } in stretches {
            if let Some(cell) = cell.and_then(|cell| self.cells.get_mut(cell)) {
                cell.add(&scaled[records.clone()]);
            }
        }
        // Neighbours often share a bin, and with one count each would wait for the one before.
        let mut counts = [[0u16; 4]; BINS];
        let (fours, rest) = scaled.as_chunks::<4>();
        let bins = self.bins.len();
        for four in fours {
            for (lane, &scaled) in four.iter().enumerate() {
                counts[bin_of_scaled(scaled, bins) % BINS][lane] += 1;
            }
        }
        rest.iter().for_each(|&scaled| self.bins[bin_of_scaled(scaled, bins)] += 1);
        for (bin, counts) in self.bins.iter_mut().zip(counts) {
            *bin += u64::from(counts.iter().sum::<u16>());
        }
        self.add_binades(numbers);
    }

    #[inline]
    fn add_binades(&mut self, numbers: &[f64]) {
        if self.is_float {
            for magnitude in numbers.iter().map(|number| number.abs().to_bits()) {
                self.binades[(magnitude >> 52) as usize] += u64::from(magnitude != 0);
            }
        }
    }
}

impl Cell {
    /// Adds up to [`MOST_SIFTED`] numbers.
    #[inline]
    fn add(&mut self, scaled: &[u64]) {
        self.sum += u128::from(scaled.iter().sum::<u64>());
        self.count += scaled.len() as u64;
    }
}

/// Where a number lies in a range that holds it, from 0 to [`FULL_SCALE`].
#[inline(always)]
fn scale(number: f64, range: [f64; 2]) -> u64 {
    (1.0 + super::share(number, range)).to_bits().wrapping_sub(1f64.to_bits())
}

#[inline(always)]
fn bin_of_scaled(scaled: u64, bins: usize) -> usize {
    ((scaled * bins as u64 / FULL_SCALE) as usize).min(bins - 1)
}
