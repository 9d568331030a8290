#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Several exports, volumes and nodes; one writer or many readers.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# expect_held SPEC HOST: attaching is refused, and the reason names that host
expect_held()
{
	local holder

	holder=$(on "$2" uname -n)
	expect_failure "is attached read-[a-z]* by ${holder}[^a-z0-9].*--takeover" attach "$1"
}

volumes_stay_apart()
{
	local -a backings disks sums
	local n

	for n in 0 1 2; do
		backings[n]=$(null_disk size=$((32 + n)))
		export_disk "data$n" "${backings[n]}"
		disks[n]=$(attach "data$n")
		sums[n]=$(write_random node "${disks[n]}" 0 65536)
	done
	for n in 0 1 2; do
		expect_eq "the size" "$(disk_size node "${disks[n]}")" $(((32 + n) * MiB))
		expect_data target "${backings[n]}" 0 65536 "${sums[n]}"
	done

	start_load "${disks[2]}"
	on node rblk detach data0
	on target rblk unexport data0
	on target rblk unexport --force data1
	expect_load_unharmed "${disks[2]}"
}

one_writer()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	expect_held data,as=second node
	expect_held data,as=second,ro node
	expect_attach_error "${ADDR[target]}/data" "File exists"
	expect_working "$disk" "$backing"

	# Detach returns only once the export is free.
	on node rblk detach data
	disk=$(attach data,as=second)
	expect_working "$disk" "$backing"
}

many_readers()
{
	local sum first second

	backing=$(null_disk)
	sum=$(write_random target "$backing" 0 65536)
	first=$(connect "$backing" ro,as=first)
	second=$(attach data,ro,as=second)
	expect_held data node
	expect_data node "$first" 0 65536 "$sum"
	expect_data node "$second" 0 65536 "$sum"

	on node rblk detach first
	expect_held data node
	on node rblk detach second
	attach data
}

two_nodes()
{
	local busy other sum

	need_host node2
	backing=$(null_disk)
	other=$(null_disk)
	export_disk theirs "$other" --allow "${ADDR[node2]}"
	busy=$(connect "$backing")
	start_load "$busy"

	NODE=node2 expect_held data node
	expect_attach_error "${ADDR[target]}/theirs" "Permission denied"
	disk=$(NODE=node2 attach theirs)
	NODE=node2 expect_working "$disk" "$other"
	expect_load_unharmed "$busy"

	# The export changes hands, with its data.
	sum=$(write_random node "$busy" 0 65536)
	on node rblk detach data
	disk=$(NODE=node2 attach data)
	expect_data node2 "$disk" 0 65536 "$sum"
	expect_held data node2
}

run_cases volumes_stay_apart one_writer many_readers two_nodes
