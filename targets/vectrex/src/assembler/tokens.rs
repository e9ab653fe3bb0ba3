//! Assembly text as lines of tokens.

use super::error;
use logos::Logos;
use terzet_backend::BuildError;
use terzet_ir::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\u{FEFF}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
pub enum Token<'a> {
    #[regex(r"\.?[A-Za-z_][A-Za-z0-9_]*")]
    #[regex(r"\{[A-Za-z_][A-Za-z0-9_]*\}")]
    Name(&'a str),
    #[regex(r"[0-9]+", |lexer| lexer.slice().parse().ok())]
    #[regex(r"\$[0-9A-Fa-f]+", |lexer| i32::from_str_radix(&lexer.slice()[1..], 16).ok())]
    #[regex(r"%[01]+", |lexer| i32::from_str_radix(&lexer.slice()[1..], 2).ok())]
    #[regex(r"'[ -~]'?", |lexer| i32::from(lexer.slice().as_bytes()[1]))]
    Number(i32),
    #[regex(r#""[ !#-~]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Text(&'a str),
    #[regex(r"<<|>>|[-+*/&|^~()\[\]<>#,:]")]
    Sign(&'a str),
}

/// The tokens of one line that are still to be read.
#[derive(Clone)]
pub struct Line<'a> {
    /// In reverse.
    tokens: Vec<(Token<'a>, Span)>,
    /// From the first token to the last.
    pub span: Span,
    pub indented: bool,
    /// What follows the semicolon.
    pub comment: Option<&'a str>,
}

pub fn lines(file: u32, text: &str) -> Result<Vec<Line<'_>>, BuildError> {
    let mut start = 0;
    let mut lines = Vec::new();
    for text in text.split('\n') {
        let bare = text.trim_start_matches('\u{FEFF}');
        if !bare.trim_start().starts_with('*') {
            lines.extend(Line::new(bare, file, start + text.len() - bare.len())?);
        }
        start += text.len() + 1;
    }
    Ok(lines)
}

impl<'a> Line<'a> {
    /// `None` if it has no tokens.
    pub fn new(text: &'a str, file: u32, start: usize) -> Result<Option<Line<'a>>, BuildError> {
        let mut tokens = Vec::new();
        for (token, range) in Token::lexer(text).spanned() {
            let span = Span::new(file, (start + range.start) as u32, (start + range.end) as u32);
            let help = "numbers look like 12, $0C, %1100 or 'A', and a comment starts with `;`";
            let token = token.map_err(|()| error(span, "this cannot be read", Some(help)))?;
            tokens.push((token, span));
        }
        let (Some(&(_, first)), Some(&(_, last))) = (tokens.first(), tokens.last()) else {
            return Ok(None);
        };
        tokens.reverse();
        let comment = text[last.end as usize - start..].split_once(';').map(|(_, c)| c.trim());
        let indented = first.start as usize > start;
        Ok(Some(Line { tokens, span: Span { end: last.end, ..first }, indented, comment }))
    }

    /// The token that comes after `skipped` others.
    pub fn peek(&self, skipped: usize) -> Option<Token<'a>> {
        self.tokens.iter().rev().nth(skipped).map(|&(token, _)| token)
    }

    pub fn skip(&mut self) {
        self.tokens.pop();
    }

    /// The next token's place, or the line's once they are used up.
    pub fn here(&self) -> Span {
        self.tokens.last().map_or(self.span, |&(_, span)| span)
    }

    pub fn accept(&mut self, sign: &str) -> bool {
        self.tokens.pop_if(|(token, _)| matches!(token, Token::Sign(s) if *s == sign)).is_some()
    }

    pub fn expect(&mut self, sign: &str) -> Result<(), BuildError> {
        if self.accept(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    pub fn name(&mut self, what: &str) -> Result<&'a str, BuildError> {
        let Some(Token::Name(name)) = self.peek(0) else { return Err(self.expected(what)) };
        self.skip();
        Ok(name)
    }

    /// One or more of something, with commas between.
    pub fn list<T>(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Result<T, BuildError>,
    ) -> Result<Vec<T>, BuildError> {
        let mut elements = vec![element(self)?];
        while self.accept(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    pub fn end(&self) -> Result<(), BuildError> {
        match self.peek(0) {
            None => Ok(()),
            Some(_) => {
                let help = Some("a comment starts with `;`");
                Err(error(self.here(), "expected the end of the line", help))
            }
        }
    }

    pub fn expected(&self, what: &str) -> BuildError {
        error(self.here(), format!("expected {what}"), None)
    }
}
