#include "../types.h"

static const u16 PERIODS[12] = {1432, 1352, 1276, 1204, 1136, 1073, 1012, 956, 902, 851, 804, 758};
static const u8 TUNE[32] = {
    0x80, 0x10, 0x14, 0x81, 0x17, 0x20, 0xC3, 0x82, 0x19, 0x15, 0xC5, 0x83, 0x04, 0x07, 0x0B, 0xC2,
    0x81, 0x22, 0x1B, 0x80, 0x09, 0xC4, 0x82, 0x12, 0x25, 0x83, 0x00, 0x05, 0xC6, 0x27, 0x14, 0x10,
};
static const i8 WOBBLE[8] = {0, 3, 5, 3, 0, -3, -5, -3};

typedef struct { u8 at, wait, length, effect, phase, volume; u16 period; } Voice;

static Voice voices[3];
static u8 registers[9];

static void steady(Voice *voice) { (void)voice; }

static void slide(Voice *voice) { voice->period -= 6; }

static void vibrato(Voice *voice) { voice->period += WOBBLE[++voice->phase & 7]; }

static void fade(Voice *voice) {
    if (voice->volume >= 2) voice->volume -= 2;
}

static void (*const EFFECTS[4])(Voice *) = {steady, slide, vibrato, fade};

static void next_note(Voice *voice) {
    for (;;) {
        u8 code = TUNE[voice->at];
        voice->at = (voice->at + 1) & 31;
        if (code >= 0xC0) {
            voice->length = code & 15;
        } else if (code >= 0x80) {
            voice->effect = code & 3;
        } else {
            voice->period = PERIODS[code & 15] >> (code >> 4);
            voice->volume = 15;
            voice->wait = voice->length;
            return;
        }
    }
}

static void play(void) {
    for (u8 n = 0; n < 3; n++) {
        Voice *voice = &voices[n];
        if (--voice->wait == 0) next_note(voice);
        else EFFECTS[voice->effect](voice);
        registers[n * 2] = voice->period;
        registers[n * 2 + 1] = (voice->period >> 8) & 15;
        registers[n + 6] = voice->volume;
    }
}

u16 run(u16 seed) {
    for (u8 n = 0; n < 3; n++) {
        Voice *voice = &voices[n];
        voice->at = ((u8)seed + n * 11) & 31;
        voice->wait = 1;
        voice->length = 4;
        voice->effect = voice->phase = voice->volume = 0;
        voice->period = 0;
    }
    u16 sum = 0;
    for (u8 frame = 0; frame < 80; frame++) {
        play();
        for (u8 n = 0; n < 9; n++) sum += registers[n];
    }
    return sum;
}
