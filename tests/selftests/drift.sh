#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What runs and what is stored stay alike, and a stored export finds its own disk.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/config.sh
. "$TESTS/selftests/lib/config.sh"

# expect_drift HOST JSON: the states that status gives its files
expect_drift()
{
	expect_success "$1" status --json
	expect_json '[.drift[].state]' "$2"
}

a_retired_key_stays_retired()
{
	own_the_configuration
	new_key old
	new_key new
	backing=$(linked_disk)
	export_disk data "$backing" --key "$WORK/old.key" --id selftest --persist
	on target sed -i '1i # ours' $EXPORT_FILE
	expect_success target set data "key=$WORK/new.key" "allow=${ADDR[node]}"

	on target remove_exports
	expect_success target apply
	expect_failure "key" attach data --key "$WORK/old.key"
	attach data --key "$WORK/new.key"
	expect_eq "the grants" "$(read_file target $EXPORTS/data/allow)" "${ADDR[node]}/32"
	on target grep -qx '# ours' $EXPORT_FILE
}

a_volumes_changes_last()
{
	local before

	persist_both
	expect_success node set data no-path=9 "add_path=${ADDR[target]}:7341"
	# The kernel refuses the second, so the file must get only the first.
	run_tool node set data cache_loss=writethrough remove_path=198.51.100.99 no_path=5
	expect_eq "the exit status" "$status" 1
	before=$(read_file node $VOLUME_FILE)
	expect_match "the file" "$before" \
		"spec = ${ADDR[target]}\+${ADDR[target]}:7341/data,no_path=9,cache_loss=writethrough"
	expect_drift node '[]'

	expect_success node set --runtime data no_path=7
	expect_eq "the file" "$(read_file node $VOLUME_FILE)" "$before"
	expect_drift node '["differs"]'
}

what_cannot_last_is_not_set()
{
	own_the_configuration
	new_key one
	backing=$(linked_disk)
	export_disk data "$backing" --id selftest --persist
	expect_failure "needs a key in a file.*nothing was changed" \
		on_sh target "rblk set data lease=5 key=<(cat $WORK/one.key)"
	expect_drift target '[]'

	WRAPPER=(unshare --mount sh -ec 'mount -o bind,ro /etc/rblk /etc/rblk; exec "$@"' sh)
	expect_refusal 1 "cannot write $EXPORT_FILE.*nothing was changed" target set data lease=5
	WRAPPER=()
	on_sh target "echo junk >>$EXPORT_FILE"
	expect_refusal 1 "data.conf:[0-9]+: .*nothing was changed" target set data lease=5
	expect_success target set data lease=5 --runtime
}

who_is_cut_off_is_named()
{
	local said="^0 rblk: data: cut off the writer [^ ]+ \(${ADDR[node]}\)"

	persist_both
	expect_success target set data "allow=${ADDR[node]}"
	run_tool target set data allow=198.51.100.99
	expect_match "the result" "$status $stderr" "$said"

	expect_success target set data allow=any
	await "$disk" state live
	on target sed -i 's/^allow.*/allow = any+ro/' $EXPORT_FILE
	run_tool target apply
	expect_match "the result" "$status $stderr" "$said"
}

what_never_had_a_file_stays()
{
	persist_both
	on node rm $VOLUME_FILE
	on target rm $EXPORT_FILE
	# The same names, but made by hand
	on node remove_volumes
	on target remove_exports
	export_disk data "$backing" --id selftest
	attach data
	for host in node target; do
		expect_success $host apply
		expect_eq "the changes" "$stdout, $effect" ", unchanged"
	done
	expect_refusal 1 "never had a file" node apply --volume data

	expect_success node apply --prune
	expect_eq "the changes" "$stdout" "detach data"
}

a_misnamed_file_withdraws_nothing()
{
	own_the_configuration
	backing=$(linked_disk)
	export_disk data "$backing" --id selftest --persist
	on target mv $EXPORT_FILE $EXPORT_FILE.txt
	expect_refusal 1 "export data stays: $EXPORT_FILE.txt is not read" target apply
	expect_drift target '["removed", "stray"]'

	on target rm $EXPORT_FILE.txt
	expect_success target apply
	expect_eq "the changes" "$stdout" "unexport data"
}

status_shows_what_a_boot_would_do()
{
	own_the_configuration
	new_key one
	backing=$(linked_disk)
	export_disk data "$backing" --key "$WORK/one.key" --id selftest --persist
	on_sh target "rblk keygen >$WORK/one.key"
	expect_success target status
	expect_match "the status" "$stdout" "export data differs from $EXPORT_FILE in key"

	on_sh target "printf '# ours\nshared = maybe\n' >>$EXPORT_FILE"
	as_nobody target
	expect_success target status
	expect_match "the status" "$stdout" "bad file.* $EXPORT_FILE:[0-9]+: expected 'yes' or 'no'"

	on target remove_exports
	export_disk data "$backing" --id selftest --persist
	on target grep -qx '# ours' $EXPORT_FILE
	expect_drift target '[]'
}

# Runs on a host. loop_over DEVICE FILE...: those devices get those files
loop_over()
{
	local -a pairs=("$@")
	local i

	for ((i = 0; i < $#; i += 2)); do
		losetup --detach "${pairs[i]}"
	done
	for ((i = 0; i < $#; i += 2)); do
		losetup "${pairs[i]}" "${pairs[i + 1]}"
	done
}

swapped_loop_devices()
{
	local name
	local -A loop

	own_the_configuration
	on target modprobe loop
	for name in a b; do
		loop[$name]=$(on_sh target "echo $name >$WORK/$name && truncate -s 8M $WORK/$name &&
					    losetup --find --show $WORK/$name")
		defer on target losetup --detach "${loop[$name]}"
		export_disk $name "${loop[$name]}" --id $name --persist
	done
	disk=$(attach a)
	on target rblk unexport --suspend a
	on target rblk unexport b
	on target loop_over "${loop[a]}" "$WORK/b" "${loop[b]}" "$WORK/a"

	expect_success target apply
	expect_eq "the disk's first byte" \
		"$(on_sh node "dd if=$disk iflag=direct bs=4k count=1 status=none | head -c 1")" a
	expect_drift target '[]'

	on target rblk unexport b
	expect_refusal 1 "b.conf has the same device" \
		target export c "${loop[a]}" --allow any --persist
}

a_kernel_name_is_not_enough()
{
	own_the_configuration
	backing=$(null_disk)
	defer on target remove_exports
	expect_refusal 1 "cannot store $backing: another disk may get that name" \
		target export data "$backing" --allow any --id selftest --persist

	on target mkdir -p ${EXPORT_FILE%/*}
	write_file target $EXPORT_FILE \
		"$(printf '[export]\ndevice = %s\nid = old\ndisk-id = none\nallow = any' "$backing")"
	run_tool target apply
	expect_match "the result" "$status $stdout $stderr" "^0 export data .*whichever disk is called"
	expect_drift target '["unproven"]'
}

a_disk_comes_back_under_another_name()
{
	local host

	own_the_configuration
	backing=$(scsi_disk)
	export_disk data "$backing" --persist
	disk=$(attach data)
	host=$(on_sh target "realpath /sys/block/${backing##*/} | grep -o 'host[0-9]*'")
	write_file target "/sys/block/${backing##*/}/device/delete" 1
	wait_until 10 file_is target $EXPORTS/data/health gone
	expect_refusal 1 "export data is not up: $backing does not exist" target apply

	write_file target "/sys/class/scsi_host/$host/scan" '- - -'
	wait_until 10 on target rblk apply
	await "$disk" state live
	on node dd if="$disk" iflag=direct of=/dev/null bs=4k count=1 status=none
	expect_drift target '[]'
}

run_cases \
	a_retired_key_stays_retired \
	a_volumes_changes_last \
	what_cannot_last_is_not_set \
	who_is_cut_off_is_named \
	what_never_had_a_file_stays \
	a_misnamed_file_withdraws_nothing \
	status_shows_what_a_boot_would_do \
	swapped_loop_devices \
	a_kernel_name_is_not_enough \
	a_disk_comes_back_under_another_name
