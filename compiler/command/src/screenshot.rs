//! Screens as colours and as PNG files.

use terzet_backend::Screen;

/// A smaller screen is enlarged by a whole factor, since viewers blur small pictures.
const LEAST_WIDTH: usize = 400;

pub fn colour(screen: &Screen, level: u8) -> [u8; 3] {
    let ([paper, ink], level) = (screen.palette, u32::from(level));
    std::array::from_fn(|n| {
        ((u32::from(paper[n]) * (255 - level) + u32::from(ink[n]) * level) / 255) as u8
    })
}

pub fn screenshot(screen: &Screen) -> Vec<u8> {
    png(screen, LEAST_WIDTH.div_ceil(screen.width))
}

pub(crate) fn png(screen: &Screen, scale: usize) -> Vec<u8> {
    let (width, height) = (screen.width * scale, screen.height * scale);
    let row =
        |y: usize| (0..width).map(move |x| screen.levels[y / scale * screen.width + x / scale]);
    let levels: Vec<u8> = (0..height).flat_map(row).collect();

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette((0..=255).flat_map(|level| colour(screen, level)).collect::<Vec<u8>>());
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&levels));
    written.expect("the picture has the size in its header");
    file
}
