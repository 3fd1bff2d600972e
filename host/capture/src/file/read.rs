//! Opens capture files: one, several as one, or one that is still being written.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::assemble::Assembler;
use super::chunk::{HEAD, OPENING, check_kind};
use super::input::{Access, Input};
use super::scanner::Scanner;
use super::{FileError, refused};
use crate::Capture;
use crate::capture::NewSieve;

impl Capture {
    /// Opens a capture file. Of a damaged or cut one it gives every intact record, and
    /// [notices](Self::notices) that say what is missing.
    ///
    /// The records are copied, past 2 MiB to a temporary file, so the file may then change.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let mut reader = CaptureReader::new();
        reader.add_file(path)?;
        reader.finish()
    }

    /// Like [`open`](Self::open), for the bytes of a file.
    pub fn read(input: impl Read) -> Result<Self, FileError> {
        let mut reader = CaptureReader::new();
        reader.add_stream("the input", input)?;
        reader.finish()
    }
}

/// Reads several capture files as one capture, in which each process keeps its
/// [rank](Capture::source).
#[derive(Default)]
pub struct CaptureReader<'a> {
    assembler: Assembler,
    inputs: Vec<Input>,
    on_progress: Option<Box<dyn FnMut(u64) + 'a>>,
}

impl<'a> CaptureReader<'a> {
    /// A reader with no files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `on_progress` with each amount of bytes that it has read. It reads each file twice.
    pub fn with_progress(self, on_progress: impl FnMut(u64) + 'a) -> Self {
        Self { on_progress: Some(Box::new(on_progress)), ..self }
    }

    /// Adds a file, which must stay until [`finish`](Self::finish).
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let name = path.as_ref().display().to_string();
        let path = path.as_ref();
        let mut file = File::open(path).map_err(refused("open", &name))?;
        if !file.metadata().map_err(refused("open", &name))?.is_file() {
            return self.add_stream(&name, file);
        }
        read_opening(&mut file, &name)?;
        self.scan(Input { name, access: Access::Path(path.to_owned()) })
    }

    /// Adds the bytes of a file. `name` stands for it in messages.
    pub fn add_stream(&mut self, name: &str, mut input: impl Read) -> Result<(), FileError> {
        let opening = read_opening(&mut input, name)?;
        let mut copy = tempfile::tempfile().map_err(refused("keep a copy of", name))?;
        io::copy(&mut opening.chain(input), &mut copy).map_err(refused("keep a copy of", name))?;
        self.scan(Input { name: name.to_owned(), access: Access::Open(copy) })
    }

    fn scan(&mut self, input: Input) -> Result<(), FileError> {
        let name = input.name.clone();
        let mut scanner = Scanner::new(input.open()?, name.clone());
        let contents = &mut self.assembler.contents;
        let number = self.inputs.len() as u32;
        self.inputs.push(input);
        scanner.each_chunk(&mut |chunk| {
            if let Some(report) = &mut self.on_progress {
                report((HEAD + chunk.head.len) as u64);
            }
            contents.add(number, &name, chunk)
        })?;
        contents.faults.extend(scanner.faults());
        Ok(())
    }

    /// The capture of all that was added.
    pub fn finish(self) -> Result<Capture, FileError> {
        self.finish_through(&|| Box::new(()))
    }

    /// A capture that has only the sites, with the numbers that they will have in the end.
    #[cfg(feature = "query")]
    pub(crate) fn outline(&self) -> Capture {
        Capture { sites: self.assembler.contents.sites.clone(), ..Capture::default() }
    }

    /// Like [`finish`](Self::finish), with only the records that pass a sieve.
    pub(crate) fn finish_through(mut self, new_sieve: &NewSieve) -> Result<Capture, FileError> {
        self.assembler.assemble(true, &self.inputs, new_sieve, &mut |bytes| {
            if let Some(report) = &mut self.on_progress {
                report(bytes);
            }
        })
    }
}

/// Reads the first bytes, and refuses an input that is not a capture file.
fn read_opening(input: &mut impl Read, name: &str) -> Result<io::Cursor<Vec<u8>>, FileError> {
    let mut opening = Vec::new();
    input.take(OPENING as u64).read_to_end(&mut opening).map_err(refused("read", name))?;
    check_kind(&opening, name).map(|()| io::Cursor::new(opening))
}

/// Reads a capture file while programs add to it, as `tail -f` does.
pub struct Follower {
    scanner: Scanner,
    input: Input,
    assembler: Assembler,
}

impl Follower {
    /// The file may still be empty.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let name = path.as_ref().display().to_string();
        let open = || File::open(&path).map_err(refused("open", &name));
        let scanner = Scanner::new(open()?, name.clone());
        let input = Input { access: Access::Open(open()?), name };
        Ok(Self { scanner, input, assembler: Assembler::default() })
    }

    /// The next part of what has been added, or `None` if nothing has. A finding comes when it is
    /// first seen, and again with its count and the notices when its launch has ended.
    pub fn poll(&mut self) -> Result<Option<Capture>, FileError> {
        const MOST: u64 = 16 << 20;
        let start = self.scanner.offset;
        self.scan(start + MOST, true)?;
        (self.scanner.offset > start || self.assembler.has_quiet_launch())
            .then(|| self.assemble(false))
            .transpose()
    }

    /// All that is left once the writers have ended, with notices of what they left unfinished.
    pub fn finish(mut self) -> Result<Capture, FileError> {
        self.scan(u64::MAX, false)?;
        self.assembler.contents.faults.extend(self.scanner.faults());
        self.assemble(true)
    }

    fn scan(&mut self, end: u64, is_growing: bool) -> Result<(), FileError> {
        let name = self.scanner.name.clone();
        while self.scanner.offset < end
            && let Some(chunk) = self.scanner.next(is_growing)?
        {
            self.assembler.contents.add(0, &name, chunk)?;
        }
        Ok(())
    }

    fn assemble(&mut self, is_last: bool) -> Result<Capture, FileError> {
        let inputs = std::slice::from_ref(&self.input);
        self.assembler.assemble(is_last, inputs, &|| Box::new(()), &mut |_| {})
    }
}
