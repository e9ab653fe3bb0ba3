#!/usr/bin/env bash
luacheck tests/outside/mame --read-globals emu manager --globals TAPS
