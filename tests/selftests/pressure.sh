#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hosts that are short of memory, or have none in one piece.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# set_vm HOST NAME VALUE: until the case ends
set_vm()
{
	local before

	before=$(read_file "$1" "/proc/sys/vm/$2")
	defer write_file "$1" "/proc/sys/vm/$2" "$before"
	write_file "$1" "/proc/sys/vm/$2" "$3"
}

# Whatever the fallen path lets go of is taken, as by dirty pages, and stays so.
comes_back_with_no_free_memory()
{
	backing=$(null_disk)
	export_lasting "$backing"
	disk=$(attach data,depth=256,poll_queues=2)
	start_load "$disk" --ioengine=libaio --numjobs=1
	suspend_export
	await "$disk" state reconnecting
	sleep 1
	defer unmount node "$WORK/ballast"
	on node leave_memory $((16 * KiB)) "$WORK/ballast"

	export_lasting "$backing"
	await "$disk" state live
	expect_load_unharmed "$disk"
}

adapter_can_go_during_an_outage()
{
	connect_lasting
	start_verified_load "$disk"
	suspend_export
	await "$disk" state reconnecting
	renew_adapter node
	export_lasting "$backing"
	expect_load_unharmed "$disk"
}

# Runs on a host. scatter_memory FOLDER: every free page lies between movable ones
scatter_memory()
{
	mount --mkdir -t tmpfs tmpfs "$1"
	# shellcheck disable=SC2016 # Perl's
	perl -we 'my @files = map { open(my $file, ">", "$ARGV[0]/$_") or die $!; $file } 0, 1;
		  syswrite($files[$_ % 2], "x" x 4096) for 1 .. 24576' "$1"
	rm "$1/0"
	echo 3 >/proc/sys/vm/drop_caches
	modprobe fragment whole_blocks=1
}

attach_with_memory_in_single_pages()
{
	local host

	backing=$(null_disk)
	export_lasting "$backing"
	on node modprobe rblk
	for host in node target; do
		on $host modinfo -n fragment || skip "needs the module in tests/modules"
		set_vm $host compaction_proactiveness 0
		set_vm $host min_free_kbytes 4096
		defer unmount $host "$WORK/scatter"
		defer on $host modprobe -r fragment
		on $host scatter_memory "$WORK/scatter"
	done
	disk=$(attach data)
	expect_working "$disk" "$backing"
}

# As at a power cycle
charge_of_a_reader_ends_with_its_lease()
{
	backing=$(null_disk)
	export_lasting "$backing" --lease 2
	disk=$(attach data,ro)
	remove_adapter node
	wait_until 15 memory_used_is 0
	mend remove_adapter
	expect_zeroes node "$disk" 0 4096
}

# The strict mode warns of an allocation from which reclaim could start I/O.
discover_starts_no_io()
{
	strict_mode cx3
	export_disk data "$(null_disk)"
	expect_match "the listing" "$(on node rblk discover "${ADDR[target]}")" data
}

run_cases \
	comes_back_with_no_free_memory \
	adapter_can_go_during_an_outage \
	attach_with_memory_in_single_pages \
	charge_of_a_reader_ends_with_its_lease \
	discover_starts_no_io
