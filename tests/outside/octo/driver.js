// Runs Octo's assembler or emulator on a JSON list of jobs from standard input, and prints a list
// of results. The argument is the folder of Octo's scripts.
/* jshint node: true, esversion: 11, undef: true, unused: true */
"use strict";

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const KEYBOARD = "x123qweasdzc4rfv";
const MOST_STEPS = 5e7;

globalThis.localStorage = { getItem: () => null };
globalThis.haltBreakpoint = (reason) => { throw reason; };
for (const script of ["compiler.js", "emulator.js"]) {
    vm.runInThisContext(fs.readFileSync(path.join(process.argv[2], script), "utf8"));
}

function assemble({ source }) {
    const compiler = new globalThis.Compiler(source);
    compiler.go();
    return compiler.rom;
}

// Gives the state at each `delay :=`, which ends a tick, for as long as there are keys. The last
// state may be that at an `exit` or a jump to itself.
function run({ rom, options, draws, keys }) {
    const octo = Object.assign(new globalThis.Emulator(), options, { enableXO: false });
    octo.init({ rom });
    let drawn = 0;
    Math.random = () => draws[drawn++ % draws.length] / 256;
    const states = [];
    for (const keypad of keys) {
        octo.keys = Object.fromEntries(keypad.map((key) => [KEYBOARD[key], true]));
        const stop = runTick(octo);
        const pixels = octo.p[0].join("");
        const end = stop === "tick" ? {} : { v: octo.v, i: octo.i, memory: [...octo.m] };
        states.push({ stop, pixels, ...end });
        if (stop !== "tick") break;
    }
    return states;
}

function runTick(octo) {
    for (let step = 1; step < MOST_STEPS; step++) {
        const word = octo.m[octo.pc] << 8 | octo.m[octo.pc + 1];
        if (word === (0x1000 | octo.pc)) return "halt";
        octo.opcode();
        if (octo.halted) return "exit";
        if ((word & 0xF0FF) === 0xF015) return "tick";
        if (step % octo.tickrate === 0 && octo.dt > 0) octo.dt--;
    }
    throw "no tick ended";
}

function attempt(job) {
    try {
        return job.source === undefined ? run(job) : assemble(job);
    } catch (error) {
        return String(error);
    }
}

console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(attempt)));
