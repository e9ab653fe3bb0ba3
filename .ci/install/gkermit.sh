#!/usr/bin/env bash
bash "$(dirname "$0")/../apt.sh" gkermit
