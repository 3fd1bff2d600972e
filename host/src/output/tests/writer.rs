//! One thread of a kernel, which can also do to the ring what a fault would.

use std::time::Duration;

use gpu_printf::__private::{Place, Primitives};
use gpu_printf::Format;
use gpu_printf_spec::wire::{Settings, gate};

use super::{ASSERTION, setting, write, write_through};
use crate::output::{Output, Session};

/// A payload for which the ring is too small.
pub const TOO_LARGE: &[u64] = &[0; 600];

pub struct Writer<'a> {
    /// If there is one, the writer drains it while it waits for room.
    session: Option<&'a Session>,
    pub settings: Settings,
    /// Its index in a grid whose blocks have 32 threads.
    thread: u32,
}

// SAFETY: the settings are an output's.
unsafe impl Primitives for Writer<'_> {
    unsafe fn setting(&self, offset: usize) -> u64 {
        setting(&self.settings, offset)
    }

    fn pause(&self) {
        if let Some(session) = self.session {
            session.try_drain(0);
        }
        std::thread::sleep(Duration::from_micros(50));
    }

    fn place(&self) -> Place {
        Place {
            thread: [self.thread % 32, 0, 0],
            block: [self.thread / 32, 0, 0],
            block_size: [32, 1, 1],
            grid_size: [100, 1, 1],
        }
    }
}

impl<'a> Writer<'a> {
    pub fn new(output: &'a Output) -> Self {
        Self { session: Some(output.session()), ..Self::alone(output.settings(0)) }
    }

    /// A writer that does not drain the ring. The output that the settings came from must outlive
    /// it.
    pub fn alone(settings: Settings) -> Self {
        Self { session: None, settings, thread: 0 }
    }

    pub fn print(&self, site: u32, argument: impl Format) {
        // SAFETY: the tests name only the output's sites.
        unsafe { write(self, site, &argument) }
    }

    pub fn print_or_drop(&self, site: u32, argument: impl Format) {
        // SAFETY: the tests name only the output's sites.
        unsafe { write_through(self, site, gate::OPEN | gate::DROPS, &argument) }
    }

    pub fn print_capped(&self, number: u32) {
        // SAFETY: the site is the output's.
        unsafe { write_through(self, 0, gate::OPEN | gate::CAPPED, &number) }
    }

    pub fn in_thread(&self, thread: u32) -> Self {
        Self { thread, ..*self }
    }

    pub fn fail_in(&self, thread: u32, values: &[u64]) {
        self.in_thread(thread).print(ASSERTION, values);
    }

    /// Reserves room, and gives its position.
    pub fn reserve(&self, bytes: impl Into<u64>) -> u64 {
        // SAFETY: the reserve counter is the first field of the device's state.
        unsafe { self.fetch_add(self.settings.device, bytes.into()) }
    }

    pub fn position(&self) -> u64 {
        self.reserve(0u32)
    }

    pub fn overwrite(&self, position: u64, word: u64) {
        // SAFETY: the address is in the ring.
        unsafe { self.put_u64(self.settings.frames + position % self.settings.capacity, word) }
    }
}
