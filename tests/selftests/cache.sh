#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A volume knows when the target's cache holds its writes, and if that was lost.
# replay.sh has what it does about that by default.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Plain writes and no flush, without the pause in which the node would flush
start_dirtying()
{
	start_load "$disk" --rw=randwrite
	await "$disk" unflushed 1
}

disk_flushes()
{
	read_file target "/sys/block/${backing##*/}/stat" | awk '{ print $16 }'
}

need_flush_counter()
{
	[[ $(disk_flushes) ]] || skip "the target's kernel does not count flushes"
}

flushes_when_idle()
{
	local before

	backing=$(loop_disk 64M)
	need_flush_counter
	disk=$(connect "$backing")
	before=$(disk_flushes)
	start_dirtying
	stop_load
	await "$disk" unflushed 0 3
	expect_between "the disk's flushes" $(($(disk_flushes) - before)) 1 20
}

flushes_at_detach()
{
	local before

	backing=$(loop_disk 64M)
	need_flush_counter
	disk=$(connect "$backing")
	before=$(disk_flushes)
	on_sh node "dd if=/dev/zero of=$disk bs=4k count=1 oflag=direct status=none &&
		    echo data >/sys/class/rblk/detach"
	expect_eq "the disk's flushes" $(($(disk_flushes) - before)) 1
}

# After a write to where a superblock lies, the node reads that back of its own accord.
clean_detach_logs_no_error()
{
	backing=$(stall_disk "" cache)
	disk=$(connect "$backing")
	stall_next read
	on node dd if=/dev/zero of="$disk" bs=4k count=1 oflag=direct status=none
	wait_until 10 stalled_are 1
	in_background detach on_sh node "echo data >/sys/class/rblk/detach"
	sleep 1
	release_stalled
	outcome detach
	expect_no_io_error
}

orderly_stop_loses_nothing()
{
	backing=$(null_disk cache_size=4)
	export_lasting "$backing"
	disk=$(attach data)
	start_dirtying
	suspend_export
	expect_eq "unflushed" "$(volume_file "$disk" unflushed)" 1
	export_lasting "$backing"
	expect_load_unharmed "$disk"
}

detach_does_not_hide_a_loss()
{
	backing=$(null_disk cache_size=4)
	export_lasting "$backing"
	disk=$(attach data)
	start_dirtying
	suspend_export
	on node rblk set data no_path=1
	wait_until 10 load_ended
	expect_failure "last writes could not be flushed" on node rblk detach data
	expect_failure "in use" on node rmmod rblk

	export_lasting "$backing"
	await "$disk" state live
	expect_working "$disk" "$backing"
	on node rblk detach data
	on node rmmod rblk
}

# A device of its own for each boot, over $lower
export_cached()
{
	lower=${lower:-$(null_disk cache_size=4)}
	backing=$(fresh_view "$lower")
	export_lasting "$backing" "$@"
}

# restart_as_after_a_crash [OPTION...]: with the state file of the running export
restart_as_after_a_crash()
{
	on target cp /var/lib/rblk/selftest.state "$WORK"
	suspend_export
	on target cp "$WORK/selftest.state" /var/lib/rblk
	export_cached "$@"
}

unclean_stop_fails_the_volume()
{
	export_cached
	disk=$(attach data,cache_loss=fail)
	# Not while it has nothing to lose
	restart_as_after_a_crash
	await "$disk" path0/connects 2

	start_dirtying
	restart_as_after_a_crash
	expect_failed "$disk" "may have lost writes.*cache_loss=fail.*unmount, detach with --force, attach"
	expect_failure "Input/output error" on node sync "$disk"
	# It has given the export back.
	wait_until 5 attachments_are 0
	expect_failure "before its last writes were flushed" on node rblk detach data
}

# As by an fsck there
written_after_a_crash()
{
	export_cached
	disk=$(attach data)
	on target cp /var/lib/rblk/selftest.state "$WORK"
	suspend_export
	on target cp "$WORK/selftest.state" /var/lib/rblk
	write_random target "$backing" $((30 * MiB)) 4096
	export_lasting "$backing"
	expect_failed "$disk" "written or replaced"
}

power_safe_disk_loses_nothing()
{
	export_cached --cache none
	disk=$(attach data)
	start_load "$disk" --rw=randwrite
	restart_as_after_a_crash --cache none
	expect_load_unharmed "$disk"

	# The volume gets no flushes, so it must not use a cache that turns up.
	start_load "$disk" --rw=randwrite
	restart_export "$backing"
	expect_progress "$disk"
	restart_as_after_a_crash
	expect_load_unharmed "$disk"
}

failed_flush_fails_the_volume()
{
	local lower

	lower=$(null_disk cache_size=4)
	backing=$(dm_disk flush "0 131072 linear $lower 0")
	disk=$(connect "$backing" cache_loss=fail)
	start_dirtying
	# Only the last sector fails, but a flush goes to every part.
	on_sh target "dmsetup load selftest-flush --table '0 131071 linear $lower 0
		131071 1 flakey $lower 131071 0 1 1 error_writes' && dmsetup resume selftest-flush"
	expect_failure "Input/output error" on node sync "$disk"
	expect_failed "$disk" "may have lost writes"
}

run_cases \
	flushes_when_idle \
	flushes_at_detach \
	clean_detach_logs_no_error \
	orderly_stop_loses_nothing \
	detach_does_not_hide_a_loss \
	unclean_stop_fails_the_volume \
	written_after_a_crash \
	power_safe_disk_loses_nothing \
	failed_flush_fails_the_volume
