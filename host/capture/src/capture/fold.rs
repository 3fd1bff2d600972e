//! Folds the lines that several threads printed alike: `block 0 threads 0-31: n=4`.

use std::fmt::{self, Write};
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::hash_table;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::fold_scanned::{Placeholders, ScannedFolder};
use super::lines::LineBuffer;
use super::record::Index;
use super::{Capture, Ranges, Without};
use crate::store::Entry;

/// A block with more different lines than this is folded in parts, to bound the memory.
const MOST_LINES: usize = 1 << 18;
/// The hash table keeps room for this many lines from block to block, even if they need less.
const SPARE_LINES: usize = 256;

impl Capture {
    /// Shows each line once for all the threads of a block that printed it, and once for neighbouring
    /// blocks that printed the same. A line that one thread repeats stays repeated.
    ///
    /// Equal lines that were read from text are joined wherever they stand in their block, and counted.
    pub fn folded(&self) -> Folded<'_> {
        Folded(self)
    }
}

/// What [`Capture::folded`] gives.
pub struct Folded<'a>(&'a Capture);

/// The folded lines of blocks that follow each other along x.
#[derive(Default)]
struct Blocks {
    launch: u32,
    first: [u32; 3],
    last: [u32; 3],
    /// Each different text, end to end.
    texts: Vec<u8>,
    /// In the order in which they first appear.
    lines: Vec<Line>,
}

#[derive(PartialEq)]
struct Line {
    text: Range<usize>,
    threads: Ranges,
    /// The index of the next line with the same text, which has the threads that printed it again.
    again: Option<usize>,
}

/// A text that the block has printed. Its lines form a list, in which line `n` has the threads that
/// printed the text at least `n + 1` times.
struct Seen {
    hash: u64,
    /// The index of the first line of that list.
    first: usize,
    /// The last thread that printed the text.
    thread: u32,
    /// The line that this thread was last added to.
    latest: usize,
}

#[derive(Default)]
struct Folder {
    /// The blocks before this one that printed the same as each other, and are not yet written.
    pending: Blocks,
    /// The block that is being read.
    block: Blocks,
    seen: HashTable<Seen>,
    hasher: DefaultHashBuilder,
}

impl Folder {
    fn add(&mut self, thread: u32, text: &[u8]) {
        let Blocks { texts, lines, .. } = &mut self.block;
        let hash = self.hasher.hash_one(text);
        let is_same = |seen: &Seen| texts[lines[seen.first].text.clone()] == *text;
        let next = lines.len();
        let (line, text) = match self.seen.entry(hash, is_same, |seen| seen.hash) {
            hash_table::Entry::Vacant(entry) => {
                entry.insert(Seen { hash, first: next, thread, latest: next });
                texts.extend_from_slice(text);
                (next, texts.len() - text.len()..texts.len())
            }
            hash_table::Entry::Occupied(entry) => {
                let seen = entry.into_mut();
                seen.latest = match std::mem::replace(&mut seen.thread, thread) == thread {
                    true => *lines[seen.latest].again.get_or_insert(next),
                    false => seen.first,
                };
                (seen.latest, lines[seen.first].text.clone())
            }
        };
        if line == next {
            lines.push(Line { text, threads: Ranges::default(), again: None });
        }
        lines[line].threads.push(thread);
    }

    /// Writes all that it holds.
    fn flush(&mut self, capture: &Capture, out: &mut LineBuffer<impl Write>) -> fmt::Result {
        if self.block.lines.is_empty() {
            return Ok(());
        }
        self.end_block(capture, out)?;
        std::mem::take(self).pending.write(capture, out)
    }

    /// Adds the block to the pending ones if it printed the same. Otherwise it writes those, and the
    /// block takes their place.
    fn end_block(&mut self, capture: &Capture, out: &mut LineBuffer<impl Write>) -> fmt::Result {
        let Self { pending, block, .. } = self;
        let [x, y, z] = pending.last;
        let follows = block.launch == pending.launch && block.first == [x.wrapping_add(1), y, z];
        if follows && block.texts == pending.texts && block.lines == pending.lines {
            pending.last = block.first;
        } else {
            pending.write(capture, out)?;
            std::mem::swap(pending, block);
        }
        block.texts.clear();
        block.lines.clear();
        // Clearing a hash table takes time in proportion to its capacity. After one block with many
        // lines the table is shrunk, or every later block would pay for it.
        let used = self.seen.len();
        self.seen.clear();
        if self.seen.capacity() > SPARE_LINES + 8 * used {
            self.seen = HashTable::with_capacity(used);
        }
        Ok(())
    }
}

impl Blocks {
    fn write(&self, capture: &Capture, out: &mut LineBuffer<impl Write>) -> fmt::Result {
        let launch = capture.launch_label(self.launch);
        let first = Index(self.first);
        let mut label = match self.first == self.last {
            true => format!("{launch}block {first} "),
            false => format!("{launch}blocks {first}-{} ", Index(self.last)),
        };
        let blocks_end = label.len();
        for lines in self.lines.chunk_by(|a, b| a.threads == b.threads) {
            label.truncate(blocks_end);
            write!(label, "{}: ", lines[0].threads)?;
            for line in lines {
                out.push([label.as_bytes(), &self.texts[line.text.clone()]])?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Folded<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self(capture) = self;
        let out = &mut LineBuffer::new(formatter);
        let mut folder = Folder::default();
        let mut scanned = ScannedFolder::default();
        let style = Without { is_left_out: Entry::is_cell, style: Placeholders::new(capture) };
        capture.lines(&style, |record, line| {
            let Some(thread) = record.thread().filter(|thread| !thread.is_printed()) else {
                folder.flush(capture, out)?;
                return scanned.add(capture, record, line, out);
            };
            scanned.flush(capture, out)?;
            let is_same =
                folder.block.launch == record.launch() && folder.block.first == thread.block;
            if !is_same || folder.block.lines.len() >= MOST_LINES {
                folder.end_block(capture, out)?;
                folder.block.launch = record.launch();
                folder.block.first = thread.block;
                folder.block.last = thread.block;
            }
            folder.add(thread.flat, line);
            Ok(())
        })?;
        folder.flush(capture, out)?;
        scanned.flush(capture, out)?;
        out.flush()?;
        formatter.write_str(&capture.epilogue(false))?;
        capture.explain_blank(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::{Capture, Folder, LineBuffer};

    #[test]
    fn a_talkative_block_leaves_no_large_table_for_each_later_block_to_clear() {
        let mut folder = Folder::default();
        let mut text = String::new();
        for lines in [100_000u32, 1] {
            for line in 0..lines {
                folder.add(0, &line.to_le_bytes());
            }
            folder.end_block(&Capture::default(), &mut LineBuffer::new(&mut text)).unwrap();
        }
        assert!(folder.seen.capacity() < 1000, "{}", folder.seen.capacity());
    }
}
