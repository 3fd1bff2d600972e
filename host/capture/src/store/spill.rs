//! A list of byte strings that stays in memory up to a budget, and goes on in a temporary file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

use super::slab::{Piece, Room, Slabs};

/// So many bytes are not worth a slab.
const SMALL: usize = 1 << 20;
/// The bytes of the temporary file that are reserved at a time.
#[cfg(target_os = "linux")]
const RESERVED: usize = 8 << 20;

#[derive(Clone)]
enum Item {
    Memory(Arc<[u8]>),
    Slab(Piece),
    File(Range<usize>),
}

/// Adds to the list.
pub(crate) struct SpillWriter {
    items: Vec<Item>,
    budget: usize,
    memory_size: usize,
    slabs: Slabs,
    file: Option<File>,
    file_size: usize,
}

impl SpillWriter {
    pub fn new(budget: usize) -> Self {
        Self {
            items: Vec::new(),
            budget,
            memory_size: 0,
            slabs: Slabs::default(),
            file: None,
            file_size: 0,
        }
    }

    /// The size in bytes of all items, in memory and on disk.
    pub fn size(&self) -> usize {
        self.memory_size + self.file_size
    }

    /// Adds one item. After an error the list is as it was.
    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        let copy = self.reserve(bytes.len()).map(|room| room.fill(bytes));
        self.push_copied(bytes, copy)
    }

    /// Room for a copy of an item, if that would go into a slab now. Filling it is most of the work of
    /// adding the item, and needs no hold on the list.
    pub fn reserve(&mut self, size: usize) -> Option<Room> {
        (self.has_room(size) && self.memory_size + size > SMALL)
            .then(|| self.slabs.reserve(size))?
    }

    /// Like [`push`](Self::push), for an item that may have been copied to [such room](Self::reserve).
    pub fn push_copied(&mut self, bytes: &[u8], copy: Option<Piece>) -> io::Result<()> {
        if !self.has_room(bytes.len()) {
            return self.spill(bytes);
        }
        self.memory_size += bytes.len();
        self.items.push(copy.map_or_else(|| Item::Memory(bytes.into()), Item::Slab));
        Ok(())
    }

    /// Whether so many more bytes are within the budget.
    pub fn has_room(&self, size: usize) -> bool {
        self.memory_size + size <= self.budget
    }

    /// Adds an item that stays in memory, whatever the budget.
    pub fn keep(&mut self, bytes: Arc<[u8]>) {
        self.memory_size += bytes.len();
        self.items.push(Item::Memory(bytes));
    }

    /// Adds an item to the temporary file. After an error the list is as it was.
    pub fn spill(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        // Taking disk space in large steps makes the writes a third cheaper. If that is refused, they
        // take it themselves.
        #[cfg(target_os = "linux")]
        if self.file_size / RESERVED != (self.file_size + bytes.len()) / RESERVED {
            let flags = rustix::fs::FallocateFlags::KEEP_SIZE;
            let _ = rustix::fs::fallocate(
                &*file,
                flags,
                self.file_size as u64,
                (bytes.len() + RESERVED) as u64,
            );
        }
        file.seek(SeekFrom::Start(self.file_size as u64))?;
        file.write_all(bytes)?;
        self.items.push(Item::File(self.file_size..self.file_size + bytes.len()));
        self.file_size += bytes.len();
        Ok(())
    }

    /// A view of the items that have been added so far.
    pub fn read(&self) -> io::Result<SpillList> {
        // SAFETY: the file has no name, and this part of it is never written again.
        let map = |file| unsafe { MmapOptions::new().len(self.file_size).map(file) };
        let map = self.file.as_ref().filter(|_| self.file_size > 0).map(map).transpose()?;
        Ok(SpillList { items: self.items.clone(), map: map.map(Arc::new) })
    }
}

/// A view of the list, with the temporary file mapped into memory. Cloning is cheap.
#[derive(Clone, Default)]
pub(crate) struct SpillList {
    items: Vec<Item>,
    map: Option<Arc<Mmap>>,
}

impl SpillList {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let file = self.map.as_deref().map_or(&[][..], |map| map);
        self.items.iter().map(move |item| match item {
            Item::Memory(bytes) => bytes,
            Item::Slab(piece) => piece.bytes(),
            Item::File(range) => &file[range.clone()],
        })
    }

    /// Appends the items of another list, which must be all in memory.
    pub fn append(&mut self, later: Self) {
        assert!(later.map.is_none());
        self.items.extend(later.items);
    }

    /// Tells the system that it may drop the mapped pages. Otherwise a pass over a large capture
    /// would count the whole file towards the process's resident memory.
    pub fn release(&self) {
        #[cfg(unix)]
        if let Some(map) = &self.map {
            // SAFETY: the pages of a shared, read-only mapping come back unchanged when touched.
            // If the advice is refused they only stay longer.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}
