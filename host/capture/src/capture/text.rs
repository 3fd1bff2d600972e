//! A capture as text, rendered on every core.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fmt;
use std::io::{self, Write};

use bstr::{ByteSlice, ByteVec};
use gpu_printf_spec::render::Text;

use super::renderer::Renderer;
use super::source::LabelStyle;
use super::{AsPrinted, Capture, Notice, Record, Without, stored_size};
use crate::parallel::{has_pool, in_order};
use crate::store::{Entry, Merge, Payloads, Sites};

/// The bytes of records that one thread renders at a time.
const TASK_SIZE: usize = 128 << 10;
/// Up to this many records are rendered by the caller alone, since waking the thread pool would
/// take longer.
const FEW_RECORDS: u64 = 20_000;
/// A task pauses when it has this much text, so that wide formats take no more memory than narrow ones.
const TASK_TEXT: usize = 4 << 20;
/// A thread that renders alone writes this much text at a time, which is still in its cache.
const BLOCK_TEXT: usize = 64 << 10;

static TEXT: Without<AsPrinted> = Without { is_left_out: Entry::is_cell, style: AsPrinted };

/// The records that one thread of the pool renders at a time.
struct Task<'a> {
    runs: VecDeque<Payloads<'a>>,
    renderer: Renderer<'a>,
    /// Whether the renderer's text is the last of these runs.
    is_done: bool,
}

impl<'a> Task<'a> {
    fn new(capture: &'a Capture) -> Self {
        Self {
            runs: VecDeque::new(),
            renderer: Renderer::new(&capture.sites, &TEXT),
            is_done: true,
        }
    }

    /// Takes the next records, if there are any.
    fn refill(&mut self, merge: &mut Merge<'a>) -> bool {
        let mut size = 0;
        while let Some(run) =
            (size < TASK_SIZE).then(|| merge.next_payloads(TASK_SIZE - size)).flatten()
        {
            size += run.onward().len() + size_of::<Payloads>();
            self.runs.push_back(run);
        }
        size > 0
    }

    fn render(&mut self) {
        let mut runs = std::iter::from_fn(|| self.runs.pop_front());
        self.is_done = self.renderer.render(&mut runs, TASK_TEXT, drop);
    }
}

impl Capture {
    /// Writes the records' text, then the grids that `gpu_cell!` made, then findings and notices.
    /// It writes in large blocks, so `out` needs no buffer.
    pub fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        self.render(|text| out.write_all(text))?;
        out.flush()
    }

    /// What [`write_text`](Self::write_text) writes, with U+FFFD for bytes that are not UTF-8.
    pub fn text(&self) -> String {
        let mut bytes = Vec::new();
        let Ok(()) = self.render::<Infallible>(|text| {
            bytes.extend_from_slice(text);
            Ok(())
        });
        bytes.into_string_lossy()
    }

    /// Gives `write` all the text, a large number of whole records at a time.
    fn render<E>(&self, mut write: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let mut ends_line = true;
        let mut write_records = |text: &Text| {
            ends_line = text.as_bytes().last().map_or(ends_line, |&last| last == b'\n');
            write(text.as_bytes())
        };
        let is_small = self.len <= FEW_RECORDS && stored_size(self) <= 8 * TASK_SIZE;
        if is_small || !has_pool() || rayon::current_num_threads() == 1 {
            self.render_alone(&mut write_records)?;
        } else {
            self.render_on_pool(&mut write_records)?;
        }
        match self.epilogue(false) {
            epilogue if epilogue.is_empty() => Ok(()),
            epilogue if ends_line => write(epilogue.as_bytes()),
            epilogue => write(format!("\n{epilogue}").as_bytes()),
        }
    }

    fn render_alone<E>(&self, write: &mut dyn FnMut(&Text) -> Result<(), E>) -> Result<(), E> {
        let mut merge = self.runs();
        let mut runs = std::iter::from_fn(|| merge.next_payloads(TASK_SIZE));
        render_runs(Renderer::new(&self.sites, &TEXT), &mut runs, write)
    }

    fn render_on_pool<E>(&self, write: &mut dyn FnMut(&Text) -> Result<(), E>) -> Result<(), E> {
        let mut merge = self.runs();
        in_order(
            || Task::new(self),
            |task| task.refill(&mut merge),
            Task::render,
            |task| {
                write(&task.renderer.text)?;
                while !task.is_done {
                    task.render();
                    write(&task.renderer.text)?;
                }
                Ok(())
            },
        )
    }

    /// What every view shows after the records: the grids of `gpu_cell!`, the findings and the notices.
    pub(crate) fn epilogue(&self, is_stable: bool) -> String {
        let style = LabelStyle::of_lines(is_stable);
        let mut text = String::new();
        self.write_cell_grids(style, &mut text).expect("a string takes any text");
        text + &self.remarks(is_stable, |record, text| record.render(is_stable, text))
    }

    /// The findings, with their records as `render` gives them, and the notices.
    pub(crate) fn remarks(&self, is_stable: bool, render: impl Fn(&Record, &mut Text)) -> String {
        let findings = self.findings().map(|finding| finding.report_by(is_stable, &render));
        let varies = |notice: &Notice| {
            notice.is_about_scanning() || matches!(notice.without_rank(), Notice::Other { .. })
        };
        let notices = self.notices.iter().filter(|notice| !(is_stable && varies(notice)));
        let remarks = findings.chain(notices.map(ToString::to_string));
        remarks.map(|remark| format!("[gpu-printf] {remark}\n")).collect()
    }

    /// Says why there is nothing to show, if that is so.
    pub(super) fn explain_blank(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.why_empty().map_or(Ok(()), |why| writeln!(out, "[gpu-printf] no records: {why}"))
    }
}

/// Writes the text of one packed batch's records.
pub fn batch_text(sites: &Sites, packed: &[u8], mut out: impl Write) -> io::Result<()> {
    let renderer = Renderer::new(sites, &AsPrinted);
    render_runs(renderer, &mut std::iter::once(Payloads::new(packed, 0)), &mut |text| {
        out.write_all(text.as_bytes())
    })
}

fn render_runs<'a, E>(
    mut renderer: Renderer<'a>,
    runs: &mut dyn Iterator<Item = Payloads<'a>>,
    write: &mut dyn FnMut(&Text) -> Result<(), E>,
) -> Result<(), E> {
    while !renderer.render(runs, BLOCK_TEXT, drop) {
        write(&renderer.text)?;
    }
    write(&renderer.text)
}

impl fmt::Display for Capture {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.render(|text| out.write_str(&text.to_str_lossy()))?;
        self.explain_blank(out)
    }
}

#[cfg(test)]
mod tests {
    use crate::recording::{Batch, Ledger};
    use crate::store::Origin;
    use crate::{Capture, Field, Filter, Keep, Kind, Recording, Scalar, Shape, Site};

    /// A capture with streaks and mixtures of 200 sites, short and long strings, and wide gaps
    /// between threads, so that its records' prefixes take every size.
    fn varied(count: usize) -> Capture {
        let mut random = fastrand::Rng::with_seed(1);
        let recording = Recording::new(Recording::DEFAULT_BUDGET, Keep::All);
        for site in 0..200 {
            let shapes = [Shape::Scalar(Scalar::U32), Shape::Str];
            let arguments = shapes.map(|shape| Field { name: "x".into(), shape }).into();
            let kind = if site % 7 == 3 { Kind::Dbg } else { Kind::Print };
            let format = format!("{site} {{0:{}}} {{1}}\n", if site == 5 { 9000 } else { 4 });
            recording.add_site(Site::unplaced(kind, format, arguments)).unwrap();
        }
        let mut batch = Batch::default();
        let mut place = 0;
        let mut site = 0;
        let mut length = 0;
        for _ in 0..count {
            place += if random.u8(..50) == 0 { 200 } else { random.u32(..2) };
            if random.u8(..20) == 0 {
                let sites = if random.bool() { 8 } else { 200 };
                site = random.u16(..sites);
                length = random.choice([0, 1, 2, 3, 30, 600]).unwrap();
            }
            let thread = (place % 1024) as u16;
            let origin =
                Origin { launch: 0, block: [place / 1024, 0, 0], block_size: [1024, 1], thread };
            let mut payload = [place, length].map(u32::to_le_bytes).concat();
            payload.resize(8 + length as usize, b'a');
            batch.push(site, &origin, &payload);
        }
        recording.add(&mut batch);
        recording.restart().unwrap().into_capture(&Ledger::default(), &Filter::default())
    }

    #[test]
    fn a_capture_has_the_text_of_its_records_on_one_thread_or_several() {
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        for count in [0, 1, 64, 65, 3_000, 25_000] {
            let capture = varied(count);
            let expected: String = capture.records().map(|record| record.text()).collect();
            assert!(capture.text() == expected, "{count} records");
            assert!(one_thread.install(|| capture.text()) == expected, "{count} records");
        }
    }
}
