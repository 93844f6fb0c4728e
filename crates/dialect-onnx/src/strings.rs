//! A string attribute of ONNX is any bytes, and one of ours is text.
//!
//! Some custom operators keep whole binary files in one. So that none is harmed, a byte that is no part of valid UTF-8
//! is read as one of 256 characters for private use, and written as that byte again.

use std::borrow::Cow;

const FIRST_ESCAPE: u32 = 0x10_fe00;

fn escaped_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(FIRST_ESCAPE)?.try_into().ok()
}

pub(crate) fn text_of(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| char::from_u32(FIRST_ESCAPE + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                None => text.push(character),
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub(crate) fn bytes_of(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return text.as_bytes().into();
    }
    let bytes =
        |character: char| escaped_byte(character).map_or_else(|| character.to_string().into(), |byte| vec![byte]);
    text.chars().flat_map(bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back() {
        for bytes in [&b"plain"[..], "caf\u{e9}".as_bytes(), b"\xff\x00\xc3", "\u{10fe41}".as_bytes()] {
            assert_eq!(bytes_of(&text_of(bytes)), bytes);
        }
        assert_eq!(text_of("caf\u{e9}".as_bytes()), "caf\u{e9}");
    }
}
