#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Who holds an export, across takeovers, leases and restarts.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

STATE=/var/lib/rblk/selftest.state

# attach_rival [,OPTION...] [--takeover]: by the other cable, as if from another node
attach_rival()
{
	need_two_cables
	defer on node remove_volumes
	on node rblk attach "${ADDR2[target]}/data,as=rival${1-}" "${@:2}"
}

# The takeover is not sent again, and the restart brings nobody back.
takeover_acts_once()
{
	local rival

	connect_lasting
	rival=$(attach_rival "" --takeover)
	expect_failed "$disk" "now belongs to $(on node uname -n)"
	on node rblk detach data

	silence_cable node 1
	disk=$(on node rblk attach "${ADDR[target]}/data" --takeover)
	restart_export "$backing"
	mend silence_cable.1
	expect_failed "$rival" "now belongs to"
	expect_working "$disk" "$backing"
}

lease_is_waited_out()
{
	local rival start

	connect_lasting "" --lease 6
	expect_failure "is attached read-write" attach_rival
	silence_cable node
	# It restarts with the export.
	sleep 3
	start=$SECONDS
	restart_export "$backing" --lease 6
	rival=$(attach_rival ,connect_timeout=2)
	expect_between "the seconds until it was admitted" $((SECONDS - start)) 6 15
	mend silence_cable
	expect_failed "$disk" "now belongs to"
	expect_working "$rival" "$backing"
}

holder_may_outstay_its_lease()
{
	connect_lasting "" --lease 2
	remove_adapter node
	sleep 3
	attachment_states_are away
	mend remove_adapter
	expect_working "$disk" "$backing"
}

reader_cannot_resume_after_a_writer()
{
	connect_lasting ro --lease 2
	silence_cable node
	attach_rival
	on node rblk detach rival
	restart_export "$backing"
	mend silence_cable
	expect_failed "$disk" "evicted this attachment"
}

forced_unexport_evicts()
{
	connect_lasting
	start_load "$disk"
	TIMEOUT=20 on target rblk unexport --force data
	expect_load_to_fail 3
	export_lasting "$backing"
	expect_failed "$disk" "evicted this attachment"
	attachments_are 0
}

shared_export()
{
	local rival sum

	connect_lasting "" --shared
	rival=$(attach_rival)
	restart_export "$backing" --shared
	sum=$(write_random node "$disk" 0 65536)
	expect_data node "$rival" 0 65536 "$sum"

	on target rblk evict data "$(volume_file "$disk" uuid)"
	expect_failed "$disk" "evicted"
	expect_working "$rival" "$backing"

	on node rblk detach data
	disk=$(attach data)
	restart_export "$backing"
	expect_failed "$disk" "no record"
	expect_failed "$rival" "no record"
}

# scribble OFFSET TEXT: on the state file
scribble()
{
	on_sh target "printf '$2' | dd of=$STATE bs=1 seek=$1 conv=notrunc status=none"
}

damaged_state_file()
{
	connect_lasting
	suspend_export
	scribble 40 damage
	export_lasting "$backing"
	expect_working "$disk" "$backing"

	suspend_export
	scribble 8 '\2'
	expect_failure "a later release wrote $STATE" export_lasting "$backing"
	scribble 8 '\1'
	scribble 40 damage
	scribble $((128 * KiB + 40)) damage
	export_lasting "$backing"
	expect_failed "$disk" "no record"
}

# As every later release must read it
format_1_is_read()
{
	local file=cmJsa3N0YXQBAAAAFQ6/8QcAAAAAAAAAAQAAAAEAAAAAAQIDBAUGBwgJCgsMDQ4PZWxkZXIAAAAAAAAA

	file+=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
	on_sh target "base64 -d >$STATE <<<$file"
	export_lasting "$(null_disk)"
	expect_eq "the holder" \
		"$(on_sh target 'cat /sys/class/rblk_target/attachment*/{host,uuid,read_only,state}' | xargs)" \
		"elder 00010203-0405-0607-0809-0a0b0c0d0e0f 0 away"
}

nobody_is_admitted_unrecorded()
{
	backing=$(null_disk)
	export_lasting "$backing"
	mend_with state_file target "rmdir $STATE"
	on_sh target "rm $STATE && mkdir $STATE"
	expect_failure "cannot write its state file" attach data
	mend state_file
	expect_working "$(attach data)" "$backing"
}

# Or a crash would bring the host back.
eviction_is_recorded_when_it_can_be()
{
	connect_lasting
	mend_with state_file target "rmdir $STATE && mv $STATE.away $STATE"
	on_sh target "mv $STATE $STATE.away && mkdir $STATE"
	expect_failure "state file cannot be written" on target rblk evict data "${ADDR[node]}"
	mend state_file
	wait_until 8 recorded_hosts_are 0
}

recorded_hosts_are()
{
	(($(on target od -An -j 28 -N 4 -t u4 $STATE) == $1))
}

run_cases \
	takeover_acts_once \
	lease_is_waited_out \
	holder_may_outstay_its_lease \
	reader_cannot_resume_after_a_writer \
	forced_unexport_evicts \
	shared_export \
	damaged_state_file \
	format_1_is_read \
	nobody_is_admitted_unrecorded \
	eviction_is_recorded_when_it_can_be
