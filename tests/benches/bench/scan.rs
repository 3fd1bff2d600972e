//! Text back into values, beside glibc's `sscanf`.
//!
//! The peer has it easier than we do: it is told each line's format, and each line ends in a NUL
//! of its own, so that `sscanf` does not measure the rest of the log.

use std::ffi::{CStr, CString};

use anyhow::Result;
use gpu_printf_spec::render::Text;
use gpu_printf_spec::scan::{Event, Scanner};

use crate::harness::{Bench, Case, Outcome, timed};
use crate::render::workload::{self, FORMATS, WORKLOADS, Workload};

pub fn cases(bench: &mut Bench) {
    for workload in WORKLOADS {
        bench.case(&format!("scan/{}", workload.name), |case| compare(case, workload));
    }
}

fn compare(case: &mut Case, workload: &Workload) -> Result<Outcome> {
    let input = workload.generate(case)?;
    let log =
        crate::render::ours(&input.plans, &input.payloads, &input.records(), &mut Text::new())?
            .output;
    let lines = log
        .split_inclusive(|&byte| byte == b'\n')
        .map(CString::new)
        .collect::<Result<Vec<_>, _>>()?;
    let mut scanner = Scanner::new(workload.sources.iter().map(|source| FORMATS[source.format]))?;
    let mut our_values = Vec::new();
    let mut peer_values = Vec::new();
    let ours = || {
        our_values.clear();
        let mut on_event = |event: Event| {
            if let Event::Match { payload, .. } = event {
                our_values.extend_from_slice(payload);
            }
        };
        let sample = timed(|| {
            scanner.feed(&log, &mut on_event);
            scanner.finish(&mut on_event);
        });
        Ok(sample.with_output(our_values.clone()))
    };
    let peer = || {
        peer_values.clear();
        let sample = timed(|| {
            for (line, row) in lines.iter().zip(&input.rows) {
                sscanf(row.format, line, &mut peer_values);
            }
        });
        Ok(sample.with_output(peer_values.clone()))
    };
    case.compare(lines.len(), "line", "sscanf", ours, peer)
}

/// Appends a line's values in the scanner's layout.
fn sscanf(format: usize, line: &CStr, out: &mut Vec<u8>) {
    macro_rules! read {
        ($format:literal, $($value:ident: $type:ty),*) => {{
            $(let mut $value = <$type>::default();)*
            // SAFETY: both strings end in NUL, and each pointer has the type of its conversion.
            unsafe { libc::sscanf(line.as_ptr(), $format.as_ptr(), $(&raw mut $value),*) };
            ($($value),*)
        }};
    }
    macro_rules! numbers {
        ($format:literal, $($value:ident: $type:ty),*) => {{
            let ($($value),*) = read!($format, $($value: $type),*);
            $(out.extend_from_slice(&$value.to_le_bytes());)*
        }};
    }
    match format {
        workload::INTEGERS => numbers!(c"%d %u %lld %x", a: i32, b: u32, c: i64, d: u32),
        workload::COUNTERS => numbers!(c"%d %d %d", a: i32, b: i32, c: i32),
        workload::FLOATS => numbers!(c"%lf %lf %le", x: f64, y: f64, z: f64),
        workload::ROUND_TRIP => numbers!(c"%lg %lg", x: f64, y: f64),
        _ => {
            let (block, thread, name, value) = read!(c"block %d thread %d: %31s = %lf", block: i32, thread: i32, name: [u8; 32], value: f64);
            let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes();
            out.extend_from_slice(
                [block, thread, name.len() as i32].map(i32::to_le_bytes).as_flattened(),
            );
            out.extend_from_slice(name);
            out.extend_from_slice(&value.to_le_bytes());
        }
    }
}
