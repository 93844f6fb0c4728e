//! Connects `dialect-relay` to the facade.

use super::Adapter;
use crate::Error;

pub(super) const ADAPTER: Adapter = Adapter {
    extensions: &["relay", "rly"],
    add_dialects: |_loader| Ok(()),
    read: |input, _loader| Err(Error::UnknownFormat { name: input.name.to_owned() }),
};
