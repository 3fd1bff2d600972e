//! Renders many records at once, a step at a time: first each record's first value, then each
//! record's second, and so on. A step is then decoded once for them all, and is a few short loops
//! over arrays, which the compiler turns into vector instructions.
//!
//! No step puts its text in place. It adds [pieces](sheet::Piece), which say where that text lies
//! for each record, and the last stage joins the pieces record by record. So padding and signs move
//! no digits, and no loop branches on a value's length.

mod digits;
mod floats;
mod group;
mod integers;
mod join;
mod padding;
mod sheet;
mod simd;
mod slots;
mod steps;
mod strings;

use self::group::{Group, Partition};
use self::sheet::Sheet;
use super::Plan;
use super::text::Text;

/// The most records that are rendered at once.
const ROWS: usize = 256;
/// A batch is full when it has this many bytes of payloads, so that it stays in the cache.
const MOST_PAYLOADS: usize = 32 << 10;
/// A site that has fewer records than this in a batch is quicker to render a record at a time.
const FEWEST_ROWS: usize = 5;

/// One value for each record of a [`Group`].
type Column<T> = [T; ROWS];

/// A record that is waiting to be rendered.
#[derive(Clone, Copy, Debug)]
pub struct Pending<'a> {
    /// The number of its site.
    pub site: u16,
    /// Its arguments' bytes.
    pub payload: &'a [u8],
}

/// Renders many records more quickly than [`Plan::render`] does one after another.
///
/// [`fill`](Self::fill) it, [`render`](Self::render), and [`write`](Self::write) until that returns
/// `None`. It can then be filled again.
pub struct Columns {
    sheet: Sheet,
    /// The batch of records, and their sites.
    batch: Box<Group>,
    sites: Box<Column<u16>>,
    /// For each site, its key while a batch is partitioned.
    keys_of_sites: Vec<Option<u8>>,
    /// How many records have been written out.
    written: usize,
}

impl Columns {
    /// Makes room for the sites that are numbered below `sites`. If `is_stable`, its text is that of
    /// [`Plan::render_stable`].
    pub fn new(sites: usize, is_stable: bool) -> Self {
        Self {
            sheet: Sheet::new(is_stable),
            batch: Box::new(Group::EMPTY),
            sites: Box::new([0; ROWS]),
            keys_of_sites: vec![None; sites],
            written: 0,
        }
    }

    /// Whether it has no records.
    pub fn is_empty(&self) -> bool {
        self.batch.len == 0
    }

    /// Takes records until there are no more or it is full, and returns whether it is full.
    ///
    /// The payloads must be parts of `bytes`, one after another. They are copied in one piece, with
    /// whatever lies between them.
    #[inline(always)]
    pub fn fill<'a>(
        &mut self,
        bytes: &'a [u8],
        mut records: impl Iterator<Item = Pending<'a>>,
    ) -> bool {
        let Self { sheet, batch, sites, .. } = self;
        let (batch, sites) = (&mut **batch, &mut **sites);
        let base = sheet.bytes.len();
        let mut len = batch.len;
        let mut end = base;
        while len < ROWS
            && end < MOST_PAYLOADS
            && let Some(Pending { site, payload }) = records.next()
        {
            let start = base + (payload.as_ptr().addr() - bytes.as_ptr().addr());
            end = start + payload.len();
            sites[len] = site;
            batch.starts[len] = start as u32;
            batch.ends[len] = end as u32;
            len += 1;
        }
        sheet.bytes.push_from(bytes, end - base);
        batch.len = len;
        len == ROWS || end >= MOST_PAYLOADS
    }

    /// How many more records it takes that have this size.
    #[inline]
    pub fn room_for(&self, size: usize) -> usize {
        let bytes = MOST_PAYLOADS.saturating_sub(self.sheet.bytes.len());
        (ROWS - self.batch.len).min(bytes / size.max(1))
    }

    /// Takes records of one site that each have `size` of these bytes, and whose payloads start
    /// `offset` into those. It must have [room](Self::room_for) for them.
    pub fn fill_alike(&mut self, site: u16, bytes: &[u8], size: usize, offset: usize) {
        let Self { sheet, batch, sites, .. } = self;
        let rows = batch.len..batch.len + bytes.len() / size;
        batch.len = rows.end;
        let Group { starts, ends, .. } = &mut **batch;
        let mut position = sheet.position();
        sheet.bytes.push(bytes);
        sites[rows.clone()].fill(site);
        for (start, end) in starts[rows.clone()].iter_mut().zip(&mut ends[rows]) {
            *start = position + offset as u32;
            position += size as u32;
            *end = position;
        }
    }

    /// Renders its records. Those of a site that has no plan are left to the caller.
    pub fn render<'p>(&mut self, plan_of_site: &dyn Fn(u16) -> Option<&'p Plan>) {
        let Self { sheet, batch, keys_of_sites, .. } = self;
        let sites = &self.sites[..batch.len];
        let Some(&first_site) = sites.first() else { return };
        let render_site = |sheet: &mut Sheet, group: &mut Group, site| {
            let suits = |plan: &&Plan| plan.measured.is_empty() && group.len >= FEWEST_ROWS;
            match plan_of_site(site).filter(suits) {
                Some(plan) => steps::run(sheet, group, &plan.program),
                None => group.give_up(),
            }
        };
        batch.rewind();
        if sites.iter().fold(true, |are_alike, &site| are_alike & (site == first_site)) {
            render_site(sheet, batch, first_site);
        } else {
            let mut keys = [0; ROWS];
            let mut found = Vec::new();
            for (key, &site) in keys.iter_mut().zip(sites) {
                *key = *keys_of_sites[usize::from(site)].get_or_insert_with(|| {
                    found.push(site);
                    (found.len() - 1) as u8
                });
            }
            for &site in &found {
                keys_of_sites[usize::from(site)] = None;
            }
            let partition = Partition::new(&keys[..batch.len], found.len());
            steps::branch(sheet, batch, &partition, &mut |sheet, group, key| {
                render_site(sheet, group, found[key])
            });
        }
        sheet.prepare(batch, 0);
    }

    /// Appends the records' text, in their order, and tells `on_end` where each one's ends in `out`.
    /// It stops at a record that has no text, and returns it: the caller must render that one
    /// alone, and then call this again.
    #[inline]
    pub fn write(&mut self, out: &mut Text, on_end: impl FnMut(usize)) -> Option<Pending<'_>> {
        let Self { sheet, batch, .. } = self;
        let first = self.written;
        let row = batch.next_given_up(first);
        sheet.write(first..row, out, on_end);
        if row < batch.len {
            self.written = row + 1;
            return Some(Pending { site: self.sites[row], payload: batch.payload(row, sheet) });
        }
        sheet.clear();
        batch.len = 0;
        self.written = 0;
        None
    }
}
