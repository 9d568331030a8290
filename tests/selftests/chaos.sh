#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Random faults under load lose nothing. `make chaos` is the long run.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

FAULTS=${FAULTS:-24} SEED=${SEED:-1}
# shellcheck source=tests/chaos/storm.sh
. "$TESTS/chaos/storm.sh"

need_lab()
{
	[[ ${LAB_DIR-} && ${ADDR2[target]} ]] || skip "needs the lab, with two cables"
}

# write_image COMMAND...: run the writer on the build host, on $image
write_image()
{
	printf '%s\n' "open $image" "$@" report | "$STAGE/bin/chaos-writer" 1 "$CASE_DIR/report"
}

# check_image RULE
check_image()
{
	"$STAGE/bin/chaos-check" "$1" "$image" <"$CASE_DIR/report"
}

# blank OFFSET LENGTH: those bytes of $image
blank()
{
	dd if=/dev/zero of="$image" bs=1 seek="$1" count="$2" conv=notrunc status=none
}

checker_catches_planted_flaws()
{
	local image=$CASE_DIR/image

	need_lab
	truncate -s 1M "$image"
	# So many writes are all but sure to stamp block 2, and the seed is fixed.
	write_image go progress{,,,,,,,,,} stop flush
	check_image acked

	blank $((2 * 4096 + 3584)) 512
	expect_failure "^block 2 is torn" check_image flushed

	blank $((2 * 4096)) 4096
	expect_failure "^block 2 has lost a flushed write" check_image flushed

	# Had it not been flushed, only a crash could excuse that.
	sed -i '3s/[0-9]*$/0/' "$CASE_DIR/report"
	check_image flushed
	expect_failure "^block 2 is stale" check_image acked

	dd if="$image" of="$image" bs=4096 skip=1 seek=2 count=1 conv=notrunc status=none
	expect_failure "^block 2 is torn or misplaced" check_image flushed
}

random_faults()
{
	need_lab
	storm
}

# with_errors FAULT POLICY [ARGUMENT]: those that the storm leaves out, as they must fail I/O
with_errors()
{
	local outcome

	need_lab
	set_scene
	"$@"
	echo "$outcome"
	audit
}

run_cases \
	checker_catches_planted_flaws \
	random_faults \
	--extended \
	"with_errors crash_target fail" \
	"with_errors kill_disk "{replay,fail,writethrough}" busy"
