//! The manual is true: its commands print what it shows, and its Rust is code that is compiled.

mod snippets;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

fn texts(folders: &[&str], extension: &str) -> Vec<String> {
    let files = folders
        .iter()
        .flat_map(|folder| files_in(folder))
        .filter(|path| path.extension().is_some_and(|it| it == extension));
    files.map(|path| fs::read_to_string(path).unwrap().replace("\r\n", "\n")).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let (pages, fence) = (texts(&[".", "docs"], "md"), format!("```{language}"));
    let rests = pages.iter().flat_map(|page| page.split(&fence).skip(1));
    rests.map(|rest| rest.split_once('\n').unwrap().1.split("```").next().unwrap().to_owned()).collect()
}

/// Whether `lines` are those `shown`, where `...` stands for any number of them.
fn fits(shown: &[&str], lines: &[&str]) -> bool {
    match shown.split_first() {
        None => lines.is_empty(),
        Some((&"...", rest)) => (0..=lines.len()).any(|skipped| fits(rest, &lines[skipped..])),
        Some((first, rest)) => lines.first() == Some(first) && fits(rest, &lines[1..]),
    }
}

#[test]
fn each_command_prints_what_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("examples")).unwrap();
    for file in files_in("examples") {
        fs::copy(&file, folder.path().join("examples").join(file.file_name().unwrap())).unwrap();
    }
    let blocks = blocks("console");
    let runs = Vec::from_iter(blocks.iter().flat_map(|block| block.split("$ shapewright ").skip(1)));
    assert!(runs.len() >= 5);
    for (arguments, shown) in runs.into_iter().map(|run| run.split_once('\n').unwrap()) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapewright"));
        let output = command.args(arguments.split_whitespace()).current_dir(folder.path()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let [shown, lines] = [shown, &printed].map(|text| Vec::from_iter(text.trim_end().lines()));
        assert!(fits(&shown, &lines), "`{arguments}` prints\n{printed}");
    }
}

#[test]
fn each_snippet_is_in_an_example_or_a_test() {
    let bare = |code: &str| code.replace("pub(crate)", "pub").replace(|c: char| c.is_whitespace() || c == ',', "");
    let compiled = bare(&texts(&["examples", "tests/docs", "tests/laws", "tests/cli"], "rs").concat());
    let snippets = blocks("rust");
    assert!(snippets.len() >= 10);
    for snippet in snippets {
        assert!(compiled.contains(&bare(&snippet)), "this code is not compiled:\n{snippet}");
    }
}
