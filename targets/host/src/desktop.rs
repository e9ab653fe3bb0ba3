//! The intrinsics of `toolbox.terz` and `disk.terz`.

use terzet_backend::{Desktop, Dialog, FileError, Menu, Waiting, pascal_text};
use terzet_ir::interpret::{ForeignArg, Interpreter};
use terzet_ir::{Param, Type};

#[derive(Clone, Copy)]
pub enum Request {
    MousePosition,
    IsMouseDown,
    WasMouseClicked,
    Typed,
    MenuChoice,
    ClearMenus,
    NewMenu,
    NewItem,
    FileLength,
    CreateFile,
    RemoveFile,
    ReadFile,
    WriteFile,
    AskForFile,
    ShowMessage,
}

impl Request {
    pub fn declared_as(name: &str, params: &[Param]) -> Option<Request> {
        use Param::{Reads, Value, Writes};
        use Type::{Bool, I8, I16, I32};
        Some(match (name, params) {
            ("mouse_position", [Value(Bool)]) => Request::MousePosition,
            ("is_mouse_down", []) => Request::IsMouseDown,
            ("was_mouse_clicked", []) => Request::WasMouseClicked,
            ("typed", []) => Request::Typed,
            ("menu_choice", []) => Request::MenuChoice,
            ("clear_menus", [Value(I8)]) => Request::ClearMenus,
            ("new_menu", [Reads]) => Request::NewMenu,
            ("new_item", [Reads, Value(I8)]) => Request::NewItem,
            ("file_length", [Reads]) => Request::FileLength,
            ("create_file", [Reads]) => Request::CreateFile,
            ("remove_file", [Reads]) => Request::RemoveFile,
            ("read_file", [Reads, Writes, Value(I16), Value(I32)]) => Request::ReadFile,
            ("write_file", [Reads, Reads, Value(I16), Value(I32)]) => Request::WriteFile,
            ("ask_for_file", [Writes, Value(Bool)]) => Request::AskForFile,
            ("show_message", [Reads]) => Request::ShowMessage,
            _ => return None,
        })
    }

    pub fn carry_out(
        self,
        desktop: &mut Desktop,
        memory: &mut Interpreter<'_>,
        args: &[ForeignArg],
    ) -> Result<u32, Waiting> {
        let number = |position: usize| match args[position] {
            ForeignArg::Value(value) => value.unsigned(),
            ForeignArg::Element(..) => 0,
        };
        let byte = |position: usize, at: u32| match args.get(position) {
            Some(&ForeignArg::Element(field, first)) => {
                memory.read(field, first + at).unsigned() as u8
            }
            _ => 0,
        };
        let (text, disk) = (pascal_text(|at| byte(0, at)), &mut desktop.disk);
        let error = |outcome| FileError::number(outcome) as u32;
        Ok(match self {
            Request::MousePosition => desktop.mouse[number(0) as usize] as u32,
            Request::IsMouseDown => desktop.input.click.into(),
            Request::WasMouseClicked => desktop.is_pressed.into(),
            Request::Typed => desktop.input.typed.unwrap_or(0).into(),
            Request::MenuChoice => desktop.take_choice(),
            Request::ClearMenus => std::mem::take(&mut desktop.menus).len() as u32,
            Request::NewMenu => {
                let id = desktop.menus.len() as u16;
                desktop.menus.push(Menu { id, title: text, items: Vec::new() });
                0
            }
            Request::NewItem => {
                let key = char::from_u32(number(1)).filter(|&key| key != '\0');
                desktop
                    .menus
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.items.push((text.clone(), key)));
                0
            }
            Request::FileLength => {
                disk.read(&text).map_or_else(|it| it as u32, |bytes| bytes.len() as u32)
            }
            Request::CreateFile => error(disk.create(&text)),
            Request::RemoveFile => error(disk.remove(&text)),
            Request::ReadFile => {
                let bytes = disk.read_at(&text, number(3) as usize, number(2) as usize);
                error(bytes.map(|bytes| store(memory, args[1], bytes)))
            }
            Request::WriteFile => {
                let bytes: Vec<u8> = (0..number(2)).map(|at| byte(1, at)).collect();
                error(disk.write_at(&text, number(3) as usize, &bytes))
            }
            Request::AskForFile => {
                let dialog = if number(1) == 0 { Dialog::Open } else { Dialog::SaveAs(text) };
                let Some(name) = desktop.ask(dialog)? else { return Ok(0) };
                store(memory, args[0], &[&[name.len() as u8], name.as_bytes()].concat());
                1
            }
            Request::ShowMessage => desktop.ask(Dialog::Message(text)).map(|_| 0)?,
        })
    }
}

fn store(memory: &mut Interpreter<'_>, to: ForeignArg, bytes: &[u8]) {
    let ForeignArg::Element(field, first) = to else { unreachable!("it is declared as a place") };
    for (element, &byte) in (first..).zip(bytes) {
        memory.write(field, element, byte.into());
    }
}
