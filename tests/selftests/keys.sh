#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Keys and grants, as the tool's user meets them.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

A=$WORK/a.key
B=$WORK/b.key

# attach_with FILE NAME[,OPTION...]: prints the volume's disk
attach_with()
{
	defer on node remove_volumes
	on node rblk attach "${ADDR[target]}/$2" --key "$1"
}

set_export()
{
	on target rblk set data "$@"
}

# expect_mode GRANTS ro|rw [OPTION...]: what the node gets under them, as both ends see it
expect_mode()
{
	local flag=0

	[[ $2 == rw ]] || flag=1
	(($# > 2)) || set -- "$@" --key none
	set_export "allow=$1"
	defer on node remove_volumes
	disk=$(on node rblk attach "${ADDR[target]}/data" "${@:3}")
	expect_eq "the disk's ro flag under $1" "$(on node blockdev --getro "$disk")" $flag
	expect_eq "the attachment's read_only under $1" \
		"$(on_sh target 'cat /sys/class/rblk_target/attachment*/read_only')" $flag
	on node rblk detach data
	wait_until 5 attachments_are 0
}

# expect_cut_off DISK REGEX: it loses its path, and is refused for that reason
expect_cut_off()
{
	await "$1" state reconnecting 3
	await "$1" path0/error ".*($2).*"
}

# expect_undisturbed DISK: it is still on its first connection
expect_undisturbed()
{
	checksum node "$1" 0 4096
	expect_one_connection "$1"
}

reconnects_without_the_file()
{
	local name

	new_key a
	backing=$(null_disk)
	defer on target remove_exports
	on target rblk export data "$backing" --key "$A" --id selftest
	disk=$(attach_with "$A" data)
	on node rm "$A"
	expect_working "$disk" "$backing"

	name=$(read_file target "$EXPORTS/data/key")
	expect_success target status --json
	expect_json '.exports[0] | [.allow, .key]' "[[\"any\"], \"$name\"]"
	expect_success target status
	expect_match "the status" "$stdout" "KEY.data .* any +$name"
	expect_success node status
	expect_match "the status" "$stdout" "KEY.data .* data +signed +$name"

	# An export that comes back without the key could be anybody's.
	restart_export "$backing"
	expect_cut_off "$disk" "does not take this key"
	set_export "key=$A"
	await "$disk" state live
	expect_working "$disk" "$backing"
}

grants_by_key()
{
	new_key a
	new_key b
	backing=$(null_disk)
	export_disk data "$backing" --shared --key "$A" --allow "any,any+key=$B+ro"
	expect_refusal 1 "needs a key" node attach "${ADDR[target]}/data" --key none
	expect_refusal 1 "only read" node attach "${ADDR[target]}/data" --key "$B" --takeover

	writer=$(attach_with "$A" data,as=writer)
	reader=$(attach_with "$B" data,as=reader)
	sum=$(write_random node "$writer" 0 65536)
	expect_failure "not permitted|Read-only" write_random node "$reader" 0 65536
	expect_data node "$reader" 0 65536 "$sum"
}

longest_prefix_decides()
{
	local node=${ADDR[node]}

	new_key a
	export_disk data "$(null_disk)" --key none
	expect_mode "$node/24+ro,$node" rw
	expect_mode "$node+ro,$node/24" ro
	expect_mode "$node,$node+ro" ro
	# Only among those that fit the key
	expect_mode "$node+key=$A,any+ro" ro
	expect_mode "$node,any+ro+key=$A" ro --key "$A"

	set_export "allow=${ADDR[target]}+key=$A"
	expect_refusal 1 "does not allow this host" node attach "${ADDR[target]}/data" --key "$A"
}

revoke_and_restore()
{
	local name

	new_key a
	new_key b
	backing=$(null_disk)
	export_disk data "$backing" --shared --allow "any+key=$A,any+key=$B"
	disk=$(attach_with "$A" data)
	other=$(attach_with "$B" data,as=other)
	name=$(volume_file "$other" key)
	on target rm "$B"
	sum=$(write_random node "$disk" 0 65536)

	set_export "allow=any+key=$name"
	in_background write write_random node "$disk" 0 65536
	expect_cut_off "$disk" "does not take this key"
	still_running write
	expect_data target "$backing" 0 65536 "$sum"

	set_export "allow=any+key=$name,any+key=$A"
	sum=$(outcome write)
	expect_data target "$backing" 0 65536 "$sum"
	expect_undisturbed "$other"
}

# narrow_a_grant range|mode
narrow_a_grant()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	if [[ $1 == range ]]; then
		set_export "allow=${ADDR[target]}"
		expect_cut_off "$disk" "does not allow this host"
	else
		set_export allow=any+ro
		expect_cut_off "$disk" "only read"
	fi
	set_export "allow=${ADDR[node]}"
	await "$disk" state live
	expect_working "$disk" "$backing"
}

# As in rblk(8)
change_the_key()
{
	new_key a
	new_key b
	backing=$(null_disk)
	export_disk data "$backing" --key "$A"
	old=$(attach_with "$A" data,ro,as=old)
	set_export "allow=any,any+key=$B"
	new=$(attach_with "$B" data,ro,as=new)
	expect_undisturbed "$old"

	set_export "key=$B" allow=any
	expect_cut_off "$old" "does not take this key"
	expect_undisturbed "$new"

	set_export key=none
	expect_cut_off "$new" "does not take this key"
	attach data,ro --key none
}

# expect_offers JSON ARGUMENT...: discover's list, as an object of names and read_only
expect_offers()
{
	expect_success node discover --json "${@:2}"
	expect_json '[.exports[] | { (.name): .read_only }] | add // {}' "$1"
}

discover_only_what_may_be_attached()
{
	local address=${ADDR[target]}

	new_key a
	new_key b
	export_disk locked "$(null_disk size=16)" --key "$A"
	expect_success node discover "$address" --key none
	expect_eq "the list" "$stdout" "The target offers this host nothing without a key."

	export_disk mixed "$(null_disk size=32)" --allow "any+ro,any+key=$A" --key none
	export_disk frozen "$(null_disk)" --key "$A" --read-only
	export_disk theirs "$(null_disk)" --allow "$address,$address+key=$A"
	export_disk aside "$(null_disk)" --allow any --listen "$address:7341"
	expect_offers '{ "frozen": true, "locked": false, "mixed": false }' "$address" --key "$A"
	expect_offers '{}' "$address" --key "$B"
	expect_offers '{ "aside": false }' "$address:7341@${ADDR[node]},connect_timeout=5"

	expect_success node discover "$address" --key none --json
	expect_json . "{ \"schema_version\": 1,
		\"exports\": [{ \"name\": \"mixed\", \"size\": $((32 * MiB)), \"read_only\": true,
			      \"holders\": 0, \"holder\": null, \"holder_writes\": false }] }"
	expect_success node discover "$address" --key "$A"
	expect_eq "the table" "$(xargs <<<"$stdout")" \
		"EXPORT SIZE MODE frozen 64M ro locked 16M rw mixed 32M rw"
	expect_eq "the number of attachments" \
		"$(count_paths target '/sys/class/rblk_target/attachment*')" 0
}

# Runs on a host. export_partitions DISK NAME...: by configfs, which is quicker
export_partitions()
{
	local disk=$1 name number=0

	shift
	modprobe rblk_target
	for name; do
		number=$((number + 1))
		addpart "$disk" $number $((number * 8)) 8
		mkdir "/sys/kernel/config/rblk/exports/$name"
		cd "/sys/kernel/config/rblk/exports/$name"
		echo "${disk}p$number" >device
		echo any >allow
		echo 1 >enable
	done
}

# The kernel lists 40 at a time. These names are as long as can be.
discover_many()
{
	local -a names

	mapfile -t names < <(seq -f %063g 41)
	backing=$(null_disk)
	defer on target remove_exports
	on target export_partitions "$backing" "${names[@]}"
	expect_success node discover "${ADDR[target]}" --key none --json
	expect_eq "the names" "$(jq -r '.exports[].name' <<<"$stdout" | xargs)" "${names[*]}"

	# A list that never ends. Each question overwrites part of the first line.
	with_file node /sys/class/rblk/discover \
		"$(printf '%0200d' 0; printf '%s 512 rw\n' {1..40})"
	# The tool reads that file only where it finds no control device.
	# shellcheck disable=SC2016 # the inner shell expands it
	WRAPPER+=(sh -ec 'mount -t tmpfs none /dev; exec "$@"' sh)
	expect_refusal 1 "exports or more; giving up" node discover "${ADDR[target]}" --key none
}

# Runs on a host. insmod_with_key FILE SPEC: the key lives only as long as its keyring
insmod_with_key()
{
	modprobe rdma_cm
	insmod "$(modinfo -n rblk_fabric)"
	# shellcheck disable=SC2016 # the inner shell expands them
	tr a-f A-F <"$1" | basenc --decode --base16 | keyctl session - sh -ec \
		'keyctl padd logon rblk:boot @s; insmod "$(modinfo -n rblk)" "attach=$0"' "$2"
}

insmod_with_keyctl()
{
	new_key a
	backing=$(null_disk)
	export_disk data "$backing" --key "$A"
	defer on node remove_volumes
	on node insmod_with_key "$A" "${ADDR[target]}/data,key=boot"
	expect_eq "the key's name" "$(volume_file /dev/rblk0 key)" boot
	expect_working /dev/rblk0 "$backing"
}

# Runs on a host. Prints all that it shows of rblk, in hexadecimal.
dump_everything()
{
	{
		find /sys/devices/virtual/rblk* /sys/class/rblk* /sys/kernel/config/rblk \
			/sys/module/rblk*/parameters /var/lib/rblk "$1/stderr" \
			-type f -perm -u=r -exec cat {} + 2>/dev/null || true
		dmesg
		cat /proc/keys
		rblk status
		rblk status --json
	} | basenc --base16 --wrap=0
}

as_hex()
{
	printf %s "$1" | basenc --base16 --wrap=0
}

keys_show_nowhere()
{
	local file host key name dump form

	new_key a
	new_key b
	export_disk data "$(null_disk)" --key "$A" --id selftest
	export_disk other "$(null_disk)" --allow "any+key=$B"
	disk=$(attach_with "$A" data)
	name=$(volume_file "$disk" key)
	expect_success node discover "${ADDR[target]}" --key "$B"
	expect_refusal 1 key node attach "${ADDR[target]}/other" --key "$A"

	for host in target node; do
		dump=$(on $host dump_everything "$WORK")
		[[ $dump == *$(as_hex "$name")* ]] || fail "the dump of $host lacks the key's name"
		for file in "$A" "$B"; do
			key=$(read_file $host "$file")
			for key in "${key:0:16}" "${key:48}"; do
				for form in "${key^^}" "$(as_hex "$key")" "$(as_hex "${key^^}")"; do
					[[ $dump != *$form* ]] || fail "$host shows part of $file"
				done
			done
		done
		# The tool has left nothing in a keyring.
		wait_until 5 on_sh $host "! grep rblk: /proc/keys"
	done
}

run_cases \
	reconnects_without_the_file \
	grants_by_key \
	longest_prefix_decides \
	revoke_and_restore \
	"narrow_a_grant range" \
	"narrow_a_grant mode" \
	change_the_key \
	discover_only_what_may_be_attached \
	keys_show_nowhere \
	discover_many \
	insmod_with_keyctl
