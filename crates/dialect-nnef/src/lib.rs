//! NNEF for Shapewright: reader, shape rules and writer.
