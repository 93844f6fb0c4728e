//! Relay for Shapewright: reader, type rules and printer.
