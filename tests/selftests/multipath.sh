#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A volume uses all its paths, and carries on while one is left.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# carries_io PATH
carries_io()
{
	local before

	await "$disk" "$1/state" up
	before=$(volume_file "$disk" "$1/commands")
	wait_until 15 path_commands_exceed "$1" $((before + 50))
}

path_commands_exceed()
{
	(($(volume_file "$disk" "$1/commands") > $2))
}

connect_twice()
{
	backing=$(null_disk)
	export_disk data "$backing"
	disk=$(attach_twice data)
}

shares_whole_batches()
{
	local path before=()

	connect_twice
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
	for path in 0 1; do
		before[path]=$(volume_file "$disk" path$path/commands)
	done
	# An odd number of batches, which could not be split evenly. Any adapter's
	# queue has room for four.
	run_fio node "$disk" --name=job --rw=randread --bs=4k --io_size=$((33 * 4 * 4))k \
		--cpus_allowed=0 --iodepth=4 --iodepth_batch_submit=4 --iodepth_batch_complete_min=4
	for path in 0 1; do
		expect_match "the commands on path $path" \
			$(($(volume_file "$disk" path$path/commands) - before[path])) '^(64|68)$'
	done
}

either_cable_can_go_silent()
{
	connect_twice
	start_verified_load "$disk"
	silence_cable node
	await "$disk" path0/state down $((SILENCE - 2))
	carries_io path1
	mend silence_cable
	carries_io path0

	silence_cable target 1
	await "$disk" path1/state down $((SILENCE - 2))
	expect_match "the error" "$(volume_file "$disk" path1/error)" "[a-z]+ [a-z]+"
	expect_load_unharmed "$disk"
}

paths_come_and_go()
{
	local second=${ADDR2[target]}@${ADDR2[node]}

	need_two_cables
	backing=$(null_disk)
	disk=$(connect "$backing")
	start_verified_load "$disk"
	on node rblk set data "add_path=$second"
	carries_io path1
	on node rblk set data "remove_path=${ADDR[target]}"
	expect_eq "the paths" "$(count_paths node "/sys/block/${disk##*/}/device/path*")" 1
	carries_io path1
	expect_failure "last path" on node rblk set data "remove_path=$second"
	expect_load_unharmed "$disk"
}

attaches_with_a_path_down()
{
	need_two_cables
	backing=$(null_disk)
	export_disk data "$backing"
	silence_cable node
	disk=$(TIMEOUT=8 attach_spec "${ADDR[target]}+${ADDR2[target]}/data")
	expect_working "$disk" "$backing"
	mend silence_cable
	await "$disk" path0/state up
}

flapping_path_is_held_back()
{
	connect_twice
	for _ in 1 2 3 4 5; do
		await "$disk" path0/state up
		silence_cable node
		await "$disk" path0/state "down|held"
		mend silence_cable
	done
	expect_eq "the path's state" "$(volume_file "$disk" path0/state)" held
	# But not when it is needed
	remove_adapter node 1
	await "$disk" path0/state up 2
}

# Small requests only: Soft-RoCE runs a queued registration again when it
# retransmits, and fails the QP for that.
paused_target_costs_no_path()
{
	local path error

	connect_twice
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
	start_load "$disk" --bssplit=4k/50:16k/50 --iodepth=64
	# TCP backs off from a loss, and a path then really is silent for longer.
	if [[ $SOFT_DRIVER == siw ]]; then
		pause_host target queue
	else
		pause_host target
	fi
	sleep 2
	mend pause_host
	expect_load_unharmed "$disk"
	for path in 0 1; do
		error=$(volume_file "$disk" path$path/error)
		expect_eq "the error of path $path" "$error" ""
		expect_eq "its connections" "$(volume_file "$disk" path$path/connects)" 1
	done
}

# Path 0 never returns, so its error tells how long it was waited for: the 6 or more
# beats of the pause, and then 10 instead of 4.
last_path_back_gets_longer()
{
	need_roce
	connect_twice
	pause_host target
	mend_by link_down host_carrier target 0 true
	host_carrier target 0 false
	sleep 0.8
	mend pause_host
	await "$disk" path0/error "silent for .*"
	[[ $(volume_file "$disk" path0/error) =~ ([0-9]+)\ ms,\ while ]] || fail "it was not outvoted"
	expect_between "its silence in ms" "${BASH_REMATCH[1]}" 1600 4900
}

heavy_load_is_not_silence()
{
	# An emulated link can take half a minute for 100 of these.
	local PROGRESS=20

	connect_twice
	start_load "$disk" --bssplit=1m/100 --iodepth=32
	sleep $((3 * SILENCE))
	expect_load_unharmed "$disk"
	! on node dmesg | grep "silent" || fail "a path was given up"
}

# As when a queue builds up in a switch
slow_path_is_not_silence()
{
	local link delay

	connect_twice
	link=$(soft_link target)
	lose_packets target 0
	for delay in 150 250 400 600; do
		on target tc qdisc change dev "${link#* }" root netem delay ${delay}ms
		sleep 2
	done
	expect_eq "the path's error" "$(volume_file "$disk" path0/error)" ""
	silence_cable node
	await "$disk" path0/error ".*silent for (9|10|11)00 ms.*" $((SILENCE - 2))
}

# Soft-RoCE sends them again for ever, where an adapter would fail the queue.
lost_data_is_noticed_though_heartbeats_pass()
{
	need_roce
	connect_twice
	start_verified_load "$disk" --bssplit=8k/100
	swallow large_packets node 0 2 "protocol ip u32 match u16 0x1000 0xf000 at 2"
	wait_until 40 on_sh node "dmesg | grep -q 'carried nothing for 20 s'"
	expect_load_unharmed "$disk"
}

# The node serves a disk of its own under the same name and id.
paths_reach_one_target()
{
	local impostor
	local -a options=(--allow any --id selftest)

	[[ ${VARIANT-} != encrypt ]] || options+=(--encrypt)
	connect_lasting
	impostor=$(on node make_null_disk impostor size=64 memory_backed=1)
	defer on node rmdir /sys/kernel/config/nullb/impostor
	defer on node remove_exports
	on node rblk export data "$impostor" "${options[@]}"
	on node rblk set data "add_path=${ADDR[node]}"
	await "$disk" path1/error ".*no record of it.*"

	# Even with a copy of the state file
	on node rblk unexport data
	on_sh node "base64 -d <<<'$(on_sh target 'head -c 4096 /var/lib/rblk/selftest.state | base64')' \
		>/var/lib/rblk/selftest.state"
	on node rblk export data "$impostor" "${options[@]}"
	await "$disk" path1/error ".*not reach the same target.*"
	expect_working "$disk" "$backing"
	expect_eq "its connections" "$(volume_file "$disk" path1/connects)" 0
}

run_cases \
	shares_whole_batches \
	either_cable_can_go_silent \
	paths_come_and_go \
	paths_reach_one_target \
	--extended \
	attaches_with_a_path_down \
	flapping_path_is_held_back \
	paused_target_costs_no_path \
	last_path_back_gets_longer \
	heavy_load_is_not_silence \
	slow_path_is_not_silence \
	lost_data_is_noticed_though_heartbeats_pass
