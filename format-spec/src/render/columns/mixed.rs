//! Renders a batch that has several sites: one site after another, and then each record's text is
//! copied to its place.

use super::batch::Batch;
use super::group::Group;
use super::sheet::Sheet;
use super::simd::vectorized;
use super::{ROWS, steps};
use crate::render::Plan;
use crate::render::text::{CHUNK, Text};

/// Past this much text, the other sites' records are left to be rendered alone.
const MOST_TEXT: usize = 4 << 20;

/// Where a record's text lies.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    len: u32,
}

/// That of a record which is left to be rendered alone.
const LEFT: Span = Span { start: u32::MAX, len: 0 };

pub(super) struct Mixed {
    /// For each site, how many records it has, and then where its next goes in `rows`. Between
    /// batches they are all zero.
    counts: Vec<u16>,
    /// The sites that have any, and their records' indices, site by site.
    sites: Vec<u16>,
    rows: Vec<u16>,
    /// The texts, site by site, and each record's part of them.
    text: Text,
    spans: Vec<Span>,
}

impl Mixed {
    pub fn new(site_count: usize) -> Self {
        let (sites, rows, text, spans) = Default::default();
        Self { counts: vec![0; site_count], sites, rows, text, spans }
    }

    /// Returns the number of sites. `plan` gives a site's plan, if that suits so many rows.
    pub fn render<'p>(
        &mut self,
        sheet: &mut Sheet,
        batch: &Batch,
        group: &mut Group,
        plan: &dyn Fn(u16, usize) -> Option<&'p Plan>,
    ) -> usize {
        self.sort(batch.sites());
        let Self { counts, sites, rows, text, spans } = self;
        text.clear();
        spans.clear();
        spans.resize(batch.len, LEFT);
        let payloads = sheet.bytes.len();
        let mut first = 0;
        for &site in &*sites {
            let end = usize::from(std::mem::take(&mut counts[usize::from(site)]));
            let rows = &rows[std::mem::replace(&mut first, end)..end];
            let Some(plan) = plan(site, rows.len()) else { continue };
            for rows in rows.chunks(ROWS) {
                if text.len() > MOST_TEXT {
                    break;
                }
                group.load(batch, rows.iter().map(|&row| row.into()));
                steps::run(sheet, group, &plan.program);
                sheet.prepare(group, 0);
                let mut start = text.len() as u32;
                let mut places = rows.iter().zip(&group.is_given_up);
                sheet.write(0..rows.len(), text, |end| {
                    let span = Span { start, len: end as u32 - start };
                    start = end as u32;
                    if let Some((&row, false)) = places.next() {
                        spans[usize::from(row)] = span;
                    }
                });
                sheet.truncate(payloads);
            }
        }
        sites.len()
    }

    /// A counting sort. It leaves each site's count at the end of its rows.
    fn sort(&mut self, of_records: &[u16]) {
        let Self { counts, sites, rows, .. } = self;
        let counts = &mut counts[..];
        sites.clear();
        for &site in of_records {
            let count = &mut counts[usize::from(site)];
            if *count == 0 {
                sites.push(site);
            }
            *count += 1;
        }
        let mut total = 0;
        for &site in &*sites {
            total += std::mem::replace(&mut counts[usize::from(site)], total);
        }
        rows.resize(of_records.len(), 0);
        for (row, &site) in (0..).zip(of_records) {
            let position = &mut counts[usize::from(site)];
            rows[usize::from(*position)] = row;
            *position += 1;
        }
    }

    /// Appends the records' text from `first` on, and returns the next row that has none.
    #[inline]
    pub fn write(&mut self, first: usize, out: &mut Text, mut on_end: impl FnMut(usize)) -> usize {
        let spans = &self.spans[first..];
        if spans[0].start == LEFT.start {
            return first;
        }
        let base = out.len();
        let room = out.room(self.text.len() + 2 * CHUNK);
        let text = self.text.with_slack(2 * CHUNK);
        let (count, size) = vectorized(
            #[inline(always)]
            move || {
                let mut end = 0;
                for (index, &Span { start, len }) in spans.iter().enumerate() {
                    if start == LEFT.start {
                        return (index, end);
                    }
                    let (start, len) = (start as usize, len as usize);
                    // Few lines need a second step, so the processor predicts this loop well.
                    let mut copied = 0;
                    while copied < len {
                        room[end + copied..][..2 * CHUNK]
                            .copy_from_slice(&text[start + copied..][..2 * CHUNK]);
                        copied += 2 * CHUNK;
                    }
                    end += len;
                    on_end(base + end);
                }
                (spans.len(), end)
            },
        );
        out.advance(size);
        first + count
    }
}
