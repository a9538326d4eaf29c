#!/bin/sh
# Prints the linker's version script for a shared library.
#
#   symbols.sh ABI VERSION ARCHIVE [ARCHIVE OF A LIBRARY THAT CALLS ITS INTERNALS]
set -eu

public=$(sed -n 's/^PFW_API [^(]*\(pfw_[a-z0-9_]*\)(.*/\1/p' include/pfw/*.h)
defined=$(${NM:-nm} -gP --defined-only "$3" | cut -d ' ' -f 1)

echo "PFW_$1 { global:"
echo "$defined" | grep -Fx "$public" | sed 's/$/;/'
echo "local: *; };"

if [ $# -gt 3 ]; then
    echo "PFW_PRIVATE_$2 { global:"
    ${NM:-nm} -uP "$4" | cut -d ' ' -f 1 | sort -u | grep -Fx "$defined" | grep -Fxv "$public" |
        sed 's/$/;/'
    echo "};"
fi
