//! The pipeline from parsed source to one target's files.

use crate::{Built, Project, Report};
use codespan_reporting::files::Files as _;
use std::rc::Rc;
use terzet_backend::{AssemblyFile, Job, SourceLine, SourceLines, Target};
use terzet_check::{Files, Goal, Lowered, Modules, Profile, Request, Sources};
use terzet_ir::art::Converted;
use terzet_ir::{InlinedCalls, Span};

/// Which faults the generated code looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// A release build. Only a test keeps its assertions.
    Assertions,
    /// A checked build, in which `log` prints too.
    All,
    /// A checked build that a debugger can follow.
    Debug,
}

/// A project, parsed for one target.
pub struct Loaded {
    pub target: &'static dyn Target,
    /// Only size matters.
    pub is_smallest: bool,
    name: String,
    pub(crate) sources: Rc<Sources>,
    pub(crate) modules: Modules,
    art: Converted,
    options: Vec<(String, String)>,
}

impl Loaded {
    pub(crate) fn new(
        project: &Project,
        target: &'static dyn Target,
        files: &dyn Files,
    ) -> Result<Loaded, Report> {
        let mut sources = Sources::default();
        let modules = terzet_check::load(&project.root, files, &mut sources)
            .map_err(|errors| Report::of_source(&sources, &errors))?;
        let options = project.options(target, &modules)?;
        let art = (target.convert(modules.artwork()))
            .map_err(|error| Report::of_build(&sources, target.name(), error))?;
        Ok(Loaded {
            target,
            is_smallest: false,
            name: project.name.clone(),
            sources: Rc::new(sources),
            modules,
            art,
            options,
        })
    }

    /// The names of the tests, in the order of [`Goal::Test`].
    pub fn tests(&self) -> Vec<String> {
        let (options, art) = (&self.options, &self.art);
        let request =
            Request { goal: Goal::Check, profile: Profile::Checked, options, art, fitted: None };
        terzet_check::tests(&self.modules, &request)
    }

    /// A program that does not fit is optimised again, for size.
    pub fn build(&self, goal: Goal, checks: Checks) -> Result<Built, Report> {
        let attempt = |is_for_size| {
            let mut lowered = self.lower_for(goal.clone(), checks, is_for_size)?;
            self.optimise_for(&mut lowered, is_for_size);
            self.assemble(lowered)
        };
        match attempt(self.is_smallest) {
            Err(report) if report.over_limit && !self.is_smallest => attempt(true),
            outcome => outcome,
        }
    }

    pub fn lower(&self, goal: Goal, checks: Checks) -> Result<Lowered, Report> {
        self.lower_for(goal, checks, self.is_smallest)
    }

    fn lower_for(&self, goal: Goal, checks: Checks, size: bool) -> Result<Lowered, Report> {
        let mut options = self.options.clone();
        options.extend(size.then(|| ("SIZE_FIRST".into(), "true".into())));
        let profile = match checks {
            Checks::Assertions => Profile::Release,
            Checks::All => Profile::Checked,
            Checks::Debug => Profile::Debug,
        };
        let lower = |art, fitted| {
            let request = Request { goal: goal.clone(), profile, options: &options, art, fitted };
            terzet_check::lower(&self.modules, &request)
                .map_err(|errors| Report::of_source(&self.sources, &errors))
        };
        // The layer's tables are made from the art, so a build that needs only some starts again.
        let first = lower(&self.art, None)?;
        let Some(fitted) = &first.fitted else { return Ok(first) };
        let art = (self.target.convert(&fitted.artwork))
            .map_err(|error| Report::of_build(&self.sources, self.target.name(), error))?;
        let second = lower(&art, Some(fitted))?;
        Ok(Lowered { warnings: first.warnings, ..second })
    }

    pub fn warnings(&self, lowered: &Lowered) -> Report {
        Report::of_source(&self.sources, &lowered.warnings)
    }

    pub fn optimise(&self, lowered: &mut Lowered) {
        self.optimise_for(lowered, self.is_smallest);
    }

    fn optimise_for(&self, lowered: &mut Lowered, size: bool) {
        let machine = self.target.description();
        terzet_passes::optimise(
            &mut lowered.program,
            &if size { machine.for_size() } else { machine },
        );
    }

    pub fn assemble(&self, lowered: Lowered) -> Result<Built, Report> {
        let linked = self
            .modules
            .assembly(lowered.has_float_kernels)
            .into_iter()
            .map(|file| self.assembly_file(file));
        let art = Some(&*lowered.art_assembly).filter(|text| !text.is_empty());
        let assembly: Vec<_> =
            linked.chain(art.map(|text| AssemblyFile::built_in("art.s", text))).collect();
        let job = Job {
            name: &self.name,
            program: lowered.program.clone(),
            assembly: &assembly,
            sources: &Lines { sources: &self.sources, inlined: &lowered.program.inlined },
        };
        let image =
            if self.is_smallest { self.target.build_smallest(job) } else { self.target.build(job) };
        let image = image.map_err(|error| self.refusal(&lowered.program, error))?;
        let warnings = self.warnings(&lowered);
        Ok(Built {
            image,
            target: self.target,
            probes: lowered.probes,
            packing: lowered.packing,
            warnings,
            program: lowered.program,
            result: lowered.result,
            sources: self.sources.clone(),
        })
    }

    fn assembly_file(&self, file: u32) -> AssemblyFile<'_> {
        let (name, ..) = self.sources.line(Span::new(file, 0, 1)).unwrap_or_default();
        AssemblyFile {
            file,
            name,
            text: self.sources.source(file).expect("a linked file is loaded"),
        }
    }
}

/// Library code that was inlined in the game is given the game's line.
struct Lines<'a> {
    sources: &'a Sources,
    inlined: &'a InlinedCalls,
}

impl SourceLines for Lines<'_> {
    fn line(&self, span: Span) -> Option<SourceLine<'_>> {
        let own = self.inlined.path(span).into_iter().rfind(|it| !self.sources.is_library(it.file));
        self.sources.line(own.unwrap_or(span)).map(|(file, number, text)| SourceLine {
            file,
            number,
            text,
        })
    }
}
