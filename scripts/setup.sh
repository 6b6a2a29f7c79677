# shellcheck shell=bash
# The set-up that the scripts share; source it. It moves to the top of the checkout. Each step does nothing, and needs
# no network, when its work is already done.
#
# PYTHON chooses the interpreter. The default one gets .venv, and any other a .venv-* of its own.

set -euo pipefail

if [[ ${PYTHON:-} == */* ]]; then PYTHON=$(realpath --no-symlinks "$PYTHON"); fi
CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PIP_DISABLE_PIP_VERSION_CHECK=1

say() { printf '%s\n' "$*" >&2; }

die() {
    say "$*"
    exit 2
}

# missing_packages LIST: the packages in scripts/packages/LIST.txt that this machine lacks.
missing_packages() {
    local package architecture
    while read -r package architecture; do
        [[ -n $package && (-z $architecture || $architecture == "$(dpkg --print-architecture)") ]] || continue
        [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            echo "$package"
    done < <(sed 's/#.*//' "scripts/packages/$1.txt")
}

# missing_python_packages [headers]: Debian splits Python up. Ask the interpreter, as it may not be Debian's.
missing_python_packages() {
    if ! command -v "${PYTHON:-python3}" >/dev/null; then
        echo python3 python3-venv ${1:+python3-dev}
        return
    fi
    "${PYTHON:-python3}" - "$@" <<'EOF'
import importlib.util, os, sys, sysconfig

python = "python" + sysconfig.get_python_version()
if not importlib.util.find_spec("ensurepip"):
    print(python + "-venv")
if "headers" in sys.argv and not os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h")):
    print(python + "-dev")
EOF
}

# install_debian_packages [LIST...]: what Python needs to make a venv, and the packages in those lists.
install_debian_packages() {
    [[ -z ${PYTHON:-} ]] || command -v "$PYTHON" >/dev/null || die "PYTHON=$PYTHON: no such interpreter"
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian: if a tool is missing, install the equivalent of the lists in scripts/packages/."
        return
    fi

    local list headers='' missing=()
    for list in "$@"; do
        mapfile -t -O "${#missing[@]}" missing < <(missing_packages "$list")
        [[ $list != test ]] || headers=headers
    done
    mapfile -t -O "${#missing[@]}" missing < <(missing_python_packages "$headers" | xargs -r -n 1)
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    local advice="Some Debian packages are missing. Run this as root, then try again:
    apt-get update && apt-get install --no-install-recommends ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "$advice"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing Debian packages: ${missing[*]}"
    # An unrelated source that cannot be reached must not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null || die "$advice"
}

# Sets $interpreter, $interpreter_version and $venv.
choose_interpreter() {
    local python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        die "linkdiag needs Python 3.10 or later. Choose one with PYTHON=/path/to/python."
    # Look through any active venv, which may be the one that is about to be replaced.
    interpreter=$("$python" -c 'import os, sys; print(os.path.realpath(sys._base_executable))')
    interpreter_version=$("$interpreter" -c 'import platform; print(platform.python_version())')
    venv=$PWD/.venv${PYTHON:+-$interpreter_version-$(cksum <<<"$interpreter" | cut -d ' ' -f 1)}
}

# unless_done STAMP INPUTS COMMAND...: runs COMMAND, unless it has already succeeded with the same INPUTS.
unless_done() {
    local stamp=$1 inputs=$2
    shift 2
    [[ -f $stamp && $(<"$stamp") == "$inputs" ]] && return
    "$@"
    printf '%s\n' "$inputs" >"$stamp"
}

# make_venv FOLDER. A venv survives neither a move nor a change of interpreter.
make_venv() {
    unless_done "$1/made.stamp" "$1 $interpreter $interpreter_version" "$interpreter" -m venv --clear "$1"
}

# pip_once VENV STEP PIP-ARGUMENT...: runs pip again only when its arguments or the project's requirements change.
pip_once() {
    local folder=$1 step=$2
    shift 2
    unless_done "$folder/$step.stamp" "$* $(cksum setup.cfg pyproject.toml)" run_pip "$folder" "$@"
}

run_pip() {
    say "Setting up ${1#"$PWD"/}: pip ${*:2}"
    "$1/bin/python" -m pip --quiet "${@:2}"
}

# install_linkdiag [EXTRAS]: installs the checkout into $venv, and puts that first on PATH.
install_linkdiag() {
    choose_interpreter
    make_venv "$venv"
    pip_once "$venv" "linkdiag${1:+-$1}" install --editable ".${1:+[$1]}"
    export PATH=$venv/bin:$PATH
}
