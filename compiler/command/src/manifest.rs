//! `terzet.toml`: a game's editions.

use crate::Report;
use itertools::Itertools;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use toml::Spanned;

pub const FILE_NAME: &str = "terzet.toml";
const SHAPE: &str = "`[editions.small]` holds `OPTION = value` lines, and `[defaults]` holds lines such as `schip = \"small\"`";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    editions: BTreeMap<String, BTreeMap<String, toml::Value>>,
    /// The edition that each target gets unless told.
    defaults: BTreeMap<Spanned<String>, Spanned<String>>,
}

impl Manifest {
    /// A game needs no manifest.
    pub fn beside(root: &Path) -> Result<Manifest, Report> {
        let path = root.with_file_name(FILE_NAME);
        if !path.exists() {
            return Ok(Manifest::default());
        }
        let text =
            std::fs::read_to_string(&path).map_err(|error| Report::io("read", &path, error))?;
        let wrong = |place, message: &str| Report::in_file(&path, &text, place, message, SHAPE);
        let manifest: Manifest = toml::from_str(&text)
            .map_err(|error| wrong(error.span().unwrap_or_default(), error.message()))?;
        for (target, edition) in &manifest.defaults {
            if crate::target_named(target.get_ref()).is_none() {
                return Err(wrong(target.span(), "there is no target of this name"));
            }
            if !manifest.editions.contains_key(edition.get_ref()) {
                return Err(wrong(edition.span(), "there is no edition of this name"));
            }
        }
        Ok(manifest)
    }

    /// The options of the named edition, or else of the target's.
    pub fn options(
        &self,
        edition: Option<&str>,
        target: &str,
    ) -> Result<BTreeMap<String, String>, Report> {
        let Some(edition) =
            edition.or(self.defaults.get(target).map(|name| name.get_ref().as_str()))
        else {
            return Ok(BTreeMap::new());
        };
        let options = self.editions.get(edition).ok_or_else(|| {
            let help = match self.editions.keys().join(", ") {
                none if none.is_empty() => format!("declare it in `terzet.toml`: {SHAPE}"),
                known => format!("its editions are {known}"),
            };
            Report::with_help(format!("the game has no edition `{edition}`"), help)
        })?;
        let text =
            |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        Ok(options.iter().map(|(name, value)| (name.clone(), text(value))).collect())
    }
}
