#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The modules' parsers, built in user space, and the monitor's keep the properties in tests/fuzz.
# SEED=N tries other inputs.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

OUT=$BUILD/fuzz

# keeps_properties PARSER
keeps_properties()
{
	MAKEFLAGS='' make -s -C "$TESTS/fuzz" O="$OUT"
	"$OUT/rblk-properties" "$1" "${SEED:-1}" 20000
}

run_cases \
	"keeps_properties "{spec,target,connect,trailer,attach,attached,commands,acl,state,petition} \
	"keeps_properties "{roster,ban,pr}
