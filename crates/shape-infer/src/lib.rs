//! Shapewright's shape inference engine.
