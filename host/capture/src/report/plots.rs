//! Chooses the columns to plot, and puts each record's numbers in their plots, on every core.

use std::collections::HashMap;
use std::convert::Infallible;

use serde_json::{Value as Json, json};

use super::heat_map::{Extent, HeatMap};
use super::plot::{Plot, is_float};
use crate::capture::{Index, MOST_SIFTED, Part};
use crate::columns::{Column, Group, Grouper};
use crate::parallel::in_order;
use crate::progress::{Progress, Task};
use crate::stats::SiteSummary;
use crate::store::StoredRecord;
use crate::values::each_leaf;
use crate::{Capture, Kind, Record};

/// The most columns that are drawn. Those with NaNs or infinities come first, and then floats.
const MOST_PLOTS: usize = 48;
/// The bytes of records that one job draws.
const PART_SIZE: usize = 512 << 10;

/// One site's plots, or one part's share of them.
#[derive(Clone)]
struct Plots<'a> {
    summary: &'a SiteSummary<'a>,
    map: HeatMap<'a>,
    columns: Vec<Plot>,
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
        blank[indices[site.number].expect("it is drawn")].columns.push(Plot::new(column, numbers));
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
    fn add(&mut self, group: Group<'_, 'a>) {
        let stretches = self.map.place(group);
        let cells =
            || stretches.iter().flat_map(|stretch| stretch.records.clone().map(|_| stretch.cell));
        for plot in &mut self.columns {
            plot.grow_to(self.map.cell_count());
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
            match columns.gather(plot.column) {
                Some(gathered) => plot.add_column(gathered, &stretches),
                None => {
                    for (index, cell) in cells().enumerate() {
                        plot.add_value(&columns.value(plot.column, index), cell);
                    }
                }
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
        let name = |record: &Record| {
            let launch = capture.launch_label(record.launch());
            match record.thread().and_then(|thread| thread.known_block()) {
                Some(block) => format!("{launch}block {}", Index(block)),
                None => format!("{launch}any block"),
            }
        };
        let map = plot.shades().map(|(range, cells)| {
            json!({
                "width": self.map.width,
                "threads": self.map.threads,
                "step": self.map.threads_per_column,
                "rows": self.map.rows.iter().map(|row| row.ends.each_ref().map(name)).collect::<Vec<_>>(),
                "range": range,
                "cells": cells,
            })
        });
        let mut json = plot.histograms();
        json["map"] = map.into();
        json
    }
}
