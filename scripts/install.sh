#!/bin/sh
# Installs or removes episim, for `make install` and `make uninstall`, which set its variables.
# Usage: install.sh install|uninstall
set -eu
umask 022

# Not every shell expands the tilde of `make PREFIX=~/.local`.
absolute() {
    case $1 in
    '' | /*) printf '%s' "$1" ;;
    \~ | \~/*) printf '%s' "$HOME${1#?}" ;;
    *) printf '%s' "$PWD/$1" ;;
    esac
}

root=$(absolute "${DESTDIR:-}")
prefix=$(absolute "$PREFIX")
bin=$(absolute "$BINDIR")
lib=$(absolute "$LIBDIR")
include=$(absolute "$INCLUDEDIR")
data=$(absolute "$DATADIR")

# The layout, for both actions. Each defines these verbs, which take the target first:
#   copy TARGET MODE SOURCE     make_link TARGET NAME     generate TARGET COMMAND...
each_file() {
    copy "$bin/episim" 755 "$BUILD/episim"
    if [ "$action" = uninstall ] || [ -e "$BUILD/episim-mpi" ]; then
        copy "$bin/episim-mpi" 755 "$BUILD/episim-mpi"
    fi
    copy "$lib/$SONAME" 755 "$BUILD/$SONAME"
    make_link "$lib/$LINK_NAME" "$SONAME"
    copy "$lib/libepisim.a" 644 "$BUILD/libepisim.a"
    generate "$lib/pkgconfig/episim.pc" describe_package
    copy "$include/episim.h" 644 include/episim.h
    generate "$data/man/man1/episim.1" scripts/manual.sh "$BUILD/episim"
    copy "$data/bash-completion/completions/episim" 644 share/completion.bash
    copy "$data/episim/episim.schema.json" 644 share/episim.schema.json
    copy "$data/episim/import_sbml.py" 755 scripts/import_sbml.py
    make_link "$bin/episim-import-sbml" "$data/episim/import_sbml.py"
    for file in scripts/sbml_import/*.py; do
        copy "$data/episim/${file#scripts/}" 644 "$file"
    done
    for file in CHANGELOG.md LICENSE README.md $(find docs -type f); do
        copy "$data/doc/episim/$file" 644 "$file"
    done
}

escape() { printf '%s' "$1" | sed "s/[[:space:]\\\\\"'#]/\\\\&/g"; }

describe_package() {
    cat <<END
prefix=$(escape "$prefix")
libdir=$(escape "$lib")
includedir=$(escape "$include")

Name: episim
Description: Stochastic epidemics on CPUs and GPUs
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} -lepisim
Libs.private: $LIBS
END
}

# A program that is running keeps the file that it has.
clear_way() {
    mkdir -p "$root${1%/*}"
    rm -f "$root$1"
}

install_files() {
    copy() { clear_way "$1" && install -m "$2" "$3" "$root$1"; }
    make_link() { clear_way "$1" && ln -s "$2" "$root$1"; }
    generate() { clear_way "$1" && target=$root$1 && shift && "$@" >"$target"; }
    mkdir -p "$root$bin" 2>/dev/null || true
    if [ ! -w "$root$bin" ]; then
        echo "Cannot write to $root$bin: use sudo, or make install PREFIX=~/.local" >&2
        exit 1
    fi
    each_file
    echo "Installed episim $VERSION in $root$prefix."
    case $root:$PATH: in
    *":$bin:"* | /*) ;;
    *) echo "Add $bin to your PATH to run it by name." ;;
    esac
}

# Folders that other programs share, such as bin, stay.
remove_files() {
    copy() { rm -f "$root$1"; }
    make_link() { copy "$1"; }
    generate() { copy "$1"; }
    each_file
    rm -rf "$root$data/episim/sbml_import/__pycache__"
    for folder in "$root$data/episim" "$root$data/doc/episim"; do
        [ ! -d "$folder" ] || find "$folder" -depth -type d -empty -exec rmdir {} \;
    done
}

# The loader finds a library in the system's folders only through its cache.
refresh_loader() {
    PATH=$PATH:/sbin
    if [ -z "$root" ] && [ -w /etc/ld.so.cache ] &&
        ldconfig -vNX 2>/dev/null | cut -d: -f1 | grep -qxF "$lib"; then
        ldconfig
    fi
}

action=$1
case $action in
install) install_files ;;
uninstall) remove_files ;;
esac
refresh_loader
