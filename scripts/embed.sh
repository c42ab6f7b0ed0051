#!/bin/sh
# Prints C that holds files as strings: embed.sh TABLE FILE...
# Each is named by its path after "kernels/".
set -eu
table=$1
shift
echo '#include "base/embedded.h"'
index=0
for file in "$@"; do
    echo "static const unsigned char file_${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    index=$((index + 1))
done
echo "const EmbeddedFile ${table}[] = {"
index=0
for file in "$@"; do
    echo "{\"${file##*kernels/}\", (const char *)file_${index}},"
    index=$((index + 1))
done
echo '{0, 0}};'
