//! A stroke font for the cells of the 3x5 bitmap font. It has capitals only.

use super::Path;

/// The grid's spacing in pixels, which is 13 DAC steps each way. A glyph is 4 steps wide and 8 high.
const STEP: [f32; 2] = [13.0 / 20.0, 13.0 / 30.0];
/// Glyphs stand on the bitmap font's last row.
const CORNER: [f32; 2] = [0.0, 4.0 - 8.0 * STEP[1]];

/// Each pair of digits is a point, across and then down. A space lifts the beam. A glyph is
/// quickest if it starts at the bottom left, where the beam is.
fn strokes(character: u8) -> &'static str {
    match character.to_ascii_uppercase() {
        b'0' => "0800404808",
        b'1' => "282011",
        b'2' => "004044040848",
        b'3' => "08484000 1444",
        b'4' => "000545 3038",
        b'5' => "084844040040",
        b'6' => "044448080030",
        b'7' => "184000",
        b'8' => "0800404808 0444",
        b'9' => "4840000444",
        b'A' => "082048 3515",
        b'B' => "0800304214463808",
        b'C' => "48080040",
        b'D' => "08002042462808",
        b'E' => "48080040 3404",
        b'F' => "080040 3404",
        b'G' => "400008484525",
        b'H' => "0800 0444 4048",
        b'I' => "2820",
        b'J' => "40482806",
        b'K' => "0800 400448",
        b'L' => "000848",
        b'M' => "0800244048",
        b'N' => "08004840",
        b'O' => "0800404808",
        b'P' => "0800404404",
        b'Q' => "080040462808 2548",
        b'R' => "080040440448",
        b'S' => "083846021040",
        b'T' => "2820 0040",
        b'U' => "00084840",
        b'V' => "002840",
        b'W' => "0008244840",
        b'X' => "0840 0048",
        b'Y' => "282400 2440",
        b'Z' => "00400848",
        b'!' => "2025 28",
        b'"' => "1012 3230",
        b'#' => "1018 3830 4303 0545",
        b'$' => "410104444707 2820",
        b'%' => "0001 4008 4748",
        b'&' => "48122032061845",
        b'\'' => "2022",
        b'(' => "30121638",
        b')' => "10323618",
        b'*' => "0246 0642 2127",
        b'+' => "0444 2226",
        b',' => "2718",
        b'-' => "0444",
        b'.' => "28",
        b'/' => "4008",
        b':' => "22 26",
        b';' => "22 2618",
        b'<' => "410447",
        b'=' => "0343 4505",
        b'>' => "014407",
        b'?' => "0040432426 28",
        b'@' => "4525234340000848",
        b'[' => "30101838",
        b'\\' => "0048",
        b']' => "10303818",
        b'^' => "032043",
        b'_' => "0848",
        b'`' => "1032",
        b'{' => "30202314252838",
        b'|' => "2028",
        b'}' => "10202334252818",
        b'~' => "05133543",
        _ => "",
    }
}

pub fn glyph(character: u8) -> Vec<Path> {
    let point = |digits: &[u8; 2]| {
        [0, 1].map(|axis| CORNER[axis] + f32::from(digits[axis] - b'0') * STEP[axis])
    };
    let paths = strokes(character).split_whitespace();
    paths.map(|path| path.as_bytes().as_chunks().0.iter().map(point).collect()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_glyph_fits_in_a_run_and_has_one_ramp_to_a_step() {
        for character in b'!'..=b'~' {
            let shape = crate::art::strokes::glyph(&super::glyph(character));
            let mut rates = shape.steps.iter().flat_map(|step| step.rates);
            assert!(rates.all(|rate| rate.abs() <= 127), "{character}");
            assert!(shape.steps.iter().all(|step| !step.routine.ends_with("twice")), "{character}");
            assert!(crate::art::strokes::large_cost(&shape) < 200, "{character}");
        }
    }

    #[test]
    fn every_visible_character_has_whole_points() {
        for character in b'!'..=b'~' {
            let mut paths = super::strokes(character).split(' ');
            assert!(paths.all(|path| path.len() >= 2 && path.len() % 2 == 0), "{character}");
        }
    }
}
