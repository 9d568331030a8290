#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "rblk fence", "rblk unfence" and the agent. fence.sh is about the fence of one connection.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/cluster.sh
. "$TESTS/selftests/lib/cluster.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

RBLK=/sys/kernel/config/rblk

# agent HOST ACTION [PLUG]: with its options on standard input, as a cluster gives them
agent()
{
	on_sh "$1" "printf '%s\n' action=$2 ${3:+port=$3 nodename=unused} targets=${ADDR[target]} \
		'# a comment' pcmk_host_list=unused | fence_rblk"
}

expect_shut_out()
{
	expect_failure "has fenced this host" attach "${1:-data},as=anew"
}

# in_the_lab CASE: these know the hosts' names, and spoil the target's roster
in_the_lab()
{
	((DEDICATED)) || skip "needs the lab"
	"$@"
}

returns_after_the_last_write()
{
	local id

	backing=$(stall_disk)
	disk=$(connect "$backing")
	id=$(volume_file "$disk" host_id)
	expect_failure "has met no host of that name.*did you mean node" on target rblk fence nod
	stall_letter node "$disk" X
	in_background fence on target rblk fence node
	await "$disk" state failed
	expect_match "the volume's error" "$(volume_file "$disk" error)" "has fenced this host"
	expect_eq "its standing" "$(on target rblk fence --query node)" partly
	still_running fence
	release_stalled
	outcome fence
	expect_shut_out
	expect_eq "those that are fenced" \
		"$(on target rblk status --json | jq -c '[.fenced[] | .name, .host_id]')" \
		"[\"node\",\"$id\"]"

	on target rblk unfence node
	expect_working "$(attach data,as=anew)" "$backing"
}

agent_fences_from_a_node()
{
	local status=0

	share_disk "$(null_disk)"
	expect_failure "lets no node fence" agent node off target
	on target rblk set data fencing=yes
	agent node off target
	NODE=target await "$theirs" state failed
	expect_failure "has fenced this host" agent target off node
	expect_failure "has fenced this host" agent target on target
	agent node status target || status=$?
	expect_eq "the exit status" $status 2
	agent node on target
	agent target monitor
	expect_working "$disk" "$backing"
}

# The host is not attached, the export is new, and the tool has no part in the start.
outlasts_a_crash()
{
	backing=$(scratch_disk)
	disk=$(connect "$backing")
	on node rblk detach data
	on target rblk unexport data
	on target rblk fence node
	kill_host target
	boot_host target
	expect_match "the status" "$(on target rblk status)" $'FENCED.*\nnode +[0-9a-f-]{36} +20'

	defer on target remove_exports
	on_sh target "modprobe rblk_target && mkdir $EXPORTS/later && cd $EXPORTS/later &&
		echo $backing >device && echo any >allow && echo 1 >enable"
	expect_failure "has fenced this host" attach later --key none
	reboot_host node
	expect_failure "has fenced this host" attach later --key none
	expect_eq "the kernel's list" "$(read_file target $RBLK/fenced)" node
	write_file target $RBLK/unfence node
	expect_working "$(attach later --key none)" "$backing"
}

# The state file still names the attachment, and the ban is over before the export starts.
old_attachment_never_resumes()
{
	connect_lasting
	suspend_export
	in_background X on node put_letter "$disk" X
	on target rmmod rblk_target
	on target rblk fence node
	on target rblk unfence node
	on target rmmod rblk_target
	export_lasting "$backing"
	expect_failed "$disk" "evicted this attachment"
	expect_failure "Input/output error" outcome X
	expect_zeroes target "$backing" 0 4096

	disk=$(attach data,as=anew)
	restart_export "$backing"
	expect_working "$disk" "$backing"
}

waits_for_an_export_that_is_stopping()
{
	backing=$(stall_disk)
	export_lasting "$backing"
	disk=$(attach data)
	stall_letter node "$disk" X
	in_background suspend suspend_export
	wait_until 10 file_is target "$EXPORTS/data/state" stopping
	in_background fence on target rblk fence node
	sleep 2
	still_running fence
	release_stalled
	outcome fence
	outcome suspend
	export_lasting "$backing"
	expect_failed "$disk" "has fenced this host"
}

# As when it attached from an initramfs, or with host_id=
covers_every_name_and_id()
{
	local early id

	export_lasting "$(null_disk)" --shared --fencing
	defer on node hostname node
	on node hostname localhost
	early=$(attach data,as=early)
	on node hostname node
	disk=$(attach data,host_id=other)
	agent node monitor
	on target rblk fence NODE
	expect_failed "$early" "has fenced this host"
	expect_failed "$disk" "has fenced this host"
	expect_shut_out data,host_id=third
	on target rblk unfence node

	id=$(volume_file "$early" host_id)
	disk=$(attach data,host_id=other,as=spared)
	on target rblk fence "$id"
	expect_shut_out
	expect_eq "the standing of its name" "$(on target rblk fence --query node)" partly
	expect_failure "has fenced this host" on node rblk unfence "${ADDR[target]}/$id,host_id=other"
	await "$disk" state live
	on target rblk unfence node
	attach data,as=anew
}

# Only its heartbeats tell of its name.
follows_a_host_that_is_renamed()
{
	export_lasting "$(null_disk)"
	defer on node hostname node
	on node hostname localhost
	disk=$(attach data,host_id=early)
	on node hostname renamed
	wait_until 5 on target rblk fence renamed
	expect_failed "$disk" "has fenced this host"
	on target rblk unfence renamed
}

a_waiting_fence_does_not_undo_an_unfence()
{
	disk=$(connect "$(stall_disk)")
	stall_letter node "$disk" X
	in_background fence on target rblk fence node
	await "$disk" state failed
	on target rblk unfence node
	expect_failure "unfenced before that was done" outcome fence
	expect_eq "its standing" "$(on target rblk fence --query node)" unfenced
	release_stalled
}

refuses_slips()
{
	expect_refusal 1 "is not a target; to ask one, write ADDR/node2" node fence node2
	export_lasting "$(null_disk)" --fencing
	expect_refusal 2 "not its address" target fence "${ADDR[node]}"
	expect_refusal 2 "may hold only" target fence 'no%sde'
	expect_refusal 2 "--key is for ADDR/HOST" target fence node --key none
	expect_refusal 1 "has met no host" target unfence node2
	expect_refusal 1 "has met no host" node fence "${ADDR[target]}/node2"
	expect_refusal 1 "that is this host" node fence "${ADDR[target]}/node"
	expect_failure "has met no host" agent node off node2
	expect_failure "cannot reboot" agent node reboot node2
	expect_failure "no target is given" on node fence_rblk -o monitor
	expect_failure "is not a host's name" on node fence_rblk -o off -a "${ADDR[target]}" -n a,key=b
	agent node on node2

	on target rblk fence --unknown node2
	run_tool target fence nod2
	[[ $stderr != *"did you mean"* ]] || fail "it chose between two names: $stderr"
	expect_eq "its standing" "$(on node rblk fence --query "${ADDR[target]}/node2")" fenced
	on node fence_rblk --action=on --plug=node2 --targets "${ADDR[target]}"
	expect_eq "the status" "$(on node fence_rblk -o status -n node2 -a "${ADDR[target]}")" \
		"Status: ON"
}

only_a_writer_with_the_key_may_fence()
{
	local victim=${ADDR[target]}/node2

	new_key other
	export_disk plain "$(null_disk)"
	export_disk data "$(null_disk)" --fencing --allow "${ADDR[node2]}"
	expect_refusal 1 "lets this host .* write" node fence --unknown "$victim"
	on target rblk set data allow=any+ro
	expect_refusal 1 "lets this host .* write" node fence --unknown "$victim"
	on target rblk set data allow=any
	expect_refusal 1 "takes this key" node fence --unknown "$victim" --key "$WORK/other.key"
	expect_refusal 1 "only with a key" node fence --unknown "$victim" --key none
	on target rblk set data key=none
	expect_refusal 1 "only with a key" node fence --unknown "$victim" --key none
	on target rblk set data "key=$CLUSTER_KEY"
	expect_success node fence --unknown "$victim"
	on target rblk set data fencing=no
	expect_refusal 1 "lets no node fence" node unfence "$victim"
}

keeps_a_host_out_of_pools()
{
	serve_pool
	on node rblk create "${ADDR[target]}/one" --pool fast --size 16M
	on target rblk fence node
	expect_refusal 1 "has fenced this host" node destroy "${ADDR[target]}/one"
	expect_shut_out one
	on target rblk unfence node
	on node rblk destroy "${ADDR[target]}/one"
}

fails_unless_it_would_last()
{
	disk=$(connect "$(null_disk)")
	wait_until 10 on target test -s $ROSTER
	mend_with immutable target "chattr -i $ROSTER"
	on target chattr +i $ROSTER
	expect_failure "would not outlast a restart" on target rblk fence node
	expect_failure "would not outlast a restart" on target rblk fence node
	expect_shut_out
	expect_match "the status" "$(on target rblk status)" $'FENCED\nnode'
	mend immutable
	wait_until 15 on target rblk fence node
}

# spoil_roster OFFSET...
spoil_roster()
{
	local offset

	on target remove_exports
	on target rmmod rblk_target
	for offset; do
		on_sh target "echo spoilt | dd of=$ROSTER bs=1 seek=$offset conv=notrunc status=none"
	done
}

damaged_roster_admits_nobody()
{
	backing=$(null_disk)
	export_disk data "$backing"
	on target rblk fence --unknown node
	spoil_roster 30
	export_disk data "$backing"
	expect_shut_out
	# That start has mended the first copy.
	spoil_roster $((393216 + 30))
	export_disk data "$backing"
	expect_shut_out
	spoil_roster 30 $((393216 + 30))
	expect_failure "hosts.roster is damaged" export_disk data "$backing"
	on target rm $ROSTER
	expect_working "$(connect "$backing")" "$backing"
}

# A crash can leave one while the first is being made.
empty_roster_is_logged()
{
	backing=$(null_disk)
	export_disk data "$backing"
	on target rblk fence --unknown victim
	spoil_roster
	on target truncate -s 0 $ROSTER
	export_disk data "$backing"
	expect_match "the target's log" "$(on target dmesg)" "hosts.roster was never finished"
}

# The first export starts, and meets a host, before the state directory is mounted.
finds_a_roster_that_appears_late()
{
	export_disk data "$(null_disk)"
	on target rblk fence --unknown node
	on target remove_exports
	on_sh target "rmmod rblk_target && mv $ROSTER $WORK"
	connect "$(null_disk)" host_id=early
	wait_until 10 on target test -s $ROSTER
	on target mv "$WORK/hosts.roster" $ROSTER
	export_disk later "$(null_disk)"
	expect_shut_out later
}

# Each refusal leaves the victim as it was.
refuses_bad_requests()
{
	local greet=hello,features=512 writer='key=writer signing hello,features=512'

	add_key target writer
	add_key target reader
	configure_export data device="$(null_disk)" allow=any+key=writer,any+key=reader+ro fencing=1
	expect_outcomes <<-END
		$writer inquire inquire,ban_flags=1		=> OK UNKNOWN_HOST is:unknown
		$writer ban ban,ban_flags=1 lift		=> OK UNKNOWN_HOST is:banned is:free
		$writer ban,oneself=1				=> OK ONESELF

		$greet ban					=> OK NEEDS_KEY
		$writer ban,blank=1				=> OK NEEDS_KEY
		$writer ban,signature^1				=> OK WRONG_KEY
		$writer inquire ban,blank=1			=> OK is:free NEEDS_KEY
		key=other $greet ban				=> OK WRONG_KEY
		key=reader $greet ban				=> OK MAY_ONLY_READ

		key=writer ban,early=1 ban			=> INVALID INVALID
		$writer attach ban				=> OK OK INVALID
		$writer ban,action=3 ban,ban_flags=2		=> OK INVALID INVALID
		$writer ban,subject=0 ban,subject=10 ban,subject=65 => OK( INVALID){3}
		$writer inquire					=> OK is:free
	END
}

run_cases \
	"in_the_lab returns_after_the_last_write" \
	"in_the_lab agent_fences_from_a_node" \
	--extended \
	"in_the_lab outlasts_a_crash" \
	"in_the_lab old_attachment_never_resumes" \
	"in_the_lab waits_for_an_export_that_is_stopping" \
	"in_the_lab covers_every_name_and_id" \
	"in_the_lab follows_a_host_that_is_renamed" \
	"in_the_lab a_waiting_fence_does_not_undo_an_unfence" \
	"in_the_lab refuses_slips" \
	"in_the_lab only_a_writer_with_the_key_may_fence" \
	"in_the_lab refuses_bad_requests" \
	"in_the_lab keeps_a_host_out_of_pools" \
	"in_the_lab fails_unless_it_would_last" \
	"in_the_lab damaged_roster_admits_nobody" \
	"in_the_lab empty_roster_is_logged" \
	"in_the_lab finds_a_roster_that_appears_late"
