# What this folder's scripts share. It makes $work, a folder that is removed when they end.
# shellcheck shell=bash

scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "llvm-patches/${0##*/}: error: $*" >&2
    exit 1
}

# Keeps the output of a step for when it fails.
quietly() {
    "$@" >"$work/log" 2>&1 && return
    tail -n 40 "$work/log" >&2
    fail "this failed: $*"
}

# Takes a command, or a header in angle brackets.
is_installed() {
    if [[ $1 == '<'* ]]; then
        "$llvm_bin/clang++" -E -x c++ "-I$("$config" --includedir)" - <<<"#include $1"
    else
        command -v "$1"
    fi &>/dev/null
}

# usage: require PACKAGE:NEED...; stops with the names of all that are missing
require() {
    local pair needs='' packages=''
    for pair in "$@"; do
        if ! is_installed "${pair#*:}"; then
            needs+=" ${pair#*:}"
            packages+=" ${pair%%:*}"
        fi
    done
    [[ ! $needs ]] || fail "cannot find$needs; on Debian, install$packages"
}

# Sets $config and $llvm_bin.
find_llvm() {
    config=${LLVM_CONFIG:-llvm-config-19}
    require "llvm-19:$config"
    [[ $("$config" --version) == 19.1.* ]] ||
        fail "this is for LLVM 19.1, but $config is version $("$config" --version)"
    llvm_bin=$("$config" --bindir)
    require "clang-19:$llvm_bin/clang++"
}

# usage: check_tree TREE PART...; an empty TREE passes
check_tree() {
    local tree=$1 part
    shift
    for part in "$@"; do
        [[ -z $tree || -d $tree/$part ]] ||
            fail "$tree is no source tree of LLVM 19: it lacks $part/"
    done
}

# usage: get_source TREE PART...; fills $work/source from TREE or, if that is empty, from Debian
get_source() {
    local tree=$1
    shift
    if [[ $tree ]]; then
        mkdir "$work/source"
        (cd "$tree" && cp -RH --parents --no-preserve=ownership "$@" "$work/source")
        chmod -R u+w "$work/source"
    else
        "$scripts/download" "$work/source"
    fi
    grep -q 'LLVM_VERSION_MAJOR 19)' "$work/source/cmake/Modules/LLVMVersion.cmake" ||
        fail "the source is not that of LLVM 19"
}
