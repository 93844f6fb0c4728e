//! A graph IR for tensor programs, with shape inference that any dialect plugs into.
