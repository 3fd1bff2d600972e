//! Collects text and operations into a [`Program`]. Literal text is attached to the step that
//! follows it, so that it costs no step of its own.

use super::PlanError;
use super::padding::Padding;
use super::program::{Op, Program, Step};
use super::text::{CHUNK, Literal};

/// The most bytes of one plan. Each use of an argument repeats its type, so a small descriptor
/// could otherwise ask for a huge plan.
const MAX_PLAN_SIZE: usize = 1 << 24;

pub(super) struct Builder {
    steps: Vec<Step>,
    /// Literal text that no step has taken yet.
    text: String,
    /// How many more bytes the plan may take, out of [`MAX_PLAN_SIZE`].
    budget: usize,
    /// For each argument, whether its fields get a [`Section`] each. It is empty for a plain plan.
    is_located: Vec<bool>,
    sections: Vec<Section>,
}

/// The program for one field whose position is wanted, or for the text between two such fields.
#[derive(Clone, Debug)]
pub(super) struct Section {
    pub program: Program,
    /// The argument that it prints, if it is a field.
    pub argument: Option<usize>,
}

impl Builder {
    pub fn new() -> Self {
        Self::locating(Vec::new())
    }

    /// A builder that cuts its program before and after each field of some arguments.
    pub fn locating(is_located: Vec<bool>) -> Self {
        Self {
            steps: Vec::new(),
            text: String::new(),
            budget: MAX_PLAN_SIZE,
            is_located,
            sections: Vec::new(),
        }
    }

    /// Adds one specifier or placeholder, which prints `argument` by the steps that `build` adds.
    pub fn field(
        &mut self,
        argument: usize,
        build: impl FnOnce(&mut Self) -> Result<(), PlanError>,
    ) -> Result<(), PlanError> {
        if self.is_located.get(argument) != Some(&true) {
            return build(self);
        }
        self.end_section(None);
        build(self)?;
        self.end_section(Some(argument));
        self.spend(2 * size_of::<Section>())
    }

    fn end_section(&mut self, argument: Option<usize>) {
        let program = self.take_program();
        self.sections.push(Section { program, argument });
    }

    pub fn finish_sections(mut self) -> Vec<Section> {
        self.end_section(None);
        self.sections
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

    pub fn finish(mut self) -> Program {
        self.take_program()
    }

    fn take_program(&mut self) -> Program {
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
