#!/bin/bash
# Compile sources/ into modules/ beside this script, or into the folder given. Needs swiftc.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$(realpath -m "${1:-$here/modules}")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp -r "$here"/sources/. "$work"
cd "$work"

target=$(swiftc -print-target-info | sed -n 's/.*"triple": "\(.*\)".*/\1/p')

# The frontend, with relative paths, records nothing about the machine.
module() {
  local name=$1
  shift
  swiftc -frontend -emit-module "$name.swift" -parse-as-library -module-name "$name" -module-link-name "$name" \
    -target "$target" -disable-objc-interop -I . -O -swift-version 5 -suppress-warnings \
    -no-serialize-debugging-options -o "$name.swiftmodule" "$@"
}
module Inner
module Plain
module Hidden
module Shown
module Top -public-autolink-library extra
module Stable -enable-library-evolution -emit-module-interface-path Stable.swiftinterface

mkdir -p "$out"
cp ./*.swiftmodule ./*.swiftinterface "$out"
