//! libtest's command line and output, with tests that are ignored at run time.

use crate::PreparedTest;
use libtest_mimic::{Arguments, Completion, Trial};
use std::{env, process::ExitCode};

const OPTIONS_WITH_VALUES: [&str; 6] =
    ["--color", "--format", "--logfile", "--skip", "--test-threads", "-Z"];

/// Runs `tests`, and with `--ignored` or `--include-ignored`, `slow_tests`.
pub fn run_tests(
    tests: impl Iterator<Item = (&'static str, PreparedTest)>,
    slow_tests: &[(&str, fn())],
) -> ExitCode {
    let (arguments, filters) = parse_arguments();
    let slow_trials = slow_tests
        .iter()
        .map(|&(name, test)| create_trial(name, Ok(Box::new(test))).with_ignored_flag(true));
    let trials = tests.map(|(name, test)| {
        // nextest takes the flag from the listing. A normal run prints the reason only without it.
        let is_flagged = test.is_err() && (arguments.list || arguments.ignored);
        create_trial(name, test).with_ignored_flag(is_flagged)
    });
    let mut trials: Vec<_> = trials.chain(slow_trials).collect();
    if filters.len() > 1 {
        let each_filter: Vec<_> = filters
            .into_iter()
            .map(|filter| Arguments { filter: Some(filter), ..arguments.clone() })
            .collect();
        trials.retain(|trial| each_filter.iter().any(|filter| !filter.is_filtered_out(trial)));
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn create_trial(name: &str, test: PreparedTest) -> Trial {
    Trial::ignorable_test(name, || match test {
        Ok(body) => {
            body();
            Ok(Completion::Completed)
        }
        Err(reason) => Ok(Completion::ignored_with(reason)),
    })
}

/// Also returns the name filters: libtest accepts several, and `Arguments` at most one.
fn parse_arguments() -> (Arguments, Vec<String>) {
    let mut command_line = env::args();
    let (mut options, mut filters) = (Vec::from_iter(command_line.next()), Vec::new());
    while let Some(argument) = command_line.next() {
        match argument.as_str() {
            "--no-capture" => options.push("--nocapture".into()),
            option if OPTIONS_WITH_VALUES.contains(&option) => {
                options.extend([argument].into_iter().chain(command_line.next()));
            }
            option if option.starts_with('-') => options.push(argument),
            _ => filters.push(argument),
        }
    }
    let mut arguments = Arguments::from_iter(options);
    if let [filter] = &filters[..] {
        arguments.filter = Some(filter.clone());
    }
    arguments.test_threads =
        arguments.test_threads.or_else(|| env::var("RUST_TEST_THREADS").ok()?.parse().ok());
    (arguments, filters)
}
