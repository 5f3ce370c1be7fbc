//! Files from Hugging Face, through the cache that its other clients share.
//!
//! `hf-hub` keeps the cache, but does not download: its blocking client fails on mirrors that give
//! a byte range no ETag, and its successor takes minutes to compile.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, process};

use anyhow::{Context, Result, anyhow, ensure};
use hf_hub::{Cache, CacheRepo};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ureq::{AgentBuilder, Response};

/// The path of a model's file, which is downloaded with a progress bar unless it is in the cache.
///
/// These have their usual meanings: `HF_HOME`, `HF_ENDPOINT`, `HF_TOKEN`, and after `HF_HUB_`,
/// `CACHE`, `OFFLINE`, `DOWNLOAD_TIMEOUT` and `DISABLE_PROGRESS_BARS`.
pub fn fetch(repository: &str, file: &str) -> Result<PathBuf> {
    let cache =
        variable("HF_HUB_CACHE").map_or_else(Cache::from_env, |path| Cache::new(path.into()));
    let cache = cache.model(repository.into());
    match cache.get(file) {
        Some(path) => Ok(path),
        None => download(repository, file, &cache)
            .with_context(|| format!("cannot download {file} of {repository}")),
    }
}

fn download(repository: &str, file: &str, cache: &CacheRepo) -> Result<PathBuf> {
    ensure!(!is_on("HF_HUB_OFFLINE"), "HF_HUB_OFFLINE is set");
    let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let url = format!("{}/{repository}/resolve/main/{file}", endpoint.trim_end_matches('/'));

    // Only the hub's own answer names the commit, not that of the store that it redirects to.
    let head = request("HEAD", &url, AgentBuilder::new().redirects(0))?;
    let commit = head.header("x-repo-commit").filter(|commit| is_hash(commit));
    let commit = commit.with_context(|| format!("{url} names no commit"))?;

    let folder = cache.pointer_path(commit);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    // Under another name until it is whole, so that a broken download is never taken for the file.
    let (part, path) = (folder.join(format!("{file}.{}.part", process::id())), folder.join(file));
    save(request("GET", &url, AgentBuilder::new())?, &part, repository)
        .inspect_err(|_| _ = fs::remove_file(&part))?;
    fs::rename(part, &path)?;
    cache.create_ref(commit)?;
    Ok(path)
}

fn request(method: &str, url: &str, agent: AgentBuilder) -> Result<Response> {
    let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    let agent = agent.timeout_read(Duration::from_secs(seconds.unwrap_or(10))).build();
    let mut request = agent.request(method, url);
    if let Some(token) = variable("HF_TOKEN").or_else(|| Cache::from_env().token()) {
        request = request.set("Authorization", &format!("Bearer {}", token.trim()));
    }
    // Its message already has all its causes.
    request.call().map_err(|error| anyhow!("{error}"))
}

fn save(response: Response, path: &Path, title: &str) -> Result<()> {
    let size = response.header("Content-Length").and_then(|size| size.parse().ok());
    let progress = match size {
        Some(size) if !is_on("HF_HUB_DISABLE_PROGRESS_BARS") => ProgressBar::new(size),
        _ => ProgressBar::hidden(),
    };
    let progress = progress
        .with_style(ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta}")?)
        .with_message(title.to_owned())
        .with_finish(ProgressFinish::AndClear);
    io::copy(&mut progress.wrap_read(response.into_reader()), &mut File::create(path)?)?;
    Ok(())
}

fn is_hash(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}
