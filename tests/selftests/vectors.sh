#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The peer (tests/peer) agrees with every test vector of Documentation/dev/vectors.rst.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

PAGE=$TESTS/../Documentation/dev/vectors.rst
OUT=$BUILD/vectors
INPUTS='key|former_key|hello_request|hello_answer|uuid|index|plaintext'

build_peer()
{
	MAKEFLAGS='' make -s -C "$TESTS/peer" O="$OUT"
}

peer_agrees()
{
	local verdicts wanted

	build_peer
	verdicts=$("$OUT/rblk-peer" vectors "$PAGE")
	wanted=$(sed -nE 's/^ +(\w+) =$/\1 OK/p' "$PAGE" | grep -vE "^($INPUTS) ")
	expect_eq "the peer's verdict" "$verdicts" "$wanted"
}

# So no line of the page is there for show.
every_line_counts()
{
	local number numbers verdicts

	build_peer
	numbers=$(grep -nE '^ {8}[0-9a-f]{2}' "$PAGE" | cut -d : -f 1)
	for number in $numbers; do
		sed -E "$number { s/^( +)0/\11/; t; s/^( +)./\10/ }" "$PAGE" >"$CASE_DIR/page"
		verdicts=$("$OUT/rblk-peer" vectors "$CASE_DIR/page")
		expect_match "the verdict with line $number changed" "$verdicts" WRONG
	done
}

run_cases peer_agrees every_line_counts
