# shellcheck shell=bash
# Where scripts/setup keeps the toolchains that cannot be installed system-wide.
: "${TOOLCHAINS:=${XDG_CACHE_HOME:-$HOME/.cache}/ferry}"
