#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `make qualify`, shortened. It runs on the node, and reaches both guests by ssh.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/ssh.sh
. "$TESTS/selftests/lib/ssh.sh"

REPORT=$WORK/report

# Runs on a host. Prints what a run must leave as it was. The kernel loads ciphers by itself.
host_state()
{
	cut -d ' ' -f 1 /proc/modules | grep -vE '^(crc|sha|hmac)' | sort
	grep -s . /sys/module/rblk_target/parameters/* || true
	find /etc/rblk -type f -exec md5sum {} +
	ls -d /var/lib/rblk* /var/lib/rblk/* /run/rblk* /sys/block/* /sys/kernel/config/*/*/* \
		2>/dev/null || true
	grep -c . /proc/mounts
	dmesg | grep -c 'before the run'
	pgrep --list-name 'fio|rblk-peer' || true
}

# The target has no cluster key, and an idle module with a setting of its own.
set_the_scene()
{
	local host

	with_ssh
	backing=$(scratch_disk)
	on target fallocate --zero-range --length $((512 * MiB)) "$backing"
	without_cluster_key target
	on target modprobe rblk_target pool_mib=77
	for host in target node; do
		write_file $host /dev/kmsg "before the run"
		on $host host_state >"$CASE_DIR/$host.before"
	done
}

expect_hosts_as_they_were()
{
	local host

	for host in target node; do
		on $host host_state | diff "$CASE_DIR/$host.before" - || fail "the $host has changed"
	done
	cmp --bytes=$((512 * MiB)) "$LAB_DIR/target/disk0.img" /dev/zero
}

# Runs on a host. Like a command at a terminal, it leads a process group and heeds SIGINT.
# run_in_foreground FOLDER SETTING=VALUE... COMMAND...
run_in_foreground()
{
	# shellcheck disable=SC2016 # the inner shell expands them
	env --default-signal=INT setsid --wait sh -c 'echo $$ >"$0/pid"; exec env "$@"' "$@"
}

# qualify SETTING=VALUE...
qualify()
{
	TIMEOUT=900 on node run_in_foreground "$WORK" "${BY_SSH[@]}" DISK="$backing" REPORT="$REPORT" \
		"$@" make -s -C "$TESTS/.." qualify
}

# expect_in_report REGEX...
expect_in_report()
{
	local regex

	for regex; do
		[[ $report =~ $regex ]] || fail "the report lacks '$regex'"
	done
}

# One step fails, since the node's mkfs.xfs does, and logs a line. One is left out, since
# the node has no kernel headers.
carries_on_to_a_report()
{
	local steps='disk xfs|waits_for_its|both_invalidate|bench: (rblk|nvme), threads=1' mkfs

	mkfs=$(on_sh node 'command -v mkfs.xfs')
	write_file node "$WORK/mkfs" $'#!/bin/sh\necho "mkfs gives up" >/dev/kmsg; exit 1'
	on_sh node "chmod +x $WORK/mkfs && mount --bind $WORK/mkfs $mkfs"
	defer on node umount "$mkfs"
	renew_adapters_later
	set_the_scene

	expect_failure "node lacks /lib/modules.*6 passed, 1 failed, 2 skipped" qualify QUICK=yes STEPS="$steps"
	report=$(read_file node "$REPORT")
	echo "$report"
	expect_in_report 'FAIL data: survives_round_trip' 'pass recovery: waits_for_its_export' \
		'skip verbs: both_invalidate \(the node lacks' \
		'rblk +nvme +best/rblk.write-4k-32( +[1-9][0-9]*\.[0-9]+){2} +[0-9.]+x' \
		'Failures.*mkfs gives up' \
		"The target.*${LAB_RELEASE//+/.}.*infiniband/.*rblk doctor.*The node" \
		'pass restore the hosts'
	[[ $report != *"before the run"* ]] || fail "the report has the log from before the run"
	[[ ! $report =~ [0-9a-f]{64} ]] || fail "the report has a key"
	expect_hosts_as_they_were
}

builds_its_helpers()
{
	local headers=/lib/modules/$LAB_RELEASE/build

	on node ln -s "$("$TESTS/lab/kernel" "$LAB_KERNEL")" "$headers"
	defer on node rm "$headers"
	set_the_scene
	qualify STEPS='both_invalidate|misused_keys'
	report=$(read_file node "$REPORT")
	expect_in_report 'pass build: module.*pass verbs: both_invalidate.*300 by their owner' \
		'pass build: peer.*pass verbs: misused_keys.*scribble'
	expect_hosts_as_they_were
}

load_is_running()
{
	still_running qualify
	on node test -s /var/lib/rblk-qualify/work/load.pid
}

press_ctrl_c()
{
	on_sh node "kill -INT -- -\$(<$WORK/pid)"
}

# Under load, and once more while it restores the hosts
cleans_up_after_ctrl_c()
{
	set_the_scene
	in_background qualify qualify STEPS='long_load$'
	wait_until 300 load_is_running
	sleep 3
	press_ctrl_c
	sleep 1
	press_ctrl_c
	expect_failure "0 failed.*cut short" outcome qualify 180
	report=$(read_file node "$REPORT")
	expect_in_report 'skip data: long_load \(interrupted\)' 'pass restore the hosts'
	expect_hosts_as_they_were
}

run_cases \
	carries_on_to_a_report \
	builds_its_helpers \
	cleans_up_after_ctrl_c
