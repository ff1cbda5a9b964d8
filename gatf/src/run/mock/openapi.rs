//! Answers from contracts.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use http::StatusCode;

use crate::contract::{self, Operation, Sample, Spec, Wish};
use crate::diagnostic::Problem;
use crate::mock::{Incoming, Reply};
use crate::schema::document::Document;

pub(super) struct Contracts {
    specs: Vec<Arc<Spec>>,
    /// The operations and statuses whose sample has been held against the contract.
    judged: HashSet<(String, u16)>,
}

impl Contracts {
    /// Makes the usual response of each operation, so that a broken one is found now.
    pub(super) fn read(paths: &[&Path]) -> Result<Self, Problem> {
        let read = |path: &&Path| {
            let spec = Spec::read(path)?;
            if spec.operations().is_empty() {
                let problem = Problem::new("the contract has no operation to serve");
                return Err(problem.at(&(0..0)).in_file(&Document::read(path)?.source));
            }
            spec.operations().iter().try_for_each(|operation| spec.sample(operation, &Wish::default()).map(drop))?;
            Ok(spec)
        };
        Ok(Self { specs: paths.iter().map(read).collect::<Result<_, _>>()?, judged: HashSet::new() })
    }

    /// Nothing if none of them has the path.
    pub(super) fn answer(&mut self, request: &Incoming, warn: &dyn Fn(Problem)) -> Result<Option<Reply>, Problem> {
        let (method, path) = (request.head.method.as_str(), request.path());
        let find = |method| self.specs.iter().find_map(|spec| Some((spec, spec.find(method, path, "").ok()?)));
        let Some((spec, operation)) = find(method).or_else(|| find("GET").filter(|_| method == "HEAD")) else {
            let allowed = Vec::from_iter(self.specs.iter().flat_map(|spec| spec.methods_at(path)));
            let mut reply = Reply::empty(StatusCode::METHOD_NOT_ALLOWED);
            reply.add_header("Allow", &allowed.join(", "))?;
            return Ok((!allowed.is_empty()).then_some(reply));
        };
        let [prefer, accept] = ["prefer", "accept"].map(|name| Vec::from_iter(request.values(name)).join(","));
        let preferred = |wanted: &str| {
            let mut pairs = prefer.split([',', ';']).filter_map(|pair| pair.split_once('='));
            pairs.find(|(name, _)| name.trim() == wanted).map(|(_, value)| value.trim().trim_matches('"'))
        };
        let wish = Wish { status: preferred("code"), example: preferred("example"), accept: &accept };
        let sample = spec.sample(operation, &wish)?;
        if !operation.statuses.is_empty() && self.judged.insert((operation.name.clone(), sample.status)) {
            breach(spec, operation, &sample).into_iter().for_each(warn);
        }
        let mut reply = Reply::empty(StatusCode::from_u16(sample.status).map_err(|error| error.to_string())?);
        sample.headers.iter().try_for_each(|(name, value)| reply.add_header(name, value))?;
        Ok(Some(Reply { body: sample.body.into(), ..reply }))
    }
}

/// An example may be wrong, and no value is made to fit a `pattern`.
fn breach(spec: &Spec, operation: &Operation, sample: &Sample) -> Option<Problem> {
    let headers = Vec::from_iter(sample.headers.iter().map(|(name, value)| (*name, value.into())));
    let reply = contract::Reply {
        status: sample.status,
        content_type: sample.headers.iter().find(|(name, _)| *name == "Content-Type").map(|(_, value)| &**value),
        headers: &headers,
        body: &sample.body,
        is_head: false,
        hide_values: false,
    };
    Some(spec.judge(operation, &reply).1.err()?.help("the mock serves it all the same; give it an `example` that fits"))
}
