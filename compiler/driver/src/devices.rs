//! What a game asks of its players, beyond one set of keys.

use crate::targets::appearance;
use crate::{Built, Lowered, Play};
use itertools::Itertools;
use terzet_backend::{Appearance, Input, Name};
use terzet_check::Places;
use terzet_ir::art::Canvas;

#[derive(Clone, Debug, Default)]
pub struct Devices {
    pub canvas: Canvas,
    pub has_second_player: bool,
    pub has_stick: bool,
    pub has_mouse: bool,
    pub has_typing: bool,
    places: Vec<Places>,
}

impl Devices {
    pub(crate) fn of(lowered: &Lowered, canvas: Canvas) -> Devices {
        let calls = |name: &str| lowered.library_functions.contains(name);
        Devices {
            canvas,
            has_second_player: calls("machine.second_held"),
            has_stick: calls("machine.stick"),
            has_mouse: calls("machine.mouse"),
            has_typing: calls("machine.typed"),
            places: lowered.places.clone(),
        }
    }

    pub(crate) fn middle_of(&self, (name, number): (Name, u8)) -> Option<[i16; 2]> {
        self.places.iter().find(|it| it.name == *name)?.middle(number.into())
    }

    pub(crate) fn place_names(&self) -> impl Iterator<Item = String> {
        self.places.iter().map(|it| format!("{}[0] to [{}]", it.name, it.corners().count() - 1))
    }
}

impl Built {
    pub fn appearance(&self) -> Appearance {
        appearance(self.target, self.devices.canvas)
    }
}

impl Play<'_> {
    /// Gives the machine a tick's input.
    pub fn set_input(&mut self, mut input: Input) {
        let place = input.desktop.place.and_then(|place| self.built.devices.middle_of(place));
        input.desktop.mouse = place.or(input.desktop.mouse);
        self.machine.set_input(input);
    }

    /// How often a place has been picked or dropped on, modulo 256, and which was the last.
    pub fn last_touch(&self) -> Option<(u32, String)> {
        let Built { program, sources, devices, .. } = self.built;
        let read = |name: &str| {
            let mut fields = program.fields.iter().filter(|(_, it)| it.name == name);
            let is_librarys = |object| sources.is_library(program.objects[object].span.file);
            self.machine.read(fields.find(|(_, it)| is_librarys(it.object))?.0, 0)
        };
        devices.places.first()?;
        let corner = [read("hand.touched_x")? as i32, read("hand.touched_y")? as i32];
        let names = devices.places.iter().filter_map(|places| {
            let number = places.corners().position(|it| it == corner)?;
            Some(format!("{}[{number}]", places.name))
        });
        Some((read("hand.touches")?, { names }.join(" or ")))
    }
}
