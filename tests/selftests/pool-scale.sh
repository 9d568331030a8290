#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Pools under a day's work. ROUNDS=N makes and removes that many volumes.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"

# Runs on a host. at_once COUNT ARGUMENT...: with {} for the number of each
at_once()
{
	seq "$1" | xargs --max-procs=0 -I {} rblk "${@:2}"
}

twenty_at_once()
{
	local started

	serve_pool
	started=$SECONDS
	TIMEOUT=400 on node at_once 20 scratch "$AT/fast" "$WORK/job{}" --size 16M
	show "20 were made in $((SECONDS - started)) s"
	expect_eq "the mounts" "$(on node grep -c " $WORK/job" /proc/mounts)" 20
	TIMEOUT=400 on node at_once 20 scratch --remove "$WORK/job{}"
	expect_nothing_left
}

# Runs on a host. time_rounds COUNT POOL FOLDER: prints the median, in ms
time_rounds()
{
	local n started

	set -o pipefail
	for ((n = 0; n < $1; n++)); do
		started=${EPOCHREALTIME/./}
		rblk scratch "$2" "$3" --size 16M && echo text >"$3/file" &&
			rblk scratch --remove "$3" || exit
		echo $(((${EPOCHREALTIME/./} - started) / 1000))
	done | sort -n | sed -n "$(($1 / 2 + 1))p"
}

rounds()
{
	TIMEOUT=$((30 * $1)) on node time_rounds "$1" "$AT/fast" "$WORK/job"
}

# Runs on a host. All that a round could leave behind, besides memory
list_traces()
{
	find /var/lib/rblk /run/rblk /etc/lvm /dev/mapper /proc/"$(<"$1.pid")"/fd | wc -l
	wc -l </proc/keys
	rblk status --json | jq '.pools[0].data_used, .target.memory_used'
}

monitor_kib()
{
	on_sh target "awk '/^RssAnon:/ { print \$2 }' /proc/\$(<$MONITOR_LOG.pid)/status"
}

many_rounds_leave_nothing()
{
	local count=${ROUNDS:-500} first last traces monitor target node

	serve_pool
	first=$(rounds 10)
	sleep 5
	traces=$(on target list_traces $MONITOR_LOG | xargs)
	monitor=$(monitor_kib) target=$(on target kernel_memory) node=$(on node kernel_memory)
	rounds $((count - 20))
	last=$(rounds 10)
	sleep 5
	target=$(($(on target kernel_memory) - target)) node=$(($(on node kernel_memory) - node))
	show "a round took $first ms at first, and $last ms after $count"
	show "the kernel grew by $target KiB on the target, and by $node KiB on the node"

	expect_nothing_left
	expect_eq "the traces" "$(on target list_traces $MONITOR_LOG | xargs)" "$traces"
	expect_between "the monitor's KiB" "$(monitor_kib)" 0 $((monitor + 100))
	expect_between "the last round's ms" "$last" 0 $((first * 3 / 2))
	((target < 2048 && node < 2048)) || fail "a kernel has grown"
}

run_cases \
	twenty_at_once \
	many_rounds_leave_nothing
