//! The operators of neural networks.

mod layers;
mod others;
mod windows;
