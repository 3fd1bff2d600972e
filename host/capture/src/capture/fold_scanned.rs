//! Folds lines that were read from text, which may have a block, a thread, both or neither.
//!
//! A vendor prints in no order, and a log does not tell its launches apart. So equal lines of a block
//! are joined wherever they stand, and counted: `block 0 threads 0-31: 3 times: n=4`.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use gpu_printf_spec::c::{self, Piece};
use gpu_printf_spec::render::{Plan, Text};
use gpu_printf_spec::scan::argument_bytes;
use hashbrown::HashMap;

use super::lines::LineBuffer;
use super::record::Index;
use super::{AsPrinted, Capture, Ranges, Record, Style};
use crate::store::Entry;
use crate::{Site, Value};

/// A block with more different lines than this is folded in parts, to bound the memory.
const MOST_LINES: usize = 1 << 18;

/// What stands for an argument that is a coordinate, in the order of [`coordinates`].
const PLACEHOLDERS: [&str; 6] =
    ["{block}", "{block.y}", "{block.z}", "{thread}", "{thread.y}", "{thread.z}"];

fn coordinates(record: &Record) -> [Option<u32>; 6] {
    let thread = record.thread();
    let both = [
        thread.and_then(|thread| thread.known_block()),
        thread.and_then(|thread| thread.known_index()),
    ];
    std::array::from_fn(|index| Some(both[index / 3]?[index % 3]))
}

/// Renders records with a placeholder for each argument that only repeats their place. Lines that
/// print their thread could otherwise never be folded.
pub(super) struct Placeholders {
    /// By site.
    masks: Vec<Option<Mask>>,
}

struct Mask {
    /// The site's format with the placeholders in it, and without their arguments.
    plan: Plan,
    /// By argument.
    is_kept: Vec<bool>,
}

/// What is known of one argument of a site. Each bit stands for one of the [`coordinates`].
#[derive(Clone, Copy)]
struct Likeness {
    /// The coordinates that it has equalled in every record.
    equals: u8,
    is_always_zero: bool,
}

impl Placeholders {
    pub fn new(capture: &Capture) -> Self {
        let unseen = Likeness { equals: u8::MAX, is_always_zero: true };
        let mut sites: Vec<_> =
            capture.sites().map(|site| vec![unseen; site.arguments.len()]).collect();
        let records = capture.sites().any(|site| site.is_scanned).then(|| capture.records());
        for record in records.into_iter().flatten().filter(|record| record.site().is_scanned) {
            let arguments = &mut sites[record.site_number()];
            if arguments.iter().all(|argument| argument.equals == 0) {
                continue;
            }
            let coordinates = coordinates(&record);
            let values = record.values().unwrap_or_default();
            for (index, argument) in arguments.iter_mut().enumerate() {
                let value = values.get(index).and_then(Value::as_int::<u32>);
                let equal = (0..6).filter(|&bit| value.is_some() && value == coordinates[bit]);
                argument.equals &= equal.fold(0, |bits, bit| bits | 1 << bit);
                argument.is_always_zero &= value == Some(0);
            }
        }
        Self {
            masks: capture
                .sites()
                .zip(&sites)
                .map(|(site, arguments)| Mask::new(site, arguments))
                .collect(),
        }
    }
}

impl Style for Placeholders {
    fn plan<'a>(&'a self, number: usize, entry: &'a Entry) -> Option<&'a Plan> {
        AsPrinted.plan(number, entry).filter(|_| self.masks[number].is_none())
    }

    fn render(&self, record: &Record, out: &mut Text) {
        let Some(Mask { plan, is_kept }) = &self.masks[record.site_number()] else {
            return record.render(false, out);
        };
        let arguments = argument_bytes(&record.site().arguments, record.payload()).zip(is_kept);
        let kept: Vec<_> =
            arguments.filter_map(|(bytes, is_kept)| is_kept.then_some(bytes)).collect();
        if plan.render(&kept.concat(), out).is_err() {
            record.render(false, out);
        }
    }
}

impl Mask {
    fn new(site: &Site, arguments: &[Likeness]) -> Option<Self> {
        let placeholder = |argument: &Likeness| {
            PLACEHOLDERS
                .get(argument.equals.trailing_zeros() as usize)
                .filter(|_| !argument.is_always_zero)
        };
        arguments.iter().find_map(placeholder)?;
        let mut format = String::new();
        let mut is_kept = Vec::new();
        let mut done = 0;
        for piece in c::parse(&site.format).ok()? {
            let Piece::Specifier(specifier) = piece else { continue };
            let stars = specifier.stars();
            let placeholder = placeholder(arguments.get(is_kept.len() + stars)?);
            is_kept.extend(std::iter::repeat_n(placeholder.is_none(), stars + 1));
            if let Some(placeholder) = placeholder {
                format.extend([&site.format[done..specifier.span.start], placeholder]);
                done = specifier.span.end;
            }
        }
        format += &site.format[done..];
        let kept = site.arguments.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
        let arguments = kept.map(|(argument, _)| argument.clone()).collect();
        let plan = Plan::new(&Site { format, arguments, ..site.clone() }).ok()?;
        Some(Self { plan, is_kept })
    }
}

/// Threads that printed a text equally often, and that differ only in x.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    /// Their z and y, if they are known.
    position: Option<[u32; 2]>,
    times: u64,
}

/// One text of a block, and who printed it.
#[derive(Default, PartialEq)]
struct Line {
    /// How many other texts appeared before it.
    order: usize,
    rows: BTreeMap<Row, Ranges>,
    /// The thread that printed it last, and how often that has so far.
    thread: Option<[u32; 3]>,
    times: u64,
}

impl Line {
    fn end_thread(&mut self) {
        if let times @ 1.. = std::mem::take(&mut self.times) {
            let position = self.thread.map(|[_, y, z]| [z, y]);
            let threads = self.rows.entry(Row { position, times }).or_default();
            if let Some([x, ..]) = self.thread.take() {
                threads.push(x);
            }
        }
    }
}

/// The lines of blocks that follow each other along x, or of a launch's records with no block.
#[derive(Default)]
struct Blocks {
    launch: u32,
    first: Option<[u32; 3]>,
    last: Option<[u32; 3]>,
    lines: HashMap<Vec<u8>, Line>,
}

/// The block that is being read, and the run of like blocks before it.
#[derive(Default)]
pub(super) struct ScannedFolder {
    run: Blocks,
    block: Blocks,
}

impl ScannedFolder {
    pub fn add(
        &mut self,
        capture: &Capture,
        record: &Record,
        text: &[u8],
        out: &mut LineBuffer<impl Write>,
    ) -> fmt::Result {
        let block = record.thread().and_then(|thread| thread.known_block());
        let is_same = self.block.launch == record.launch() && self.block.first == block;
        if !is_same || self.block.lines.len() >= MOST_LINES {
            self.end_block(capture, out)?;
            self.block =
                Blocks { launch: record.launch(), first: block, last: block, ..Blocks::default() };
        }
        let order = self.block.lines.len();
        let line =
            self.block.lines.entry_ref(text).or_insert_with(|| Line { order, ..Line::default() });
        let thread = record.thread().and_then(|thread| thread.known_index());
        if line.thread != thread {
            line.end_thread();
            line.thread = thread;
        }
        line.times += 1;
        Ok(())
    }

    /// Writes all that it holds.
    #[inline]
    pub fn flush(&mut self, capture: &Capture, out: &mut LineBuffer<impl Write>) -> fmt::Result {
        if self.block.lines.is_empty() {
            return Ok(());
        }
        self.end_block(capture, out)?;
        std::mem::take(&mut self.run).write(capture, out)
    }

    /// Joins the block to the run, or writes the run and makes the block the next.
    fn end_block(&mut self, capture: &Capture, out: &mut LineBuffer<impl Write>) -> fmt::Result {
        let mut block = std::mem::take(&mut self.block);
        for line in block.lines.values_mut() {
            line.end_thread();
        }
        let next = self.run.last.map(|[x, y, z]| [x.wrapping_add(1), y, z]);
        let follows = block.launch == self.run.launch && next.is_some() && block.first == next;
        if follows && block.lines == self.run.lines {
            self.run.last = block.first;
            return Ok(());
        }
        std::mem::replace(&mut self.run, block).write(capture, out)
    }
}

impl Blocks {
    fn write(self, capture: &Capture, out: &mut LineBuffer<impl Write>) -> fmt::Result {
        let mut blocks = capture.launch_label(self.launch).to_string();
        match self.first.zip(self.last) {
            Some((first, last)) if first == last => write!(blocks, "block {} ", Index(first))?,
            Some((first, last)) => write!(blocks, "blocks {}-{} ", Index(first), Index(last))?,
            None => {}
        }
        let mut lines: Vec<_> = self.lines.into_iter().collect();
        lines.sort_unstable_by_key(|(_, line)| line.order);
        for (text, line) in lines {
            for (Row { position, times }, threads) in line.rows {
                let mut label = match position {
                    None => blocks.trim_end().to_owned(),
                    Some([0, 0]) => format!("{blocks}{threads}"),
                    Some([0, y]) => format!("{blocks}{threads} at y {y}"),
                    Some([z, y]) => format!("{blocks}{threads} at y {y}, z {z}"),
                };
                if !label.is_empty() {
                    label += ": ";
                }
                if times > 1 {
                    write!(label, "{times} times: ")?;
                }
                out.push([label.as_bytes(), &text])?;
            }
        }
        Ok(())
    }
}
