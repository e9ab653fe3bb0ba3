#include "../types.h"

static const char *const WORDS[12] = {
    "GO", "TAKE", "DROP", "LOOK", "NORTH", "SOUTH", "EAST", "WEST", "LAMP", "KEY", "SWORD", "THE",
};
static const char *const COMMANDS[8] = {
    "take the lamp", "go north", "look", "drop the rusty sword", "go  west", "Take key",
    "go south quickly", "drop lamp",
};
static const u8 MOVES[4] = {4, 12, 1, 15};
#define UNKNOWN 255
#define CARRIED 16

static u8 word[12], length, verb, noun, here, places[3];

static u8 is_word(const char *entry) {
    u8 at = 0;
    for (; *entry; entry++, at++)
        if (at == length || word[at] != (u8)*entry) return 0;
    return at == length;
}

static void end_word(void) {
    if (length == 0) return;
    for (u8 n = 0; n < 12; n++) {
        if (is_word(WORDS[n])) {
            if (n < 4) verb = n;
            else if (n < 11) noun = n;
            break;
        }
    }
    length = 0;
}

static void parse(const char *command) {
    verb = noun = UNKNOWN;
    length = 0;
    for (u8 character; (character = *command++);) {
        if (character == ' ') end_word();
        else word[length++] = character >= 'a' && character <= 'z' ? character - 32 : character;
    }
    end_word();
}

static u8 obey(void) {
    u8 is_thing = noun >= 8 && noun < 11;
    switch (verb) {
    case 0: if (noun >= 4 && noun < 8) here = (here + MOVES[noun - 4]) & 15; break;
    case 1: if (is_thing && places[noun - 8] == here) places[noun - 8] = CARRIED; break;
    case 2: if (is_thing && places[noun - 8] == CARRIED) places[noun - 8] = here; break;
    case 3: return places[0] + places[1] + places[2];
    default: return 99;
    }
    return here;
}

u16 run(u16 seed) {
    u8 noise = seed;
    u16 sum = 0;
    here = 0;
    for (u8 n = 0; n < 3; n++) places[n] = n * 4;
    for (u8 turn = 0; turn < 24; turn++) {
        noise = noise * 13 + 7;
        parse(COMMANDS[noise >> 5]);
        sum = sum * 3 + obey();
    }
    return sum;
}
