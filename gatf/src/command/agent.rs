//! `gatf agent`.

use std::ffi::OsString;
use std::path::Path;

use super::Verdict;
use crate::config::AgentArguments;
use crate::secrets::Secrets;

pub(super) fn run(args: Vec<OsString>, here: &Path) -> Verdict {
    let served = AgentArguments::read(args).map_err(Into::into).and_then(|mut arguments| {
        if arguments.paths.iter().any(|path| !here.join(path).exists()) {
            // It is not shown, since it may be a URL with a password.
            return Err("an argument is neither an option nor a suite; write `--nats URL`".to_owned().into());
        }
        arguments.broker.start_paths_at(here);
        crate::agents::serve(&arguments)
    });
    let Err(problem) = served else { return Verdict::Passed };
    eprintln!("{}", gatf_harness::report::plain(&crate::diagnostic::render(&[problem], &Secrets::default(), here)));
    Verdict::Failed
}
