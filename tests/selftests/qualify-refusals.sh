#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `make qualify` keeps off a disk that holds data or is in use, and off hosts that use rblk.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
BENCH=$TESTS/bench QUALIFY=$TESTS/qualify
# shellcheck source=tests/qualify/hosts.sh
. "$QUALIFY/hosts.sh"

# expect_refusal REGEX: of the whole command, on $backing
expect_refusal()
{
	local output status=0

	output=$(DISK=$backing QUICK=yes STEPS=none REPORT=$CASE_DIR/report "$QUALIFY/run" 2>&1) ||
		status=$?
	expect_match "the output" "$output" "$1.*nothing was changed"
	expect_eq "the exit status" $status 2
	on target test ! -e $FOLDER
}

# expect_findings REGEX: about $backing, of which a run would write the first 8 MiB
expect_findings()
{
	local found

	found=$(inspect target inspect_disk "$backing" $((8 * MiB)) $((8 * MiB)))
	expect_match "the findings" "[$found]" "^\[$1\]$"
}

# One sector, with no signature
disk_with_data()
{
	local sum

	backing=$(null_disk size=512)
	sum=$(write_random target "$backing" "$MiB" 512)
	expect_refusal "$backing holds data.* in its first 512 MiB.*blkdiscard --zeroout $backing"
	expect_data target "$backing" "$MiB" 512 "$sum"
}

data_further_in()
{
	backing=$(null_disk size=200)
	expect_findings ""
	write_random target "$backing" $((200 * MiB - 512)) 512
	expect_findings "run $backing holds data.* at 199 MiB"
	write_random target "$backing" $((72 * MiB)) 512
	expect_findings "run $backing holds data.* at 72 MiB"
	write_random target "$backing" $((8 * MiB - 512)) 512
	expect_findings "run $backing holds data.* in its first 8 MiB"
}

unreadable_disk()
{
	backing=$(dm_disk broken "0 131072 error")
	expect_findings ".*or cannot be read, in its first 8 MiB"
}

signatures_and_mounts()
{
	backing=$(null_disk)
	on target mkfs.ext4 -q "$backing"
	expect_findings "run $backing holds data: it has the signature of ext4"
	mount_disk target "$backing"
	expect_findings "run $backing is mounted on $WORK/mnt.*"
}

# Each is on a blank disk, so nothing but its use tells against it.
blank_disks_in_use()
{
	local loop namespace=/sys/kernel/config/nvmet/subsystems/theirs/namespaces/1

	backing=$(null_disk)
	dm_disk above "0 8 linear $backing 0"
	expect_findings "run $backing is held by /dev/mapper/selftest-above"

	backing=$(null_disk)
	loop=$(on_sh target "modprobe loop && losetup --find --show $backing")
	defer on target losetup --detach "$loop"
	expect_findings "run $backing is held by /sys/block/${loop##*/}"

	backing=$(null_disk)
	on target addpart "$backing" 1 2048 2048
	expect_findings "run $backing has the partition .*"

	backing=$(null_disk)
	on_sh target "modprobe nvmet && mkdir -p $namespace"
	defer on target rmdir $namespace ${namespace%/namespaces/1}
	write_file target $namespace/device_path "$backing"
	expect_findings "run $backing is in use by $namespace"

	backing=$(null_disk)
	in_background opener on_sh target \
		"exec <$backing; : >$WORK/open; until [[ -e $WORK/close ]]; do sleep 0.5; done"
	defer outcome opener
	defer on target touch "$WORK/close"
	wait_until 10 on target test -e "$WORK/open"
	expect_findings "run $backing is open in process [0-9]+.*"
}

# All is said at once.
hosts_that_use_rblk()
{
	local said="target uses rblk: it has $EXPORTS/data.*node has another run.*"

	disk=$(connect "$(null_disk)")
	on node mkdir -p $FOLDER /etc/rblk/volumes
	defer on node rm -r $FOLDER /etc/rblk/volumes
	on node touch /etc/rblk/volumes/theirs.conf
	backing=/dev/absent
	expect_refusal "$said/sys/class/rblk/volume.*theirs.conf.*target has no disk /dev/absent"
	expect_one_connection "$disk"
}

# A case that is renamed would otherwise be missed only on a user's hosts.
plan_names_real_cases()
{
	local test name

	while read -r _ _ test name; do
		grep -qE "^(run_cases)?\s+\"?$name\"?( \\\\)?\$" "$TESTS/selftests/$test" ||
			fail "$test has no case '$name'"
	done < <(grep '^[a-z]' "$QUALIFY/plan")
}

run_cases \
	disk_with_data \
	plan_names_real_cases \
	--extended \
	data_further_in \
	unreadable_disk \
	signatures_and_mounts \
	blank_disks_in_use \
	hosts_that_use_rblk
