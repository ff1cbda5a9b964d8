//! The kinds of request that got no response.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breakdown {
    Timeout,
    Tls,
    Refused,
    TooManyFiles,
    /// For any other reason.
    NotConnected,
    /// Reset or closed before the end of the response.
    Broken,
}

impl Breakdown {
    /// From the client's message, which is all that outlives a failure. Nothing for any other message.
    pub(crate) fn of(message: &str) -> Option<Self> {
        let (is_connecting, has) = (message.starts_with("could not connect"), |words: &str| message.contains(words));
        Some(if message.ends_with("(httpRequestTimeout)") || message.ends_with("(httpConnectionTimeout)") {
            Self::Timeout
        } else if !is_connecting {
            return message.starts_with("no complete response").then_some(Self::Broken);
        } else if has("TLS") || has("certificate") {
            Self::Tls
        } else if has("refused") {
            Self::Refused
        } else if has("Too many open files") {
            Self::TooManyFiles
        } else {
            Self::NotConnected
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::Tls => "TLS",
            Self::Refused => "connection refused",
            Self::TooManyFiles => "too many open files",
            Self::NotConnected => "no connection",
            Self::Broken => "connection reset or closed",
        }
    }
}
