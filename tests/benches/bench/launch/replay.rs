//! `replay/*`: the host's share of a CUDA launch, with no GPU. Frames such as warps leave in the ring
//! are copied out, sorted, stored and written to a file. The peer only writes the same text.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use gpu_printf_capture::internal::{Batch, Ledger};
use gpu_printf_capture::{Field, Filter, Keep, Kind, Recording, Scalar, Shape, Site};
use gpu_printf_spec::wire::{Header, WARP};

use super::{BLOCK, to_file};
use crate::harness::{Case, Outcome};

/// How many blocks run at once on a large GPU. Their frames arrive in any order.
const RESIDENT_BLOCKS: usize = 1024;

/// The first `lanes` lanes of each of a block's first `warps` warps print.
pub fn compare(case: &mut Case, lines: usize, warps: u32, lanes: u32) -> Result<Outcome> {
    let blocks = case.size(lines, 100_000) as u32 / (warps * lanes);
    let mut text = String::new();
    let mut frames = Vec::new();
    for warp in 0..blocks * warps {
        let block = warp / warps;
        let first_thread = warp % warps * WARP;
        let indices: Vec<u32> = (block * BLOCK + first_thread..).take(lanes as usize).collect();
        let values: Vec<f32> = indices.iter().map(|_| (case.random.f32() - 0.5) * 2000.0).collect();
        for (i, x) in indices.iter().zip(&values) {
            writeln!(text, "x[{i}] = {x:.6}")?;
        }
        frames.push(frame(block, first_thread, &indices, &values));
    }
    for resident in frames.chunks_mut(RESIDENT_BLOCKS * warps as usize) {
        case.random.shuffle(resident);
    }
    let ring = frames.concat();
    let frame_size = frames[0].len();

    let ours = || to_file(|file| Ok(drain(&ring, frame_size)?.write_text(file)?));
    let peer = || to_file(|mut file| Ok(file.write_all(text.as_bytes())?));
    case.compare((blocks * warps * lanes) as usize, "line", "writing the text", ours, peer)
}

fn frame(block: u32, first_thread: u32, indices: &[u32], values: &[f32]) -> Vec<u8> {
    let header = Header {
        site: 0,
        words: 2,
        lanes: u32::MAX >> (WARP - indices.len() as u32),
        launch: 0,
        block: [block, 0, 0],
        first_thread: first_thread as u16,
        block_size: [BLOCK as u16, 1],
        replay: 0,
    };
    let stamp = [0; 8];
    let mut bytes = [&stamp, header.pack().map(u64::to_le_bytes).as_flattened()].concat();
    bytes.extend(indices.iter().flat_map(|index| index.to_le_bytes()));
    bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    bytes
}

fn drain(ring: &[u8], frame_size: usize) -> Result<gpu_printf_capture::Capture> {
    let recording = Recording::new(Recording::DEFAULT_BUDGET, Keep::All);
    let field = |name: &str, scalar| Field { name: name.into(), shape: Shape::Scalar(scalar) };
    let fields = vec![field("i", Scalar::U32), field("x", Scalar::F32)];
    recording.add_site(Site::unplaced(Kind::Printf, "x[%u] = %f\n".into(), fields))?;
    let mut batches = ring.chunks(Batch::SIZE / frame_size * frame_size);
    let fill =
        |batch: &mut Batch| batches.next().map(|frames| batch.frames.extend(frames)).is_some();
    recording.add_all(fill, drop);
    Ok(recording.restart()?.into_capture(&Ledger::default(), &Filter::default()))
}
