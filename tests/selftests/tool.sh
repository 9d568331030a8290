#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tool's command line, and what it prints for people and for scripts.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

# misused REGEX ARGUMENT...
misused()
{
	expect_refusal 2 "$1" node "${@:2}"
}

expect_nothing_loaded()
{
	expect_eq "the number of modules" "$(count_paths node '/sys/module/rblk*')" 0
}

help_and_version()
{
	local command

	expect_success node --help
	expect_match "the help" "$stdout" \
		"export NAME.*unexport.*evict.*attach.*detach.*set.*status.*discover.*keygen"
	for command in export unexport evict attach detach set apply shutdown status monitor \
		       shield discover doctor check keygen rekey pool create snapshot resize destroy \
		       scratch; do
		expect_success node $command --help
		expect_match "the help" "$stdout" "^Usage: rblk $command"
	done
	expect_success node --version
	expect_match "the version" "$stdout" "^rblk [0-9]+\.[0-9]+\.[0-9]+$"
	expect_failure "cannot write the output" on_sh node "rblk --help >/dev/full"
}

bad_usage()
{
	misused "a command is needed"
	misused "unknown command 'mount'" mount
	misused "status has no option '--force'" status --force
	misused "--json takes no value" status --json=1
	misused "unexpected argument 'b'" detach a b
	misused "export needs DEVICE" export a
	misused "--allow needs a value" export a /dev/null --allow
	misused "--allow" export a /dev/null --key none
	misused "--allow takes .*'192.0.2.0/33'" export a /dev/null --allow 192.0.2.0/33
	misused "--listen: the port" export a /dev/null --allow any --listen 0.0.0.0:0
	misused "--cache must be 'auto' or 'none'" export a /dev/null --allow any --cache off
	misused "--id: .*may hold only" export a /dev/null --allow any --id a/b
	misused "--id is given twice" export a /dev/null --allow any --id a --id b
	misused "--lease must be from 2 to 3600" export a /dev/null --allow any --lease 1
	misused "exclude each other" unexport a --force --suspend
	misused "evict needs HOST" evict a
	misused "set needs OPTION=VALUE" set a
	misused "'depth' is not an option.*no_path.*remove_path.*allow, key, lease" set a depth=1
	misused "add_path: give one path" set a add_path=a+b
	misused "allow takes .*'a\?b'" set a 'allow=::1,a?b'
	misused "only \+key=FILE and \+ro .*'\+rw'" export a /dev/null --allow any+rw
	misused "only \+key=FILE and \+ro" set a allow=any+key=+ro
	misused "key needs a value" set a key=
	misused "--key and key= exclude each other" attach "${ADDR[target]}/a,key=b" --key c
	misused "discover needs ADDR" discover
	misused "'${ADDR[target]}/a'" discover "${ADDR[target]}/a"
	misused "must start with a letter" unexport ../exports
	misused "may hold only" detach "a force"
	misused "--wait and --takeover exclude" attach "${ADDR[target]}/a" --wait --takeover
	misused "must start with a letter" destroy "${ADDR[target]}/-a"
	misused "may hold only" create "${ADDR[target]}/a" --pool 'b;id' --size 1G
	misused "--size .*'1e9'" create "${ADDR[target]}/a" --pool b --size 1e9
	misused "from 1M to 1024P" resize "${ADDR[target]}/a" 2000P
	misused "a name of its own" snapshot "${ADDR[target]}/a" a
	expect_nothing_loaded
}

bad_specs()
{
	local address=${ADDR[target]} regex spec

	while IFS='|' read -r spec regex; do
		misused "$regex" attach "$spec"
	done <<-EOF
		$address|expected ADDR
		/a|the address is missing
		$address/|the name is empty
		${address%.*}/a|not a valid IP address
		$address:65536/a|port must be a number
		::1/a|needs brackets
		a+b+c+d+e/a|at most 4 paths
		$address@[::1]/a|both be IPv4
		$address/a,no_path=0|no_path must be
		$address/$(printf %064d 0)|longer than 63
		$address/a,$(printf %01024d 0)|longer than 1024
		$address/a,fast|unknown option 'fast'
		$address/a,ro,ro|ro is given twice
		$address/a,ro=0|ro takes no value
		$address/a,as|as needs a value
		$address/a,depth=0|from 1 to 256
		$address/a,queues=4294967297|from 1 to 64
		$address/a,tos=256|from 0 to 255
		$address/a,inline=100|multiple of 512
		$address/a,max_io=4096|from 65536 to 1048576
		$address/a,max_io=70000|multiple of 4096
	EOF
	expect_nothing_loaded
}

host_names()
{
	export_disk data "$(null_disk)" --allow any --listen "${ADDR[target]}:7341"
	defer on node remove_volumes
	with_host_names node "${ADDR[target]} storage" "${ADDR[node]} both" "${ADDR[target]} both" \
		"${ADDR[node]} self"
	expect_refusal 1 "cannot resolve 'absent'" node attach absent/data
	run_tool node attach " storage:7342+storage:7341@self/data " --takeover
	expect_eq "the exit status" "$status" 0
	expect_match "standard error" "$stderr" "its path ${ADDR[target]}:7342 is down"
	expect_match "standard output" "$stdout" "^/dev/rblk[0-9]+$"
	expect_success node set data add_path=storage:7343 remove_path=both:7342
	expect_success node status --json
	expect_json '[.volumes[0].paths[] | [.address, .source]] | sort' \
		"[[\"${ADDR[target]}:7341\", \"${ADDR[node]}\"], [\"${ADDR[target]}:7343\", null]]"
	expect_success node detach data

	# The node's own address sorts first, and no target is there.
	run_tool node attach both:7341/data
	expect_eq "the exit status" "$status" 0
	expect_match "standard error" "$stderr" "${ADDR[node]}.*trying the next address of both"
}

status_with_nothing_loaded()
{
	expect_success node status
	expect_eq "the status" "$stdout" "No exports and no volumes."
	expect_success node status --json
	expect_json . '{ "schema_version": 1, "exports": [], "volumes": [], "target": null,
			 "pools": [], "pending": [], "drift": [], "fenced": [] }'
	expect_nothing_loaded
}

# The names are ones that a careless writer of JSON would not keep as text.
status_of_both_ends()
{
	local listen=${ADDR[target]}:7340 host uuid adapter id=selftest
	local options=cache_loss=writethrough,checksum,tos=0 release

	host=$(on node uname -n)
	backing=$(null_disk)
	on target ln -s "$backing" "$WORK/link"
	export_disk 007 "$WORK/link" --allow "${ADDR[node]}" --allow ::1 --listen "${ADDR[target]}" \
		--shared --cache none --id "$id" --lease 7 --key none
	disk=$(attach 007,as=true,ro,queues=1,depth=4,inline=512,max_io=65536,$options --key none)
	uuid=$(volume_file "$disk" uuid)
	adapter=$(volume_file "$disk" path0/adapter)
	release=$(read_file target /sys/module/rblk_target/version)
	expect_success target status --json
	expect_json '.exports[0].hosts[0] | [.uuid, .host_id]' \
		"[\"$uuid\", \"$(volume_file "$disk" host_id)\"]"
	as_nobody target
	as_nobody node

	expect_success target status --json
	expect_json '.exports | (.[] | (.hosts[] | .silent_ms, .attachment, .stats), .stats[]) |= type' \
		"$(cat <<-EOF
		[{ "name": "007", "device": "$backing", "state": "running", "size": 67108864,
		   "read_only": false, "allow": ["${ADDR[node]}/32", "::1/128"],
		   "listen": ["$listen"], "id": "$id", "shared": true, "cache": "none", "lease": 7,
		   "disk_id": null, "pool": null, "owner": null, "encrypt": false,
		   "fencing": false, "reservation": null, "registrants": [],
		   "key": null, "health": "unknown", "priority": false, "disk_group": "${backing##*/}",
		   "stats": { "reads": "number", "writes": "number", "read_bytes": "number",
		              "written_bytes": "number" },
		   "hosts": [{ "name": "$host", "uuid": null, "host_id": null, "attachment": "string",
		               "addresses": ["${ADDR[node]}"],
		               "read_only": true, "queues": 1, "state": "connected",
		               "silent_ms": "number", "checksum_errors": 0, "outdated": false,
		               "key": null, "protection": "none", "auth_errors": 0,
		               "release": "$release", "stats": "object" }] }]
	EOF
	)"
	expect_json '.target | [.memory_used, .memory_cap]' \
		"$(on target cat /sys/class/rblk_target/memory_{used,cap} | jq -s .)"
	expect_success node status --json
	expect_json '.volumes | (.[] | .stats[], .waiting_ms, .paths[].commands) |= type' \
		"$(cat <<-EOF
		[{ "name": "true", "export": "007", "device": "$disk", "uuid": null, "host_id": null,
		   "host_id_name": null,
		   "state": "live", "size": 67108864, "read_only": true,
		   "queues": 1, "poll_queues": 0, "depth": 4, "inline": 512, "max_io": 65536,
		   "id": "$id", "error": null,
		   "no_path": null, "cache_loss": "writethrough", "unflushed": false,
		   "unflushed_bytes": 0, "replay_mib": 128, "replay_memory": 0, "replaying": false,
		   "target_release": "$release", "protection": "none", "encrypt": false,
		   "waiting_ms": "number", "key": null, "checksum": true, "tos": 0,
		   "health": "unknown",
		   "paths": [{ "address": "$listen", "adapter": "$adapter", "state": "up",
		               "error": null, "source": null, "connects": 1, "commands": "number" }],
		   "stats": { "commands": "number", "replies": "number",
		              "registrations": "number", "disk_time_ns": "number",
		              "completions": "number", "round_trip_time_ns": "number",
		              "queued_time_ns": "number", "reads": "number", "writes": "number",
		              "read_bytes": "number", "written_bytes": "number",
		              "checksum_errors": "number", "copy_retries": "number",
		              "replays": "number", "replayed_bytes": "number",
		              "unkept_writes": "number", "auth_errors": "number" } }]
	EOF
	)"

	expect_success target status
	expect_match "the status" "$stdout" \
		"007 +$backing +64M +rw,shared +running +$listen .*$host +ro +connected +${ADDR[node]}"
	expect_match "the status" "$stdout" "Memory for hosts: [1-9][0-9.]*[KM] of at most [1-9]"
	expect_success node status
	expect_match "the status" "$stdout" \
		"PROTECTION +OPTIONS.true +$disk +64M +ro +live +007 +none +checksum,tos=0.*$listen +up +$adapter"
}

status_through_an_outage()
{
	local id=selftest reason

	backing=$(null_disk)
	export_disk data "$backing" --allow any --id "$id"
	disk=$(attach data)
	expect_success target unexport data --suspend
	await "$disk" state reconnecting
	expect_success node status
	expect_match "the status" "$stdout" \
		"path ${ADDR[target]}:7340: .*I/O waits.*set data no_path=.*detach --force"

	expect_success node set data no_path=1 cache_loss=writethrough
	await "$disk" state offline
	expect_success node status
	expect_match "the status" "$stdout" "I/O fails until a path is up.*no_path=wait"

	# The node cannot come back while it is not allowed.
	export_disk data "$backing" --allow "${ADDR[target]}" --id "$id"
	expect_success target status
	expect_match "the status" "$stdout" "away, silent for [0-9]+ s"
	expect_success target set data allow=any
	await "$disk" state live

	expect_success target unexport data --force
	await "$disk" state failed
	expect_success node status --json
	expect_json '.volumes[0] | [.no_path, .cache_loss, (.error | type)]' \
		'[1, "writethrough", "string"]'
	reason=$(jq -r '.volumes[0].error' <<<"$stdout")
	expect_success node status
	expect_eq "the last line" "${stdout##*$'\n'}" "data has failed: $reason"
	[[ $stdout != *"data, path"* ]] || fail "it still blames a path"
}

status_of_checksum_errors()
{
	disk=$(connect "$(null_disk)" checksum)
	expect_success node status
	[[ $stdout != *"checksum error"* ]] || fail "it reports errors where there are none"

	with_file node "/sys/block/${disk##*/}/device/stats/checksum_errors" 3
	expect_success node status
	expect_match "the status" "$stdout" "data: 3 checksum errors;"
	with_file node "/sys/block/${disk##*/}/device/stats/copy_retries" 2
	expect_success node status
	expect_match "the status" "$stdout" "data: 2 requests were sent again from a copy"
	with_file target '/sys/class/rblk_target/attachment*/checksum_errors' 1
	expect_success target status
	expect_match "the status" "$stdout" "data, host $(on node uname -n): 1 checksum error;"
}

# Runs in the target. A pipe in place of one of the host's files holds the tool up there.
status_while_the_host_goes()
{
	local file=$1/pipe hosts='/sys/class/rblk_target/attachment*' pipe

	mkfifo "$file"
	unshare --mount sh -ec "mount --bind $file $hosts/checksum_errors; rblk status --json" \
		>"$1/status" &
	exec {pipe}>"$file"
	rblk evict data "$2" >&2
	while compgen -G "$hosts" >/dev/null; do
		sleep 0.1
	done
	echo 0 >&"$pipe"
	exec {pipe}>&-
	wait $!
	cat "$1/status"
}

# The files that it had yet to read are those that an older module lacks.
status_has_no_half_of_a_host()
{
	disk=$(connect "$(null_disk)")
	stdout=$(on target status_while_the_host_goes "$WORK" "${ADDR[node]}")
	expect_eq "the hosts" "$(jq -c '.exports[0].hosts' <<<"$stdout")" '[]'
}

set_an_export()
{
	export_disk data "$(null_disk)"
	expect_success target set data allow=192.0.2.0/24,::1 lease=9
	expect_success target status --json
	expect_json '.exports[0] | [.allow, .lease]' '[["192.0.2.0/24", "::1/128"], 9]'
}

keygen()
{
	local first

	first=$(on node rblk keygen)
	on_sh node "umask 077; rblk keygen >$WORK/private 2>$WORK/said"
	expect_eq "the size of the key's file and of the warning" \
		"$(on node stat -c %s "$WORK"/{private,said} | xargs)" "65 0"
	expect_failure "cannot write the output" on_sh node "rblk keygen >/dev/full"

	as_nobody node
	on node install -m 644 /dev/null "$WORK/stdout"
	run_tool node keygen
	expect_eq "the exit status" "$status" 0
	expect_match "the warning" "$stderr" "^rblk: other users can read"
	expect_match "the key" "$stdout" '^[0-9a-f]{64}$'
	[[ $stdout != "$first" ]] || fail "two keys are the same"
	expect_nothing_loaded
}

# The name is from: printf 'rblk key name' | openssl dgst -sha256 -mac HMAC -macopt hexkey:KEY
key_files_as_people_save_them()
{
	local key=00112233445566778899aabbccddeeff0123456789abcdeffedcba9876543210
	local name=d2909534ec4ea690 file=$WORK/lost+found.key text

	export_disk data "$(null_disk)"
	for text in "$key\n" "$key" "\xef\xbb\xbf$key\r\n" "\n \t${key^^} \n\n" \
		    "${key:0:60}\n${key:60}\n"; do
		on_sh target "umask 077; printf '$text' >$file && rblk set data allow=any+key=$file+ro"
		expect_eq "the grant from '$text'" "$(read_file target "$EXPORTS/data/allow")" \
			"any+key=$name+ro"
	done
	on_sh target "rblk set data allow=any key=<(cat $file)"
	expect_eq "the key from a pipe" "$(read_file target "$EXPORTS/data/key")" $name
}

evict_by_uuid_address_or_name()
{
	local first second

	export_disk data "$(null_disk)"
	first=$(attach data,ro,as=first)
	second=$(attach data,ro,as=second)
	expect_success target evict data "$(volume_file "$first" uuid)"
	await "$first" state failed
	expect_eq "the other's state" "$(volume_file "$second" state)" live

	first=$(attach data,ro,as=third)
	expect_refusal 1 "more than one attachment" target evict data "$(on node uname -n)"
	expect_success target evict data "$(volume_file "$first" host_id)"
	await "$first" state failed
	await "$second" state failed

	first=$(attach data,as=fourth)
	expect_success target evict data "$(on node uname -n)"
	await "$first" state failed

	first=$(attach data)
	expect_success target evict data "${ADDR[node]}"
	await "$first" state failed
}

# Runs on a host. Prints what exporting the device says, and then its id.
try_export()
{
	local id

	rblk export data "$1" --allow any 2>&1
	id=$(</sys/kernel/config/rblk/exports/data/id)
	rblk unexport data
	rm -f "/var/lib/rblk/$id.state"
	echo "$id"
}

# expect_id DEVICE ID
expect_id()
{
	expect_eq "the id of $1" "$(on target try_export "$1")" "$2"
}

id_of_an_nvme_disk()
{
	local wwid partition

	backing=$(scratch_disk)
	[[ $backing == /dev/nvme* ]] || skip "needs an NVMe disk"
	wwid=$(read_file target "/sys/block/${backing##*/}/wwid")
	expect_id "$backing" "wwid-$wwid"

	partition=$(add_partition target "$backing")
	defer on target delpart "$backing" 1
	expect_id "$partition" "wwid-$wwid:p1:s2048"
}

ids_of_virtual_disks()
{
	local uuid=01234567-89ab-4def-8123-456789abcdef partition

	backing=$(loop_disk 16M)
	on_sh target "sfdisk --quiet --no-tell-kernel --label gpt $backing \
		<<<'start=2048, size=16384, uuid=$uuid'"
	partition=$(add_partition target "$backing")
	defer on target delpart "$backing" 1
	expect_id "$partition" "part-$uuid"

	backing=$(dm_disk id "0 1024 linear $(null_disk) 0")
	expect_match "the output" "$(on target try_export "$backing")" \
		"^rblk: .*not be able to resume.*--id"
	on target dmsetup rename selftest-id --setuuid LVM-a_b+c
	expect_id "$backing" dm-LVM-a:5fb:2bc

	on target mdadm --create /dev/md74 --quiet --run --level=1 --raid-devices=2 \
		--metadata=1.2 --uuid="$uuid" "$(null_disk)" missing
	defer on target mdadm --quiet --stop /dev/md74
	expect_id /dev/md74 "md-$uuid"
}

read_only_note()
{
	export_disk data "$(null_disk)" --allow any --read-only
	defer on node remove_volumes
	run_tool node attach "${ADDR[target]}/data"
	expect_eq "the exit status" "$status" 0
	expect_match "standard output" "$stdout" "^/dev/rblk[0-9]+$"
	expect_eq "the note" "$stderr" \
		"rblk: the export data is read-only for this host, so $stdout is too"
	expect_success node attach "${ADDR[target]}/data,ro,as=asked"
}

detach_by_name_or_link()
{
	local long

	long=0._-$(printf %059d 0)
	export_disk "$long" "$(null_disk)"
	attach "$long,ro"
	disk=$(attach "$long,ro,as=0")
	on node ln -s "$disk" "$WORK/link"

	expect_success node detach "$WORK/link"
	expect_success node status --json
	expect_json '[.volumes[].name]' "[\"$long\"]"
	expect_success node detach "$long"
	expect_no_volumes
	expect_success target unexport "$long"
}

mounts_configfs()
{
	local id=selftest

	backing=$(null_disk)
	defer on target remove_exports
	WRAPPER=(unshare --mount sh -ec 'umount /sys/kernel/config; exec "$@"' sh)
	expect_success target export data "$backing" --allow any --id "$id"
	expect_eq "the export's state" "$(read_file target "$EXPORTS/data/state")" running
}

run_cases \
	help_and_version \
	bad_usage \
	bad_specs \
	host_names \
	status_with_nothing_loaded \
	status_of_both_ends \
	status_through_an_outage \
	status_of_checksum_errors \
	status_has_no_half_of_a_host \
	set_an_export \
	keygen \
	key_files_as_people_save_them \
	evict_by_uuid_address_or_name \
	id_of_an_nvme_disk \
	ids_of_virtual_disks \
	read_only_note \
	detach_by_name_or_link \
	mounts_configfs
