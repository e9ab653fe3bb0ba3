#!/usr/bin/env bash
# readelf and nm, for the 6809 objects.
bash "$(dirname "$0")/../apt.sh" binutils
