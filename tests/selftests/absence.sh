#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A writer of a shared export that was away while the others went on never resumes, though
# nobody fences it. X is its old write, and Y stands for the recovery of its journal.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/cluster.sh
. "$TESTS/selftests/lib/cluster.sh"

# Of a shared export's writers, by default
LEASE=10

cut_off_with_x()
{
	silence_cable node
	in_background X on node put_letter "$disk" X
}

write_y()
{
	on "${SURVIVOR:-target}" put_letter "$theirs" Y
}

expect_x_never_to_land()
{
	expect_failed "$disk" "the other writers go on"
	expect_failure "Input/output error" outcome X
	expect_letter Y
}

with_a_third_guest()
{
	need_host node2
	SURVIVOR=node2
}

cut_off_writer_is_revoked()
{
	share_disk "$(null_disk)"
	cut_off_with_x
	sleep $LEASE
	wait_until 5 attachments_are 1
	write_y
	mend silence_cable
	expect_x_never_to_land
	expect_match "the node's log" "$(on node dmesg)" "is down: the volume has failed"
}

paused_writer_is_revoked()
{
	share_disk "$(null_disk)"
	start_load "$disk" --rw=randwrite
	pause_host node
	sleep $((LEASE + 3))
	write_y
	mend pause_host
	expect_load_to_fail 30
	expect_failed "$disk" "the other writers go on"
	expect_letter Y
}

quick_reconnect_is_a_pause()
{
	share_disk "$(null_disk)"
	sleep $LEASE
	cut_off_with_x
	await "$disk" state reconnecting
	write_y
	mend silence_cable
	outcome X
	expect_letter X
}

failover_is_no_absence()
{
	share_disk "$(null_disk)"
	need_two_cables
	on node rblk set data "add_path=${ADDR2[target]}"
	await "$disk" path1/state up
	start_load "$disk"
	silence_cable node
	sleep $((LEASE + 4))
	expect_load_unharmed "$disk"
}

lease_allows_longer()
{
	share_disk "$(null_disk)" --lease 60
	cut_off_with_x
	sleep $((LEASE + 4))
	write_y
	mend silence_cable
	outcome X
}

# The node comes back well after the other, whose writes wait for it.
# outage_is_a_pause pause_host|silence_cable|kill_host
outage_is_a_pause()
{
	with_a_third_guest
	share_disk "$(scratch_disk)"
	sleep $LEASE
	"$1" target
	in_background Y write_y
	sleep $((LEASE + 3))
	swallow late node 0 3 matchall
	end_outage "$1"
	NODE=node2 await "$theirs" state live
	sleep 2
	still_running Y
	mend late
	outcome Y
	expect_working "$disk" "$backing"
}

end_outage()
{
	[[ $1 == kill_host ]] || { mend "$1"; return; }
	boot_host target
	export_lasting "$backing" --shared
}

# The target cannot know for how long the node has been away, so Y waits until it is revoked.
# absence_spans_an_outage pause_host|kill_host
absence_spans_an_outage()
{
	with_a_third_guest
	share_disk "$(scratch_disk)"
	swallow late node 0 3 matchall
	"$1" target
	in_background X on node put_letter "$disk" X
	sleep $((LEASE + 3))
	end_outage "$1"
	write_y
	mend late
	expect_x_never_to_land
}

revocation_outlasts_a_crash()
{
	with_a_third_guest
	share_disk "$(scratch_disk)"
	cut_off_with_x
	sleep $((LEASE + 3))
	write_y
	kill_host target
	mend silence_cable
	end_outage kill_host
	expect_x_never_to_land
}

lone_writer_waits_for_ever()
{
	connect_lasting "" --shared
	NODE=target attach data,ro
	cut_off_with_x
	sleep $((LEASE + 4))
	mend silence_cable
	outcome X
}

newcomer_does_not_write_beside_an_absent_writer()
{
	connect_lasting "" --shared
	cut_off_with_x
	sleep $((LEASE + 3))
	theirs=$(NODE=target attach data)
	write_y
	mend silence_cable
	expect_x_never_to_land
}

recovery_waits_for_a_write_in_the_disk()
{
	share_disk "$(stall_disk)"
	stall_letter node "$disk" X
	silence_cable node
	wait_until $((LEASE + 5)) attachment_states_are "connected leaving"
	in_background Y write_y
	sleep 2
	still_running Y
	release_stalled
	outcome Y
	mend silence_cable
	expect_x_never_to_land
}

recovery_waits_for_the_state_file()
{
	share_disk "$(null_disk)"
	mend_with immutable target "chattr -i /var/lib/rblk/selftest.state"
	on target chattr +i /var/lib/rblk/selftest.state
	cut_off_with_x
	wait_until $((LEASE + 5)) attachments_are 1
	in_background Y write_y
	sleep 2
	still_running Y
	mend immutable
	outcome Y
	mend silence_cable
	expect_x_never_to_land
}

run_cases \
	cut_off_writer_is_revoked \
	--extended \
	paused_writer_is_revoked \
	quick_reconnect_is_a_pause \
	failover_is_no_absence \
	lease_allows_longer \
	lone_writer_waits_for_ever \
	newcomer_does_not_write_beside_an_absent_writer \
	recovery_waits_for_a_write_in_the_disk \
	recovery_waits_for_the_state_file \
	"outage_is_a_pause pause_host" \
	"outage_is_a_pause silence_cable" \
	"outage_is_a_pause kill_host" \
	"absence_spans_an_outage pause_host" \
	"absence_spans_an_outage kill_host" \
	revocation_outlasts_a_crash
