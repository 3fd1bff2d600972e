//! Collects text and operations into a [`Program`]. Literal text is attached to the step that
//! follows it, so that it costs no step of its own.

use super::padding::Padding;
use super::program::{Op, Program, Step};
use super::text::{CHUNK, Literal};
use super::{Mask, PlanError};

/// The most bytes of one plan. Each use of an argument repeats its type, so a small descriptor
/// could otherwise ask for a huge plan.
const MAX_PLAN_SIZE: usize = 1 << 24;

pub(super) struct Builder {
    steps: Vec<Step>,
    /// Literal text that no step has taken yet.
    text: String,
    /// How many more bytes the plan may take, out of [`MAX_PLAN_SIZE`].
    budget: usize,
    /// By argument. It is empty for a plain plan.
    masks: Vec<Option<Mask>>,
    /// Whether any field has been masked.
    pub has_masked: bool,
}

impl Builder {
    pub fn new() -> Self {
        Self::masking(Vec::new())
    }

    pub fn masking(masks: Vec<Option<Mask>>) -> Self {
        let (steps, text) = Default::default();
        Self { steps, text, budget: MAX_PLAN_SIZE, masks, has_masked: false }
    }

    /// The mask that must take the place of this argument's next field, if it has one.
    pub fn mask_of(&mut self, argument: usize) -> Option<Mask> {
        let mask = *self.masks.get(argument)?;
        self.has_masked |= mask.is_some();
        mask
    }

    /// About how many bytes the steps and the text so far take.
    pub fn spent(&self) -> usize {
        MAX_PLAN_SIZE - self.budget
    }

    /// Takes `size` bytes from the budget, and fails if there are not that many left.
    pub fn spend(&mut self, size: usize) -> Result<(), PlanError> {
        self.budget = self.budget.checked_sub(size).ok_or(PlanError::TooLarge)?;
        Ok(())
    }

    pub fn text(&mut self, text: &str) -> Result<(), PlanError> {
        self.text.push_str(text);
        self.spend(text.len())
    }

    pub fn op(&mut self, op: Op, padding: Padding) -> Result<(), PlanError> {
        let prefix = self.take_text();
        self.push(prefix, op, padding);
        self.spend(size_of::<Step>())
    }

    /// Builds a separate program, such as that of an array's element, out of this one's budget.
    pub fn nested(
        &mut self,
        build: impl FnOnce(&mut Self) -> Result<(), PlanError>,
    ) -> Result<Program, PlanError> {
        self.spend(size_of::<Program>())?;
        let mut inner = Self { budget: self.budget, ..Self::new() };
        build(&mut inner)?;
        self.budget = inner.budget;
        Ok(inner.finish())
    }

    pub fn finish(&mut self) -> Program {
        let tail = self.take_text();
        Program { steps: std::mem::take(&mut self.steps).into(), tail }
    }

    fn push(&mut self, prefix: Literal, op: Op, padding: Padding) {
        self.steps.push(Step { prefix, op, padding });
    }

    /// Takes the pending text as the prefix of the next step. Text that is too long for one
    /// [`Literal`] gets a step of its own.
    fn take_text(&mut self) -> Literal {
        let text = std::mem::take(&mut self.text).into_bytes();
        if text.len() <= CHUNK {
            return Literal::new(&text);
        }
        self.push(Literal::default(), Op::Text(text.into()), Padding::NONE);
        Literal::default()
    }
}

/// Clamps a width or a number's precision, which may have come from an argument at run time.
pub(super) fn limited(count: u32) -> u16 {
    count.min(crate::MAX_WIDTH) as u16
}
