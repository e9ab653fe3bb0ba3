//! Events, the mouse, menus and dialogs. Nothing of them is drawn.

use super::Macintosh;
use crate::kernel::globals::{ROWS, SCALE};
use crate::m68000::Trap::{self, *};
use m68k::AddressBus;
use terzet_backend::{Desktop, Dialog, Menu, Name, pascal_text};

const MOUSE_DOWN: u16 = 1;
const KEY_DOWN: u16 = 3;
const UPDATE: u16 = 6;
const IN_MENU_BAR: u16 = 1;
const IN_CONTENT: u16 = 3;
/// No click on the canvas is reported here.
const MENU_POINT: u32 = 0x8000_8000;
const PUT_FILE: u16 = 1;
/// Where the second item's text stands in the list of `disk.terz`, and the name in a reply.
const MESSAGE: u32 = 31;
const REPLY_NAME: u32 = 10;

#[derive(Default)]
pub struct Events {
    click: bool,
    typed: Option<u8>,
}

impl Events {
    pub fn of(desktop: &Desktop) -> Events {
        Events { click: desktop.is_pressed, typed: desktop.input.typed }
    }
}

impl Macintosh<'_> {
    pub(super) fn desktop_call(&mut self, trap: Trap) -> Result<(), String> {
        match trap {
            GetNextEvent => self.next_event(),
            FindWindow => {
                self.discard(4);
                let part = if self.pop_long() == MENU_POINT { IN_MENU_BAR } else { IN_CONTENT };
                self.memory.write_word(self.cpu.sp(), part);
            }
            GlobalToLocal | GetMouse => {
                let (address, top) = (self.pop_long(), self.window_top());
                let point =
                    if trap == GetMouse { self.mouse() } else { self.memory.read_long(address) };
                self.memory.write_long(address, point.wrapping_sub(top << 16));
            }
            Button => {
                self.memory.write_word(self.cpu.sp(), u16::from(self.desktop.input.click) << 8)
            }
            Pack3 => self.ask_for_file(),
            NewDialog => self.new_dialog(),
            ModalDialog => self.discard(8),
            DisposDialog => self.discard(4),
            _ => self.menu_call(trap)?,
        }
        Ok(())
    }

    pub(super) fn text_at(&mut self, address: u32) -> String {
        pascal_text(|at| self.memory.read_byte(address + at))
    }

    fn window_top(&self) -> u32 {
        self.window.as_ref().map_or(0, |window| window.bounds.top as u32)
    }

    /// On the screen.
    fn mouse(&self) -> u32 {
        let height = self.window.as_ref().map(|it| it.bounds.bottom - it.bounds.top);
        let scale = if height == Some(ROWS * SCALE) { SCALE as i16 } else { 1 };
        let [x, y] = self.desktop.mouse.map(|it| it.saturating_mul(scale) as u16);
        (u32::from(y) << 16 | u32::from(x)).wrapping_add(self.window_top() << 16)
    }

    fn next_event(&mut self) {
        let (event, mask) = (self.pop_long(), self.pop_word());
        let wants = |kind: u16| mask >> kind & 1 != 0;
        let exposed = self.window.as_ref().filter(|window| window.exposed);
        let (kind, message, point) = if wants(MOUSE_DOWN) && self.desktop.choice().is_some() {
            (MOUSE_DOWN, 0, MENU_POINT)
        } else if wants(MOUSE_DOWN) && std::mem::take(&mut self.events.click) {
            (MOUSE_DOWN, 0, self.mouse())
        } else if let Some(character) = self.events.typed.take_if(|_| wants(KEY_DOWN)) {
            (KEY_DOWN, character.into(), 0)
        } else {
            exposed.map_or((0, 0, 0), |window| (UPDATE, window.record, 0))
        };
        self.memory.write(event, &[0; 16]);
        self.memory.write_word(event, kind);
        self.memory.write_long(event + 2, message);
        self.memory.write_long(event + 10, point);
        self.memory.write_word(self.cpu.sp(), u16::from(kind != 0) << 8);
    }

    fn pop_text(&mut self) -> String {
        let address = self.pop_long();
        self.text_at(address)
    }

    fn pop_menu(&mut self) -> Result<&mut Menu, String> {
        let handle = self.pop_long();
        let menu = self.menus.iter_mut().find(|it| it.0 == handle).map(|it| &mut it.1);
        menu.ok_or_else(|| format!("there is no menu at ${handle:06X}"))
    }

    fn menu_call(&mut self, trap: Trap) -> Result<(), String> {
        match trap {
            NewMenu => {
                let (title, id) = (self.pop_text(), self.pop_word());
                // The handle is odd, since an application has no business with the record.
                let is_free = |handle: &u32| self.menus.iter().all(|it| it.0 != *handle);
                let handle = (1..).step_by(2).find(is_free).expect("it is endless");
                self.menus.push((handle, Menu { id, title, items: Vec::new() }));
                self.give(handle);
            }
            AppendMenu => {
                let text = self.pop_text();
                let (name, key) = text.split_once('/').unwrap_or((&text, ""));
                self.pop_menu()?.items.push((name.into(), key.chars().next()));
            }
            SetItem => {
                let (name, number) = (self.pop_text(), usize::from(self.pop_word()));
                let item = self.pop_menu()?.items.get_mut(number.wrapping_sub(1));
                item.ok_or("the menu has no such item")?.0 = name;
            }
            InsertMenu => {
                self.discard(2);
                let menu = self.pop_menu()?.clone();
                self.desktop.menus.push(menu);
            }
            DisposMenu => {
                let id = self.pop_menu()?.id;
                self.menus.retain(|it| it.1.id != id);
            }
            ClearMenuBar => self.desktop.menus.clear(),
            MenuSelect => {
                self.discard(4);
                let choice = self.desktop.take_choice();
                self.give(choice);
            }
            HiliteMenu => self.discard(2),
            _ => {}
        }
        Ok(())
    }

    /// `None` means that the call must be made again, so its arguments must stay.
    fn ask(&mut self, trap: Trap, dialog: Dialog) -> Option<Option<Name>> {
        let answer = self.desktop.ask(dialog).ok();
        self.unfinished = answer.is_none().then_some(trap);
        self.window.iter_mut().for_each(|window| window.exposed = true);
        answer
    }

    fn ask_for_file(&mut self) {
        let stack = self.cpu.sp();
        let [reply, offered] = [2, 10].map(|at| self.memory.read_long(stack + at));
        let (dialog, bytes) = match self.memory.read_word(stack) {
            PUT_FILE => (Dialog::SaveAs(self.text_at(offered)), 22),
            _ => (Dialog::Open, 28),
        };
        let Some(answer) = self.ask(Pack3, dialog) else { return };
        self.discard(bytes);
        self.memory.write(reply, &[answer.is_some().into(), 0, 0, 0, 0, 0, 0xFF, 0xFE, 0, 0]);
        let name = answer.unwrap_or_default();
        self.memory.write(reply + REPLY_NAME, &[&[name.len() as u8], name.as_bytes()].concat());
    }

    fn new_dialog(&mut self) {
        let items = self.memory.read_long(self.cpu.sp());
        let text = self.text_at(items + MESSAGE);
        if self.ask(NewDialog, Dialog::Message(text)).is_some() {
            self.discard(30);
        }
    }
}
