//! Reads the text form. Each instruction's span is its place in the text.

use super::words::Word;
use crate::{
    Arg, Block, BlockData, Edge, Field, ForeignData, ForeignKind, Func, Function, Index, Inst,
    Linkage, Op, Param, Place, Program, Sharing, Span, Storage, TableData, Terminator, Type, Value,
    Var,
};
use cranelift_entity::{EntityRef, PrimaryMap};
use logos::Logos;

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: expected {expected}, found `{found}`")]
pub struct ParseError {
    line: usize,
    expected: String,
    found: String,
}

#[derive(Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r"-?[A-Za-z0-9_./#]+|->|[-+&=:,()\[\]{}]")]
    Any,
}

type Parsed<T> = Result<T, ParseError>;

pub fn parse(text: &str) -> Parsed<Program> {
    let tokens = Token::lexer(text).spanned().map(|(_, range)| range).collect();
    let mut parser = Parser { text, tokens, next: 0, program: Program::default() };
    parser.declare_functions()?;
    while !parser.peek(0).is_empty() {
        parser.item()?;
    }
    Ok(parser.program)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<std::ops::Range<usize>>,
    next: usize,
    program: Program,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |range| &self.text[range.clone()])
    }

    fn span(&self) -> Span {
        let range = self.tokens.get(self.next).cloned().unwrap_or(self.text.len()..self.text.len());
        Span::new(0, range.start as u32, range.end as u32)
    }

    fn maybe<T>(&mut self, read: impl FnOnce(&Program, &'a str) -> Option<T>) -> Option<T> {
        read(&self.program, self.peek(0)).inspect(|_| self.next += 1)
    }

    fn take<T>(
        &mut self,
        expected: &str,
        read: impl FnOnce(&Program, &'a str) -> Option<T>,
    ) -> Parsed<T> {
        self.maybe(read).ok_or_else(|| ParseError {
            line: self.text[..self.span().start as usize].matches('\n').count() + 1,
            expected: expected.into(),
            found: self.peek(0).into(),
        })
    }

    fn eat(&mut self, word: &str) -> bool {
        self.maybe(|_, token| (token == word).then_some(())).is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        self.take(word, |_, token| (token == word).then_some(()))
    }

    fn maybe_word<W: Word>(&mut self) -> Option<W> {
        self.maybe(|_, token| W::named(token))
    }

    fn word<W: Word>(&mut self) -> Parsed<W> {
        self.take("a keyword", |_, token| W::named(token))
    }

    /// A keyword before a name. The name itself may look like one.
    fn modifier<W: Word>(&mut self) -> Option<W> {
        if matches!(self.peek(1), "{" | "->" | ":") { None } else { self.maybe_word() }
    }

    fn name(&mut self) -> Parsed<&'a str> {
        self.take("a name", |_, token| Some(token).filter(|token| !token.is_empty()))
    }

    fn number<N: std::str::FromStr>(&mut self) -> Parsed<N> {
        self.take("a number", |_, token| token.parse().ok())
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(open) {
            while !self.eat(close) {
                items.push(item(self)?);
                self.eat(",");
            }
        }
        Ok(items)
    }

    fn after<T>(&mut self, word: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(word)?;
        item(self)
    }

    fn bracketed<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let item = self.after("[", item)?;
        self.expect("]").map(|()| item)
    }

    fn result(&mut self) -> Parsed<Option<Type>> {
        self.eat("->").then(|| self.word()).transpose()
    }

    fn func(&mut self) -> Parsed<Func> {
        self.take("a function", |program, name| find(&program.functions, |item| item.name == name))
    }

    fn field(&mut self) -> Parsed<Field> {
        self.take("a field", |program, name| find(&program.fields, |item| item.name == name))
    }

    /// Lets a function be named before it is defined.
    fn declare_functions(&mut self) -> Parsed<()> {
        while self.next < self.tokens.len() {
            if self.eat("fn") {
                let function = self.header()?;
                self.program.functions.push(function);
            }
            self.next += 1;
        }
        self.next = 0;
        Ok(())
    }

    fn header(&mut self) -> Parsed<Function> {
        let linkage = self.modifier().unwrap_or(Linkage::Internal);
        let (inlining, heat) =
            (self.modifier().unwrap_or_default(), self.modifier().unwrap_or_default());
        let span = self.span();
        Ok(Function {
            growth: 0,
            linkage,
            inlining,
            heat,
            ..Function::new(self.name()?, &[], self.result()?, span)
        })
    }

    fn item(&mut self) -> Parsed<()> {
        if let Some(storage) = self.maybe_word() {
            self.field_item(storage)?;
        } else if let Some(kind) = self.maybe_word() {
            self.foreign_item(kind)?;
        } else if self.eat("table") {
            let name = self.name()?.into();
            let callees = self.after("=", |parser| parser.list(["[", "]"], Self::func))?;
            self.program.tables.push(TableData { name, callees });
        } else if self.eat("support") {
            let (key, func) = ((self.word()?, self.word()?), self.after("=", Self::func)?);
            self.program.support.insert(key, func);
        } else {
            let mut function = self.after("fn", Self::header)?;
            self.expect("{")?;
            while !self.eat("}") {
                self.block_item(&mut function)?;
            }
            let func = find(&self.program.functions, |item| item.span == function.span);
            self.program.functions[func.expect("every function is declared")] = function;
        }
        Ok(())
    }

    fn field_item(&mut self, storage: Storage) -> Parsed<()> {
        let sharing = self.modifier().unwrap_or(Sharing::Private);
        let traced = self.peek(1) != ":" && self.eat("traced");
        let (span, name) = (self.span(), self.name()?);
        let (ty, len) = (self.after(":", Self::word)?, self.bracketed(Self::number)?);
        self.eat("=");
        let init: Vec<i64> = self.list(["[", "]"], Self::number)?;

        let owner = name.split_once('.').map_or(name, |(owner, _)| owner);
        let known = find(&self.program.objects, |item| item.name == owner);
        let object = known.unwrap_or_else(|| self.program.add_object(owner, storage, span));
        self.program.objects[object].sharing = sharing;
        let field = self.program.add_field(object, name, ty, len);
        self.program.fields[field].traced = traced;
        self.program.fields[field].init =
            init.iter().map(|&value| value as u32 & ty.mask()).collect();
        Ok(())
    }

    fn foreign_item(&mut self, kind: ForeignKind) -> Parsed<()> {
        let ends_tick = self.peek(1) != "(" && self.eat("tick");
        let (span, name) = (self.span(), self.name()?.into());
        let params = self.list(["(", ")"], |parser| {
            parser.take("a parameter", |_, token| match token {
                "reads" => Some(Param::Reads),
                "writes" => Some(Param::Writes),
                _ => Type::named(token).map(Param::Value),
            })
        })?;
        let result = self.result()?;
        self.program.foreigns.push(ForeignData {
            name,
            kind,
            params,
            result,
            ends_tick,
            body: None,
            span,
        });
        Ok(())
    }

    fn block_item(&mut self, function: &mut Function) -> Parsed<()> {
        let block = self.block(function)?;
        let params = self.list(["(", ")"], |parser| parser.definition(function))?;
        self.expect(":")?;
        let mut insts = Vec::new();
        loop {
            let span = self.span();
            if let Some(terminator) = self.terminator(function)? {
                function.blocks[block] =
                    BlockData { params, insts, terminator, terminator_span: span };
                return Ok(());
            }
            let result = (self.peek(1) == ":").then(|| self.definition(function)).transpose()?;
            self.eat("=");
            insts.push(Inst { result, op: self.op()?, span });
        }
    }

    fn block(&mut self, function: &mut Function) -> Parsed<Block> {
        let block: Block = self.take("a block", |_, token| numbered(token, 'b'))?;
        while !function.blocks.is_valid(block) {
            function.add_block();
        }
        Ok(block)
    }

    fn definition(&mut self, function: &mut Function) -> Parsed<Var> {
        let var: Var = self.take("a variable", |_, token| numbered(token, 'v'))?;
        while !function.vars.is_valid(var) {
            function.add_var(Type::Bool);
        }
        function.vars[var].ty = self.after(":", Self::word)?;
        Ok(var)
    }

    fn value(&mut self) -> Parsed<Value> {
        if let Some(var) = self.maybe(|_, token| numbered(token, 'v')) {
            return Ok(Value::Var(var));
        }
        if let Some(truth) = self.maybe(|_, token| token.parse().ok()) {
            return Ok(Value::bool(truth));
        }
        let number: i64 = self.number()?;
        Ok(Value::int(self.after(":", Self::word)?, number))
    }

    fn values(&mut self) -> Parsed<Vec<Value>> {
        self.list(["(", ")"], Self::value)
    }

    fn place(&mut self) -> Parsed<Place> {
        let field = self.field()?;
        self.bracketed(|parser| {
            if parser.peek(1) == "]" && parser.peek(0).parse::<i32>().is_ok() {
                return Ok(Place { field, index: Index::None, offset: parser.number()? });
            }
            let value = parser.value()?;
            let anchor = parser.eat("in").then(|| parser.field()).transpose()?;
            let index = anchor
                .map_or(Index::Element(value), |anchor| Index::Cursor { anchor, address: value });
            let offset = match parser.peek(0) {
                "+" => parser.after("+", Self::number)?,
                "-" => -parser.after("-", Self::number::<i32>)?,
                _ => 0,
            };
            Ok(Place { field, index, offset })
        })
    }

    fn arg(&mut self) -> Parsed<Arg> {
        if self.eat("&") { self.place().map(Arg::Place) } else { self.value().map(Arg::Value) }
    }

    fn op(&mut self) -> Parsed<Op> {
        Ok(if let Some(op) = self.maybe_word() {
            Op::Binary(op, self.value()?, self.after(",", Self::value)?)
        } else if let Some(condition) = self.maybe_word() {
            Op::Compare(condition, self.value()?, self.after(",", Self::value)?)
        } else if let Some(conversion) = self.maybe_word() {
            Op::Convert(conversion, self.value()?)
        } else if self.eat("opaque") {
            Op::Opaque(self.value()?)
        } else if self.eat("load") {
            Op::Load(self.place()?)
        } else if self.eat("store") {
            Op::Store(self.place()?, self.after(",", Self::value)?)
        } else if self.eat("select") {
            Op::Select(self.value()?, self.after(",", Self::value)?, self.after(",", Self::value)?)
        } else if self.eat("fill") {
            let (to, value) = (self.place()?, self.after(",", Self::value)?);
            Op::Fill { to, value, count: self.after(",", Self::value)? }
        } else if self.eat("copy") {
            let (to, from) = (self.place()?, self.after(",", Self::place)?);
            Op::Copy { to, from, count: self.after(",", Self::value)? }
        } else if self.eat("address") {
            Op::Address(self.place()?)
        } else if self.eat("declare") {
            Op::Declare(self.take("an object", |program, name| {
                find(&program.objects, |item| item.name == name)
            })?)
        } else if self.eat("call") {
            Op::Call(self.func()?, self.values()?)
        } else if self.eat("dispatch") {
            let table = self
                .take("a table", |program, name| find(&program.tables, |item| item.name == name))?;
            Op::Dispatch(table, self.bracketed(Self::value)?, self.values()?)
        } else if self.eat("foreign") {
            let callee = self.take("a foreign", |program, name| {
                find(&program.foreigns, |item| item.name == name)
            })?;
            Op::Foreign(callee, self.list(["(", ")"], Self::arg)?)
        } else {
            self.take("an instruction", |_, token| (token == "check").then_some(()))?;
            Op::Check(self.word()?, self.value()?)
        })
    }

    fn edge(&mut self, function: &mut Function) -> Parsed<Edge> {
        self.eat(",");
        Ok(Edge { block: self.block(function)?, args: self.values()? })
    }

    fn terminator(&mut self, function: &mut Function) -> Parsed<Option<Terminator>> {
        Ok(Some(if self.eat("jump") {
            Terminator::Jump(self.edge(function)?)
        } else if self.eat("branch") {
            Terminator::Branch(self.value()?, self.edge(function)?, self.edge(function)?)
        } else if self.eat("switch") {
            let (subject, mut cases) = (self.value()?, Vec::new());
            while self.peek(1).parse::<u32>().is_ok() {
                cases.push((
                    self.after(",", Self::number)?,
                    self.after(":", |parser| parser.edge(function))?,
                ));
            }
            Terminator::Switch(subject, cases, self.edge(function)?)
        } else if self.eat("return") {
            Terminator::Return(function.result.map(|_| self.value()).transpose()?)
        } else if self.eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }
}

fn find<K: EntityRef, V>(items: &PrimaryMap<K, V>, matches: impl Fn(&V) -> bool) -> Option<K> {
    items.iter().find(|(_, item)| matches(item)).map(|(key, _)| key)
}

fn numbered<K: EntityRef>(token: &str, prefix: char) -> Option<K> {
    token.strip_prefix(prefix)?.parse().ok().map(K::new)
}
