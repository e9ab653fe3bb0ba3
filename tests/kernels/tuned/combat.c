#include "../types.h"

typedef struct { u8 dice, mask; i8 bonus; } Weapon;
typedef struct { i16 health, most; u8 skill, armour, weapon, poison; u16 fame; } Fighter;

static const Weapon WEAPONS[4] = {{1, 3, 2}, {2, 3, 0}, {1, 7, 1}, {3, 7, -2}};
static Fighter fighters[8];
static u16 noise;

static u8 chance(void) {
    noise ^= noise << 7;
    noise ^= noise >> 9;
    noise ^= noise << 8;
    return noise;
}

static u8 roll(u8 dice, u8 mask) {
    u8 total = 0;
    for (u8 die = 0; die < dice; die++) total += (chance() & mask) + 1;
    return total;
}

static void heal(Fighter *fighter, i8 amount) {
    fighter->health += amount;
    if (fighter->health > fighter->most) fighter->health = fighter->most;
    if (fighter->health < 0) fighter->health = 0;
}

static u8 weakest(u8 first) {
    u8 found = first;
    i16 least = 1000;
    for (u8 n = first; n < (u8)(first + 4); n++) {
        if (fighters[n].health > 0 && fighters[n].health < least) {
            least = fighters[n].health;
            found = n;
        }
    }
    return found;
}

static void strike(Fighter *attacker, Fighter *victim) {
    u8 swing = roll(1, 15);
    if ((u8)(swing + attacker->skill) < (u8)(victim->armour + 8)) return;
    const Weapon *weapon = &WEAPONS[attacker->weapon];
    i8 damage = roll(weapon->dice, weapon->mask) + weapon->bonus;
    if (swing == 16) {
        damage *= 2;
        victim->poison = 3;
    }
    heal(victim, -damage);
    attacker->fame += damage;
    if (victim->health == 0) attacker->fame += victim->most;
}

static void act(u8 n) {
    Fighter *fighter = &fighters[n];
    if (fighter->health == 0) return;
    if (fighter->poison) {
        fighter->poison--;
        heal(fighter, -2);
    }
    if (fighter->health < fighter->most >> 2 && chance() < 100)
        heal(fighter, roll(2, 7));
    else
        strike(fighter, &fighters[weakest(n < 4 ? 4 : 0)]);
}

u16 run(u16 seed) {
    noise = seed;
    for (Fighter *fighter = fighters; fighter < fighters + 8; fighter++) {
        fighter->health = fighter->most = (i16)100 + roll(4, 15);
        fighter->skill = roll(1, 7);
        fighter->armour = roll(1, 7);
        fighter->weapon = chance() & 3;
        fighter->poison = 0;
        fighter->fame = 0;
    }
    for (u8 round = 0; round < 14; round++)
        for (u8 n = 0; n < 8; n++) act(n);
    u16 sum = 0;
    for (u8 n = 0; n < 8; n++) sum = sum * 2 + fighters[n].health + fighters[n].fame;
    return sum;
}
