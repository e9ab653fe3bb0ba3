//! The intrinsics.

use super::{Fixture, boot, definition};
use crate::primitive::Primitive::*;
use crate::threaded::Body;
use crate::threaded::Step::{self, *};
use terzet_backend::{Input, Key, Machine, Stop, Wave};
use terzet_ir::{ForeignData, ForeignKind, Param, Span, Type};

const BYTE: Param = Param::Value(Type::I8);

impl Fixture {
    fn intrinsic(&mut self, name: &str, params: &[Param], result: Option<Type>) -> Step {
        let foreign = self.program.foreigns.push(ForeignData {
            name: name.into(),
            kind: ForeignKind::Intrinsic,
            params: params.into(),
            result,
            ends_tick: name == "wait",
            body: None,
            span: Span::default(),
        });
        Call(self.words.push(definition(name, Body::Intrinsic(foreign))))
    }
}

#[test]
fn pictures_are_clipped_and_shown_at_four_times_their_size() {
    let mut fixture = Fixture::with_memory(2);
    let rows: Vec<u32> = (1..=16).map(|n| (n * 0x9E37) & 0xFFFF).collect();
    let elements = [&[0, 4, 0, 15], &rows[..]].concat();
    let table = fixture.words.push(definition("PICTURES", Body::Table { ty: Type::I16, elements }));
    let flip = fixture.intrinsic("flip", &[BYTE, BYTE, BYTE, Param::Reads], None);
    let [clear, open, show] =
        ["clear", "open_window", "show"].map(|it| fixture.intrinsic(it, &[], None));
    let mut steps = vec![clear, open];
    let mut canvas = [[0; 128 + 16]; 64 + 16];
    for (x, y) in [(0, 0), (7, 9), (47, 30), (127, 63), (120, 20), (60, 55)] {
        steps.extend([1, x as i32, y as i32].map(Literal));
        steps.extend([Address(table, 0), flip, show]);
        for n in 0..256 {
            canvas[y + n / 16][x + n % 16] ^= (rows[n / 16] >> (15 - n % 16) & 1) as u8 * 255;
        }
    }
    let application = fixture.build(&steps).unwrap();
    let mut mac = boot(&application, 0);
    assert_eq!(mac.run(1000), Some(Stop::Halt));
    let expected = (0..512 * 256).map(|n| canvas[n / 512 / 4][n % 512 / 4]);
    assert!(mac.screen().levels.into_iter().eq(expected));
}

#[test]
fn ticks_keep_time_and_bring_keys_and_end_tones() {
    let mut fixture = Fixture::with_memory(18);
    let (field, memory) = (fixture.field, fixture.memory);
    let open = fixture.intrinsic("open_window", &[], None);
    let entropy = fixture.intrinsic("entropy", &[], Some(Type::I16));
    let tone = fixture.intrinsic("tone", &[Param::Value(Type::I16), BYTE], None);
    let wait = fixture.intrinsic("wait", &[BYTE], None);
    let key_map = fixture.intrinsic("key_map", &[Param::Writes], None);
    let start =
        steps![open, entropy, Address(memory, 16), StoreWord, Literal(440), Literal(9), tone];
    let game = [Begin, Literal(2), wait, Address(memory, 0), key_map, Again];
    let application = fixture.build(&[&start[..], &game].concat()).unwrap();
    let mut mac = boot(&application, 0x1234);
    let mut tick = |keys| {
        mac.set_input(keys);
        assert_eq!(mac.run(100), Some(Stop::Tick));
        (mac.tone(), mac.read(field, 1), mac.elapsed(), mac.work().cycles - mac.waiting().cycles)
    };
    assert_eq!(tick(Input::default()).0, Some(440));
    let (_, byte_of_w, first, busy_at_first) = tick(Input::from_iter([Key::Up]));
    assert_eq!(byte_of_w, Some(0x20));
    let (tone, byte_of_w, last, busy) = (0..30).map(|_| tick(Input::default())).last().unwrap();
    assert_eq!((tone, byte_of_w, (last - first).as_millis()), (None, Some(0), 997));
    assert!(busy - busy_at_first < 30 * 7000);
    assert_eq!([16, 17].map(|at| mac.read(field, at)), [Some(0x12), Some(0x34)]);
}

#[test]
fn noise_lasts_as_long_as_it_is_asked_to() {
    for (frames, hertz) in [(1, 5532), (20, 5532), (255, 482)] {
        let mut fixture = Fixture::with_memory(2);
        let noise = fixture.intrinsic("noise", &[BYTE], None);
        let application = fixture.build(&[Literal(frames), noise]).unwrap();
        let mut mac = boot(&application, 0);
        assert_eq!(mac.run(100), Some(Stop::Halt));
        let sound = mac.sound();
        assert_eq!(sound.lead(), Some((Wave::Noise, hertz)));
        let lasts = (sound.ends.unwrap() - mac.elapsed()).as_secs_f64() * 60.15;
        assert_eq!(lasts.round(), f64::from(frames));
    }
}

#[test]
fn an_intrinsic_of_the_wrong_type_is_refused() {
    let mut fixture = Fixture::with_memory(2);
    let wait = fixture.intrinsic("wait", &[], None);
    let error = fixture.build(&[wait]).err().unwrap();
    assert_eq!(error.to_string(), "the Macintosh has no intrinsic `wait` of this type");
}
