//! Connects `dialect-nnef` to the facade.

use super::Adapter;
use crate::Error;

pub(super) const ADAPTER: Adapter = Adapter {
    extensions: &["nnef", "tgz", "tar", "gz"],
    add_dialects: |_loader| Ok(()),
    read: |input, _loader| Err(Error::UnknownFormat { name: input.name.to_owned() }),
};
