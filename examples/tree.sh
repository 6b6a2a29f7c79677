#!/bin/sh
set -eu

# Which libraries would this program load, from where, and why from there? The program is read, never run.
linkdiag tree build/x10/repaired/bin/train
