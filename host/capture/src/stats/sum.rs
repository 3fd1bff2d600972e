//! An exact sum of floats. Nothing is rounded until the end, so the order of the terms, and how they
//! are shared among threads, cannot change it.

/// The exponents that share a bin. A float then adds at most 84 bits, and a bin holds 2⁴³ of them.
const BIN_BITS: u32 = 32;
/// How often a column is split. That covers 150 bits, and what is left is added a number at a time.
const MOST_SPLITS: usize = 3;
/// The exponent field at which an `f64`'s significand counts ones.
const ONES: u32 = 1075;

/// A fixed-point number in integer bins. Bin `n` counts units of 2 to the power of `32 n - 1075`.
#[derive(Clone, Default)]
pub(super) struct ExactSum {
    /// The number of the first bin. Only those from the lowest to the highest in use are kept.
    first: usize,
    bins: Vec<i128>,
}

/// What a finite float adds to one bin.
struct Term {
    bin: usize,
    units: i128,
}

impl Term {
    #[inline(always)]
    fn of(number: f64) -> Self {
        let bits = number.to_bits();
        let field = (bits >> 52) as u32 & 0x7ff;
        let significand = (bits & ((1 << 52) - 1) | u64::from(field > 0) << 52) as i64;
        let sign = bits as i64 >> 63;
        // Subnormal numbers have the scale of the lowest normal ones.
        Self::new((significand ^ sign) - sign, field.max(1))
    }

    /// So many times the last bit of a float that has this exponent field.
    #[inline(always)]
    fn new(multiple: i64, field: u32) -> Self {
        let units = i128::from(multiple) * i128::from(1i64 << (field % BIN_BITS));
        Self { bin: (field / BIN_BITS) as usize, units }
    }
}

impl ExactSum {
    #[inline]
    fn add_term(&mut self, Term { bin, units }: Term) {
        match self.bins.get_mut(bin.wrapping_sub(self.first)) {
            Some(sum) => *sum += units,
            None if units == 0 => {}
            None => self.add_to_new_bin(Term { bin, units }),
        }
    }

    #[cold]
    fn add_to_new_bin(&mut self, Term { bin, units }: Term) {
        if self.bins.is_empty() {
            self.first = bin;
        }
        while self.first > bin {
            self.bins.insert(0, 0);
            self.first -= 1;
        }
        self.bins.resize(self.bins.len().max(bin - self.first + 1), 0);
        self.bins[bin - self.first] += units;
    }

    /// Adds a finite float.
    #[inline]
    pub fn add(&mut self, number: f64) {
        self.add_term(Term::of(number));
    }

    /// Adds up to 512 finite floats, of which none has a greater magnitude than `largest`.
    ///
    /// Each is split without error into a multiple of one unit, and a rest. The multiples can be summed
    /// as integers, by vector instructions. The rests are split in turn, with a smaller unit.
    #[inline(always)]
    pub fn add_all(&mut self, mut rests: Vec<f64>, largest: f64) {
        // This is the exponent field of a float whose last bit is the unit.
        let mut field = (largest.to_bits() >> 52) as u32 + 3;
        for _ in 0..MOST_SPLITS {
            if !(1..0x7ff).contains(&field) {
                break;
            }
            // Adding this rounds to the unit, and then only the sum's significand differs from its own.
            let shifter = f64::from_bits(u64::from(field) << 52 | 1 << 51);
            let mut multiples = 0;
            let mut is_whole = true;
            for rest in &mut rests {
                let shifted = *rest + shifter;
                multiples += shifted.to_bits() as i64 - shifter.to_bits() as i64;
                *rest -= shifted - shifter;
                is_whole &= *rest == 0.0;
            }
            self.add_term(Term::new(multiples, field));
            if is_whole {
                return;
            }
            field = field.saturating_sub(50);
        }
        rests.into_iter().for_each(|rest| self.add(rest));
    }

    /// Adds an `i64`, or a sum of them.
    #[inline]
    pub fn add_integer(&mut self, integer: i128) {
        let bin = (ONES / BIN_BITS) as usize;
        self.add_term(Term { bin, units: integer << (ONES % BIN_BITS) });
    }

    pub fn absorb(&mut self, other: &Self) {
        for (bin, &units) in (other.first..).zip(&other.bins) {
            self.add_term(Term { bin, units });
        }
    }

    /// The sum, rounded once, and then divided. It does not overflow unless the quotient does.
    pub fn divided_by(&self, count: u64) -> f64 {
        let (sign, digits) = match self.digits(1) {
            Some(digits) => (1.0, digits),
            None => (-1.0, self.digits(-1).expect("the sum is negative")),
        };
        let Some(highest) = digits.iter().rposition(|&digit| digit != 0) else { return 0.0 };
        // Three digits have more bits than an `f64`. Those below only break a tie.
        let lowest = highest.saturating_sub(2);
        let leading = digits[lowest..=highest].iter().rev();
        let leading = leading.fold(0, |high, &digit| high << BIN_BITS | u128::from(digit));
        let has_more = digits[..lowest].iter().any(|&digit| digit != 0);
        let quotient = (leading | u128::from(has_more)) as f64 / count as f64;
        // The scale may be beyond an `f64`'s range, so it is applied in two halves.
        let exponent = (self.first + lowest) as i32 * BIN_BITS as i32 - ONES as i32;
        let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
        sign * quotient * power(exponent / 2) * power(exponent - exponent / 2)
    }

    /// The sum times `sign` in digits of 32 bits, from the first bin up. `None` if that is negative.
    fn digits(&self, sign: i128) -> Option<Vec<u32>> {
        let mut carry = 0;
        let digits = self.bins.iter().chain(&[0; 4]).map(|&units| {
            let sum = carry + sign * units;
            carry = sum >> BIN_BITS;
            sum as u32
        });
        let digits = digits.collect();
        (carry == 0).then_some(digits)
    }
}

#[cfg(test)]
mod tests {
    use super::ExactSum;

    fn mean(numbers: &[f64], count: u64) -> f64 {
        let mut one_by_one = ExactSum::default();
        for &number in numbers.iter().rev() {
            one_by_one.add(number);
        }
        let mut at_once = ExactSum::default();
        at_once.add_all(
            numbers.to_vec(),
            numbers.iter().map(|number| number.abs()).fold(0.0, f64::max),
        );
        assert_eq!(at_once.divided_by(count), one_by_one.divided_by(count));
        at_once.divided_by(count)
    }

    #[test]
    fn a_column_of_any_spread_cancels_exactly_against_its_own_numbers() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..3000 {
            let highest =
                random.choice([1, 60, 1023, 2043, 2046, random.clone().u64(..2047)]).unwrap();
            let lowest = highest.saturating_sub(random.choice([0, 20, 60, 120, 2046]).unwrap());
            let significand = random.choice([0, 0xfffffe << 28, (1 << 52) - 1]).unwrap();
            let signs = random.choice([0..=0, 0..=1, 1..=1]).unwrap();
            let is_extreme = random.u8(..8) == 0;
            let count = random.choice([1, 13, 512]).unwrap();
            let number = |_| {
                let fraction = if is_extreme { u64::MAX } else { random.u64(..) } & significand;
                let head = random.u64(signs.clone()) << 11 | random.u64(lowest..=highest);
                f64::from_bits(head << 52 | fraction)
            };
            let numbers: Vec<_> = (0..count).map(number).collect();
            let mut sum = ExactSum::default();
            sum.add_all(
                numbers.clone(),
                numbers.iter().map(|number| number.abs()).fold(0.0, f64::max),
            );
            numbers.iter().for_each(|number| sum.add(-number));
            assert_eq!(sum.divided_by(1), 0.0, "{numbers:?}");
        }
    }

    #[test]
    fn two_floats_sum_as_the_hardware_does_whatever_cancels_around_them() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let a = f64::from_bits(random.u64(..));
            let b = f64::from_bits(a.to_bits() ^ random.u64(..) >> random.u32(..64));
            let b = if random.bool() { b } else { -b };
            let noise = f64::from_bits(random.u64(..));
            if (a + b).is_finite() && noise.is_finite() {
                assert_eq!(mean(&[noise, a, b, -noise], 1), a + b, "{a:e} + {b:e}");
            }
        }
    }

    #[test]
    fn the_ends_of_the_range_have_their_means() {
        for number in [f64::MAX, f64::MIN, 5e-324, -5e-324, f64::MIN_POSITIVE, 0.0] {
            assert_eq!(mean(&[number; 1024], 1024), number);
        }
        // The smallest term breaks the tie.
        assert_eq!(mean(&[1.0, f64::EPSILON / 2.0, 5e-324], 1), 1.0 + f64::EPSILON);
    }
}
