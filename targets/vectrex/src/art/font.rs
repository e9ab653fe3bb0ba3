//! A stroke font for the cells of the 3x5 bitmap font. It has capitals only.

use super::Path;

/// The grid's spacing in pixels. A glyph is 4 steps wide and 8 high.
const STEP: [f32; 2] = [0.6, 0.5];

/// Each pair of digits is a point, across and then down. A space lifts the beam.
fn strokes(character: u8) -> &'static str {
    match character.to_ascii_uppercase() {
        b'0' => "0040480800",
        b'1' => "112028",
        b'2' => "004044040848",
        b'3' => "00404808 1444",
        b'4' => "000545 3038",
        b'5' => "400004444808",
        b'6' => "300008484404",
        b'7' => "004018",
        b'8' => "0040480800 0444",
        b'9' => "4404004048",
        b'A' => "0803204348 4505",
        b'B' => "1446380800304214",
        b'C' => "40000848",
        b'D' => "00204246280800",
        b'E' => "40000848 3404",
        b'F' => "400008 0434",
        b'G' => "400008484424",
        b'H' => "0008 0444 4048",
        b'I' => "0040 2028 0848",
        b'J' => "40482806",
        b'K' => "0008 480440",
        b'L' => "000848",
        b'M' => "0800244048",
        b'N' => "08004840",
        b'O' => "0040480800",
        b'P' => "0800404404",
        b'Q' => "004046280800 2548",
        b'R' => "080040440448",
        b'S' => "401002463808",
        b'T' => "0040 2028",
        b'U' => "00084840",
        b'V' => "002840",
        b'W' => "0008244840",
        b'X' => "0048 0840",
        b'Y' => "002340 2328",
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
        b',' => "2719",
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

pub fn glyph(character: u8, scale: f32) -> Vec<Path> {
    let point = |digits: &[u8; 2]| {
        // A doubled glyph's lines run through the middles of its doubled pixels.
        [0, 1].map(|axis| (f32::from(digits[axis] - b'0') * STEP[axis] + 0.5) * scale - 0.5)
    };
    let paths = strokes(character).split_whitespace();
    paths.map(|path| path.as_bytes().as_chunks().0.iter().map(point).collect()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_visible_character_has_whole_points() {
        for character in b'!'..=b'~' {
            let mut paths = super::strokes(character).split(' ');
            assert!(paths.all(|path| path.len() >= 2 && path.len() % 2 == 0), "{character}");
        }
    }
}
