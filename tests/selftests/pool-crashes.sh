#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A change to a pool is cut short at each of its steps, and the same command mends that.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"

# The monitor's lvm then runs $WORK/after-COMMAND once, with the id of its caller.
serve_with_traps()
{
	add_pool
	write_file target "$WORK/lvm" "#!/bin/sh
		/sbin/lvm \"\$@\" || exit
		[ ! -e $WORK/after-\$1 ] || { mv $WORK/after-\$1 $WORK/sprung; sh $WORK/sprung \$PPID; }"
	on target chmod +x "$WORK/lvm"
	start_monitor "$WORK"
}

# dies_after LVM_COMMAND ARGUMENT...
dies_after()
{
	# shellcheck disable=SC2016 # the trap expands it
	write_file target "$WORK/after-$1" 'kill -KILL $1'
	run_tool node "${@:2}"
	expect_match "the failure" "$status $stderr" "^75 .*process died"
}

the_monitors_worker_dies()
{
	serve_with_traps
	dies_after lvs create "$AT/data" --pool fast --size 32M
	dies_after lvcreate scratch "$AT/fast" "$WORK/job" --size 32M
	dies_after lvcreate create "$AT/data" --pool fast --size 32M
	mount_new_volume data 32M ext4

	dies_after lvextend resize "$AT/data" 64M
	on node rblk resize "$AT/data" 64M
	await "$disk" size $((64 * MiB))

	# It dies while the node is frozen.
	dies_after lvcreate snapshot "$AT/data" copy --timeout 8
	TIMEOUT=15 write_file node "$WORK/mnt/file" later
	on node rblk snapshot "$AT/data" copy
	expect_eq "the snapshot's file" "$(on node debugfs -R 'cat file' "$(attach copy)")" later
	on node rblk detach copy

	dies_after lvremove destroy "$AT/copy" --if-exists
	on node rblk destroy "$AT/copy" --if-exists
	unmount node "$WORK/mnt"
	on node rblk detach data
	on node rblk destroy "$AT/data"
	expect_nothing_left
}

# killed_at SYSCALL N ARGUMENT...: false if the tool does not make that many of those calls
killed_at()
{
	local status

	status=$(on_sh node "strace --output=/dev/null --trace=$1 --inject=$1:signal=KILL:when=$2 \
		rblk ${*:3} >&2; echo \$?")
	expect_match "the exit status" "$status" '^(0|137)$'
	[[ $status == 137 ]]
}

# scratch_is_killed SYSCALL: before each such call of making it, and then of removing it
scratch_is_killed()
{
	local -a make=(scratch "$AT/fast" "$WORK/job" --size 16M --owner 1000:100)
	local -a remove=(scratch --remove "$WORK/job")
	local n making=yes removing=yes

	serve_pool
	defer unmount node "$WORK/job"
	for ((n = 1; ; n++)); do
		killed_at "$1" $n "${make[@]}" || making=''
		on node rblk "${make[@]}"
		expect_eq "the folder" "$(on node stat -c '%u %a' "$WORK/job")" "1000 700"
		write_file node "$WORK/job/file" text
		killed_at "$1" $n "${remove[@]}" || removing=''
		on node rblk "${remove[@]}"
		expect_nothing_left
		on node test ! -e "$WORK/job"
		[[ $making$removing ]] || break
	done
	expect_between "the rounds" $n 2 50
}

the_target_loses_power()
{
	local folder=$WORK/job

	serve_with_traps
	scratch "$folder"
	write_file node "$folder/file" text
	write_file target "$WORK/after-lvcreate" 'sleep 100'
	in_background create on node rblk create "$AT/data" --pool fast --size 4M
	wait_until 30 on target test -e "$WORK/sprung"
	# By then the node has heard that its request is in hand, so it waits for the target.
	sleep 5

	crash_pools_host
	start_monitor
	on target rblk apply
	outcome create 60
	expect_zeroes node "$(attach data)" 0 4096
	on_sh node "sync $folder/file && echo 3 >/proc/sys/vm/drop_caches"
	expect_eq "the job's file" "$(read_file node "$folder/file")" text
	on node rblk scratch --remove "$folder"
	thin_volumes_are rblk.data || fail "LVM has $(thin_volumes)"
}

# Like a diskless node, it keeps no record. boot.sh has one that does.
the_node_loses_power()
{
	serve_pool
	scratch "$WORK/job"
	scratch "$WORK/other"
	write_file node "$WORK/job/file" text
	on node sync
	kill_host node
	boot_host node
	defer on node remove_volumes

	scratch "$WORK/job"
	expect_eq "the new folder's files" "$(count_paths node "$WORK/job/*")" 0
	on node rblk scratch --remove "$WORK/job"
	expect_nothing_left
}

run_cases \
	the_monitors_worker_dies \
	"scratch_is_killed "{rename,ioctl,mount,fchown,umount2} \
	the_target_loses_power \
	the_node_loses_power
