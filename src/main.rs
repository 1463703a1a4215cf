/// Batches are made on one thread and freed on another, which system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    xmlstep::cli::main()
}
