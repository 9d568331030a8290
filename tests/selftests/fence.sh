#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# I/O that is stuck in the target's disk never takes effect too late.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/cluster.sh
. "$TESTS/selftests/lib/cluster.sh"

x_then_y()
{
	outcome X 60 || true
	on node put_letter "$1" Y
}

# Lets X go only once Y has had ample time to overtake it, as it must not.
expect_y_to_win()
{
	sleep 3
	release_stalled
	outcome Y
	expect_letter Y
}

resent_write_waits()
{
	backing=$(stall_disk)
	disk=$(connect "$backing")
	stall_letter node "$disk" X
	in_background Y x_then_y "$disk"
	remove_adapter node
	mend remove_adapter
	await "$disk" path0/connects 2
	# Other I/O goes on meanwhile.
	expect_working "$disk" "$backing" "$MiB"
	expect_y_to_win
	outcome X
}

fence_goes_over_another_path()
{
	backing=$(stall_disk)
	disk=$(connect "$backing")
	need_two_cables
	stall_letter node "$disk" X
	in_background Y x_then_y "$disk"
	on node rblk set data "add_path=${ADDR2[target]}"
	silence_cable node
	await "$disk" path0/state down
	expect_y_to_win
	outcome X
}

failed_write_bars_new_ones()
{
	backing=$(stall_disk)
	disk=$(connect "$backing" no_path=2)
	stall_letter node "$disk" X
	expect_failure "Input/output error" outcome X
	on node rblk set data no_path=wait
	in_background Y on node put_letter "$disk" Y
	expect_zeroes node "$disk" "$MiB" 4096
	expect_y_to_win
}

attach_and_put_y()
{
	on node put_letter "$(on node rblk attach "$@")" Y
}

next_holder_waits()
{
	backing=$(stall_disk)
	disk=$(connect "$backing")
	stall_letter node "$disk" X
	on node rblk detach --force data
	expect_failure "waiting for its disk" attach data,connect_timeout=1
	in_background Y attach_and_put_y "${ADDR[target]}/data"
	expect_y_to_win
}

takeover_waits()
{
	backing=$(stall_disk)
	disk=$(connect "$backing")
	stall_letter node "$disk" X
	in_background Y attach_and_put_y "${ADDR[target]}/data,as=new" --takeover
	expect_failure "Input/output error" outcome X
	expect_y_to_win
}

evict_waits()
{
	backing=$(stall_disk)
	disk=$(connect "$backing")
	stall_letter node "$disk" X
	in_background evict on target rblk evict data "${ADDR[node]}"
	expect_failed "$disk" "evicted"
	still_running evict
	release_stalled
	outcome evict
	attachments_are 0
}

# Runs on a host. Reads, marks the buffer once that has failed, and watches it.
read_and_mark()
{
	# shellcheck disable=SC2016 # Perl's
	perl -MFcntl=O_RDONLY,O_DIRECT -e '
		my ($disk, $folder) = @ARGV;
		my $buffer = "\1";
		$buffer x= 65536 + 4096;
		# Before Linux 6.0, direct I/O needs an aligned buffer.
		my $to_page = 4096 - unpack("Q", pack("p", $buffer)) % 4096;
		sysopen(my $in, $disk, O_RDONLY | O_DIRECT) or die "$disk: $!";
		defined sysread($in, $buffer, 65536, $to_page) and die "the read succeeded";
		print "$!\n";
		$buffer =~ tr/\0-\377/M/;
		open(my $flag, ">", "$folder/marked") or die;
		sleep 1 until -e "$folder/released";
		print $buffer =~ /[^M]/ ? "changed\n" : "intact\n"' "$@"
}

failed_read_keeps_off_its_buffer()
{
	backing=$(stall_disk)
	disk=$(connect "$backing" no_path=2)
	stall_next read
	in_background read on node read_and_mark "$disk" "$WORK"
	defer on node touch "$WORK/released"
	wait_until 15 on node test -e "$WORK/marked"
	stalled_are 1
	release_stalled
	expect_working "$disk" "$backing" "$MiB"
	on node touch "$WORK/released"
	expect_eq "the outcome" "$(outcome read | xargs)" "Input/output error intact"
}

run_cases \
	resent_write_waits \
	fence_goes_over_another_path \
	failed_write_bars_new_ones \
	next_holder_waits \
	takeover_waits \
	evict_waits \
	failed_read_keeps_off_its_buffer
