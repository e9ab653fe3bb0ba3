#include "../types.h"

static const u16 PAYS[9] = {0, 1, 2, 3, 4, 6, 9, 25, 500};
static u8 deck[52], counts[13];
static u16 noise;

static u8 below(u8 limit) {
    noise = noise * 9 + 12345;
    return (u16)((u16)(u8)(noise >> 8) * limit) >> 8;
}

static void shuffle(void) {
    for (u8 last = 51; last > 0; last--) {
        u8 other = below(last + 1), held = deck[last];
        deck[last] = deck[other];
        deck[other] = held;
    }
}

static u8 rank(u8 first) {
    u8 is_flush = 1, pairs = 0, most = 0, streak = 0, is_straight = 0;
    for (u8 n = 0; n < 13; n++) counts[n] = 0;
    for (u8 n = 0; n < 5; n++) {
        u8 card = deck[first + n];
        counts[card >> 2]++;
        if ((card ^ deck[first]) & 3) is_flush = 0;
    }
    for (u8 n = 0; n < 13; n++) {
        u8 count = counts[n];
        if (count == 2) pairs++;
        if (count > most) most = count;
        streak = count == 0 ? 0 : streak + 1;
        if (streak == 5) is_straight = 1;
    }
    if (is_straight && is_flush) return 8;
    if (most == 4) return 7;
    if (most == 3 && pairs == 1) return 6;
    if (is_flush) return 5;
    if (is_straight) return 4;
    if (most == 3) return 3;
    return pairs;
}

u16 run(u16 seed) {
    noise = seed;
    for (u8 card = 0; card < 52; card++) deck[card] = card;
    u16 purse = 0;
    for (u8 deal = 0; deal < 4; deal++) {
        shuffle();
        for (u8 hand = 0; hand < 10; hand++) purse = purse * 2 + PAYS[rank(hand * 5)];
    }
    return purse;
}
