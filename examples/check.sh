#!/bin/sh
set -eu

# Why does the training loop not load? Status 1 means that linkdiag found an error.
linkdiag check build/x10/broken/lib/libx10_training_loop.so || echo "exit status $?"

# This library loads, so it gets only a warning. --hidden lists the symbols that it keeps local.
linkdiag check --hidden build/x10/broken/lib/libx10.so

# A healthy library gets one line.
linkdiag check build/x10/repaired/lib/libx10_training_loop.so
