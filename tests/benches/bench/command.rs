//! The `gpu-printf` command and the snapshot assertion, from start to end, at several sizes.
//!
//! `GPU_PRINTF_BENCH_LARGE=1` adds 100 million records and the peak memory, which takes minutes and
//! many gigabytes of temporary files.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use gpu_printf::{gpu_cell, gpu_printf, kernel, math, thread};
use gpu_printf_host::{Backend, Capture, Device, Grid, Kernels, Rules, assert_capture_snapshot};
use tempfile::TempDir;

use crate::harness::{Bench, Case, Outcome, Sample, timed};

/// With this variable set, this program only launches a kernel that prints that many records. The
/// `run` benchmark runs it in that way.
const RECORDS: &str = "GPU_PRINTF_BENCH_RECORDS";

/// Each benchmark's name and command line. The words in capitals are replaced:
///
/// - `A` and `B` are captures whose floats differ by one ULP.
/// - `C` is a capture whose threads are interleaved throughout, as on a GPU, which is the hardest
///   case for sorting.
/// - `TILE` is a capture of one tile of `gpu_cell!`.
/// - `SELF` is this program.
/// - `LOG` is the text of `A`, and `FORMAT` is the format that printed it.
const COMMANDS: &[(&str, &str)] = &[
    ("launch", "SELF"),
    ("save", "SELF"),
    ("run", "run -- SELF"),
    ("show", "show A"),
    ("show-interleaved", "show C"),
    ("show-plain", "show A --plain"),
    ("show-fold", "show A --fold"),
    ("show-bits", "show A --bits"),
    ("show-where", "show A --where x>0.99&&round==3"),
    ("stats", "stats A"),
    ("diff-same", "diff A A"),
    ("diff-ulp", "diff A B --ulp 1"),
    ("export-jsonl", "export A --to jsonl"),
    ("export-csv", "export A --to csv"),
    ("export-npy", "export A --to npy"),
    ("export-parquet", "export A --to parquet"),
    ("report", "report A -o -"),
    ("scan", "scan LOG --format FORMAT -o -"),
];

#[kernel]
fn sweep(nudge: u32) {
    let i = thread::global_index() as u32;
    for round in 0..10u32 {
        let x = (i.wrapping_mul(0x9e37_79b9).wrapping_add(round << 27) >> 8) as f32 / 16_777_216.0;
        let y = f32::from_bits(math::sqrt(x).to_bits() + nudge);
        gpu_printf!("%u %u: sqrt(%f) = %f\n", i, round, x, y);
    }
}

#[kernel]
fn turns(rounds: u32) {
    for round in 0..rounds {
        gpu_printf!("%u %u: %f %f\n", thread::index().x, round, round as f32, 0.5f32);
        thread::barrier();
    }
}

/// Each block prints one row of a square tile.
#[kernel]
fn cells(side: u32) {
    let i = thread::global_index();
    let side = side as usize;
    gpu_cell!(i as f32, [i / side, i % side], [side, side], "tile");
}

const TURNS: u32 = 2;
const CELLS: u32 = 3;

/// Runs `sweep`, which adds `nudge` ULP to its results. The values [`TURNS`] and [`CELLS`] run those
/// kernels instead.
pub fn capture(records: usize, nudge: u32) -> Result<Capture> {
    let mut module = Device::open(Backend::Cpu)?.load(&Kernels::CPU_ONLY)?;
    if nudge == TURNS {
        return Ok(module.launch::<turns>(Grid::new(2, 500), (records as u32 / 1000,))?);
    }
    if nudge == CELLS {
        let side = records.isqrt() as u32;
        return Ok(module.launch::<cells>(Grid::new(side, side), (side,))?);
    }
    Ok(module.launch::<sweep>(Grid::new(records as u32 / 1000, 100), (nudge,))?)
}

/// Does not return if this program was started only to print.
pub fn serve() {
    if let Ok(job) = env::var(RECORDS) {
        let (records, nudge) = job.split_once('+').unwrap_or((&job, "0"));
        capture(records.parse().unwrap(), nudge.parse().unwrap()).unwrap();
        std::process::exit(0);
    }
}

pub fn cases(bench: &mut Bench) {
    bench.case("command/show-cells/1M/memory", |_| cells_memory());
    bench.case("command/plain-to-file/10M", plain_to_file);
    let mut sizes = vec![("1k", 1000), ("1M", 1_000_000), ("10M", 10_000_000)];
    let is_large = env::var_os("GPU_PRINTF_BENCH_LARGE").is_some();
    sizes.extend(is_large.then_some(("100M", 100_000_000)));
    for &(size, records) in &sizes {
        let folder = OnceCell::new();
        for (name, line) in COMMANDS {
            let mut peak = None;
            bench.case(&format!("command/{name}/{size}"), |case| {
                let records = case.size(records, records.min(100_000));
                let Some(program) = env::var_os("GPU_PRINTF_COMMAND") else {
                    return Ok(Outcome::Skipped("`cargo xtask bench` builds the command".into()));
                };
                let folder = folder.get_or_init(TempDir::new).as_ref().ok().context("no folder")?;
                case.rounds = case.rounds.min(30_000_000 / records);
                case.measure(records, "record", || {
                    let sample =
                        run(command(program.as_ref(), name, line, records, folder.path())?)?;
                    peak = peak.max(Some(sample.output));
                    Ok(sample)
                })
            });
            if let Some(kibibytes) = peak.filter(|_| is_large) {
                let ours = kibibytes as f64 / 1024.0;
                let name = format!("command/{name}/{size}/memory");
                bench.case(&name, |_| Ok(Outcome::Measured { ours, unit: "MiB".into() }));
            }
        }
    }
    // These come last because they use much memory, and a child process's peak includes its
    // parent's.
    for &(size, records) in &sizes[..3] {
        bench.case(&format!("snapshot/text/{size}"), |case| snapshot(case, records, None));
        bench.case(&format!("snapshot/ulp/{size}"), |case| snapshot(case, records, Some(1)));
    }
}

/// `show --plain` into a file, beside copying that text from another file.
fn plain_to_file(case: &mut Case) -> Result<Outcome> {
    let Some(program) = env::var_os("GPU_PRINTF_COMMAND") else {
        return Ok(Outcome::Skipped("`cargo xtask bench` builds the command".into()));
    };
    let records = case.size(10_000_000, 100_000);
    let folder = TempDir::new()?;
    let to_file = |mut command: Command| {
        let file = tempfile::tempfile()?;
        command.stdout(file.try_clone()?);
        let sample = timed(|| command.status()).transpose()?;
        ensure!(sample.output.success(), "{command:?} failed");
        Ok(sample.with_output(file.metadata()?.len()))
    };
    let command = |program: &Path, line| command(program, "show", line, records, folder.path());
    let ours = || to_file(command(program.as_ref(), "show A --plain")?);
    // Making this command writes the text, if that has not been done.
    command(program.as_ref(), "LOG")?;
    let peer = || to_file(command("cat".as_ref(), "LOG")?);
    case.compare(records, "record", "cat", ours, peer)
}

/// The peak memory of showing a tile of a million cells.
fn cells_memory() -> Result<Outcome> {
    let Some(program) = env::var_os("GPU_PRINTF_COMMAND") else {
        return Ok(Outcome::Skipped("`cargo xtask bench` builds the command".into()));
    };
    let folder = TempDir::new()?;
    let show = || command(program.as_ref(), "show", "show TILE", 1_000_000, folder.path());
    let kibibytes = run(show()?)?.output;
    let heading = b"tile (1000 x 1000; the first 128 x 128 follow):\n";
    ensure!(show()?.output()?.stdout.starts_with(heading), "the tile is not whole");
    Ok(Outcome::Measured { ours: kibibytes as f64 / 1024.0, unit: "MiB".into() })
}

fn command(
    program: &Path,
    name: &str,
    line: &str,
    records: usize,
    folder: &Path,
) -> Result<Command> {
    let own = env::current_exe()?;
    let saved = |name: &str, nudge: u32| {
        let path = folder.join(name);
        let mut command = Command::new(&own);
        if !path.exists() {
            command.env(RECORDS, format!("{records}+{nudge}")).env("GPU_PRINTF_SAVE", &path);
            run(command)?;
        }
        anyhow::Ok(path)
    };
    let log = || {
        let path = folder.join("a.log");
        if !path.exists() {
            let mut show = Command::new(program);
            show.arg("show").arg(saved("a.gpf", 0)?).arg("--plain");
            ensure!(show.stdout(fs::File::create(&path)?).status()?.success(), "{show:?} failed");
        }
        Ok(path)
    };
    let words = line.split(' ').map(|word| match word {
        "A" => saved("a.gpf", 0),
        "B" => saved("b.gpf", 1),
        "C" => saved("c.gpf", TURNS),
        "TILE" => saved("tile.gpf", CELLS),
        "SELF" => Ok(own.clone()),
        "LOG" => log(),
        "FORMAT" => Ok("%u %u: sqrt(%f) = %f".into()),
        _ => Ok(word.into()),
    });
    let words = words.collect::<Result<Vec<PathBuf>>>()?;
    let mut command = Command::new(if line == "SELF" { &own } else { program });
    command.args(words).env(RECORDS, records.to_string());
    if name == "scan" {
        // It always says that a log may be incomplete.
        command.stderr(Stdio::null());
    } else if name == "save" {
        fs::write(folder.join("a.gpf"), "")?;
        command.env("GPU_PRINTF_SAVE", folder.join("a.gpf"));
    }
    Ok(command)
}

/// The time and the peak memory in KiB of a command, whose output is thrown away.
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
fn run(mut command: Command) -> Result<Sample<i64>> {
    let start = Instant::now();
    let mut status = 0;
    let child = command.stdout(Stdio::null()).spawn().expect("the command starts");
    // SAFETY: the usage is plain numbers, and nothing else waits for the child.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        ensure!(libc::wait4(child.id() as i32, &mut status, 0, &mut usage) > 0, "cannot wait");
        usage
    };
    ensure!(status == 0, "{command:?} failed");
    Ok(Sample { elapsed: start.elapsed(), output: usage.ru_maxrss })
}

/// Lets insta do all its work on a snapshot but for comparing it.
struct AcceptAll;

impl insta::Comparator for AcceptAll {
    fn matches(&self, _: &insta::Snapshot, _: &insta::Snapshot) -> bool {
        true
    }

    fn dyn_clone(&self) -> Box<dyn insta::Comparator> {
        Box::new(Self)
    }
}

/// Times the snapshot assertion, beside what insta takes for the finished text if nothing is compared.
/// With a tolerance, every result is one ULP from the stored one.
fn snapshot(case: &mut Case, records: usize, ulp: Option<u64>) -> Result<Outcome> {
    let records = case.size(records, records.min(100_000));
    let folder = TempDir::new()?;
    let rules = match ulp {
        Some(ulp) => Rules::new().ulp(ulp),
        None => Rules::new(),
    };
    let stored = capture(records, 0)?.snapshot_under(&rules).ok().context("records were lost")?;
    fs::write(
        folder.path().join("stored.snap"),
        "---\nsource: command.rs\n---\n".to_owned() + &stored,
    )?;
    let capture = capture(records, ulp.is_some().into())?;
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(folder.path());
    settings.set_prepend_module_to_snapshot(false);
    case.rounds = case.rounds.min(10_000_000 / records);
    let assert = || settings.bind(|| assert_capture_snapshot!("stored", capture, rules = rules));
    let mut accepting = settings.clone();
    accepting.set_comparator(Box::new(AcceptAll));
    let peer = || accepting.bind(|| insta::assert_snapshot!("stored", stored.trim_end()));
    case.compare(
        records,
        "record",
        "insta's reading and copying",
        || Ok(timed(assert)),
        || Ok(timed(peer)),
    )
}
