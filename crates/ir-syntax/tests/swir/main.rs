//! `.swir` reads back what it prints, version 1 always opens, and a fault is reported once.

mod errors;
mod round_trip;
mod version_1;
mod version_2;
