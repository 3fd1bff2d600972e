//! Chooses vector instructions at run time.

/// Runs `work` as it was compiled for the widest vectors that this processor has. Only what is
/// inlined into it gets those, so the closure and all that its loops call are `#[inline(always)]`.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+lzcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt",
))]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    work()
}
