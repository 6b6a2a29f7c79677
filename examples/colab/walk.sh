#!/bin/sh
# From "Couldn't lookup symbols" in a Swift notebook to its cause, and to a library that cures it.
set -eu
here=$(dirname "$0")
lib=build/colab/lib

# Shows a command and runs it. Status 1 only means that linkdiag found an error.
show() {
    printf '\n$ %s\n' "$*"
    "$@" || [ $? -eq 1 ]
}

# The toolchain's folder as it was shipped: x10_training_loop is there, but only as an archive.
mkdir -p $lib
rm -f $lib/libx10_training_loop.so
cc -fPIC -c "$here/training_loop.c" -o build/colab/training_loop.o
ar rcs $lib/libx10_training_loop.a build/colab/training_loop.o

echo "1. The message alone fits several causes."
show linkdiag explain "$here/paste.txt"

printf '\n%s\n' "2. With the toolchain's files, one cause remains. From a notebook, linkdiag also names the cell."
show linkdiag explain "$here/training.ipynb" -L $lib

printf '\n%s\n' "3. Where the symbol is, and why the same code works when compiled."
show linkdiag why Device.trainingDevices $lib

printf '\n%s\n' "4. A shared library made from the archive is something that a REPL can load."
show cc -shared -o $lib/libx10_training_loop.so -Wl,--whole-archive $lib/libx10_training_loop.a -Wl,--no-whole-archive
show linkdiag why Device.trainingDevices $lib/libx10_training_loop.so
