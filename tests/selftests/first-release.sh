#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A cluster is upgraded one host at a time, and keeps its files. Where the first
# release cannot be built, only the cases that run it are skipped.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/first-release/lib.sh
. "$TESTS/first-release/lib.sh"

# put_file NAME: on the mount; prints its checksum
put_file()
{
	on_sh node ": >$WORK/mnt/$1"
	write_random node "$WORK/mnt/$1" 0 $((256 * KiB))
}

# expect_file NAME CHECKSUM
expect_file()
{
	expect_data node "$WORK/mnt/$1" 0 $((256 * KiB)) "$2"
}

mount_new_file_system()
{
	on node mkfs.ext4 -q -E nodiscard,lazy_journal_init "$1" 48M
	mount_disk node "$1" -o noinit_itable
}

# mixed_pair HOST: that one runs the first release, which has no key unless it is told
mixed_pair()
{
	local -A keyed=([target]='' [node]='') keyless=([target]='--key none' [node]='--key none')
	local plain_backing plain sum

	downgrade "$1"
	keyed[$1]="--key $CLUSTER_KEY" keyless[$1]=''
	plain_backing=$(null_disk)
	backing=${SCRATCH_DISKS[0]}
	# shellcheck disable=SC2086 # lists
	{
		export_disk plain "$plain_backing" --id plain ${keyless[target]}
		export_disk data "$backing" ${keyed[target]}
		expect_failure "needs a key" attach data ${keyless[node]}
		[[ $1 == node ]] || expect_failure "too old for --wait" attach data --wait=5
		plain=$(attach plain ${keyless[node]})
		disk=$(attach data,checksum ${keyed[node]})
		expect_failure "is attached read-write by node" attach data,as=rival ${keyed[node]}
	}
	if [[ $1 == node ]]; then
		expect_match "the target's status" "$(on target rblk status data)" "connected .* handshake"
	else
		expect_eq "the protection" "$(volume_file "$disk" protection)" handshake
		expect_failure "too old to encrypt" attach data,as=secret,encrypt
	fi
	mount_new_file_system "$disk"
	sum=$(put_file before)

	remove_adapter target
	mend remove_adapter
	expect_file before "$sum"
	expect_working "$plain" "$plain_backing"
	expect_working "$disk" "$backing" $((64 * MiB))
	expect_eq "the connections" "$(volume_file "$disk" path0/connects)" 2

	unmount node "$WORK/mnt"
	on_sh node "rblk detach plain && rblk detach data"
	wait_until 5 attachments_are 0
}

an_old_node_cannot_encrypt()
{
	downgrade node
	export_disk data "$(null_disk)" --encrypt
	expect_failure "with status 19" attach data --key $CLUSTER_KEY
	expect_match "the target's log" "$(on target dmesg)" "which does not encrypt"
	attachments_are 0
}

# The tool is new, and must not take the old module's silence for consent.
an_old_module_cannot_encrypt()
{
	downgrade target
	mend downgrade.target
	expect_failure "too old for --encrypt" export_disk data "$(null_disk)" --encrypt
	expect_eq "the number of exports" "$(count_paths target "$EXPORTS/*/")" 0
}

# The node has unflushed writes, so it resumes only if the new target vouches for
# the old one's cache.
upgrade_under_a_mount()
{
	local sum

	borrow_configuration
	downgrade target
	[[ $1 != old_node ]] || downgrade node
	export_disk data "${SCRATCH_DISKS[0]}" --key $CLUSTER_KEY --persist
	disk=$(attach data --key $CLUSTER_KEY)
	mount_new_file_system "$disk"
	sum=$(put_file before)
	on node fallocate -l 16M "$WORK/mnt/load"
	PROGRESS=30 LOAD_FILE=$WORK/mnt/load start_verified_load "$disk" --verify_backlog=4

	on target rblk shutdown exports
	upgrade target
	expect_eq "whether writes are unflushed" "$(volume_file "$disk" unflushed)" 1
	on target rblk apply
	expect_load_unharmed "$disk"
	expect_file before "$sum"
}

# The first release's node has no host id, so it is not known for the same host later.
node_is_upgraded_after_a_crash()
{
	downgrade node
	backing=$(null_disk)
	export_disk data "$backing"
	disk=$(attach data --key $CLUSTER_KEY)
	silence_cable node
	on node remove_volumes
	upgrade node
	mend silence_cable

	expect_failure "is attached read-write by node" attach data
	disk=$(attach data --takeover)
	expect_working "$disk" "$backing"
}

# A package brings the new tool at once, but the old modules stay until they are reloaded.
new_tool_takes_down_old_modules()
{
	local host sum

	for host in target node; do
		downgrade $host
		mend "downgrade.$host"
	done
	export_disk data "${SCRATCH_DISKS[0]}"
	expect_match "the listing" "$(on node rblk discover "${ADDR[target]}")" data
	disk=$(attach data)
	expect_failure "the reason is in /sys/class/rblk/errors" attach data,as=rival
	sum=$(write_random node "$disk" 0 $((256 * KiB)))
	expect_match "the node's status" "$(on node rblk status)" "data +$disk .* up"
	expect_match "the target's status" "$(on target rblk status)" "node +rw +connected"

	on node rblk detach data
	on target rblk unexport data
	expect_data target "${SCRATCH_DISKS[0]}" 0 $((256 * KiB)) "$sum"
}

# Runs on a host. unpack FOLDER ARCHIVE
unpack()
{
	base64 -d "$2" | tar -xz -C "$1"
}

# install_samples HOST FOLDER
install_samples()
{
	on_sh "$1" "cd ${SAMPLES@Q} && cp -r $2 /etc/rblk && install -m 600 *.key /etc/rblk"
}

# changes HOST: what its status has lost or changed since the samples were made
changes()
{
	on "$1" rblk status --json |
		jq -r --slurpfile old "$SAMPLES/$1.json" -f "$TESTS/first-release/changes.jq"
}

# Both hosts have a cluster key, which a file that names no key does not get.
configuration_keeps_its_meaning()
{
	local found

	borrow_configuration
	make_sample_loop
	install_samples target exports
	install_samples node volumes
	on target rblk apply
	on node rblk apply
	await "$(on node rblk status --json | jq -r '.volumes[] | select(.name == "plain").device')" \
		path1/state up

	# Those defaults have changed. The file of "mine" gives a depth, and that of "right" a
	# cache_loss, so they keep them.
	found=$(changes node | grep -vxE -e '(left|plain|public|right): depth is 128, not 56' \
		-e '[a-z]+: inline is 32768, not 16384' \
		-e '(mine|plain|public): cache_loss is replay, not fail' || true)
	expect_eq "what has changed on the node" "$found" ""
	# Their files give no lease, and that default has changed.
	expect_eq "what has changed on the target" "$(changes target)" \
		$'image: lease is 0, not 30\nplain: lease is 0, not 30'

	found=$(on_sh target "rblk apply --dry-run && diff -r ${SAMPLES@Q}/exports /etc/rblk/exports")
	found+=$(on_sh node "rblk apply --dry-run && diff -r ${SAMPLES@Q}/volumes /etc/rblk/volumes")
	expect_eq "what a second apply would do" "$found" ""
}

# Runs on a host.
incarnations()
{
	local file

	for file in /var/lib/rblk/*.state; do
		od -An -j 16 -N 8 -t x8 "$file"
	done
}

# Runs on a host. As a reboot would, clear the disks' counts of what earlier cases wrote.
forget_writes()
{
	local n device

	for n in 0 1 2; do
		device=$(realpath "/sys/class/nvme/nvme$n/device")
		echo "${device##*/}" >/sys/bus/pci/drivers/nvme/unbind
		echo "${device##*/}" >/sys/bus/pci/drivers/nvme/bind
		until [[ -b /dev/nvme${n}n1 ]]; do
			sleep 0.1
		done
	done
}

# state_is_read suspended|crashed KEPT: its hosts hold their exports. That many of
# the four keep their incarnation, which tells a host that no write was lost.
state_is_read()
{
	local hosts='[.exports[] | { export: .name } + (.hosts[] | { name, uuid, read_only })] | sort'
	local before after status

	borrow_configuration
	make_sample_loop
	install_samples target exports
	on target unpack /var/lib/rblk "$SAMPLES/$1.tar.gz.base64"
	before=$(on target incarnations)
	[[ $1 != crashed ]] || on target forget_writes
	on target rblk apply

	status=$(on target rblk status --json)
	expect_eq "the hosts" "$(jq "$hosts" <<<"$status")" "$(jq "$hosts" "$SAMPLES/target.json")"
	after=$(on target incarnations)
	expect_eq "the incarnations kept" "$(sort <<<"$before"$'\n'"$after" | uniq -d | wc -l)" "$2"
	expect_failure "is attached read-write by node" attach plain --key none
}

run_cases \
	"mixed_pair node" \
	"mixed_pair target" \
	"upgrade_under_a_mount old_node" \
	"upgrade_under_a_mount new_node" \
	node_is_upgraded_after_a_crash \
	new_tool_takes_down_old_modules \
	configuration_keeps_its_meaning \
	"state_is_read suspended 4" \
	"state_is_read crashed 0" \
	--extended \
	an_old_node_cannot_encrypt \
	an_old_module_cannot_encrypt
