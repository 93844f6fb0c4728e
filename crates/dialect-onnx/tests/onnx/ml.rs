//! The operators of classical machine learning.
