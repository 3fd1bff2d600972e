//! Where a site's records fall in its heat maps. A row is some blocks that printed one after another,
//! and a column is some threads.

use std::ops::Range;

use crate::Record;
use crate::columns::Group;

/// The most rows and columns of a heat map.
const MOST_ROWS: u64 = 128;
const MOST_COLUMNS: u32 = 128;

/// Where one site has printed, up to some record of a capture.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// How many blocks printed, over all launches.
    blocks: u64,
    /// The first and the latest of those, with their launches.
    first_block: Option<(u32, [u32; 3])>,
    last_block: Option<(u32, [u32; 3])>,
    /// The highest thread of any block.
    last_thread: u32,
}

impl Extent {
    /// Goes on to the site's next record. Returns its thread's number, if it has one.
    #[inline]
    pub fn add(&mut self, record: &Record) -> Option<u32> {
        let thread = record.thread()?;
        let block = Some((record.launch(), thread.block));
        if self.last_block != block {
            self.first_block = self.first_block.or(block);
            self.last_block = block;
            self.blocks += 1;
        }
        self.last_thread = self.last_thread.max(thread.flat);
        Some(thread.flat)
    }

    /// Goes on over the site's next records, which by themselves have the extent `later`.
    pub fn append(&mut self, later: Self) {
        let shares_block = later.first_block.is_some() && later.first_block == self.last_block;
        self.blocks += later.blocks - u64::from(shares_block);
        self.first_block = self.first_block.or(later.first_block);
        self.last_block = later.last_block.or(self.last_block);
        self.last_thread = self.last_thread.max(later.last_thread);
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    index: usize,
    /// A record of its first block and one of its last.
    pub ends: [Record<'a>; 2],
}

/// Records of a group that follow one another, and fall in the same cell or in none.
pub struct Stretch {
    pub cell: Option<usize>,
    pub records: Range<usize>,
}

/// Some rows of one site's heat maps.
#[derive(Clone)]
pub struct HeatMap<'a> {
    pub threads: u32,
    pub threads_per_column: u32,
    pub width: usize,
    blocks_per_row: u64,
    /// That of the records up to the latest that was placed.
    extent: Extent,
    /// The row that its cells start with, and the row of the latest record.
    first_row: usize,
    row: usize,
    /// The rows in which it has seen a block begin.
    pub rows: Vec<Row<'a>>,
}

impl<'a> HeatMap<'a> {
    /// An empty map for a site that has this extent in the end.
    pub fn new(whole: Extent) -> Self {
        let threads = whole.last_thread + 1;
        let threads_per_column = threads.div_ceil(MOST_COLUMNS);
        Self {
            threads,
            threads_per_column,
            width: threads.div_ceil(threads_per_column) as usize,
            blocks_per_row: whole.blocks.div_ceil(MOST_ROWS).max(1),
            extent: Extent::default(),
            first_row: 0,
            row: 0,
            rows: Vec::new(),
        }
    }

    /// Makes an empty map start after the records that have this extent.
    pub fn skip(&mut self, extent: Extent) {
        self.extent = extent;
        self.row = self.latest_row();
        self.first_row = self.row;
    }

    fn latest_row(&self) -> usize {
        (self.extent.blocks.saturating_sub(1) / self.blocks_per_row) as usize
    }

    /// The cells of the site's next records, counted from the [first](Self::first_cell).
    pub fn place(&mut self, group: Group<'_, 'a>) -> Vec<Stretch> {
        let mut stretches = Vec::<Stretch>::with_capacity(group.rows.len());
        let mut end = 0;
        let origin = |row: &u16| &group.record_in_row(*row).origin;
        for of_one_thread in group.rows.chunk_by(|a, b| origin(a) == origin(b)) {
            let cell = self.cell_of(group.record(end));
            let start = end;
            end += of_one_thread.len();
            match stretches.last_mut().filter(|last| last.cell == cell) {
                Some(last) => last.records.end = end,
                None => stretches.push(Stretch { cell, records: start..end }),
            }
        }
        stretches
    }

    #[inline]
    fn cell_of(&mut self, record: &Record<'a>) -> Option<usize> {
        let blocks = self.extent.blocks;
        let thread = self.extent.add(record)?;
        if self.extent.blocks != blocks {
            self.row = self.latest_row();
            self.add_row(Row { index: self.row, ends: [*record; 2] });
        }
        Some((self.row - self.first_row) * self.width + (thread / self.threads_per_column) as usize)
    }

    /// Adds a row, or makes the last one longer.
    pub fn add_row(&mut self, row: Row<'a>) {
        match self.rows.last_mut().filter(|last| last.index == row.index) {
            Some(last) => last.ends[1] = row.ends[1],
            None => self.rows.push(row),
        }
    }

    /// Where its cells start among those of the whole map.
    pub fn first_cell(&self) -> usize {
        self.first_row * self.width
    }

    /// How many cells there are from there to the end of the latest row.
    pub fn cell_count(&self) -> usize {
        if self.extent.blocks == 0 { 0 } else { (self.row - self.first_row + 1) * self.width }
    }
}
