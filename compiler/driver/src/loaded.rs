//! The pipeline from parsed source to one target's files.

use crate::inspect::frames_per_tick;
use crate::{Built, Devices, Log, Project, Report};
use codespan_reporting::files::Files as _;
use std::cell::OnceCell;
use std::rc::Rc;
use terzet_backend::{
    Aim, AssemblyFile, BuildError, Fitting, Image, Job, SourceLine, SourceLines, Target,
};
use terzet_check::analysis::Analysis;
use terzet_check::{Files, Goal, Lowered, Modules, Profile, Request, Sources};
use terzet_ir::art::Converted;
use terzet_ir::{Inlining, Program, Span};
use terzet_passes::TargetInfo;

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
    log: Log,
    options: Vec<(String, String)>,
}

impl Loaded {
    pub(crate) fn new(
        project: &Project,
        target: &'static dyn Target,
        files: &dyn Files,
    ) -> Result<Loaded, Report> {
        let mut sources = Sources::default();
        let settings = project.all_settings(target)?;
        let modules = terzet_check::load(&project.root, files, &settings, &mut sources);
        let options = project.options(target, &modules)?;
        let art =
            target.convert(modules.artwork()).map_err(|error| match modules.is_damaged() {
                true => Report::of_source(&sources, &modules.damage()),
                false => Report::of_build(&sources, target.name(), error),
            })?;
        Ok(Loaded {
            target,
            is_smallest: false,
            name: project.name.clone(),
            sources: Rc::new(sources),
            modules,
            art,
            log: project.log,
            options,
        })
    }

    /// Gives every error of a game that has had some in loading.
    pub(crate) fn unless_damaged(self) -> Result<Loaded, Report> {
        if self.modules.is_damaged() {
            self.lower(Goal::Check, Checks::All)?;
        }
        Ok(self)
    }

    pub(crate) fn analyse(self) -> Analysis {
        let sources = Rc::into_inner(self.sources).expect("nothing has been built from them");
        Analysis::new(self.modules, sources, &self.options, &self.art)
    }

    /// The names of the tests, in the order of [`Goal::Test`].
    pub fn tests(&self) -> Vec<String> {
        terzet_check::tests(&self.modules, &self.question())
    }

    /// Whether the game's own code asks which target it is built for.
    pub fn depends_on_target(&self) -> bool {
        self.modules.depends_on_target()
    }

    /// For asking about the source, with nothing built.
    fn question(&self) -> Request<'_> {
        let (options, art) = (&self.options, &self.art);
        Request { goal: Goal::Check, profile: Profile::Checked, options, art, fitted: None }
    }

    /// The fastest build that fits. The target knows what to try, and in which order.
    pub fn build(&self, goal: Goal, checks: Checks) -> Result<Built, Report> {
        let optimised = |aim| {
            let mut lowered = self.lower_for(goal.clone(), checks, aim)?;
            let frames_per_tick = frames_per_tick(&lowered.program);
            let for_source = self.target.source_info().map(|info| {
                let mut program = lowered.program.clone();
                self.keep_own_functions(&mut program);
                optimise(&mut program, info, aim);
                program
            });
            optimise(&mut lowered.program, self.target.target_info(), aim);
            Ok::<_, Report>(Optimised { lowered, for_source, frames_per_tick })
        };
        let fast = optimised(Aim::Speed)?;
        let small = OnceCell::new();
        let (fast_parts, small_parts) = (Parts::of(self, &fast), OnceCell::new());
        let for_size = || {
            let small = small.get_or_init(|| optimised(Aim::Size)).as_ref().ok()?;
            Some(small_parts.get_or_init(|| Parts::of(self, small)).job())
        };
        let (aim, image) = self.target.fit(Fitting {
            for_speed: fast_parts.job(),
            for_size: &for_size,
            is_smallest: self.is_smallest,
            asks_for_quirks: self.asks_for_quirks()?,
        });
        drop((fast_parts, small_parts));
        let small = small.into_inner().transpose()?.filter(|_| aim == Aim::Size);
        self.built(small.unwrap_or(fast), image)
    }

    /// Whoever reads the output as source looks for the game's functions by name, and for what they call.
    fn keep_own_functions(&self, program: &mut Program) {
        let is_own = |span: Span| span.is_known() && !self.sources.is_library(span.file);
        let own = program.functions.iter().filter(|it| is_own(it.1.span));
        let kept = own.flat_map(|(func, function)| {
            function.insts().flat_map(|inst| program.callees(&inst.op)).copied().chain([func])
        });
        for func in kept.collect::<Vec<_>>() {
            let function = &mut program.functions[func];
            if function.inlining == Inlining::ByCost || !is_own(function.span) {
                function.inlining = Inlining::Never;
            }
        }
    }

    fn asks_for_quirks(&self) -> Result<bool, Report> {
        let Some(option) = self.target.quirks_option() else { return Ok(false) };
        terzet_check::is_on(&self.modules, &self.question(), option)
            .map_err(|errors| Report::of_source(&self.sources, &errors))
    }

    fn aim(&self) -> Aim {
        if self.is_smallest { Aim::Size } else { Aim::Speed }
    }

    pub fn lower(&self, goal: Goal, checks: Checks) -> Result<Lowered, Report> {
        self.lower_for(goal, checks, self.aim())
    }

    fn lower_for(&self, goal: Goal, checks: Checks, aim: Aim) -> Result<Lowered, Report> {
        let mut options = self.options.clone();
        options
            .extend((aim == Aim::Size).then(|| (terzet_check::SIZE_FIRST.into(), "true".into())));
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
        optimise(&mut lowered.program, self.target.target_info(), self.aim());
    }

    /// Builds the program as it is, with no help from the optimiser to make it fit.
    pub fn assemble(&self, lowered: Lowered) -> Result<Built, Report> {
        let optimised = Optimised { lowered, for_source: None, frames_per_tick: None };
        let image = self.target.build(Parts::of(self, &optimised).job());
        self.built(optimised, image)
    }

    fn built(
        &self,
        Optimised { lowered, for_source, frames_per_tick }: Optimised,
        image: Result<Box<dyn Image>, BuildError>,
    ) -> Result<Built, Report> {
        Ok(Built {
            image: image.map_err(|error| self.refusal(&lowered.program, error))?,
            target: self.target,
            warnings: self.warnings(&lowered),
            devices: Devices::of(&lowered, self.modules.artwork().canvas),
            probes: lowered.probes,
            packing: lowered.packing,
            program: lowered.program,
            for_source,
            result: lowered.result,
            frames_per_tick,
            sources: self.sources.clone(),
            log: self.log,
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

fn optimise(program: &mut Program, machine: TargetInfo, aim: Aim) {
    terzet_passes::optimise(program, &if aim == Aim::Size { machine.for_size() } else { machine });
}

struct Optimised {
    lowered: Lowered,
    for_source: Option<Program>,
    frames_per_tick: Option<u64>,
}

/// What a [`Job`] borrows.
struct Parts<'a> {
    loaded: &'a Loaded,
    program: &'a Program,
    for_source: Option<&'a Program>,
    assembly: Vec<AssemblyFile<'a>>,
}

impl<'a> Parts<'a> {
    fn of(loaded: &'a Loaded, Optimised { lowered, for_source, .. }: &'a Optimised) -> Parts<'a> {
        let linked = loaded.modules.assembly(lowered.has_float_kernels).into_iter();
        let linked = linked.map(|file| loaded.assembly_file(file));
        let art = Some(&*lowered.art_assembly).filter(|text| !text.is_empty());
        let art = art.map(|text| AssemblyFile::built_in("art.s", text));
        Parts {
            loaded,
            program: &lowered.program,
            for_source: for_source.as_ref(),
            assembly: linked.chain(art).collect(),
        }
    }

    fn job(&self) -> Job<'_> {
        let (name, program) = (&self.loaded.name, self.program.clone());
        Job { name, program, for_source: self.for_source, assembly: &self.assembly, sources: self }
    }
}

impl SourceLines for Parts<'_> {
    /// Library code that was inlined in the game is given the game's line.
    fn line(&self, span: Span) -> Option<SourceLine<'_>> {
        let sources = &self.loaded.sources;
        let own =
            self.program.inlined.path(span).into_iter().rfind(|it| !sources.is_library(it.file));
        sources.line(own.unwrap_or(span)).map(|(file, number, text)| SourceLine {
            file,
            number,
            text,
        })
    }

    fn included(&self, from: u32, name: &str) -> Result<(AssemblyFile<'_>, &[u8]), &str> {
        let (file, bytes) = self.loaded.modules.assembly_files.included(from, name)?;
        Ok((self.loaded.assembly_file(file), bytes))
    }
}
