//! Shapewright's canonical and test dialects.
