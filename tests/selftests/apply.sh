#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --persist, --forget, apply and shutdown, against the kernel but without systemd.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/config.sh
. "$TESTS/selftests/lib/config.sh"

# expect_applied HOST [LINE...]: a dry run says that and does nothing, and then apply does it
expect_applied()
{
	local lines

	lines=$(printf '%s\n' "${@:2}")
	expect_success "$1" apply --dry-run
	expect_eq "the dry run" "$stdout, $effect" "$lines, unchanged"
	expect_success "$1" apply
	expect_eq "the changes" "$stdout" "$lines"
	expect_success "$1" apply
	expect_eq "a second run" "$stdout, $effect" ", unchanged"
}

every_option_comes_back()
{
	local before filter='del(.. | .uuid?, .stats?, .commands?, .waiting_ms?, .target?)'

	own_the_configuration
	new_key one
	new_key two
	backing=$(linked_disk)
	defer on target remove_exports
	on_sh target "cd $WORK && rblk export data $backing --persist --key one.key --id selftest \
		--allow ${ADDR[node]},::1+key=two.key+ro --listen ${ADDR[target]}:7341 \
		--shared --cache none --lease 7"
	before=$(on target rblk status --json | jq "$filter")
	on target remove_exports
	expect_applied target "export data"
	expect_success target status --json
	expect_json "$filter" "$before"

	defer on node remove_volumes
	on node rblk attach "${ADDR[target]}:7341/data,as=mine,ro,checksum,tos=8,depth=4,no_path=9,host_id=me" \
		--key "$WORK/one.key" --takeover --persist
	expect_eq "the volume's file" "$(read_file node /etc/rblk/volumes/mine.conf)" "[volume]
spec = ${ADDR[target]}:7341/data,ro,checksum,tos=8,depth=4,no_path=9,host_id=me
key = $WORK/one.key
id = selftest"
	before=$(on node rblk status --json | jq "$filter")
	on node remove_volumes
	expect_applied node "attach mine"
	expect_success node status --json
	expect_json "$filter" "$before"
}

another_disk_is_refused()
{
	local first second

	own_the_configuration
	first=$(scratch_disk 0)
	second=$(scratch_disk 1)
	on target ln -s "$first" "$WORK/disk"
	export_disk data "$WORK/disk" --allow any --persist
	defer on node remove_volumes
	on node rblk attach "${ADDR[target]}/data" --persist
	on node rblk detach data
	on target rblk unexport data

	on target ln -sf "$second" "$WORK/disk"
	expect_refusal 1 "export data is not up: $WORK/disk is a different disk" target apply
	export_disk data "$second"
	expect_refusal 1 "volume data is not up: .*is a different disk" node apply
}

what_cannot_persist_is_not_made()
{
	own_the_configuration
	new_key one
	backing=$(linked_disk)
	expect_refusal 1 "no lasting identity; --persist needs --id" \
		target export data "$backing" --allow any --persist
	expect_failure "needs a key in a file" on_sh target \
		"rblk export data $backing --id selftest --key <(cat $WORK/one.key) --persist"
	expect_refusal 2 "needs --key FILE" node attach "${ADDR[target]}/data,key=one" --persist

	on target touch ${EXPORT_FILE%/*}
	on node touch ${VOLUME_FILE%/*}
	expect_refusal 1 "cannot write $EXPORT_FILE" \
		target export data "$backing" --allow any --id selftest --persist
	export_disk data "$backing"
	expect_refusal 1 "cannot write $VOLUME_FILE" node attach "${ADDR[target]}/data" --persist
}

forgetting()
{
	persist_both
	expect_refusal 75 "attached by" target unexport data --forget
	on target test -e $EXPORT_FILE

	run_tool node detach data
	expect_match "the note" "$status $stderr" "^0 rblk: data has a file.*--forget"
	expect_success node status --json
	expect_json .pending '[{ "kind": "volume", "name": "data", "reason": null }]'
	expect_success node detach data --forget
	expect_success target unexport data --forget
	expect_eq "the number of files" "$(count_paths target '/etc/rblk/*/*')" 0
	expect_applied node
}

changes_under_a_mount()
{
	need_two_cables
	persist_both
	on node mkfs.ext4 -q "$disk"
	mount_disk node "$disk"

	on_sh target "echo 'lease = 9' >>$EXPORT_FILE"
	expect_applied target "set data lease=9"
	on node sed -i "s|/data|+${ADDR2[target]}/data,no_path=99|" $VOLUME_FILE
	expect_applied node "set data add_path=${ADDR2[target]}:7340" "set data no_path=99"

	on_sh target "echo 'shared = yes' >>$EXPORT_FILE"
	expect_refusal 1 "export data stays: shared differs.* has it attached" target apply
	on node rm $VOLUME_FILE
	expect_refusal 1 "volume data stays: it has no file.* mounted on $WORK/mnt" node apply

	unmount node "$WORK/mnt"
	expect_applied node "detach data"
	wait_until 5 attachments_are 0
	expect_applied target "unexport data" "export data"
}

a_bad_file_changes_nothing()
{
	persist_both
	on_sh target "echo 'lease = 9' >>$EXPORT_FILE"
	write_file target /etc/rblk/exports/other.conf $'[export]\nlease = soon'
	expect_refusal 1 "other.conf:2: lease must be.*nothing was changed" target apply
}

# Runs on a host. The file changes while apply, which has made its plan, waits for its turn.
overtake_apply()
{
	local lock

	exec {lock}>/run/rblk/locks/export-data
	flock "$lock"
	rblk apply >"$1/said" 2>&1 {lock}>&- &
	timeout 60 sh -c "until grep -qs waiting $1/said; do sleep 0.2; done"
	echo 'lease = 9' >>/etc/rblk/exports/data.conf
	exec {lock}>&-
	wait $!
}

a_stale_plan_is_dropped()
{
	persist_both
	on target rblk set data lease=9 --runtime
	on target overtake_apply "$WORK"
	expect_eq "the lease" "$(read_file target $EXPORTS/data/lease)" 9
}

reason_matches()
{
	[[ $(on "$1" rblk status --json | jq -r '.pending[].reason') =~ $2 ]]
}

both_ends_wait()
{
	persist_both
	on node rblk detach data
	on target rblk unexport data
	on target sed -i "s|^device.*|device = $WORK/late|" $EXPORT_FILE
	in_background export on target rblk apply --wait --export data
	in_background volume on node rblk apply --wait --volume data
	wait_until 15 reason_matches target "$WORK/late does not exist"
	wait_until 15 reason_matches node "no rblk target is listening"

	on target ln -s "$backing" "$WORK/late"
	outcome export
	outcome volume
	expect_working "$disk" "$backing"
}

waiting_ends_at_a_holder()
{
	persist_both
	on node rblk detach data
	attach data,as=rival
	expect_refusal 1 "volume data is not up: .*attached read-write by" \
		node apply --wait --volume data
}

shutdown_steps()
{
	local partition

	persist_both
	partition=$(add_partition node "$disk")
	on node mkfs.ext4 -q "$partition"
	mount_disk node "$partition"
	defer unmount node "$WORK/mnt/inner"
	on node mount --mkdir -t tmpfs inner "$WORK/mnt/inner"

	expect_success target shutdown exports --grace 0
	await "$disk" state reconnecting
	expect_applied target "export data"
	await "$disk" state live

	expect_success node shutdown begin
	expect_eq "no_path" "$(volume_file "$disk" no_path)" 60
	expect_failure '' on node grep no_path $VOLUME_FILE
	expect_success node shutdown volumes
	expect_no_volumes
	wait_until 5 attachments_are 0
}

shutdown_with_the_target_gone()
{
	persist_both
	on node mkfs.ext4 -q "$disk"
	mount_disk node "$disk"
	defer on node remove_volumes
	on node dd if=/dev/urandom of="$WORK/mnt/dirty" bs=1M count=1 status=none
	suspend_export
	run_tool node shutdown volumes --no-path 2
	expect_match "the result" "$status $stderr" "^1 .*data is offline at shutdown: .* IS LOST"
	expect_between "the number of seconds" "$seconds" 0 $((30 * SLOWNESS))
	expect_no_volumes
}

run_cases \
	every_option_comes_back \
	another_disk_is_refused \
	what_cannot_persist_is_not_made \
	forgetting \
	changes_under_a_mount \
	a_bad_file_changes_nothing \
	a_stale_plan_is_dropped \
	both_ends_wait \
	waiting_ends_at_a_holder \
	shutdown_steps \
	shutdown_with_the_target_gone
