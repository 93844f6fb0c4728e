//! Pattern rewriting with live shapes for Shapewright graphs.
