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
	expect_failure "has failed; unmount and detach it" attach data
	expect_eq "the error of a path that tries no more" "[$(volume_file "$disk" path0/error)]" "[]"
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
	# The holder's silence could be the target's fault, until a rival has got through.
	sleep 7
	expect_failure "is attached read-write" attach_rival ,ro
	start=$SECONDS
	rival=$(attach_rival ,connect_timeout=2)
	expect_between "the seconds until it was admitted" $((SECONDS - start)) 6 15
	mend silence_cable
	expect_failed "$disk" "now belongs to"
	expect_working "$rival" "$backing"
}

# Its cable is out for longer than a reader's lease, and than its own host would wait.
silent_writer_keeps_its_export()
{
	local rival sum

	connect_lasting
	silence_cable node
	in_background write write_random node "$disk" 0 65536
	sleep 31
	for rival in ,ro '' ,ro,host_id=other ,host_id=other; do
		TIMEOUT=10 expect_failure "read-write by .*, silent for 3[0-9] s" attach_rival "$rival"
	done
	mend silence_cable
	sum=$(outcome write)
	expect_data target "$backing" 0 65536 "$sum"
}

# With no lease. The target has restarted too, so it knows the host from its state file.
host_replaces_what_it_has_lost()
{
	local before

	connect_lasting
	before=$(volume_file "$disk" host_id)
	suspend_export
	on_sh node "rblk detach --force data && rmmod rblk"
	export_lasting "$backing"
	expect_failure "is attached read-write" attach data,host_id=clone
	expect_failure "is attached read-write" attach data,ro
	disk=$(attach data)
	expect_eq "the host's id" "$(volume_file "$disk" host_id)" "$before"
	expect_eq "its id on the target" \
		"$(on_sh target 'cat /sys/class/rblk_target/attachment*/host_id')" "$before"
	expect_working "$disk" "$backing"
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
	suspend_export
	expect_failure "2 hosts that shared this disk are waiting" export_lasting "$backing"
	export_lasting "$backing" --shared
	expect_working "$disk" "$backing"
	expect_working "$rival" "$backing"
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
	scribble 8 '\4'
	expect_failure "a later release wrote $STATE" export_lasting "$backing"
	scribble 8 '\3'
	scribble 40 damage
	scribble $((128 * KiB + 40)) damage
	export_lasting "$backing"
	expect_failed "$disk" "no record"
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

unrecorded_takeover_harms_nobody()
{
	connect_lasting
	mend_with state_file target "rmdir $STATE"
	on_sh target "rm $STATE && mkdir $STATE"
	expect_failure "cannot write its state file" attach_rival "" --takeover
	expect_eq "the attachments" "$(attachment_states)" connected
	expect_working "$disk" "$backing"
	expect_one_connection "$disk"
}

# The file still has the count of writes from the start.
unrecorded_stop_strands_nobody()
{
	connect_lasting
	expect_working "$disk" "$backing"
	mend_with state_file target "rmdir $STATE && mv $STATE.away $STATE"
	on_sh target "mv $STATE $STATE.away && mkdir $STATE"
	expect_failure "cannot use the state file" suspend_export
	mend state_file
	export_lasting "$backing"
	expect_working "$disk" "$backing"
}

frozen_state_folder()
{
	local other status=0

	backing=$(null_disk)
	other=$(null_disk)
	export_lasting "$backing"
	on target mountpoint -q /var/lib/rblk || skip "needs a file system for /var/lib/rblk"
	mend_with freeze target "fsfreeze --unfreeze /var/lib/rblk"
	on target fsfreeze --freeze /var/lib/rblk
	expect_failure "stuck writing its state file" attach data,connect_timeout=2

	on_sh target "mkdir $EXPORTS/late && cd $EXPORTS/late &&
		      echo $other >device && echo any >allow && echo late >id"
	in_background start on_sh target "timeout 1 sh -c 'echo 1 >$EXPORTS/late/enable'"
	outcome start 5 || status=$?
	expect_eq "the status of a start that was killed" $status 124
	mend freeze
	wait_until 5 file_is target "$EXPORTS/late/state" stopped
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
	host_replaces_what_it_has_lost \
	holder_may_outstay_its_lease \
	reader_cannot_resume_after_a_writer \
	forced_unexport_evicts \
	shared_export \
	damaged_state_file \
	nobody_is_admitted_unrecorded \
	unrecorded_takeover_harms_nobody \
	unrecorded_stop_strands_nobody \
	--extended \
	frozen_state_folder \
	eviction_is_recorded_when_it_can_be \
	silent_writer_keeps_its_export
