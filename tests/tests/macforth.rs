//! The Macintosh layer, against the host's picture and against the clock.

use terzet::{Built, Checks, Goal, HOST, Project};
use terzet_backend::{Key, Keys, Target};
use terzet_macforth::MacForth;

const SCALE: usize = 4;
/// Two frames of the screen.
const TICK_CYCLES: u64 = 2 * 130_240;

fn build(name: &str, target: &'static dyn Target) -> Built {
    let path = terzet_tests::checkout().join("tests/macforth").join(name);
    let project = Project::open(&path).unwrap();
    project.load(target).unwrap().build(Goal::Game, Checks::Assertions).unwrap()
}

#[test]
fn the_window_is_the_hosts_canvas_enlarged() {
    let (host, mac) = (build("jumble.terz", HOST), build("jumble.terz", &MacForth));
    let (mut host, mut mac) = (host.play(7), mac.play(7));
    let mut running = true;
    while running {
        let keys = Key::ALL.into_iter().filter(|&key| (host.ticks * 37) >> key as u8 & 1 != 0);
        let keys = Keys::from_iter(keys);
        running = host.tick(keys).unwrap();
        assert_eq!(mac.tick(keys).unwrap(), running);
        let (canvas, window) = (host.machine.screen(), mac.machine.screen());
        let enlarged = canvas.levels.chunks(canvas.width).flat_map(|row| {
            row.iter().flat_map(|&level| [level; SCALE]).collect::<Vec<u8>>().repeat(SCALE)
        });
        assert!(window.levels == enlarged.collect::<Vec<u8>>(), "tick {}", host.ticks);
    }
    assert_eq!(host.ticks, 60);
}

#[test]
fn nine_moving_actors_fit_in_a_tick() {
    let built = build("crowd.terz", &MacForth);
    let mut play = built.play(1);
    let busy_so_far = (0..60).map(|_| {
        play.tick(Keys::default()).unwrap();
        (play.machine.work() - play.machine.waiting()).cycles
    });
    let busy_so_far: Vec<u64> = busy_so_far.collect();
    let worst = busy_so_far.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
    assert!(worst < TICK_CYCLES, "{worst}");
}
