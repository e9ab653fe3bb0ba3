//! Sizes that no real game nears, past which the front end refuses.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    FileBytes,
    Modules,
    Pictures,
    PictureSide,
    TextBytes,
    Variants,
    Flags,
    FunctionValues,
    Elements,
    Dimensions,
    Columns,
    Scalars,
    Unrolling,
    Instances,
    Calls,
    Definitions,
    Depth,
    Work,
    Steps,
}

impl Limit {
    pub const fn value(self) -> usize {
        match self {
            Limit::FileBytes => 2 << 20,
            Limit::Modules => 1000,
            Limit::Pictures | Limit::FunctionValues => 255,
            Limit::PictureSide => terzet_ir::art::MAX_PICTURE_SIDE,
            Limit::TextBytes | Limit::Elements => 65_535,
            Limit::Variants | Limit::Dimensions => 256,
            Limit::Flags => 32,
            Limit::Columns | Limit::Calls | Limit::Definitions => 1000,
            Limit::Scalars => 1 << 18,
            Limit::Unrolling => 4096,
            Limit::Instances => 20_000,
            Limit::Depth => 6000,
            Limit::Work => 1_000_000,
            Limit::Steps => 20_000_000,
        }
    }
}
