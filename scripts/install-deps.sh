#!/bin/sh
# Installs the system packages that are missing, on Debian and Ubuntu; elsewhere, lists them.
# Usage: install-deps.sh [--check] GROUP...     Groups: build, run, r, test, lint, fuzz.
# With --check it only lists what is missing.
set -eu

has() { command -v "$1" >/dev/null; }
has_library() { ${PKG_CONFIG:-pkg-config} --exists "$1"; }
has_header() { echo "#include <$1>" | ${CC:-cc} ${CPPFLAGS:-} -E -x c - >/dev/null; }
has_pocl() { grep -qs pocl /etc/OpenCL/vendors/*.icd; }
has_mpi() { ${MPICC:-mpicc} -E -include mpi.h -x c /dev/null >/dev/null; }
has_libfuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        clang -fsanitize=fuzzer,address -x c -o /dev/null -
}
has_venv() { ${PYTHON:-python3} -c 'import ensurepip'; }
has_r_package() { Rscript --default-packages=NULL -e "find.package('$1')" >/dev/null; }

# need PACKAGE DESCRIPTION PROBE...
need() {
    package=$1
    description=$2
    shift 2
    if ! "$@" 2>/dev/null; then
        packages="$packages $package"
        report="$report$(printf '\n  %-22s%s' "$package" "$description")"
    fi
}

need_group() {
    case $1 in
    build)
        need build-essential 'a C11 compiler and the C library' has_header stdio.h
        need pkg-config 'pkg-config' has "${PKG_CONFIG:-pkg-config}"
        need ocl-icd-opencl-dev 'the OpenCL loader and headers' has_library OpenCL
        need libhdf5-dev 'HDF5, with headers' has_library hdf5
        need libyaml-dev 'LibYAML, with headers' has_library yaml-0.1
        need zlib1g-dev 'zlib, with headers' has_library zlib
        need libminizip-dev 'MiniZip, with headers' has_library minizip
        need libexpat1-dev 'Expat, with headers' has_library expat
        need librandom123-dev 'the Random123 headers' has_header Random123/philox.h
        ;;
    run)
        need pocl-opencl-icd 'PoCL, the OpenCL driver for CPUs' has_pocl
        ;;
    r)
        need r-cran-jsonlite 'R, with the package jsonlite' has_r_package jsonlite
        need r-cran-rsvg 'the R package rsvg' has_r_package rsvg
        need r-cran-posterior 'the R package posterior' has_r_package posterior
        need r-cran-knitr 'the R package knitr' has_r_package knitr
        need r-cran-markdown 'the R package markdown' has_r_package markdown
        ;;
    test)
        need_group r
        need r-cran-testthat 'the R package testthat' has_r_package testthat
        need python3-venv 'Python 3 with venv' has_venv
        need oclgrind 'Oclgrind' has oclgrind
        need openmpi-bin 'MPI, with mpirun' has mpirun
        need libopenmpi-dev 'MPI, with mpicc and headers' has_mpi
        need locales 'the sources of locales' test -e /usr/share/i18n/locales/de_DE
        need groff-base 'groff' has groff
        need g++ 'a C++ compiler' has c++
        need git 'git' has git
        need netcdf-bin 'ncdump, from netCDF' has ncdump
        need r-cran-ncdf4 'R, with the package ncdf4' Rscript -e 'library(ncdf4)'
        ;;
    lint)
        need clang-format 'clang-format' has clang-format
        need clang-tidy 'clang-tidy' has clang-tidy
        need r-cran-lintr 'the R package lintr' has_r_package lintr
        ;;
    fuzz)
        need clang 'Clang' has clang
        need libclang-rt-dev 'libFuzzer and the sanitizers' has_libfuzzer
        need python3 'Python 3' has "${PYTHON:-python3}"
        ;;
    *)
        echo "install-deps.sh: unknown group '$1'" >&2
        exit 2
        ;;
    esac
}

find_missing() {
    packages=
    report=
    for group in "$@"; do
        need_group "$group"
    done
}

give_up() {
    echo "These are missing (with their names on Debian and Ubuntu):$report" >&2
    if has apt-get; then
        echo "Install them with: sudo apt-get install$packages" >&2
    else
        echo "Install them with your system's package manager or its modules." >&2
    fi
    exit 1
}

apt_get() {
    if [ "$(id -u)" = 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get "$@"
    else
        has sudo && sudo env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    fi
}

may_install=true
if [ "${1:-}" = --check ]; then
    may_install=false
    shift
fi

find_missing "$@"
if [ -n "$packages" ] && $may_install && has apt-get; then
    echo "Installing, which may take a few minutes:$packages"
    # One unreachable repository need not stop the installation.
    apt_get update -qq || true
    apt_get install -y -qq --no-install-recommends $packages >/dev/null || give_up
    find_missing "$@"
fi
[ -z "$packages" ] || give_up
