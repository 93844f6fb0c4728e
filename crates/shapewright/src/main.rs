//! The `shapewright` command.

fn main() -> std::process::ExitCode {
    shapewright::cli::run(std::env::args_os()).into()
}
