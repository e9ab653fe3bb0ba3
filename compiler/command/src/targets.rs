//! The list of targets.

use terzet_backend::Target;

/// The host comes first.
pub static TARGETS: &[&dyn Target] = &[
    &terzet_host::Host,
    &terzet_schip::Schip,
    &terzet_vectrex::Vectrex,
    &terzet_macforth::MacForth,
];

pub static HOST: &dyn Target = TARGETS[0];
pub static MACHINES: &[&dyn Target] = TARGETS.split_at(1).1;

/// Enough for the deepest nesting that the front end accepts.
pub const STACK_BYTES: usize = 256 << 20;

pub fn target_named(name: &str) -> Option<&'static dyn Target> {
    TARGETS.iter().copied().find(|target| target.name() == name)
}

/// Runs `job` for all the targets at once, each on a stack that is large enough for the compiler.
pub fn for_each_target<R: Send>(
    targets: &[&'static dyn Target],
    job: impl Fn(&'static dyn Target) -> R + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let spawn = |&target| {
            let (job, builder) = (&job, std::thread::Builder::new().stack_size(STACK_BYTES));
            builder.spawn_scoped(scope, move || job(target)).expect("a thread can start")
        };
        let threads: Vec<_> = targets.iter().map(spawn).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
