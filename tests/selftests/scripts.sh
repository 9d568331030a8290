#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What a script or the night shift leans on: waiting, repeating, and telling who does what.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/config.sh
. "$TESTS/selftests/lib/config.sh"

AT=${ADDR[target]}

a_command_can_be_repeated()
{
	connect_lasting
	expect_success target export data "$backing" --allow any --id selftest
	expect_eq "the target's state" "$effect" unchanged
	expect_refusal 1 "already exists, and differs in read-only" \
		target export data "$backing" --allow any --id selftest --read-only
	expect_success node attach "$AT/data"
	expect_eq "the disk and the state" "$stdout $effect" "$disk unchanged"
	expect_refusal 1 "already attached" node attach "$AT/data,ro"

	expect_refusal 75 "attached read-write by node" node attach "$AT/data,as=other,host_id=other"
	expect_refusal 75 "is attached by node" target unexport data
	on_sh node "rblk detach data <$disk; [[ \$? == 75 ]]"
	on_sh node "rblk detach data --if-exists && rblk detach data --if-exists && rblk detach $disk --if-exists"
	on_sh target "rblk unexport data --if-exists && rblk unexport data --if-exists"
	expect_no_volumes
	expect_eq "the exports" "$(count_paths target "$EXPORTS/*/")" 0
}

attach_waits_its_turn()
{
	defer on node remove_volumes
	in_background first on node rblk attach "$AT/data" --wait
	sleep 1
	still_running first
	export_disk data "$(null_disk)"
	expect_match "its output" "$(outcome first)" "^/dev/rblk0.*waiting: "

	expect_refusal 75 "no export" node attach "$AT/later" --wait=1
	expect_success node discover "$AT" --json
	expect_json '.exports[] | [.holder, .holders, .holder_writes]' '["node", 1, true]'
	in_background second on node rblk attach "$AT/data,as=other,host_id=other" --wait=60
	expect_refusal 75 "attached read-write by node" node attach "$AT/data,as=third,host_id=x" --wait=1
	still_running second
	on node rblk detach data
	expect_match "its output" "$(outcome second)" /dev/rblk
}

# The holder comes by the other cable, and is silent for longer than its lease.
attach_wait_displaces_nobody()
{
	need_two_cables
	export_disk data "$(null_disk)" --lease 2
	disk=$(attach_spec "${ADDR2[target]}/data")
	silence_cable node 1
	run_tool node attach "$AT/data,as=other,host_id=x" --wait=7
	expect_match "the refusal" "$status $stderr" "^75 .*attached read-write by node, silent for"
	mend silence_cable.1
	await "$disk" state live
	expect_zeroes node "$disk" 0 4096
}

each_host_is_counted()
{
	local other

	export_disk data "$(null_disk)" --shared
	disk=$(attach data) other=$(attach data,as=other,host_id=other)
	on node dd if=/dev/zero of="$disk" bs=4k count=5 oflag=direct status=none
	on node dd if=/dev/zero of="$other" bs=64k count=2 oflag=direct status=none
	expect_success target status --json
	expect_json '[.exports[0].hosts[].stats | [.writes, .written_bytes]]' "[[5, 20480], [2, 131072]]"
	expect_json '.exports[0].hosts[0].stats | [.reads, .read_bytes]' \
		"$(on node rblk status data --json | jq '.volumes[0].stats | [.reads, .read_bytes]')"
	expect_match "the metrics" "$(on target rblk status --prometheus)" \
		'rblk_host_written_bytes_total\{export="data",host="node",[^}]*\} 131072'
}

watch_shows_the_busy_host()
{
	export_disk data "$(null_disk)" --shared
	disk=$(attach data)
	attach data,as=idle,host_id=idle
	start_load "$disk"
	expect_success target status --watch --count 1
	expect_eq "the hosts that are shown" "$(grep -cE '^..node +[1-9]' <<<"$stdout")" 1
	expect_eq "the lines" "$(wc -l <<<"$stdout")" 3
}

check_tells_what_is_amiss()
{
	connect_lasting
	expect_success node status --check
	expect_eq "the output" "$stdout" ""
	suspend_export
	await "$disk" state reconnecting
	run_tool node status --check
	expect_match "the node's check" "$status $stdout" "^1 data, path .*I/O waits"
	run_tool target status data --check
	expect_match "the target's check" "$status $stdout" "^1 data is suspended"
	export_lasting "$backing"
	await "$disk" state live
	expect_success node status data --check
	expect_success target status --check
}

hosts_are_allowed_by_name()
{
	own_the_configuration
	defer on target remove_exports
	backing=$(linked_disk)
	with_host_names target "${ADDR[node]} n1" "${ADDR6[node]} n1"
	expect_refusal 1 "no host is called 'n2'" target export data "$backing" --allow n2
	expect_success target export data "$backing" --allow n1+ro,192.0.2.0/24 --id selftest --persist
	expect_match "the grants" "$(read_file target "$EXPORTS/data/allow" | tr ' ' '\n' | sort | xargs)" \
		"^192.0.2.0/24 ${ADDR[node]}/32\+ro ${ADDR6[node]}/128\+ro\$"
	expect_match "the file" "$(read_file target $EXPORT_FILE)" "allow = n1\+ro"

	# Without its own grant, that host could write under the wider one.
	with_host_names target
	expect_refusal 1 "cannot resolve 'n1'" target apply
	expect_success target status --check
	on target rblk unexport data
	expect_refusal 1 "export data is not up: cannot resolve 'n1'" target apply
	with_host_names target "192.0.2.9 n1"
	expect_success target apply
	expect_eq "the grants" "$(read_file target "$EXPORTS/data/allow")" "192.0.2.9/32+ro 192.0.2.0/24"
}

run_cases \
	a_command_can_be_repeated \
	attach_waits_its_turn \
	each_host_is_counted \
	check_tells_what_is_amiss \
	hosts_are_allowed_by_name \
	--extended \
	attach_wait_displaces_nobody \
	watch_shows_the_busy_host
