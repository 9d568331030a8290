#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark for real hosts. It runs on the node, and reaches both guests by ssh.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/ssh.sh
. "$TESTS/selftests/lib/ssh.sh"

# bench [SETTING=VALUE...]: on $backing
bench()
{
	TIMEOUT=400 on node env "${BY_SSH[@]}" DISK="$backing" JOBS=write-4k-32 ROUNDS=1 "$@" \
		"$TESTS/bench/run" hosts
}

needs_leave_to_destroy()
{
	with_ssh
	backing=$(null_disk)
	expect_failure "DESTROY=yes allows that" bench
	expect_failure "DESTROY=yes allows that" bench DESTROY=no
	expect_zeroes target "$backing" 0 $((64 * MiB))
}

refuses_a_disk_in_use()
{
	local namespace=/sys/kernel/config/nvmet/subsystems/theirs/namespaces/1

	with_ssh
	backing=$(null_disk)
	on target mkfs.ext4 -q "$backing"
	mount_disk target "$backing"
	expect_failure "is in use" bench DESTROY=yes
	unmount target "$WORK/mnt"

	on_sh target "modprobe nvmet && mkdir -p $namespace"
	defer on target rmdir $namespace ${namespace%/namespaces/1}
	write_file target $namespace/device_path "$backing"
	expect_failure "is in use by $namespace" bench DESTROY=yes
}

measures_and_cleans_up()
{
	with_ssh
	renew_adapters_later
	backing=$(null_disk)
	expect_match "the table" "$(bench DESTROY=yes)" \
		"nvme +nvme-tuned +rblk +best/rblk.write-4k-32( +[1-9][0-9]*\.[0-9]+){3} +[0-9.]+x"
	expect_no_volumes
	expect_eq "the exports" "$(count_paths target "$EXPORTS/*/ /sys/kernel/config/nvmet/*s/*")" 0
}

run_cases \
	needs_leave_to_destroy \
	refuses_a_disk_in_use \
	measures_and_cleans_up
