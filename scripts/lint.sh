#!/bin/sh
# Checks format and style, and compiles with warnings as errors.
# Usage: lint.sh [FILE...]     Files are named from the top of the repository; the default is all.
# STRICT_BUILD may name a build that was made with -O2 -Werror. What is in it is not compiled again.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/bin:$PATH
status=0

if [ $# -gt 0 ]; then
    files=$(printf '%s\n' "$@")
else
    files=$(find . \( -name '.?*' -o -name 'build*' \) -type d -prune -o -type f -print |
        sed 's|^\./||' | sort)
fi

# check PATTERN COMMAND...: runs the command on the files that match, if there are any.
check() {
    chosen=$(echo "$files" | grep -E "$1") || return 0
    shift
    echo "$chosen" | xargs "$@" || status=1
}

flags=$(make -s --no-print-directory print-cflags)
if echo "$files" | grep -q '^bindings/r/.*\.c$'; then
    flags="$flags $(R CMD config --cppflags | sed 's/-I/-isystem /g')"
fi
each="-P $(getconf _NPROCESSORS_ONLN)"

check '\.(c|h|cl)$' clang-format --dry-run --Werror
# Without carets, clang-tidy does not print its count of the warnings in system headers.
check '\.c$' $each -I FILE clang-tidy --quiet FILE -- $flags -fno-caret-diagnostics
check '\.(R|Rmd)$' Rscript scripts/lint.R
check '\.py$' ruff check --quiet
check '\.py$' ruff format --quiet --diff
files=$(for file in $files; do [ -f "${STRICT_BUILD:-none}/${file%.c}.o" ] || echo "$file"; done)
# Some warnings come only from the optimiser.
check '\.c$' $each -n 1 "${CC:-cc}" $flags -O2 -Werror -c -o /dev/null
files=$(echo "$files" | grep -v '^tests/') || true
check '\.py$' mypy --strict --no-error-summary

exit $status
