//! The words for syntax errors.

use super::wording::{Words, say};
use terzet_syntax::{Habit, MAX_BRACKETS, MAX_DEPTH, Mistake, SyntaxError};

pub fn words(error: &SyntaxError) -> Words {
    let words = match &error.mistake {
        Mistake::Stray(stray) => say(format!("stray character `{}`", stray.escape_debug()))
            .help("outside comments and strings, write ASCII names, numbers and operators"),
        Mistake::Number => say("malformed number")
            .help("write up to 64 bits as `42`, `0x2A` or `0b10_1010`, with `as u8` for a suffix"),
        Mistake::Character => say("malformed character")
            .help("single quotes hold one ASCII character; text takes double quotes"),
        Mistake::Text => say("malformed string").help(
            r#"close it on the same line; the escapes are \\ \" \' \n \0, and keys such as \{A}"#,
        ),
        Mistake::UnclosedComment => say("this comment is never closed")
            .help("end it with `*/`; each `/*` inside it needs its own too"),
        Mistake::Unopened(close) => {
            say(format!("this `{close}` closes nothing")).help("remove it, or open it earlier")
        }
        Mistake::Unclosed(close) => {
            say("this bracket is never closed").help(format!("add a `{close}` where it should end"))
        }
        Mistake::Mismatched { wanted, opened } => {
            say(format!("expected `{wanted}` before this")).also(*opened, "to close this")
        }
        Mistake::Nested => say(format!("brackets nest more than {MAX_BRACKETS} deep"))
            .help("move the inner part to a function"),
        Mistake::Chained => {
            say(format!("more than {MAX_DEPTH} operators or `else if`s in a chain"))
                .help("break it up with `let`, or use `match`")
        }
        Mistake::MissingSemicolon => say("missing `;`").label("add one after this"),
        Mistake::Unexpected { found, expected } => {
            say(format!("expected {expected}, found {found}"))
        }
    };
    match error.habit {
        Some(habit) => words.help(advice(habit)),
        None => words,
    }
}

fn advice(habit: Habit) -> &'static str {
    match habit {
        Habit::Increment => "there is no `++` or `--`: write `n += 1;` or `n -= 1;`",
        Habit::AssignmentAsCondition => "`=` assigns, and `==` compares",
        Habit::ChainedComparison => "comparisons do not chain: write `a < b && b < c`",
        Habit::NotEqual => "\"not equal\" is `!=`",
        Habit::WordOperator => "write `&&`, `||`, `!`, `^` and `%` for AND, OR, NOT, XOR and MOD",
        Habit::Ternary => "there is no `?:`: write `if condition { a } else { b }`",
        Habit::CountedFor => "a counted loop is `for n in 0..10 { }`, which stops before 10",
        Habit::Switch => "write `match value { 1 => { } 2 | 3 => { } _ => { } }`",
        Habit::Goto => {
            "there is no `goto`: use a function, or `'outer: loop { ... break 'outer; }`"
        }
        Habit::DoWhile => "write `loop { ... if !condition { break; } }`",
        Habit::TypeFirst => "the type follows the name: `var n: u8 = 0;`, `fn f(n: u8) -> u8`",
        Habit::FunctionWord => "a function is `fn name(n: u8) -> u8 { }`",
        Habit::Braces => "every branch takes braces: `if a { } else if b { } else { }`",
        Habit::LetMut => "a variable that changes is `var n: u8 = 0;`",
        Habit::Cast => "a conversion is `value as u8`",
        Habit::Pointer => {
            "there are no pointers: a reference is used as the thing itself, `creep.x`"
        }
        Habit::PathColons => "paths take a dot: `Mood.Calm`, `maze.carve`",
        Habit::ArrayBraces => "an array is `[1, 2, 3]`",
        Habit::ArrayType => "an array is declared `var cells: [u8; 4];`",
        Habit::Comment => "a comment starts with `//`, or stands between `/*` and `*/`",
        Habit::Preprocessor => "there is no preprocessor: write `const N = 8;` or `use maze;`",
        Habit::DollarHex => "hexadecimal is `0xFF`, and names take no `$`",
        Habit::LineNumber => "lines have no numbers, and statements go inside `fn main() { }`",
        Habit::NestedItem => "declare it outside the function",
    }
}
