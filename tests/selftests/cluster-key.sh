#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The cluster key: made once, used unasked, and never given up unasked.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

FETCH="scp -p TARGET:$CLUSTER_KEY"

# Runs on a host. export_at_once DEVICE...: prints what they say
export_at_once()
{
	local device

	umask 0
	for device; do
		rblk export "${device##*/}" "$device" --allow any --id "${device##*/}" 2>&1 &
	done
	wait
}

made_once_and_copied()
{
	local address=${ADDR[target]} first second said name

	first=$(null_disk)
	second=$(null_disk)
	name=${first##*/}
	without_cluster_key target
	without_cluster_key node
	defer on target remove_exports
	said=$(on target export_at_once "$first" "$second")
	expect_eq "how often it says to copy the key" "$(grep -c "scp -p $CLUSTER_KEY" <<<"$said")" 1
	expect_eq "its mode and size" "$(on target stat -c '%a %s' $CLUSTER_KEY)" "600 65"
	expect_eq "the number of drafts" "$(count_paths target "$CLUSTER_KEY.??????")" 0
	expect_match "the exports' keys" "$(on_sh target "sort -u $EXPORTS/*/key")" '^[0-9a-f]{16}$'

	expect_refusal 1 "needs a key.*has no cluster key.*$FETCH" node attach "$address/$name"
	run_tool node discover "$address"
	expect_match "discover's hint" "$stderr" "has no cluster key.*$FETCH"

	on_sh node "umask 077; rblk keygen >$CLUSTER_KEY"
	expect_refusal 1 "does not take this key.*cluster keys differ.*$FETCH" \
		node attach "$address/$name"

	write_file node $CLUSTER_KEY "$(read_file target $CLUSTER_KEY)"
	expect_refusal 1 "needs a key.*leave out '--key none'" node attach "$address/$name" --key none
	expect_success node discover "$address" --json
	expect_json '.exports | length' 2
	disk=$(attach "$name")
	expect_working "$disk" "$first"
}

never_falls_back()
{
	local address=${ADDR[target]}

	export_disk data "$(null_disk)" --key none
	expect_refusal 1 "offers data without a key.*'--key none'" node attach "$address/data"
	run_tool node discover "$address"
	expect_match "discover's hint" "$stderr" "'--key none' lists them"

	# A key that cannot be read is not the same as none.
	without_cluster_key node
	on node ln -s /absent $CLUSTER_KEY
	expect_refusal 1 "cannot open the key file '$CLUSTER_KEY'" node attach "$address/data"
	attach data,ro,as=asked --key none
	on node rm $CLUSTER_KEY
	attach data,ro
}

keyless_volume_says_how_to_resume()
{
	backing=$(null_disk)
	export_lasting "$backing" --key none
	disk=$(attach data --key none)
	restart_export "$backing"
	await "$disk" path0/error ".*needs a key.*rblk set.*"
	on node rblk set data key=$CLUSTER_KEY
	expect_working "$disk" "$backing"
}

exposed_key_is_warned_of()
{
	export_disk data "$(null_disk)"
	on node install -m 640 $CLUSTER_KEY "$WORK/key"
	run_tool node discover "${ADDR[target]}" --key "$WORK/key"
	expect_eq "the exit status" "$status" 0
	expect_match "the warning" "$stderr" "other users can read the key in $WORK/key.*chmod 600"
	on node install -m 600 -o 65534 $CLUSTER_KEY "$WORK/key"
	run_tool node discover "${ADDR[target]}" --key "$WORK/key"
	expect_match "the warning" "$stderr" "user 65534 owns the key"
}

files_keep_their_key_or_none()
{
	local folder=/etc/rblk/volumes

	on node test ! -e $folder || skip "the node has volumes of its own"
	defer on node rm -rf $folder /run/rblk
	export_disk locked "$(null_disk)" --id selftest-locked
	export_disk open "$(null_disk)" --id selftest-open --key none
	attach locked --persist --read-only
	attach open --persist --key none
	expect_match "the file" "$(read_file node $folder/locked.conf)" \
		"/locked,ro.*key = $CLUSTER_KEY"
	on node remove_volumes

	on node rblk apply
	expect_success node status --json
	expect_json '[.volumes[] | [.name, .read_only, (.key | type)]] | sort' \
		'[["locked", true, "string"], ["open", false, "null"]]'
}

run_cases \
	made_once_and_copied \
	never_falls_back \
	keyless_volume_says_how_to_resume \
	exposed_key_is_warned_of \
	files_keep_their_key_or_none
