//! Draws a diagnostic for a terminal, with a caret under the text at fault.

use std::borrow::Cow;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use ir_core::{Diagnostic, Span};

use crate::Source;

/// Whether to colour a rendered diagnostic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// No escape codes.
    #[default]
    Plain,
    /// ANSI colours.
    Colour,
}

/// `text` with its control characters spelled as escapes, so that it is safe to print to a terminal.
///
/// ```
/// assert_eq!(ir_syntax::plain_text("a\n\x1b[2J"), r"a\n\u{1b}[2J");
/// ```
pub fn plain_text(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_control(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Whether a terminal may act on `c`: a control code, a Unicode line break, or a change of writing direction.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The most bytes of a line, or characters of a message, that are shown. A file can make either of any length.
const LONGEST: usize = 4096;

/// Renders a diagnostic about `source`. For a binary file, pass a source with a name and no text.
pub fn render(diagnostic: &Diagnostic, source: &Source, style: Style) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut main = Group::with_title(level.primary_title(shown(&diagnostic.message)));
    main = main.element(match diagnostic.span {
        Some(span) => place(source, span, AnnotationKind::Primary),
        None => Origin::path(plain_text(source.name())).into(),
    });
    let mut placed_notes = Vec::new();
    for note in &diagnostic.notes {
        let message = shown(&note.message);
        match note.span {
            None => main = main.element(Level::NOTE.message(message)),
            Some(span) => {
                let place = place(source, span, AnnotationKind::Context);
                placed_notes.push(Level::NOTE.secondary_title(message).element(place));
            }
        }
    }
    let groups: Vec<_> = std::iter::once(main).chain(placed_notes).collect();
    match style {
        Style::Plain => Renderer::plain().render(&groups),
        Style::Colour => Renderer::styled().render(&groups),
    }
}

/// A message as plain text. A very long one keeps its two ends, since the cause follows the name that made it long.
fn shown(message: &str) -> Cow<'_, str> {
    let boundaries = || message.char_indices().map(|(at, _)| at);
    match boundaries().nth(LONGEST / 2).zip(boundaries().nth_back(LONGEST / 2)) {
        Some((head, tail)) if head < tail => {
            format!("{}…{}", plain_text(&message[..head]), plain_text(&message[tail..])).into()
        }
        _ => plain_text(message),
    }
}

/// The first line of `span`, or only its position if it is far along that line. So the cost of a diagnostic does not
/// grow with the file.
fn place(source: &Source, span: Span, kind: AnnotationKind) -> Element<'_> {
    let (path, start) = (plain_text(source.name()), source.boundary(span.start()));
    let (line, line_start) = source.line_at(start);
    if start - line_start >= LONGEST {
        return Origin::path(path).line(line).char_column(source.position(start).column).into();
    }
    let text = &source.text()[line_start..source.boundary(start + LONGEST)];
    let text = text.split(['\n', '\r']).next().unwrap_or_default();
    // The renderer replaces the control characters of ASCII, but not all the others.
    let safe = |part: &str| part.replace(|c: char| !c.is_ascii() && is_control(c), "\u{fffd}");
    let in_line = |offset: usize| safe(&text[..(source.boundary(offset) - line_start).min(text.len())]).len();
    let marked = kind.span(in_line(start)..in_line(span.end()));
    Snippet::source(safe(text)).line_start(line).path(path).annotation(marked).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caret_marks_the_span_on_its_own_line() {
        let source = Source::new("model", "first\r\nlet x = oops;\r\n");
        let diagnostic = Diagnostic::error("no such name").at(Span::new(15, 19)).note(None, "try x");
        let text = render(&diagnostic, &source, Style::Plain);
        for part in ["error: no such name", "model:2:9", "2 | let x = oops;", "  |         ^^^^", "note: try x"] {
            assert!(text.contains(part), "{part:?} is missing from\n{text}");
        }
    }

    #[test]
    fn a_huge_line_or_message_is_cut_short() {
        let source = Source::new("model", "é".repeat(100_000));
        let diagnostic = Diagnostic::error(format!("`{}` is wrong", source.text())).at(Span::new(100_000, 200_000));
        let text = render(&diagnostic, &source, Style::Plain);
        assert!(text.len() < 3 * LONGEST && text.contains("é` is wrong") && text.contains("model:1:50001"), "{text}");
    }

    #[test]
    fn escape_codes_in_a_model_stay_text() {
        let source = Source::new("\x1b[2J", "\x1b[2J oops");
        let diagnostic = Diagnostic::error("\x1b[2J").at(Span::new(5, 9)).note(None, "\x1b[2J");
        assert!(!render(&diagnostic, &source, Style::Plain).contains('\x1b'));
    }

    #[test]
    fn control_characters_past_ascii_are_replaced_in_a_quoted_line() {
        let source = Source::new("model", "\u{9b}2J\u{2028} oops");
        let text = render(&Diagnostic::error("wrong").at(Span::new(8, 12)), &source, Style::Plain);
        assert!(text.contains("1 | \u{fffd}2J\u{fffd} oops\n  |      ^^^^"), "{text}");
    }
}
