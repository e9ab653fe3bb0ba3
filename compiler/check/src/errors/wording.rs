//! The words for every error and warning.

use super::{Error, Problem, Rule, Warning, syntax};
use crate::Limit;
use crate::types::IntType;
use codespan_reporting::diagnostic::{Diagnostic, Label};
use itertools::Itertools;
use terzet_ir::art::Canvas;
use terzet_ir::{Fault, Span};

#[derive(Default)]
pub struct Words {
    message: String,
    label: String,
    also: Option<(Span, &'static str)>,
    help: Option<String>,
}

pub fn say(message: impl Into<String>) -> Words {
    Words { message: message.into(), ..Words::default() }
}

impl Words {
    pub fn label(self, label: impl Into<String>) -> Words {
        Words { label: label.into(), ..self }
    }

    pub fn also(self, span: Span, label: &'static str) -> Words {
        Words { also: Some((span, label)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Words {
        Words { help: Some(help.into()), ..self }
    }

    fn suggest(self, near: &Option<String>) -> Words {
        near.iter().fold(self, |words, near| words.help(format!("did you mean `{near}`?")))
    }
}

impl Error {
    pub fn diagnostic(&self) -> Diagnostic<u32> {
        let Words { message, label, also, help } = words(&self.problem);
        let range = |span: Span| span.start as usize..span.end as usize;
        let primary = Label::primary(self.span.file, range(self.span)).with_message(label);
        let others = also.into_iter().chain(self.caller.map(|span| (span, "in this call")));
        let others = others.filter(|&(span, _)| span.is_known() && span != self.span);
        let others = others
            .map(|(span, label)| Label::secondary(span.file, range(span)).with_message(label));
        if self.is_warning() { Diagnostic::warning() } else { Diagnostic::error() }
            .with_message(message)
            .with_labels(
                self.span.is_known().then_some(primary).into_iter().chain(others).collect(),
            )
            .with_notes(help.into_iter().map(|help| format!("help: {help}")).collect())
    }
}

fn words(problem: &Problem) -> Words {
    match problem {
        Problem::Syntax(error) => syntax::words(error),
        Problem::Unreadable { path, reason } => say(format!("cannot read {path}: {reason}")),
        Problem::OutsideImage([width, height]) => {
            say(format!("this part reaches outside the image, which is {width}x{height}"))
                .help("give its left, top, width and height in pixels, counting from 0")
        }
        Problem::EitherWay(choices) => say("this image is ambiguous: it does not show which colours are the picture and which the ground")
            .help(format!("write `{}` before the `;`. The ink is lit, and so is all but the ground", choices.join("` or `"))),
        Problem::NoSuchColour(choices) => say("the image has no pixel of this colour")
            .help(choices.first().map_or("it is all transparent".into(), |_| format!("try `{}`", choices.join("` or `")))),
        Problem::Unmet { message, value } => {
            say(message).label(value.map_or(String::new(), |value| format!("this is {value}")))
        }
        Problem::FileTooLarge { path } => {
            Words { label: String::new(), ..limit(Limit::FileBytes) }.help(format!("split up {path}"))
        }
        Problem::PictureTooLarge { canvas, is_whole_file } => {
            let (side, name) = (canvas.longest_side(), canvas.name());
            match is_whole_file {
                true => say(format!("this image is larger than a picture's {side}x{side} pixels"))
                    .help("name a part of it, as in `\"sheet.png\"(x, y, width, height)`"),
                false if *canvas == Canvas::Calculator => {
                    say(format!("more than {side} pixels on a side of a picture for the {name}"))
                        .help("make it of several pictures; the tube and the desk take 64")
                }
                false => say(format!("more than {side} pixels on a side of a picture"))
                    .help("make it of several pictures"),
            }
        }
        Problem::ShapeTooLarge { reach, canvas } => {
            say(format!("this shape reaches {reach} units from its centre")).help(format!(
                "on the {} it may reach {}, at every size and angle; give it smaller `sizes`",
                canvas.name(),
                canvas.longest_reach()
            ))
        }
        Problem::NoModule(name) => say(format!("there is no module `{name}`"))
            .help(format!("put `{name}.terz` beside this file")),
        Problem::LayerLacks { name, target } => say(format!("the layer of {target} lacks `{name}`"))
            .help("define it in that machine's `machine.terz`"),
        Problem::LayerDiffers { name, declared } => {
            say(format!("`{name}` differs from its declaration")).also(*declared, "declared here")
        }
        Problem::OtherMachine { what, target, machine } => {
            say(format!("{what} is for {machine} alone, and the target is {target}")).help(format!(
                "use `--target {machine}`; {}",
                match what.as_str() {
                    "`EACH_FRAME`" => "for all machines, call the function beside each `tick()`",
                    it if it.contains("canvas") => "`Canvas.Native` is each machine's own",
                    _ => "for all machines, put it under `if TARGET == ...`",
                }
            ))
        }
        Problem::WrongVariant { member, owners, current } => {
            say(format!("`{member}` belongs to {}, which is not current here", one_of(owners)))
                .label(format!("the variant is {}", one_of(current)))
                .help(format!("assign `{}` first, or use it where a test has found that variant", owners[0]))
        }
        Problem::Duplicate { name, first } => say(format!("`{name}` stands here twice"))
            .also(*first, "the first one")
            .help("rename or remove one of them"),
        Problem::UnknownName { name, near, module } => unknown_name(name, near, module),
        Problem::NoMember { owner, name, near, known } => {
            let words = say(format!("{owner} has no `{name}`"));
            match near {
                None if !known.is_empty() => words.help(format!("it has `{}`", known.join("`, `"))),
                _ => words.suggest(near),
            }
        }
        Problem::UnknownLabel { name, near } => say(format!("no loop around this has the label `{name}`"))
            .help(format!("write `{name}:` before the loop"))
            .suggest(near),
        Problem::LeftOut(name) => say(format!("`{}` is left out of this build", name.text))
            .also(name.span, "declared in an arm that is not taken")
            .help("use it under the same condition, or declare it in an `else` too"),
        Problem::Undecided { name, .. } => say("an `if` around declarations depends on itself")
            .label(format!("its condition needs `{}`", name.text))
            .also(name.span, "and this waits for that condition")
            .help(format!("declare `{}` outside the `if`", name.text)),
        Problem::SavesTooMuch { bytes, limit, target } => {
            say(format!("the game saves {bytes} bytes, and `{target}` can keep {limit}"))
                .label("this passes the limit")
                .help("use narrower types, or put the variable under an `if` for other machines")
        }
        Problem::NotSavable(ty) => say(format!("`{ty}` cannot be saved"))
            .label("its values mean something only in one build")
            .help("save a number or an enum, and make this from that"),
        Problem::TooEarly(what) => say(format!("{what} cannot decide an `if` around declarations"))
            .label("this is settled after the declarations have been chosen")
            .help("test it in a function or a constant, or test an option"),
        Problem::Attribute { name, allowed } => {
            say(format!("`@{name}` means nothing here")).help(match allowed {
                [] => "remove it".to_string(),
                _ => format!("this takes `@{}`", allowed.join("`, `@")),
            })
        }
        Problem::RaggedRow { wanted, found } => {
            say(format!("this row is {found} long, and the first is {wanted}"))
                .help("pad the short rows with `.`")
        }
        Problem::NoSymbol(symbol) => {
            let symbol = symbol.escape_debug();
            say(format!("no art in this module has the symbol '{symbol}'"))
                .help(format!("give it to a picture: `art WALL '{symbol}' {{ ... }}`"))
        }
        Problem::Mismatch { expected, found } => {
            let words = say(format!("expected {expected}, found {found}"));
            match (expected.trim_matches('`'), found.as_str()) {
                (wanted, "`f40`") if IntType::named(wanted).is_some() => words.help(format!("`as {wanted}` rounds it down")),
                ("an integer", "`f40`") => words.help("`as i16` rounds it down"),
                (wanted, "`bool`") if IntType::named(wanted).is_some() => words.help(format!("`as {wanted}` makes it 0 or 1")),
                ("an integer", "`bool`") => words.help("`as u8` makes it 0 or 1"),
                (_, "a function") => words.help("add `()` to call it"),
                (_, "no value") => words.help("a block yields its last expression, if that has no `;`; a function, its `-> type`"),
                (_, "a reference") => words.help("remove the `&`, or put one before the parameter's type"),
                _ => words.label(format!("this is {found}")),
            }
        }
        Problem::NeedsCast { to, range } => say(format!("this needs `as {to}`"))
            .label(match range.is_bounded() {
                true => format!("this can be {range}, and has an operand wider than `{to}`"),
                false => format!("this has an operand wider than `{to}`"),
            })
            .help(format!("`(...) as {to}` keeps the low bits; a wider destination keeps them all")),
        Problem::DoesNotFit { to, value } => say(format!("{value} does not fit `{to}`"))
            .label(format!("`{to}` holds {}", to.range()))
            .help(format!("use another type, or wrap it with `as {to}`")),
        Problem::TooWide(range) => say("this step needs more than 32 bits")
            .label(if range.is_bounded() { format!("this can be {range}") } else { String::new() })
            .help("wrap it with `as u32` or `as i32`, or narrow an operand with `as`"),
        Problem::BadCast { found, to } => say(format!("cannot convert {found} to `{to}`")).help(
            match to.as_str() {
                "bool" => "compare it: `n != 0`",
                _ => "`as` makes an integer from an integer, a `bool` or an enum, and an enum from an integer",
            },
        ),
        Problem::OutOfRange { fault, value, len } => {
            say(fault.to_string()).label(format!("this is {value}")).help(match len {
                0 => "it is empty".to_string(),
                _ => format!("the numbers run from 0 to {}", len - 1),
            })
        }
        Problem::Fault(fault) => say(fault.to_string()).label(match fault {
            Fault::NegativeShift => "this is negative; shift the other way",
            Fault::Overflow => "an `f40` holds up to 1.7e38",
            _ => "this is always zero",
        }),
        Problem::NotConstant(name) => say(format!("`{name}` is not a constant"))
            .label("its value is known only when the program runs")
            .help("use a `const`, a `const` parameter or the variable of an `unroll for`"),
        Problem::Touches { what, at } => say(format!("a constant cannot use {what}"))
            .label("this is computed by the compiler")
            .also(*at, "used here")
            .help("use only constants, parameters and locals, or compute it in `main`"),
        Problem::FailedAtCompileTime { why, at } => {
            say(format!("{why}, while computing a constant")).also(*at, "it stopped here")
        }
        Problem::Cycle(names) => say(format!("`{}` is defined in terms of itself", names[0]))
            .label(names.join(" -> "))
            .help("give one of them a value of its own; a struct can hold another's index"),
        Problem::LogHasEffect(effect) => say(format!("this argument of `log` {effect}"))
            .help("a release build leaves `log` out: work the value out in a `let` before it"),
        Problem::Recursion { cycle, by_value } => {
            say(format!("`{}` calls itself", cycle[0])).label(cycle.join(" -> ")).help(if *by_value {
                "a function value may be any function that is ever given to its variable or parameter; \
                 give each purpose its own"
            } else {
                "there is no recursion: use a loop, and an array for the pending work"
            })
        }
        Problem::MissingArms(missing) => {
            let shown = missing.iter().take(6).map(|arm| format!("`{arm}`")).join(", ");
            let rest = if missing.len() > 6 { " and more" } else { "" };
            say(format!("this `match` misses {shown}{rest}"))
                .help("add the arms, or end with `_ => {}`")
        }
        Problem::MissingValue { owner, name } => {
            say(format!("{owner} needs a value for `{name}`")).help(format!("add `{name}: ...`"))
        }
        Problem::Arguments { name, wanted, given } => {
            let plural = if *wanted == 1 { "" } else { "s" };
            say(format!("`{name}` takes {wanted} argument{plural}, not {given}"))
        }
        Problem::Setting { name, value, expected } => {
            say(format!("`{name}` cannot be `{value}`")).help(format!("give {expected}"))
        }
        Problem::Limit(which) => limit(*which),
        Problem::Rule(which) => {
            let (message, help) = rule(*which);
            say(message).help(help)
        }
        Problem::Warning(which) => warning(which),
    }
}

fn one_of(names: &[String]) -> String {
    let rest = if names.len() > 4 { " or another" } else { "" };
    format!("`{}`{rest}", names.iter().take(4).format("` or `"))
}

fn unknown_name(name: &str, near: &Option<String>, module: &Option<String>) -> Words {
    let words = say(format!("unknown name `{name}`"));
    match (module, name) {
        (Some(module), _) => words.help(format!(
            "write `{module}.{name}` after `use {module};`, or `use {module}.{name};`"
        )),
        (_, "int" | "char" | "byte" | "short" | "long" | "usize" | "u64" | "i64" | "uint8_t") => {
            words.help("the integer types are `u8`, `i8`, `u16`, `i16`, `u32` and `i32`")
        }
        (_, "sizeof" | "length") => words.help("`len(array)` counts the elements"),
        (_, "print" | "printf" | "println" | "PRINT") => {
            words.help("show text with a `Label`, and numbers with a `Counter`")
        }
        _ if near.is_some() => words.suggest(near),
        _ => words.help("declare it with `let`, `var`, `const` or `fn`"),
    }
}

fn limit(limit: Limit) -> Words {
    let (what, help) = match limit {
        Limit::FileBytes => ("bytes in one file", "split it into modules"),
        Limit::Modules => ("modules", "merge some"),
        Limit::Pictures => ("pictures in use", "reuse some"),
        Limit::Derivations => ("steps to derive a picture", "no picture is made from itself"),
        Limit::ShapeSizes => ("sizes of shapes in use", "give them fewer"),
        Limit::PosePoints => ("points in shapes, at all their sizes and angles", "give them fewer"),
        Limit::Songs => ("songs in use", "reuse some"),
        Limit::Notes => ("notes in songs, with their repeats", "shorten some, or let them loop"),
        Limit::NoteSteps => ("steps in one note", "lower the `tempo`, or strike the note again"),
        Limit::TextBytes => ("bytes of strings", "shorten some"),
        Limit::Variants => ("variants", "use integers, or two enums"),
        Limit::Flags => ("flags in a set", "make two sets"),
        Limit::FunctionValues => ("function values of one type", "put them in tables"),
        Limit::Elements => ("elements in an array, counting nested ones", "split the array"),
        Limit::Dimensions => ("dimensions of an array", "merge some"),
        Limit::Columns => ("members in a struct, counting nested ones", "use arrays"),
        Limit::Scalars => ("scalars in one value", "split it up"),
        Limit::Unrolling => ("iterations of an `unroll for`", "use a plain `for`"),
        Limit::Calls => ("calls one inside another", "use a loop"),
        Limit::Instances => (
            "copies of functions",
            "a function is copied for each object and `const` argument that it is given",
        ),
        Limit::Definitions => ("definitions that wait one on another", "compute them in a loop"),
        Limit::Conditionals => ("`if`s around declarations that wait one on another", "merge some"),
        Limit::Depth => ("levels of expressions and the constants in them", "simplify them"),
        Limit::Work => ("expressions, after unrolling and copying", "unroll less"),
        Limit::Steps => ("steps to compute the constants", "look for a loop that does not end"),
    };
    say(format!("more than {} {what}", limit.value())).help(help)
}

fn rule(rule: Rule) -> (&'static str, &'static str) {
    match rule {
        Rule::NoMain => ("there is no `main` function", "a game starts at `fn main() { }`"),
        Rule::NoVariants => ("an enum needs a variant", "add one"),
        Rule::NotAscii => ("a string holds only ASCII", "spell it without accents or symbols"),
        Rule::Pixel => (
            "this is no pixel",
            "`#` is lit, `.` or a space is dark, and `o` is dark and hides what is behind",
        ),
        Rule::Point => ("this is no path", "write points with spaces between, as in \"0,7 3.5,0\""),
        Rule::PointOutside => (
            "this path leaves its picture",
            "0,0 is the top left pixel; in 8x8 art, 7,7 is the last",
        ),
        Rule::StrokesNeedArt => {
            ("this module has no art of this name", "`strokes NAME` goes with an `art NAME`")
        }
        Rule::Derivation => (
            "a picture cannot be made this way",
            "write `.mirrored()`, `.flipped()`, `.turned()` or `.magnified(2)`, up to 16 times",
        ),
        Rule::DerivedFromArt => ("this is no picture", "name an `art` declaration"),
        Rule::EmptyShape => ("a shape needs a path", "write one such as \"-4,4 0,-4 4,4 -4,4\""),
        Rule::ShapeAngles => {
            ("a shape has 1, 2, 4, 8, 16, 32 or 64 `angles`", "choose one of those")
        }
        Rule::ShapeSizes => (
            "a shape's `sizes` are an array of percentages, from 1 to 1,000",
            "write `sizes: [100, 50]`",
        ),
        Rule::Tempo => ("a `tempo` is from 30 to 3,000 steps a minute", "480 is eight a second"),
        Rule::Instrument => (
            "an instrument is an array of volumes, from 0 to 15",
            "write `pluck: [15, 12, 9, 6]`; a song's only other parameter is `tempo`",
        ),
        Rule::VoiceNumber => {
            ("a song's line starts with its voice: 1, 2 or 3", "write one such as \"1 C4 . E4 -\"")
        }
        Rule::Notation => (
            "this is no note, and none of the song's instruments",
            "notes are `C1` to `B7`, such as `F#4` and `Bb3`, and noises `N1` to `N31`; `.` holds, `-` rests, and each stands alone between spaces",
        ),
        Rule::NothingHeld => ("a `.` must follow a note or a rest", "write `-` for a rest"),
        Rule::Repeat => (
            "a repeat is notes between `(` and `)`, which has a count from 1 to 255",
            "write `( C4 E4 )3`",
        ),
        Rule::LoopMark => (
            "a voice may have one `*`, outside its repeats and before its last note",
            "put it where the voice goes back to",
        ),
        Rule::NothingLit => (
            "no pixel of this picture is lit",
            "this part is all ground; if it is not, name its colour, as in `ink 0x000000` before the `;`",
        ),
        Rule::ImageChoice => (
            "an image's name may be followed by its `ink` or its `ground`",
            "write `ink 0xFF0000`, `ground 0xFFFFFF` or `ground transparent`",
        ),
        Rule::AttributeArguments => (
            "`@require` takes arguments, and no other attribute does",
            "write `@require(size > 0, \"a stack needs room\")`",
        ),
        Rule::BlankSymbol => ("`.` and space stand for the blank", "choose another symbol"),
        Rule::EmptyGrid => ("this has no cells", "give it a string for each row"),
        Rule::EmptyArray => ("an array must hold something", "give it at least one element"),
        Rule::FloatInInterrupt => (
            "an interrupt cannot compute with `f40`",
            "work it out in the game, and hand the result over in a variable",
        ),
        Rule::SecondHandler => (
            "the timer already has an interrupt handler",
            "remove `@interrupt`, and have that one call this: `const EACH_FRAME = name;`",
        ),
        Rule::ReversedPattern => {
            ("this range is reversed, and holds no value", "write the lower bound first")
        }
        Rule::VarNeedsType => (
            "this `var` needs a type, since a bare integer has none to give it",
            "name one that holds all its values, as in `var n: u8 = 0;` or `var cells: [i16; 4];`",
        ),
        Rule::AdapterNeedsRange => (
            "`rev` and `step_by` work only on a range in a `for`",
            "put the range in brackets, as in `for n in (0..len(cells)).rev() { }`",
        ),
        Rule::StepNotPositive => {
            ("a step must be 1 or more", "to count down, write `(low..high).rev().step_by(n)`")
        }
        Rule::NeedsLength => (
            "this array needs a length",
            "write `[u8; 8]`; only a reference parameter takes any length",
        ),
        Rule::StoredReference => (
            "a reference cannot be stored or returned",
            "`&` is for parameters, their arguments and `let`; keep an index instead",
        ),
        Rule::NeedsAmpersand => ("this parameter takes a reference", "put `&` before the argument"),
        Rule::NotAVariable => ("this cannot be assigned", "assign to a `var`, or to a part of one"),
        Rule::ChangesLet => (
            "this cannot change",
            "`let`s, parameters and loop variables stay as they are; use a `var`, or pass one with `&`",
        ),
        Rule::ChangesConstant => ("a constant cannot change", "declare it with `var`"),
        Rule::NestedScreen => (
            "an enum of screens cannot be part of something else",
            "give it a global `var` of its own",
        ),
        Rule::Sealed => (
            "only the library changes this",
            "call a method, such as `show`, `move_to` or `set`, so that the screen follows",
        ),
        Rule::TracedLocal => {
            ("a part of the scene must be global", "declare it outside the function")
        }
        Rule::NeedsElse => ("an `if` that yields a value needs an `else`", "add one"),
        Rule::NeedsReturn => {
            ("this function can end without a result", "end every path with `return value;`")
        }
        Rule::NeedsResult => ("this `return` needs a value", "write `return value;`"),
        Rule::UnwantedResult => {
            ("this function has no result", "give its type after the parameters, as in `-> u8`")
        }
        Rule::OutsideLoop => ("this is outside any loop", "`return` leaves a function"),
        Rule::OutsideFunction => ("`return` is outside any function", "write the value alone"),
        Rule::NotACondition => ("an integer is not a `bool`", "compare it: `n != 0`"),
        Rule::NotOnInteger => {
            ("`!` is for `bool` only", "write `n == 0`, or `~n` to flip the bits")
        }
        Rule::ComplementOnBool => ("`~` is for integers only", "write `!`"),
        Rule::NeedsConstant => {
            ("this must be a constant", "use literals, `const`s and the variables of `unroll for`")
        }
        Rule::OnlyLogged => (
            "only a `log` uses this, so it is not in the game",
            "give a string as an argument of its own, and log art that the game uses",
        ),
        Rule::EveryNeedsUnroll => {
            ("`every` works only in an `unroll for`", "write `unroll for actor in every(Actor)`")
        }
        Rule::ForeignSignature => (
            "assembly cannot take or return this type",
            "use scalars, and references to scalars or arrays of them",
        ),
        Rule::RootSignature => (
            "this function's caller cannot use its signature",
            "`main` and an `@interrupt` take and return nothing; an `export` only scalars",
        ),
        Rule::NotAFunctionValue => (
            "this function cannot be a value",
            "wrap it in a plain `fn` of your own that has no `const` parameter",
        ),
        Rule::NotMeasurable => (
            "the command line cannot call this function",
            "call one that takes numbers, `bool`s and enums, and returns one or nothing",
        ),
        Rule::GlobalLet => (
            "outside a function, a `let` names a fixed part of a global",
            "write `let hero = &creatures[0];`, or use `const` or `var`",
        ),
        Rule::LenMethod => ("`len` is not a method", "write `len(array)`"),
        Rule::Uncalled => ("this function is not called", "add `()` to call it"),
        Rule::EmptyPattern => {
            ("this range holds no value", "`a..b` stops before `b`; `a..=b` includes it")
        }
    }
}

fn warning(warning: &Warning) -> Words {
    match warning {
        Warning::Unused(name) => {
            say(format!("`{name}` is never used")).help("remove it, or start its name with `_`")
        }
        Warning::SetsNothing { name, ty } => say(format!("`{name}` is never used")).help(format!(
            "to set the library's option, name its type: `const {name}: {ty} = ...;`"
        )),
        Warning::Unreachable => say("this can never run").help("remove it, or the jump before it"),
        Warning::CoveredArm => {
            say("no value can reach this arm").help("remove it, or move it before the wider arms")
        }
        Warning::WholeDivision => say("this divides integers, so the `f40` gets no fraction")
            .help("make one operand a float, or write `(a / b) as f40` if that is meant"),
        Warning::PressUsedUp { earlier } => say("this can never see a press of its key")
            .also(*earlier, "this has used it up, in the same tick")
            .help("ask once, as in `let fire = pressed(Key.A);`, and test that in both places"),
        Warning::ReversedRange { bounds, inclusive } => {
            let range = match bounds {
                Some((start, end)) => format!("{}..={start}", end + i128::from(!inclusive)),
                None => "low..=high".into(),
            };
            say("this loop never runs")
                .label("a range starts with its lower bound")
                .help(format!("to count down, write `({range}).rev()`"))
        }
        Warning::NeverSaved => say("this is `@saved`, but the game never saves")
            .help("call `save()` when it has changed"),
        Warning::NoEffect => {
            say("this value is thrown away").help("store it with `=`, or remove it")
        }
        Warning::Decided { outcome, range } => say(format!("this comparison is always {outcome}"))
            .label(format!("the type holds only {range}"))
            .help("use a signed or wider type, or compare before storing"),
    }
}
