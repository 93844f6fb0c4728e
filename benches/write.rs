//! Edits and writes a model of 3 GB, against copying its files. Both end with the data on the disk.
//!
//! Run it with `cargo bench --bench write`. It needs 6 GB in the temporary folder.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use peak_alloc::PeakAlloc;
use shapewright::onnx::Domain::Default as Onnx;
use shapewright::rewrite::{Rule, RuleSet, op, var};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const LAYERS: usize = 48;
const WIDTH: usize = 4096;

/// A chain of products whose weights lie in `weights.bin`.
fn make_model(folder: &Path) -> Result<(), Box<dyn Error>> {
    let mut text = format!("swir 2\ndialect onnx 17\ninput %x0: f32[n, {WIDTH}]\n");
    let mut weights = File::create(folder.join("weights.bin"))?;
    for layer in 0..LAYERS {
        let bytes = vec![layer as u8; 4 * WIDTH * WIDTH];
        weights.write_all(&bytes)?;
        let tensor = format!("f32[{WIDTH}, {WIDTH}] @\"w{layer}\" in \"weights.bin\" at {}", layer * bytes.len());
        text += &format!("%w{layer} = onnx.Constant(value = {tensor}, initializer = true)\n");
        text += &format!("%p{layer} = onnx.MatMul(%x{layer}, %w{layer})\n%x{} = onnx.Relu(%p{layer})\n", layer + 1);
    }
    weights.sync_all()?;
    fs::write(folder.join("model.swir"), text + &format!("output %x{LAYERS}\n"))?;
    let model = shapewright::load(folder.join("model.swir"))?;
    model.save(&model.infer(), folder.join("model.onnx"))?;
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<(), Box<dyn Error>> {
    for name in ["model.onnx", "weights.bin"] {
        fs::copy(from.join(name), to.join(name))?;
        File::open(to.join(name))?.sync_all()?;
    }
    Ok(())
}

fn edit_and_write(from: &Path, to: &Path) -> Result<(), Box<dyn Error>> {
    let rule = Rule::matching("leak", op(&Onnx, "Relu", [var("x")])).to(op(&Onnx, "LeakyRelu", [var("x")]))?;
    let mut model = shapewright::load(from.join("model.onnx"))?;
    assert_eq!(model.rewrite_with(&RuleSet::from_iter([rule]))?.times_fired("leak"), LAYERS);
    model.save(&model.infer(), to.join("model.onnx"))?;
    assert!(fs::metadata(to.join("model.onnx.data"))?.len() >= (4 * WIDTH * WIDTH * LAYERS) as u64);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = tempfile::tempdir()?;
    make_model(source.path())?;
    HEAP.reset_peak_usage();
    let mut best = [f64::INFINITY; 2];
    for _ in 0..3 {
        for (job, best) in [copy, edit_and_write].into_iter().zip(&mut best) {
            let (target, start) = (tempfile::tempdir()?, Instant::now());
            job(source.path(), target.path())?;
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    let [copying, writing] = best;
    println!("copying: {copying:.2} s; editing and writing: {writing:.2} s, {:.2} times as long", writing / copying);
    println!("peak heap: {:.1} MB", HEAP.peak_usage_as_mb());
    Ok(())
}
