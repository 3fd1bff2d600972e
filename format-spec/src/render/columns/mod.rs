//! Renders many records at once, a step at a time: first each record's first value, then each
//! record's second, and so on. A step is then decoded once for them all, and is a few short loops
//! over arrays, which the compiler turns into vector instructions.
//!
//! No step puts its text in place. It adds [pieces](sheet::Piece), which say where that text lies
//! for each record, and the last stage joins the pieces record by record. So padding and signs move
//! no digits, and no loop branches on a value's length.

mod batch;
mod digits;
mod floats;
mod group;
mod integers;
mod join;
mod mixed;
mod padding;
mod sheet;
mod simd;
mod slots;
mod steps;
mod strings;

use self::batch::Batch;
use self::group::Group;
use self::mixed::Mixed;
use self::sheet::Sheet;
pub use self::simd::vectorized;
use super::Plan;
use super::text::Text;

/// The most records that are rendered at once.
const ROWS: usize = 512;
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
    batch: Batch,
    /// The rows that are being rendered. If the batch is of one site, they are all of it.
    group: Box<Group>,
    /// The text of any other batch.
    mixed: Mixed,
    is_mixed: bool,
    /// How many records have been written out.
    written: usize,
}

impl Columns {
    /// Makes room for the sites that are numbered below `sites`. If `is_stable`, its text is that of
    /// [`Plan::render_stable`].
    pub fn new(sites: usize, is_stable: bool) -> Self {
        Self {
            sheet: Sheet::new(is_stable),
            batch: Batch::new(),
            group: Box::new(Group::EMPTY),
            mixed: Mixed::new(sites),
            is_mixed: false,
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
        records: impl Iterator<Item = Pending<'a>>,
    ) -> bool {
        self.batch.fill(&mut self.sheet.bytes, bytes, records)
    }

    /// How many more records it takes that have this size.
    #[inline]
    pub fn room_for(&self, size: usize) -> usize {
        self.batch.room_for(&self.sheet.bytes, size)
    }

    /// Takes records of one site that each have `size` of these bytes, and whose payloads start
    /// `offset` into those. It must have [room](Self::room_for) for them.
    pub fn fill_alike(&mut self, site: u16, bytes: &[u8], size: usize, offset: usize) {
        self.batch.add_alike(
            site,
            bytes.len() / size,
            self.sheet.position(),
            size as u32,
            offset as u32,
        );
        self.sheet.bytes.push(bytes);
    }

    /// Renders its records. Those of a site that has no plan are left to the caller.
    pub fn render<'p>(&mut self, plan_of_site: &dyn Fn(u16) -> Option<&'p Plan>) {
        let Self { sheet, batch, group, mixed, .. } = self;
        let plan = |site, rows| {
            plan_of_site(site).filter(|plan| plan.measured.is_empty() && rows >= FEWEST_ROWS)
        };
        let site = batch.only_site().filter(|_| batch.len <= ROWS);
        self.is_mixed = site.is_none();
        let Some(site) = site else {
            let sites = mixed.render(sheet, batch, group, &plan);
            return batch.expect(sites);
        };
        group.load(batch, 0..batch.len);
        match plan(site, batch.len) {
            Some(plan) => steps::run(sheet, group, &plan.program),
            None => group.give_up(),
        }
        sheet.prepare(group, 0);
        batch.expect(1);
    }

    /// Appends the records' text, in their order, and tells `on_end` where each one's ends in `out`.
    /// It stops at a record that has no text, and returns it: the caller must render that one
    /// alone, and then call this again.
    #[inline]
    pub fn write(&mut self, out: &mut Text, on_end: impl FnMut(usize)) -> Option<Pending<'_>> {
        let Self { sheet, batch, group, mixed, .. } = self;
        let first = self.written;
        let row = if first == batch.len {
            first
        } else if self.is_mixed {
            mixed.write(first, out, on_end)
        } else {
            let row = group.next_given_up(first);
            sheet.write(first..row, out, on_end);
            row
        };
        if row < batch.len {
            self.written = row + 1;
            return Some(batch.record(row, &sheet.bytes));
        }
        sheet.truncate(0);
        batch.len = 0;
        self.written = 0;
        None
    }
}
