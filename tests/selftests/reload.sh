#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Planned stops: a new target module, and a state file that has been left behind.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/first-release/lib.sh
. "$TESTS/first-release/lib.sh"

PARAMETERS=/sys/module/rblk_target/parameters

settings()
{
	on target rblk status --json | jq -cS '.exports | map(del(.stats, .hosts))'
}

# Each load makes its folder anew.
module_inode()
{
	on target stat -c %i /sys/module/rblk_target
}

every_export_stays()
{
	local before inode release

	borrow_configuration
	new_key own
	backing=$(scratch_disk)
	export_disk data "$backing" --key "$WORK/own.key" --lease 40 --listen "${ADDR[target]}"
	export_disk stored "${SCRATCH_DISKS[1]}" --read-only --persist
	export_disk odd "$(null_disk)" --id odd --cache none --shared --priority \
		--allow "192.0.2.0/24+key=$WORK/own.key+ro"
	write_file target $PARAMETERS/memory_mib 300
	disk=$(attach data --key "$WORK/own.key")
	start_verified_load "$disk"
	before=$(settings) inode=$(module_inode)

	release=$(on target rblk --version)
	release=${release#rblk }
	expect_eq "what it says" "$(on_sh target "rblk reload 2>&1")" \
		"rblk: the target is now release $release, with 3 exports"
	[[ $(module_inode) != "$inode" ]] || fail "the module has stayed"
	expect_eq "the exports" "$(settings)" "$before"
	file_is target $PARAMETERS/memory_mib 300
	expect_load_unharmed "$disk"
	expect_eq "the replays" "$(volume_file "$disk" stats/replays)" 0
	expect_match "the node's status" "$(on node rblk status)" "RELEASE.* up .*$release"
	expect_match "the target's status" "$(on target rblk status)" "RELEASE.* connected .*$release"

	# It still knows which export once had a file.
	on_sh target "rm /etc/rblk/exports/stored.conf && rblk apply"
	expect_eq "the exports" "$(on target ls $EXPORTS | xargs)" "data odd"
}

# configure_module OPTION
configure_module()
{
	on_sh target "mkdir -p /etc/modprobe.d &&
		      echo options rblk_target $1 >/etc/modprobe.d/selftest.conf"
	defer on target rm -rf /etc/modprobe.d/selftest.conf /run/rblk/reload
}

what_would_fail_is_refused()
{
	local other

	new_key own
	backing=$(null_disk)
	export_disk data "$backing" --key "$WORK/own.key"
	disk=$(attach data --key "$WORK/own.key")
	export_disk other "$(null_disk)" --id other
	other=$(attach other,queues=1,poll_queues=1)
	expect_refusal 1 "data has no lasting id" target reload
	on node rblk detach data

	configure_module max_queues=1
	expect_refusal 1 "node has 2 queues on other" target reload
	on target rm /etc/modprobe.d/selftest.conf
	expect_eq "the other's connections" "$(volume_file "$other" path0/connects)" 1

	on target mv "$WORK/own.key" "$WORK/moved.key"
	expect_refusal 1 "data uses the key [0-9a-f]+, whose file has gone" target reload
	on target rblk reload --key "$WORK/moved.key"
	expect_working "$(attach data --key "$WORK/own.key")" "$backing"
}

a_failed_reload_is_run_again()
{
	connect_lasting
	start_verified_load "$disk"
	configure_module max_queues=many
	expect_failure "cannot load the module rblk_target.*run 'rblk reload' again" on target rblk reload
	await "$disk" state reconnecting

	configure_module max_queues=8
	on target rblk reload
	file_is target $PARAMETERS/max_queues 8
	expect_load_unharmed "$disk"
}

# One export is still stopping when the command is killed.
an_interrupted_reload_is_run_again()
{
	stack_fickle_disk
	export_lasting "$backing"
	export_disk quick "${SCRATCH_DISKS[1]}"
	disk=$(attach data)
	stall_next flush
	on_sh target "timeout 5 rblk reload || [[ \$? == 124 ]]"
	expect_eq "the exports" "$(on target ls $EXPORTS | xargs)" data
	release_stalled
	on target rblk reload
	expect_eq "the exports" "$(on target ls $EXPORTS | xargs)" "data quick"
	expect_working "$disk" "$backing"
}

# Other commands come between the two runs.
an_unfinished_reload_gives_way()
{
	on_sh target "mkdir -p $WORK/state; modprobe -r rblk_target;
		      modprobe rblk_target state_dir=$WORK/state"
	defer on_sh target "rblk unexport --force data; modprobe -r rblk_target; modprobe rblk_target"
	connect_lasting
	export_disk spare "$(null_disk)" --id spare
	configure_module max_queues=many
	expect_failure "run 'rblk reload' again" on target rblk reload
	on target rm /etc/modprobe.d/selftest.conf

	on target modprobe rblk_target
	expect_failure "loaded with state_dir=/var/lib/rblk, where no host waits" on target rblk reload
	on target modprobe -r rblk_target
	expect_match "the status" "$(on target rblk status)" "data .*suspended"
	export_disk spare "$(null_disk)" --id spare
	file_is target $PARAMETERS/state_dir "$WORK/state"
	on target rblk unexport spare
	on target rblk reload
	expect_eq "the exports" "$(on target ls $EXPORTS | xargs)" data
	expect_working "$disk" "$backing"
}

# The package has brought the new tool and modules, and the old module still runs.
from_the_first_release()
{
	downgrade target
	backing=$(scratch_disk)
	export_disk data "$backing" --key $CLUSTER_KEY
	disk=$(attach data)
	expect_eq "the target's release" "$(volume_file "$disk" target_release)" ""
	start_verified_load "$disk"
	mend downgrade.target
	on target rblk reload
	expect_load_unharmed "$disk"
	expect_match "the target's release" "$(volume_file "$disk" target_release)" '^[0-9]+\.'
}

beside_its_own_volumes()
{
	local own

	backing=$(null_disk)
	export_lasting "$backing"
	own=$(NODE=target attach data)
	on target rblk reload
	NODE=target expect_working "$own" "$backing"
}

# suspend_and_save COPY: of its state file
suspend_and_save()
{
	suspend_export
	on target cp /var/lib/rblk/selftest.state "$WORK/$1"
}

# export_with_state COPY: start it from that, as another host would
export_with_state()
{
	on target cp "$WORK/$1" /var/lib/rblk/selftest.state
	export_lasting "$backing"
}

# However often that one starts, and though it no longer knows the node
never_on_a_stale_state_file()
{
	connect_lasting
	suspend_and_save old
	expect_success target status --json
	expect_json '.exports[0].hosts | map(.release)' '[null]'
	export_lasting "$backing"
	await "$disk" path0/connects 2

	suspend_and_save new
	export_with_state old
	await "$disk" path0/error ".*older state file.*"
	restart_export "$backing"
	on target rblk evict data node
	sleep 3
	expect_eq "the state" "$(volume_file "$disk" state)" reconnecting

	suspend_export
	export_with_state new
	expect_working "$disk" "$backing"
}

# no_rival_on_a_stale_state_file new_node|old_node: it has written through a copy of the file,
# and the first is then started by mistake.
no_rival_on_a_stale_state_file()
{
	[[ $1 != old_node ]] || downgrade node
	backing=$(null_disk)
	export_lasting "$backing"
	disk=$(attach data --key $CLUSTER_KEY)
	suspend_and_save old
	export_lasting "$backing"
	expect_working "$disk" "$backing"

	suspend_export
	expect_match "the warning" "$(export_with_state old 2>&1)" "written.*unless they have moved"
	await "$disk" path0/error ".*(older state file|no record of it).*"
	restart_export "$backing" --shared
	expect_match "the status" "$(on target rblk status)" "node cannot resume here"
	NODE=target expect_failure "attached read-write by node" attach data,host_id=rival
}

run_cases \
	every_export_stays \
	never_on_a_stale_state_file \
	--extended \
	"no_rival_on_a_stale_state_file "{new_node,old_node} \
	what_would_fail_is_refused \
	a_failed_reload_is_run_again \
	an_interrupted_reload_is_run_again \
	an_unfinished_reload_gives_way \
	from_the_first_release \
	beside_its_own_volumes
