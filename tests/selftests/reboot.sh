#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hosts that crash, restart or freeze.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Runs on a host. Appends numbered records, and prints each that fsync has
# confirmed. Between them it writes elsewhere, and does not sync that. All are
# past the first 2 MiB, where a write could make the node flush.
write_records()
{
	# shellcheck disable=SC2016 # Perl's
	perl -MFcntl=O_WRONLY,O_DIRECT -MIO::Handle -e '
		my ($disk, $folder) = @ARGV;
		sysopen(my $out, $disk, O_WRONLY | O_DIRECT) or die "$disk: $!";
		sub put {
			sysseek($out, (4096 + $_[0]) * 512, 0);
			syswrite($out, sprintf("%-511d\n", $_[0])) or die "write: $!\n";
		}
		$| = 1;
		for my $number (1 .. 20) {
			put($number);
			$out->sync or die "fsync: $!\n";
			print "$number\n";
		}
		put(100) until -e "$folder/stop";
		$out->sync or die "fsync: $!\n";
		print "synced\n"' "$@"
}

# crash_under_records fail|writethrough
crash_under_records()
{
	backing=$(volatile_disk)
	export_lasting "$backing"
	disk=$(attach "data,cache_loss=$1")
	TIMEOUT=300 in_background records on node write_records "$disk" "$WORK"
	defer on node touch "$WORK/stop"
	wait_until 30 grep -qx 20 "$CASE_DIR/job.records.output"
	expect_progress "$disk"
	kill_host target
	on node touch "$WORK/stop"
	boot_host target
	backing=$(volatile_disk 0 keep)

	expect_eq "the synced records" \
		"$(on target dd if="$backing" skip=4097 count=20 status=none | xargs)" "$(seq 20 | xargs)"
	unsynced=$(on_sh target "dd if=$backing skip=4196 count=1 status=none | tr -dc 0-9")
	export_lasting "$backing"
}

lost_cache_is_reported()
{
	crash_under_records fail
	expect_eq "the record that was not synced" "$unsynced" ""
	expect_failure "Input/output error" outcome records 30
	expect_failed "$disk" "may have lost writes"
}

writethrough_rides_out_a_crash()
{
	crash_under_records writethrough
	expect_eq "the record that was not synced" "$unsynced" 100
	expect_match "the output" "$(outcome records 30)" "synced$"
}

# The ids are the disks' own.
target_reboots()
{
	local first second

	first=$(scratch_disk 0)
	second=$(scratch_disk 1)
	export_disk data "$first"
	disk=$(attach data)
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	on node fallocate -l 16M "$WORK/mnt/file"
	LOAD_FILE=$WORK/mnt/file start_verified_load "$disk" --fsync=32
	defer on node remove_volumes

	suspend_export
	reboot_host target
	export_disk data "$second"
	await "$disk" path0/error ".*different disk.*" 30
	expect_zeroes target "$second" 0 $((400 * MiB))
	on target rblk unexport data
	export_disk data "$first"
	expect_load_unharmed "$disk"
	unmount node "$WORK/mnt"
	on node xfs_repair -n "$disk"
}

# The second node takes the first one's name.
frozen_holder_is_taken_over()
{
	local rival sum

	need_host node2
	on node2 hostname "$(on node uname -n)"
	connect_lasting
	on node mkfs.ext4 -q "$disk"
	mount_disk node "$disk"
	NODE=node2 expect_failure "attached read-write by $(on node uname -n)" attach data
	expect_eq "the state" "$(volume_file "$disk" state)" live

	on node dd if=/dev/urandom of="$WORK/mnt/dirty" bs=1M count=4 status=none
	pause_host node
	rival=$(on node2 rblk attach "${ADDR[target]}/data" --takeover)
	sum=$(checksum target "$backing" 0 $((64 * MiB)))
	mend pause_host
	expect_failure "Input/output error|Read-only" on node sync "$WORK/mnt/dirty"
	expect_failed "$disk" "now belongs to"
	unmount node "$WORK/mnt"
	expect_data target "$backing" 0 $((64 * MiB)) "$sum"
	NODE=node2 expect_working "$rival" "$backing"
}

reset_node_gets_its_volume_back()
{
	connect_lasting
	in_background load run_fio node "$disk" --name=load --rw=randwrite --iodepth=16 --time_based --runtime=100
	expect_progress "$disk"
	kill_host node
	boot_host node
	wait_until 15 attachment_states_are away
	expect_working "$(attach data)" "$backing"
	attachment_states_are connected
}

# They have one image, so one machine-id, and here one name too.
clone_is_another_host()
{
	need_host node2
	on node2 hostname "$(on node uname -n)"
	connect_lasting
	silence_cable node
	sleep 8
	NODE=node2 expect_failure "attached read-write by .*silent for" attach data
	mend silence_cable
	expect_working "$disk" "$backing"
}

run_cases \
	clone_is_another_host \
	lost_cache_is_reported \
	writethrough_rides_out_a_crash \
	target_reboots \
	frozen_holder_is_taken_over \
	reset_node_gets_its_volume_back
