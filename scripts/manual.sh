#!/bin/sh
# Prints the man page. What it says of commands and options is the program's own help.
# Usage: manual.sh PROGRAM
set -eu
program=$1

# Keeps text from being read as requests, or set with typographic quotes and dashes.
escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/\^/\\(ha/g' -e 's/^\./\\\&./'
}

format_help() {
    awk '
    NR == 1 { sub(/^Usage: /, ""); print ".SS " $0; next }
    /^Options:$/ { part = "options"; next }
    /^Examples:$/ { part = "examples"; print ".PP\n.EX"; next }
    /^$/ { paragraph = NR > 2; next }
    part == "examples" { print; next }
    part == "" { if (paragraph) print ".PP"; paragraph = 0; print (/^ / ? ".br\n" $0 "\n.br" : $0); next }
    /^(  \\-., |      )\\-\\-/ {
        sub(/^ +/, "")
        end = index($0 "  ", "  ")
        print ".TP\n.B " substr($0, 1, end - 1)
        $0 = substr($0, end)
    }
    { sub(/^ +/, ""); if ($0 != "") print (/^\./ ? "\\&" : "") $0 }
    END { if (part == "examples") print ".EE" }'
}

version=$("$program" --version)
commands=$("$program" --help | sed -n '/^Commands:$/,/^$/s/^  //p')

sed -e "s/@VERSION@/$version/" -e '/^@COMMANDS@$/,$d' share/episim.1.in
printf '%s\n' "$commands" | escape | awk '{ print ".TP\n.B " $1; sub(/^[^ ]+ +/, ""); print }'
for command in $(printf '%s\n' "$commands" | cut -d' ' -f1); do
    "$program" help "$command" | escape | format_help
done
sed '1,/^@COMMANDS@$/d' share/episim.1.in
