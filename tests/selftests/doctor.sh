#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The doctor on Soft-RoCE: it names the first step that fails, and changes nothing.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

# examine STATUS HOST [ARGUMENT...]
examine()
{
	run_tool "$2" doctor --json "${@:3}"
	expect_eq "the exit status" "$status" "$1"
	expect_eq "the state" "$effect" unchanged
	expect_between "the number of seconds" "$seconds" 0 20
}

# stops_at STEP REGEX [ADDR]: the only error, whose message or cause matches
stops_at()
{
	examine 1 node "${3:-${ADDR[target]}}"
	expect_json .target.failed_step "\"step.$1\""
	expect_json '[.findings[] | select(.status == "error").check]' "[\"step.$1\"]"
	expect_match "the finding" "$(jq -r '.findings[-1] | .message, .cause' <<<"$stdout")" "$2"
}

loaded_modules()
{
	on_sh "$1" "cut -d ' ' -f 1 /proc/modules | sort"
}

healthy()
{
	local link before after

	link=$(soft_link node)
	before=$(loaded_modules node)
	examine 0 node
	after=$(loaded_modules node)
	expect_eq "the loaded modules" "$after" "$before"
	expect_json .target null
	expect_json "[.findings[] | select(.subject == \"${link% *}/1\" and .status == \"ok\").check] |
		contains([\"link\", \"address\", \"roce_version\"])" true

	export_disk data "$(null_disk)"
	examine 0 node "${ADDR[target]}"
	expect_json '.findings[-1] | [.check, .status, .values.exports]' '["step.admission", "ok", 1]'
	expect_success target doctor
	expect_match "the report" "$stdout" "ok +module +rblk_target: loaded.*0 errors"
}

no_rdma_device()
{
	remove_all_adapters node
	examine 1 node
	expect_json '[.findings[] | select(.status == "error").check]' '["device"]'
	examine 1 node "${ADDR[target]}"
	expect_json .target.failed_step '"step.adapter"'
}

nothing_listening()
{
	export_disk data "$(null_disk)"
	stops_at listener "no rblk target is listening" "${ADDR[target]}:7341"
}

silent_address()
{
	local link

	link=$(soft_link node)
	silence_cable target
	on node ip neighbour flush dev "${link#* }"
	stops_at neighbour "nothing answers at ${ADDR[target]}"
}

roce_dropped()
{
	export_disk data "$(null_disk)"
	drop_roce target
	stops_at rdma "UDP port 4791" "${ADDR[target]},connect_timeout=3"
}

mtu_mismatch()
{
	export_disk data "$(null_disk)"
	set_mtu target 1500
	stops_at mtu "full-size ones do not" "${ADDR[target]},connect_timeout=3"
	examine 0 target
	expect_json '[.findings[] | select(.check == "mtu" and .status == "warning").values]' \
		'[{"path_mtu": 1024}]'
}

not_allowed()
{
	new_key right
	export_disk theirs "$(null_disk)" --allow "${ADDR[target]}"
	export_disk locked "$(null_disk)" --key "$WORK/right.key"
	stops_at admission "no export takes this key"
	examine 0 node "${ADDR[target]}" --key "$WORK/right.key"

	export_disk open "$(null_disk)" --key none
	stops_at admission "its exports have no key"
	examine 0 node "${ADDR[target]}" --key none
	on target rblk unexport open
	without_cluster_key node
	stops_at admission "this host has no cluster key"
}

# The cure is the one that both commands name.
two_ports_in_one_subnet()
{
	local host far=192.0.2.11 near=192.0.2.12

	[[ ${LAB_DIR-} && ${ADDR2[node]} && $SOFT_DRIVER == rxe ]] || skip "needs the lab's two cables"
	for host in target:$far node:$near; do
		on "${host%:*}" ip address add "${host#*:}/24" dev eth1
		defer on "${host%:*}" ip address del "${host#*:}/24" dev eth1
	done
	export_disk data "$(null_disk)"
	defer on node remove_volumes
	run_tool node attach "${ADDR[target]}+$far/data"
	expect_eq "the exit status" "$status" 0
	expect_match "what attach says" "$stderr" \
		"path $far:7340 is down.*one subnet.*$near on eth1.*$far:7340@SOURCE.*arp_ignore=1"
	stops_at rdma "several ports in one subnet.*$near on eth1" "$far,connect_timeout=2"
	expect_json '[.findings[] | select(.check == "path" or .check == "subnet").status] | unique' \
		'["warning"]'
	on node rblk detach data

	expect_success node attach "${ADDR[target]}+$far@$near/data"
	expect_success node status --json
	expect_json '[.volumes[0].paths[] | [.state, .adapter]]' '[["up", "rxe0"], ["up", "rxe1"]]'
	on node rblk detach data

	run_tool node attach "${ADDR[target]}+${ADDR2[target]}:7341/data"
	expect_match "what attach says" "$stderr" "7341 is down: no rblk target is listening.*doctor"
}

state_on_tmpfs()
{
	export_disk data "$(null_disk)"
	WRAPPER=(unshare --mount sh -ec 'mount -t tmpfs none /var/lib/rblk; exec "$@"' sh)
	examine 0 target
	expect_json '[.findings[] | select(.check == "state_dir").status]' '["warning"]'
}

not_root()
{
	soft_link node >/dev/null
	as_nobody node
	examine 0 node
	examine 1 node "${ADDR[target]}"
	expect_json '.findings[-1] | [.check, .status]' '["step.neighbour", "unknown"]'
}

run_cases \
	healthy \
	no_rdma_device \
	nothing_listening \
	silent_address \
	roce_dropped \
	mtu_mismatch \
	not_allowed \
	two_ports_in_one_subnet \
	state_on_tmpfs \
	not_root
