//! The wide benchmark: hundreds of formats, drawn by seed from the whole of both grammars. Each is
//! timed through `Capture::write_text` on one core, beside glibc's `snprintf` or Rust's `write!`.

mod fields;
mod formats;
mod peer;
mod values;

use std::hint::black_box;
use std::io;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use gpu_printf_capture::internal::{Batch, Ledger, Origin};
use gpu_printf_capture::{Capture, Field, Filter, Keep, Kind, Recording, Site};
use gpu_printf_spec::c::{Conversion, Count, Length, Specifier};

use crate::harness::{Bench, Case, Outcome, Part, on_this_thread};
use formats::Format;
use peer::{Buffer, Peer, Peers};
use values::{Argument, BLOCK_SIZE, Values};

/// A kind of specifier that is rare enough for the mean to hide it, and so is also timed alone.
struct Rare {
    name: &'static str,
    is_wanted: fn(&Specifier) -> bool,
}

const RARE: &[Rare] = &[
    Rare {
        name: "high-precision",
        is_wanted: |specifier| matches!(specifier.precision, Some(Count::Fixed(18..))),
    },
    Rare {
        name: "hex-floats",
        is_wanted: |specifier| specifier.conversion.spelling().eq_ignore_ascii_case(&'a'),
    },
    Rare { name: "bytes", is_wanted: |specifier| specifier.length == Some(Length::Char) },
    Rare { name: "characters", is_wanted: |specifier| specifier.conversion == Conversion::Char },
    Rare { name: "strings", is_wanted: |specifier| specifier.conversion == Conversion::Str },
    Rare { name: "pointers", is_wanted: |specifier| specifier.conversion == Conversion::Pointer },
    Rare {
        name: "capital-hex",
        is_wanted: |specifier| specifier.conversion == Conversion::UpperHex,
    },
    Rare {
        name: "zero-padded",
        is_wanted: |specifier| specifier.flags.zero && specifier.conversion.is_signed(),
    },
    Rare { name: "vectors", is_wanted: |specifier| specifier.lanes.is_some() },
    Rare { name: "stars", is_wanted: |specifier| specifier.stars() > 0 },
];

pub fn cases(bench: &mut Bench) {
    bench.case("render/wide/c", |case| compare(case, 300, 1, Format::any_c));
    bench.case("render/wide/rust", |case| compare(case, 200, 1, Format::any_rust));
    bench.case("render/wide/four-in-turn", |case| compare(case, 200, 4, Format::any_c));
    bench.case("render/wide/hundred-in-turn", |case| compare(case, 300, 100, Format::any_c));
    for Rare { name, is_wanted } in RARE {
        bench.case(&format!("render/wide/only/{name}"), |case| {
            compare(case, 20, 1, |random| Format::c_of(random, *is_wanted))
        });
    }
    bench.case("render/wide/only/long-literals", |case| compare(case, 20, 1, Format::wordy_c));
}

/// One print of a kernel.
struct Print<'a> {
    format: &'a Format,
    peer: Peer<'a>,
    values: Values,
}

/// Draws `count` formats, and times them beside their peers. Each kernel has `in_turn` of them.
fn compare(
    case: &mut Case,
    count: usize,
    in_turn: usize,
    draw: impl Fn(&mut Rng) -> Format,
) -> Result<Outcome> {
    let formats: Vec<_> = (0..count).map(|_| draw(&mut case.random)).collect();
    let peers = Peers::compile(&formats)?;
    let mut prints = Vec::new();
    for (index, format) in formats.iter().enumerate() {
        prints.push(Print { format, peer: peers.get(index)?, values: Values::default() });
    }
    let mut buffer = Buffer::new();
    // Within a pool of one thread, that thread does all the work of `write_text`.
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let parts = one_core.install(|| {
        prints
            .chunks_mut(in_turn)
            .map(|kernel| compare_one(case, kernel, &mut buffer))
            .collect::<Result<_>>()
    })?;
    let peer_name = if formats[0].kind == Kind::Printf { "snprintf" } else { "write!" };
    Ok(Outcome::Many { parts, peer_name: peer_name.into(), unit: "ns/record".into() })
}

fn compare_one(case: &mut Case, kernel: &mut [Print], buffer: &mut Buffer) -> Result<Part> {
    let name = format!("{:?}", kernel.iter().map(|print| &*print.format.text).collect::<String>());
    let threads = case.size(40_000, 4_000) / kernel.len();
    let capture = launch(kernel, threads, &mut case.random).with_context(|| name.clone())?;
    let words: Vec<_> =
        kernel.iter_mut().map(|print| std::mem::take(&mut print.values.words)).collect();

    let mut our_text = Vec::new();
    let mut peer_text = Vec::new();
    capture.write_text(&mut our_text)?;
    for thread in 0..threads {
        for (print, words) in kernel.iter().zip(&words) {
            let each = words.len() / threads;
            let words = &words[thread * each..][..each];
            // SAFETY: these are the words of one record of this format.
            unsafe {
                print.peer.render(words, 1, buffer, |text| peer_text.extend_from_slice(text))
            };
        }
    }
    ensure!(our_text == peer_text, "our text and the peer's differ for {name}");

    // Both sides are timed as far as blocks of text that are ready to be written.
    let mut peer = || {
        for (print, words) in kernel.iter().zip(&words) {
            // SAFETY: `launch` drew the words for this format and so many threads.
            unsafe { print.peer.render(words, threads, buffer, |text| _ = black_box(text)) };
        }
    };
    let each = |time: Duration| time.as_secs_f64() * 1e9 / capture.len() as f64;
    let mut part = Part { name, ours: f64::MAX, peer: f64::MAX };
    for _ in 0..case.rounds.min(3) {
        let ours = on_this_thread(|| capture.write_text(Discard)).transpose()?;
        part.ours = part.ours.min(each(ours.elapsed));
        part.peer = part.peer.min(each(on_this_thread(&mut peer).elapsed));
    }
    Ok(part)
}

/// The capture of a launch in which each thread reaches each print once.
fn launch(kernel: &mut [Print], threads: usize, random: &mut Rng) -> Result<Capture> {
    let recording = Recording::new(Recording::DEFAULT_BUDGET, Keep::All);
    for Print { format, .. } in &*kernel {
        let shapes = format.arguments.iter().map(Argument::shape);
        let arguments = shapes.map(|shape| Field { name: String::new(), shape }).collect();
        recording.add_site(Site::unplaced(format.kind, format.text.clone(), arguments))?;
    }
    let mut batch = Batch::default();
    for index in 0..threads as u32 {
        let origin = Origin {
            launch: 0,
            block: [index / BLOCK_SIZE, 0, 0],
            block_size: [BLOCK_SIZE as u16, 1],
            thread: (index % BLOCK_SIZE) as u16,
        };
        for (site, Print { format, values, .. }) in (0..).zip(&mut *kernel) {
            values.payload.clear();
            for argument in &format.arguments {
                argument.draw(index, random, values);
            }
            batch.push(site, &origin, &values.payload);
        }
        if batch.is_full() {
            recording.add(&mut batch);
        }
    }
    recording.add(&mut batch);
    Ok(recording.restart()?.into_capture(&Ledger::default(), &Filter::default()))
}

/// Like `io::Sink`, but the optimiser must take it that the text is read.
struct Discard;

impl io::Write for Discard {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        Ok(black_box(text).len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
