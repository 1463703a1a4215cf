fn main() -> std::process::ExitCode {
    xmlstep::cli::main()
}
