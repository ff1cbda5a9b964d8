// Every scenario of the features beside this file is a test.
gatf::main!();

/// Each test gets a shop of its own. Its address is the default `url`, and the variable `baseUrl`.
#[gatf::server]
async fn shop(listener: tokio::net::TcpListener) -> std::io::Result<()> {
    axum::serve(listener, quickstart::router()).await
}

/// What a Java class would have given: features call it as `staff_key()`.
#[gatf::function]
fn staff_key() -> &'static str {
    quickstart::STAFF_KEY
}
