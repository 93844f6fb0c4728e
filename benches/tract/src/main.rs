//! Times Shapewright from NNEF text to shapes, beside `tract-nnef` parsing the same text and no more.

use std::error::Error;
use std::sync::Arc;

#[path = "../../speed/timing.rs"]
mod timing;

fn main() -> Result<(), Box<dyn Error>> {
    let loader = shapewright::Loader::new();
    let mut ratios = Vec::new();
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path)?;
        let bytes: Arc<[u8]> = text.as_bytes().into();
        tract_nnef::ast::parse::parse_document(&text)?;
        let [ours, theirs] = timing::medians([
            &mut || assert!(loader.load_bytes(&path, bytes.clone()).is_ok_and(|model| model.report().is_valid())),
            &mut || assert!(tract_nnef::ast::parse::parse_document(&text).is_ok()),
        ]);
        println!("{:8.3} ms  {:6.1} times faster  {path}", ours * 1e3, theirs / ours);
        ratios.push(theirs / ours);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("geometric mean {mean:.1}, least {:.1}", ratios.iter().copied().fold(f64::INFINITY, f64::min));
    Ok(())
}
