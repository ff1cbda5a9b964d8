//! `multipart/form-data` bodies.

use std::path::PathBuf;

use bytes::Bytes;

#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) media_type: String,
    /// A file's name as it is sent, and where it was read.
    pub(crate) file: Option<(String, PathBuf)>,
    pub(crate) bytes: Bytes,
}

/// The `Content-Type` and the body.
pub(crate) fn encode(parts: &[Part]) -> (String, Vec<u8>) {
    encode_as("multipart/form-data", parts, &[])
}

/// For any kind of multipart. `encodings` has the `Content-Transfer-Encoding` of the parts, as far as they have one.
pub(crate) fn encode_as(content_type: &str, parts: &[Part], encodings: &[Option<String>]) -> (String, Vec<u8>) {
    let boundary = format!("gatf-{:032x}", fastrand::u128(..));
    // As browsers do, so that a name can end neither its quotes nor its header.
    let quoted = |name: &str| name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut body = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let file = part.file.as_ref().map(|(name, _)| format!("; filename=\"{}\"", quoted(name))).unwrap_or_default();
        let name = (!part.name.is_empty()).then(|| format!("form-data; name=\"{}\"{file}", quoted(&part.name)));
        let headers = [
            ("Content-Disposition", name.as_ref()),
            ("Content-Type", Some(&part.media_type)),
            ("Content-Transfer-Encoding", encodings.get(index).and_then(Option::as_ref)),
        ];
        let line =
            |(name, value): (_, Option<&String>)| Some(format!("{name}: {}\r\n", value?.replace(['\r', '\n'], " ")));
        let head = format!("--{boundary}\r\n{}\r\n", headers.into_iter().filter_map(line).collect::<String>());
        [head.as_bytes(), &part.bytes, b"\r\n"].iter().for_each(|bytes| body.extend_from_slice(bytes));
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    (format!("{content_type}; boundary={boundary}"), body)
}
