#!/usr/bin/env bash
# A display for the window, and a hand to press its keys.
bash "$(dirname "$0")/../apt.sh" xvfb xauth xdotool libx11-6 libxcursor1
