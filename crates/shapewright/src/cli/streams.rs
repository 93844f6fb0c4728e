//! Standard output and standard error.

use std::io::{self, IsTerminal, Write};

use crate::Error;
use crate::syntax::Style;

pub(super) fn style() -> Style {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if io::stderr().is_terminal() && !is_refused { Style::Colour } else { Style::Plain }
}

pub(super) fn complain(text: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(super) fn print_text(text: &str) -> Result<(), Error> {
    print(|out| out.write_all(text.as_bytes()).map_err(unwritable))
}

pub(super) fn print<T>(write: impl FnOnce(&mut dyn Write) -> Result<T, Error>) -> Result<T, Error> {
    let mut out = io::BufWriter::new(Pipe(io::stdout().lock()));
    write(&mut out).and_then(|outcome| out.flush().map_err(unwritable).map(|()| outcome))
}

fn unwritable(cause: io::Error) -> Error {
    Error::Write { name: "standard output".to_owned(), source: cause.into() }
}

/// A stream whose reader may have seen enough and closed it, which is no error.
struct Pipe<W>(W);

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(outcome: io::Result<T>, otherwise: T) -> io::Result<T> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(otherwise) } else { Err(error) })
}
