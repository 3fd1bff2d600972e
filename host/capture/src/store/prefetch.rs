//! Asks for bytes before they are read, so that their lines of the cache come all at once.

const LINE: usize = 64;

#[inline(always)]
pub(super) fn prefetch(bytes: &[u8]) {
    bytes.iter().step_by(LINE).chain(bytes.last()).for_each(prefetch_line);
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch_line(byte: &u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is harmless, and every x86-64 has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(byte).cast());
    }
}
