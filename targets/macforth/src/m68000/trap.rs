//! The Toolbox and system calls that applications make. All are in the 64K ROM of 1984.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    KillIO = 0xA006,
    BlockMove = 0xA02E,
    FlushEvents = 0xA032,
    NewPtr = 0xA11E,
    WriteAsync = 0xA403,
    InitCursor = 0xA850,
    ShowCursor = 0xA853,
    ShieldCursor = 0xA855,
    ObscureCursor = 0xA856,
    InitGraf = 0xA86E,
    SetPort = 0xA873,
    CopyBits = 0xA8EC,
    InitFonts = 0xA8FE,
    InitWindows = 0xA912,
    NewWindow = 0xA913,
    BeginUpdate = 0xA922,
    EndUpdate = 0xA923,
    FindWindow = 0xA92C,
    InitMenus = 0xA930,
    NewMenu = 0xA931,
    AppendMenu = 0xA933,
    InsertMenu = 0xA935,
    DrawMenuBar = 0xA937,
    MenuSelect = 0xA93D,
    MenuKey = 0xA93E,
    GetNextEvent = 0xA970,
    TickCount = 0xA975,
    GetKeys = 0xA976,
    InitDialogs = 0xA97B,
    GetResource = 0xA9A0,
    ReleaseResource = 0xA9A3,
    SysBeep = 0xA9C8,
    TEInit = 0xA9CC,
    ExitToShell = 0xA9F4,
}

impl Trap {
    /// Toolbox calls take their arguments on the stack, and system calls in registers.
    pub fn is_stack_based(self) -> bool {
        self as u16 & 0x0800 != 0
    }
}
