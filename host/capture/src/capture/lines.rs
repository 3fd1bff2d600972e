//! A capture line by line, each with its thread.

use std::fmt::{self, Write};

use bstr::ByteSlice;

use super::record::Index;
use super::source::LabelStyle;
use super::{AsPrinted, Capture, Part, Record, Style, Texts, Without};
use crate::parallel::in_order;
use crate::store::{Entry, Origin};

/// The bytes of records whose lines one job writes.
const PART_SIZE: usize = 64 << 10;
/// A job gives up past this much text, so that wide formats take no more memory than narrow ones.
const MOST_TEXT: usize = 4 << 20;

/// Joins the text of records into lines. A line can take several records of one thread, and never
/// those of two.
#[derive(Default)]
struct Joiner<'a> {
    /// The text of the line that has not ended, and its latest record.
    text: Vec<u8>,
    open: Option<Record<'a>>,
}

impl<'a> Joiner<'a> {
    /// Calls `visit` with each line that a part's records end, without its newline, and a record of
    /// its thread.
    #[inline(always)]
    fn add(
        &mut self,
        part: &Part<'a>,
        texts: &mut Texts<'a>,
        mut visit: impl FnMut(&Record<'a>, &[u8]) -> fmt::Result,
    ) -> fmt::Result {
        texts.start(part);
        for record in part.clone() {
            texts.next();
            // Nearly every record is one whole line.
            match texts.latest() {
                [line @ .., b'\n'] if texts.are_single_lines && self.open.is_none() => {
                    visit(&record, line)?
                }
                [] => {}
                text => self.add_text(record, text, &mut visit)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn add_text(
        &mut self,
        record: Record<'a>,
        text: &[u8],
        mut visit: &mut dyn FnMut(&Record<'a>, &[u8]) -> fmt::Result,
    ) -> fmt::Result {
        if self.open.is_some_and(|open| open.origin != record.origin) {
            self.close(&mut visit)?;
        }
        self.text.extend_from_slice(text);
        self.open = Some(record);
        if text.ends_with(b"\n") { self.close(visit) } else { Ok(()) }
    }

    /// Ends the open line.
    fn close(&mut self, mut visit: impl FnMut(&Record<'a>, &[u8]) -> fmt::Result) -> fmt::Result {
        let Some(record) = self.open.take() else { return Ok(()) };
        let mut rest = &self.text[..];
        while !rest.is_empty() {
            let end = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            visit(&record, &rest[..end])?;
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        self.text.clear();
        Ok(())
    }

    /// Whether the open line may go on in this part.
    fn reaches_into(&self, part: &Part) -> bool {
        let first = || part.clone().next().map(|record| record.origin.key());
        self.open.is_some_and(|open| Some(open.origin.key()) == first())
    }
}

/// The lines of one part, written as if no line was open at its start.
struct Job<'a> {
    part: Part<'a>,
    texts: Texts<'a>,
    joiner: Joiner<'a>,
    text: BoundedText,
    is_whole: bool,
}

/// A string that refuses to grow past [`MOST_TEXT`].
#[derive(Default)]
struct BoundedText(String);

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MOST_TEXT { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

impl Capture {
    /// Shows the text with each line's thread before it: `block 0 thread 2: x = 1.5`. The elements
    /// of Triton's tensors are shown as [tiles](Self::tiles) instead, after the other lines.
    pub fn labelled(&self) -> Labelled<'_> {
        Labelled(self)
    }

    /// Calls `visit` with each line, without its newline, and a record of its thread.
    #[inline(always)]
    pub(super) fn lines<'a>(
        &'a self,
        style: &'a dyn Style,
        mut visit: impl FnMut(&Record<'a>, &[u8]) -> fmt::Result,
    ) -> fmt::Result {
        let mut joiner = Joiner::default();
        let mut texts = Texts::new(&self.sites, style);
        let mut runs = self.runs();
        let mut part = Part::new(self);
        while part.refill(&mut runs, PART_SIZE) {
            joiner.add(&part, &mut texts, &mut visit)?;
            part.runs.clear();
        }
        joiner.close(visit)
    }

    /// Writes each of the [`lines`](Self::lines) after the name of its thread, on every core.
    pub(crate) fn write_labelled<'a>(
        &'a self,
        labels: LabelStyle,
        style: &'a dyn Style,
        out: &mut dyn Write,
    ) -> fmt::Result {
        let write = |part: &Part<'a>,
                     texts: &mut Texts<'a>,
                     joiner: &mut Joiner<'a>,
                     mut out: &mut dyn Write| {
            let mut labeller = Labeller::new(self, labels, &mut out);
            joiner.add(
                part,
                texts,
                #[inline(always)]
                |record, line| labeller.push(record, line),
            )?;
            labeller.lines.flush()
        };
        let close = |joiner: &mut Joiner, mut out: &mut dyn Write| {
            let mut labeller = Labeller::new(self, labels, &mut out);
            joiner.close(|record, line| labeller.push(record, line))?;
            labeller.lines.flush()
        };
        let mut runs = self.runs();
        let mut joiner = Joiner::default();
        in_order(
            || Job {
                part: Part::new(self),
                texts: Texts::new(&self.sites, style),
                joiner: Joiner::default(),
                text: BoundedText::default(),
                is_whole: false,
            },
            |job| {
                job.part.runs.clear();
                job.part.refill(&mut runs, PART_SIZE)
            },
            |job| {
                job.joiner = Joiner::default();
                job.text.0.clear();
                job.is_whole =
                    write(&job.part, &mut job.texts, &mut job.joiner, &mut job.text).is_ok();
            },
            |job| {
                // Then the job's text is of no use, and this thread writes the part itself.
                if !job.is_whole || joiner.reaches_into(&job.part) {
                    return write(&job.part, &mut job.texts, &mut joiner, out);
                }
                close(&mut joiner, out)?;
                std::mem::swap(&mut joiner, &mut job.joiner);
                out.write_str(&job.text.0)
            },
        )?;
        close(&mut joiner, out)
    }
}

/// Writes lines after the names of their threads.
struct Labeller<'c, 'o, W> {
    capture: &'c Capture,
    style: LabelStyle,
    /// The text before a line. Its first `block_end` bytes are the same for a whole block, and are
    /// kept from thread to thread, since formatting them would take longer than the line.
    label: String,
    block_end: usize,
    /// What the label names, and the block that its first bytes do.
    origin: Option<Origin>,
    block: Option<Origin>,
    lines: LineBuffer<'o, W>,
}

impl<'c, 'o, W: Write> Labeller<'c, 'o, W> {
    fn new(capture: &'c Capture, style: LabelStyle, out: &'o mut W) -> Self {
        let lines = LineBuffer::new(out);
        Self {
            capture,
            style,
            label: String::new(),
            block_end: 0,
            origin: None,
            block: None,
            lines,
        }
    }

    #[inline(always)]
    fn push(&mut self, record: &Record, line: &[u8]) -> fmt::Result {
        if self.origin != Some(record.origin) {
            self.relabel(record)?;
        }
        let label = if line.is_empty() { self.label.trim_end() } else { &self.label };
        self.lines.push([label.as_bytes(), line])
    }

    #[inline(always)]
    fn relabel(&mut self, record: &Record) -> fmt::Result {
        let Self { capture, style, label, .. } = self;
        self.origin = Some(record.origin);
        let launch = || capture.label(record.launch(), *style);
        let thread = record.thread();
        let is_from_ring = thread.is_some_and(|thread| !thread.is_printed());
        let block = is_from_ring.then_some(Origin { thread: 0, ..record.origin });
        let is_new_block = std::mem::replace(&mut self.block, block) != block;
        match thread {
            None => *label = launch().to_string().trim_end().into(),
            Some(thread) if thread.is_printed() => {
                label.clear();
                write!(label, "{}{thread}", launch())?;
            }
            Some(thread) => {
                if is_new_block {
                    label.clear();
                    write!(label, "{}block {} thread ", launch(), Index(thread.block))?;
                    self.block_end = label.len();
                }
                label.truncate(self.block_end);
                Index(thread.index()).push_to(label);
            }
        }
        if !label.is_empty() {
            label.push_str(": ");
        }
        Ok(())
    }
}

/// Gathers lines, and hands them on many at a time, with U+FFFD for bytes that are not UTF-8.
pub(super) struct LineBuffer<'o, W> {
    bytes: Vec<u8>,
    out: &'o mut W,
}

impl<'o, W: Write> LineBuffer<'o, W> {
    pub fn new(out: &'o mut W) -> Self {
        Self { bytes: Vec::new(), out }
    }

    /// Adds the line that has these parts, and a newline.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, parts: [&[u8]; N]) -> fmt::Result {
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        self.bytes.push(b'\n');
        if self.bytes.len() >= 64 << 10 { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> fmt::Result {
        self.out.write_str(&self.bytes.to_str_lossy())?;
        self.bytes.clear();
        Ok(())
    }
}

/// What [`Capture::labelled`] gives.
pub struct Labelled<'a>(&'a Capture);

impl fmt::Display for Labelled<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(capture) = self;
        let style = Without { is_left_out: Entry::is_cell_or_element, style: AsPrinted };
        capture.write_labelled(LabelStyle::Line, &style, out)?;
        for tile in capture.tensors() {
            write!(out, "{}{tile}", capture.launch_label(tile.launch))?;
        }
        out.write_str(&capture.epilogue(false))?;
        capture.explain_blank(out)
    }
}
