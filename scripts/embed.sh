#!/bin/sh
# Prints C that holds files as strings: embed.sh FOLDER FILE...
# The table is embedded_FOLDER, and each file is named by its path after "FOLDER/".
set -eu
folder=$1
shift
echo '#include "base/embedded.h"'
index=0
for file in "$@"; do
    echo "static const unsigned char file_${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    index=$((index + 1))
done
echo "const EmbeddedFile embedded_${folder}[] = {"
index=0
for file in "$@"; do
    echo "{\"${file##*"$folder"/}\", (const char *)file_${index}},"
    index=$((index + 1))
done
echo '{0, 0}};'
