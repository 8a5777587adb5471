//! Shows how long work is going: a spinner on a terminal, and plain lines in a log or a pipe.

use std::time::Duration;

use indexwatch_core::text::plain;
use indicatif::{ProgressBar, ProgressFinish};

use crate::output::note;

pub struct Progress {
    spinner: ProgressBar,
}

impl Progress {
    pub fn start() -> Self {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        Self { spinner }
    }

    /// What is worth a line of its own where there is no terminal.
    pub fn report(&self, text: &str) {
        if self.spinner.is_hidden() {
            note(text);
        } else {
            self.show(text);
        }
    }

    /// What only someone who is watching wants to see.
    pub fn show(&self, text: &str) {
        self.spinner.set_message(plain(text));
    }

    /// A line that stays.
    pub fn warn(&self, text: &str) {
        self.spinner
            .suspend(|| note(format_args!("warning: {text}")));
    }
}
