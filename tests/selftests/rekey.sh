#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Keys change under load with no I/O error, and the old key then fails.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/config.sh
. "$TESTS/selftests/lib/config.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"

OLD=$WORK/old.key
NEW=$WORK/new.key

# Until the case ends, the cluster key may change. $OLD is a copy of it, and $NEW is new.
borrow_cluster_key()
{
	local host

	new_key new
	for host in target node; do
		on $host cp -p $CLUSTER_KEY "$OLD"
		defer on $host cp -p "$OLD" $CLUSTER_KEY
	done
}

# rekey_with HOST FILE...: they become its cluster key's file
rekey_with()
{
	on_sh "$1" "cat ${*:2} >$CLUSTER_KEY"
	run_tool "$1" rekey
	expect_eq "the exit status" "$status" 0
}

# expect_host_key NAME: as the target shows it
expect_host_key()
{
	expect_success target status --json
	expect_json '.exports[0].hosts[0].key' "\"$1\""
	expect_success target status
	expect_match "the status" "$stdout" "connected .* $1([^.]|\$)"
}

# The recipe of operations.rst. the_cluster_key_changes [EXPORT_OPTION...]
the_cluster_key_changes()
{
	borrow_cluster_key
	backing=$(null_disk)
	export_disk data "$backing" "$@"
	disk=$(attach data)
	start_verified_load "$disk"

	on_sh node "cat $NEW $OLD >$CLUSTER_KEY"
	expect_refusal 1 "does not take the new key" node rekey
	rekey_with target "$NEW" "$OLD"
	expect_match "the output" "$stdout" "^export data: [0-9a-f]{16}\.[0-9a-f]{16}$"
	expect_eq "the hosts cut off" "$stderr" ""
	expect_progress "$disk"
	expect_one_connection "$disk"
	expect_host_key "$(volume_file "$disk" key)"
	rekey_with node "$NEW" "$OLD"
	expect_host_key "$(volume_file "$disk" key)"
	expect_eq "the connections" "$(volume_file "$disk" path0/connects)" 2
	rekey_with target "$NEW"
	expect_eq "the hosts cut off" "$stderr" ""

	expect_load_unharmed "$disk"
	expect_eq "the connections" "$(volume_file "$disk" path0/connects)" 2
	expect_eq "the key" "$(volume_file "$disk" key)" "$(read_file target $EXPORTS/data/key)"
	expect_failure "does not take this key" attach data,as=thief --key "$OLD" --takeover
}

# The node's I/O waits meanwhile. The target knows its attachment by a key that no grant has.
a_stolen_key_is_retired()
{
	local stolen

	borrow_cluster_key
	backing=$(null_disk)
	export_disk data "$backing" --allow "any+key=$CLUSTER_KEY" --key none
	disk=$(attach data)
	start_verified_load "$disk"

	on_sh target "cat $NEW >$CLUSTER_KEY"
	stolen=$(volume_file "$disk" key)
	expect_refusal 1 "add --replace $stolen.*nothing here uses a key of" target rekey
	run_tool target rekey --replace "$stolen"
	expect_match "the hosts cut off" "$stderr" "cut off the writer"
	await "$disk" path0/error ".*does not take this key.*"
	expect_success node rekey --key "$NEW" --replace "$stolen"
	expect_load_unharmed "$disk"
}

# The target has moved the attachment, but no queue connects, so the node cannot know that.
an_unfinished_change_is_undone()
{
	strict_mode cx3
	borrow_cluster_key
	backing=$(null_disk)
	export_disk data "$backing" --allow "any,any+key=$NEW"
	disk=$(attach data,connect_timeout=2)

	inject node fail_mr 1
	expect_success node set data "key=$NEW"
	expect_eq "the state" "$(volume_file "$disk" state)" reconnecting
	expect_success node set data "key=$OLD"
	inject node fail_mr 0
	await "$disk" state live
	expect_working "$disk" "$backing"
}

# Also from no key at all, and one path at a time.
a_volume_changes_its_file()
{
	local before

	new_key new
	own_the_configuration
	backing=$(linked_disk)
	export_disk data "$backing" --key none --id selftest
	need_two_cables
	disk=$(attach_spec "${ADDR[target]}+${ADDR2[target]}/data" --key none --persist)
	await "$disk" path0/state up
	await "$disk" path1/state up
	start_verified_load "$disk"

	before=$(read_file node $VOLUME_FILE)
	on target rblk set data "allow=any,any+key=$NEW+ro"
	expect_refusal 1 "would let this host only read" node set data "key=$NEW"
	expect_refusal 1 "cannot give up its key" node set data key=none
	expect_eq "the file" "$(read_file node $VOLUME_FILE)" "$before"

	on target rblk set data "allow=any,any+key=$NEW"
	on node dmesg --clear
	expect_success node set data "key=$NEW"
	expect_eq "the order of events" "$(on node dmesg | grep -Eo 'is (up|down)' | xargs)" \
		"is down is up is down is up"
	expect_success target set data "key=$NEW" allow=any
	expect_eq "the protection" "$(volume_file "$disk" protection)" signed
	on node grep -x "key = $NEW" $VOLUME_FILE
	expect_load_unharmed "$disk"

	new_key third
	on target rblk set data "allow=any,any+key=$WORK/third.key"
	on node sed -i s/new.key/third.key/ $VOLUME_FILE
	expect_success node apply
	expect_match "the output" "$stdout" "^set data key=[0-9a-f]{16}$"
	expect_success target set data "key=$WORK/third.key" allow=any
	expect_working "$disk" "$backing"
}

# Between the steps, the target restarts from its files, and must still take both keys.
a_pool_and_a_restart()
{
	borrow_cluster_key
	serve_pool --encrypt
	load_aes_ni
	mount_new_volume work 64M ext4
	expect_eq "the protection" "$(volume_file "$disk" protection)" encrypted
	on node fallocate -l 16M "$WORK/mnt/load"
	PROGRESS=30 LOAD_FILE=$WORK/mnt/load start_verified_load "$disk" --verify_backlog=4

	rekey_with target "$NEW" "$OLD"
	expect_match "the output" "$stdout" "^export work: .*pool fast: "
	on target rblk reload
	expect_progress "$disk"
	rekey_with node "$NEW" "$OLD"
	rekey_with target "$NEW"
	expect_load_unharmed "$disk"
	expect_no_io_error

	on node rblk create "$AT/later" --pool fast --size 8M
	expect_failure "key" on node rblk create "$AT/stolen" --pool fast --size 8M --key "$OLD"
	expect_failure "does not take this key" attach later --key "$OLD"
	expect_success target apply
	expect_eq "what is left to apply" "$stdout" ""
}

insmod_takes_the_first_key()
{
	borrow_cluster_key
	export_disk data "$(null_disk)" --key "$NEW"
	on_sh node "cat $NEW $OLD >$WORK/both.key"
	defer on node remove_volumes
	on node modprobe rblk "attach=${ADDR[target]}/data" "key_file=$WORK/both.key"
	expect_eq "the protection" "$(volume_file /dev/rblk0 protection)" signed
}

run_cases \
	the_cluster_key_changes \
	--extended \
	"the_cluster_key_changes --encrypt" \
	a_stolen_key_is_retired \
	an_unfinished_change_is_undone \
	a_volume_changes_its_file \
	a_pool_and_a_restart \
	insmod_takes_the_first_key
