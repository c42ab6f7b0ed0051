#!/bin/sh
# Writes BUILD/episim_VERSION_ARCH.deb, for `make deb`, which sets its variables. The package holds
# what install.sh installs, and depends on the libraries of the machine that builds it.
set -eu
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage=$work/debian/episim
lib=/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)
architecture=$(dpkg --print-architecture)

DESTDIR=$stage PREFIX=/usr BINDIR=/usr/bin LIBDIR=$lib INCLUDEDIR=/usr/include DATADIR=/usr/share \
    scripts/install.sh install >/dev/null
rm -f "$stage/usr/bin/episim-mpi"
strip --strip-unneeded "$stage/usr/bin/episim" "$stage$lib/$SONAME"
strip --strip-debug "$stage$lib/libepisim.a"
chmod 644 "$stage$lib/$SONAME"
gzip -9n "$stage/usr/share/man/man1/episim.1"
cp LICENSE "$stage/usr/share/doc/episim/copyright"
size=$(du -sk "$stage" | cut -f1)

mkdir "$stage/DEBIAN"
echo 'activate-noawait ldconfig' >"$stage/DEBIAN/triggers"
echo "libepisim ${SONAME##*.} episim (>= $VERSION)" >"$stage/DEBIAN/shlibs"
# dpkg-shlibdeps works only beside a debian/control.
: >"$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$stage/usr/bin/episim" "$stage$lib/$SONAME")

cat >"$stage/DEBIAN/control" <<END
Package: episim
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The episim developers} <${DEBEMAIL:-maintainers@episim.invalid}>
Section: science
Priority: optional
Installed-Size: $size
Depends: ${libraries#shlibs:Depends=}, pocl-opencl-icd
Suggests: python3-sbml5
Description: stochastic epidemics on CPUs and GPUs
 episim simulates a compartment model, written in YAML, thousands or millions
 of times, and fits it to data. The same seed gives identical results on every
 device. This package has the command, the C library and the manual.
END
dpkg-deb --root-owner-group -Zgzip --build "$stage" "$BUILD/episim_${VERSION}_$architecture.deb"
