/// With that of glibc, a fifth of a request's instructions are allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gatf_cli::main()
}
