#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Reading and rewriting the configuration, and planning what apply does, with no
# kernel: plans are for made-up hosts, and the tool itself only makes dry runs.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

TOP=${TESTS%/*}
# The guests run the same tool, so it is built once.
OUT=$BUILD/lab-tool

KEY=00112233445566778899aabbccddeeff0123456789abcdeffedcba9876543210
KEY_NAME=d2909534ec4ea690
NEW_KEY=ffeeddccbbaa99887766554433221100ffeeddccbbaa99887766554433221100
NEW_KEY_NAME=efe03302bb578b7d

# What the kernel shows for the files of plain_export and plain_volume
EXPORT='"name": "data", "device": "/dev/a", "state": "running", "id": "wwid-a",
	"allow": ["any"], "listen": ["0.0.0.0:7340", "[::]:7340"], "cache": "auto", "lease": 0'
VOLUME='"name": "data", "export": "data", "device": "/dev/rblk0", "state": "live", "id": "wwid-a",
	"queues": 2, "depth": 56, "inline": 16384, "cache_loss": "replay", "replay_mib": 128,
	"paths": [{ "address": "192.0.2.1:7340", "state": "up" }]'
ATTACHED='"hosts": [{ "name": "node" }]'
HAD_FILE='"had_file": true'
MOUNTED='"holders": "it is mounted"'

# write PATH LINE...: in the configuration's folder, with printf's escapes
write()
{
	[[ -d $CASE_DIR/etc ]] || mkdir -p "$CASE_DIR"/etc/{exports,volumes}
	printf '%b\n' "${@:2}" >"$CASE_DIR/etc/$1"
}

# plain_export [LINE...]
plain_export()
{
	write exports/data.conf '[export]' 'device = /dev/a' 'allow = any' "$@"
}

# plain_volume [OPTIONS [LINE...]]
plain_volume()
{
	write volumes/data.conf '[volume]' "spec = 192.0.2.1/data${1:+,$1}" "${@:2}"
}

# an_export [MEMBERS], a_volume [MEMBERS]: the host has it, with those JSON members changed
an_export()
{
	exports="{ $EXPORT${1:+, $1} }"
}

a_volume()
{
	volumes="{ $VOLUME${1:+, $1} }"
}

# on_made_up_host [FLAG]
on_made_up_host()
{
	"${WRAPPER[@]}" "$OUT/rblk-plan" "$CASE_DIR/etc" "$@" <<<"{
		\"exports\": [${exports-}], \"volumes\": [${volumes-}],
		\"disks\": { \"/dev/a\": \"wwid-a\", \"/dev/b\": \"wwid-b\", \"/dev/loop\": null },
		\"names\": { \"store\": \"[2001:db8::1]:7340 192.0.2.1:7340\" } }"
}

# expect_plan [LINE...]: with $flag, if that is set
expect_plan()
{
	local plan IFS=$'\n'

	plan=$(on_made_up_host ${flag:+"$flag"})
	expect_eq "the plan" "$plan" "$*"
}

# expect_drift REGEX: all that status says of the files
expect_drift()
{
	local drift

	drift=$(on_made_up_host --drift)
	expect_match "the drift" "${drift//$CASE_DIR\/etc\//}" "^$1$"
}

# set_in_file KIND OPTION=VALUE...: of data.conf
set_in_file()
{
	"$OUT/rblk-plan" "$CASE_DIR/etc" "$1" data "${@:2}"
}

# expect_file KIND LINE...: data.conf is just that, with printf's escapes
expect_file()
{
	diff <(printf '%b\n' "${@:2}" | cat -A) <(cat -A "$CASE_DIR/etc/$1s/data.conf")
}

# expect_unset REGEX KIND OPTION=VALUE...: it is refused, and leaves no trace
expect_unset()
{
	local before

	before=$(grep -r '' "$CASE_DIR/etc/$2s")
	expect_failure "$1" set_in_file "${@:2}"
	expect_eq "the files" "$(grep -r '' "$CASE_DIR/etc/$2s")" "$before"
}

# dry_run [OPTION...]: sets status, stdout and stderr
dry_run()
{
	status=0
	stdout=$(timeout 10 "$OUT/rblk" apply --dry-run --config "$CASE_DIR/etc" "$@" \
		 2>"$CASE_DIR/stderr") || status=$?
	stderr=$(<"$CASE_DIR/stderr")
}

# expect_bad REGEX: the tool says that of a file, and plans nothing
expect_bad()
{
	dry_run
	expect_match "standard error" "$stderr" "^rblk: $CASE_DIR/etc/$1.*nothing was changed$"
	expect_eq "the exit status and the output" "$status $stdout" "1 "
}

files_as_people_save_them()
{
	local key=$CASE_DIR/etc/My.key text
	local rest="allow = 192.0.2.0/24+ro, ::1+key=$key\nread-only = yes\ncache = none"

	write My.key $KEY
	an_export "\"allow\": [\"::1/128+key=$KEY_NAME\", \"192.0.2.0/24+ro\"],
		   \"read_only\": true, \"cache\": \"none\""
	for text in \
		"[export]\ndevice = /dev/a\n$rest" \
		"\xef\xbb\xbf[export]\r\ndevice = /dev/a\r\n${rest//\\n/\\r\\n}\r" \
		"\n  [ export ] \n\tdevice=/dev/a  \n  ${rest//\\n/\\n    }\n\n" \
		"# $(printf %0300d 0)\n[export] ; x\ndevice = /dev/a # y\nx-owner = me\n$rest ; z" \
		"[EXPORT]\nDevice = \"/dev/a\"\nREAD_ONLY = True\nCache = None\nShared = OFF
		 Allow = 0:0::1+KEY=$key\nallow = 192.0.2.0/24+RO"; do
		write exports/data.conf "$text"
		expect_plan
	done
}

bad_exports()
{
	local line regex

	while IFS='|' read -r line regex; do
		plain_export "$line"
		expect_bad "exports/data.conf:4: .*$regex"
		[[ $stderr != *${KEY:8:8}* ]] || fail "the message quotes the key"
	done <<-EOF
		readonly = yes|unknown setting 'readonly'.*read-only
		shared|expected .SECTION. or NAME = VALUE
		shared = maybe|expected 'yes' or 'no', not 'maybe'
		shared =|shared needs a value
		device = /dev/b|device is given twice
		allow = any, 192.0.2.0/33|allow takes .*'192.0.2.0/33'
		allow = $(printf '::1,%.0s' {1..31})::1|at most 32
		listen = $(printf '[::],%.0s' {1..8})[::]|at most 8
		listen = store|takes an IP address
		cache = off|'auto' or 'none'
		lease = 1|from 2 to 3600
		id = a/b|may hold only
		disk-id = mine|no disk has an id like
		key = $KEY|absolute path
		allow = any+key=$KEY|absolute path
		key = $CASE_DIR/absent|cannot open the key file
		key = /dev/zero|not a regular file
		shared =\xc2\xa0yes|no-break space
		[export] shared = yes|nothing may follow
		# old\rshared = yes|control character
	EOF
	write exports/data.conf 'device = /dev/a'
	expect_bad "exports/data.conf:1: .*under the line .export."
	write exports/data.conf '[export]' 'device = /dev/a'
	expect_bad "exports/data.conf: say which hosts"
	write exports/data.conf
	expect_bad "exports/data.conf: .*needs a line device"
}

bad_volumes()
{
	local lines regex

	while IFS='|' read -r lines regex; do
		write volumes/data.conf '[volume]' "$lines"
		expect_bad "volumes/data.conf$regex"
	done <<-EOF
		spec = 192.0.2/data|:2: '192.0.2' is not a valid IP address
		spec = 192.0.2.1@[::1]/data|:2: .*both be IPv4
		spec = store/data,fast|:2: unknown option 'fast'
		spec = store/data takeover|:2: .*may hold only
		takeover = yes|:2: unknown setting 'takeover'
		spec = store/data,as=other|:2: .*as= says other
		spec = store/data,id=a\nid = b|:3: option id is given twice
		id = a,ro|:2: .*may hold only
		id = a|: .*needs a line spec
	EOF
}

limits()
{
	local file=$CASE_DIR/etc/exports/data.conf

	plain_export "id = $(printf %0191d 1)"
	an_export "\"id\": \"$(printf %0191d 1)\""
	expect_plan
	plain_export "x-note = $(printf %08183d 0)" "id = $(printf %0191d 1)"
	expect_plan
	plain_export "x-note = $(printf %08184d 0)"
	expect_bad "exports/data.conf:4: the line is longer than 8192"
	write exports/data.conf '\xff\xfe[\0e\0'
	expect_bad "exports/data.conf:1: .*UTF-16"
	truncate -s 100G "$file"
	expect_bad "exports/data.conf is larger than 65536"
	rm "$file"
	mkfifo "$file"
	expect_bad "exports/data.conf is not a regular file"
}

one_bad_file_stops_all()
{
	plain_volume
	write volumes/data.conf~ junk
	write volumes/.data.conf junk
	dry_run --volume data
	expect_eq "the result" "$status $stdout" "0 attach data"

	write volumes/first.conf junk
	write 'volumes/the last.conf' junk
	expect_bad "volumes/first.conf:1: .*the last.conf: the name"
	dry_run --volume data
	expect_eq "the result for one volume" "$status $stdout" "0 attach data"
	rm "$CASE_DIR"/etc/volumes/*st.conf

	plain_export 'id = one'
	write exports/twin.conf '[export]' 'device = /dev/a' 'allow = any'
	expect_bad "exports/twin.conf: the export data has the same device"
	write exports/twin.conf '[export]' 'device = /dev/b' 'allow = any' 'id = one'
	expect_bad "exports/twin.conf: the export data has the same id"
	mv "$CASE_DIR"/etc/{exports/,}twin.conf
	expect_bad "twin.conf belongs in exports/"
}

says_what_it_waits_for()
{
	write exports/data.conf '[export]' "device = $CASE_DIR/disk" 'allow = any' \
		'listen = 203.0.113.77'
	dry_run --export data
	expect_eq "the result" "$status $stdout" "1 "
	expect_match "standard error" "$stderr" \
		"export data is not up: $CASE_DIR/disk does not exist; .*address.* 203.0.113.77$"
	echo 'listen = 127.0.0.1' >>"$CASE_DIR/etc/exports/data.conf"
	dry_run --export data
	expect_match "standard error" "$stderr" "does not exist$"
}

removals_come_first()
{
	plain_export
	plain_volume
	expect_plan "export data" "attach data"
	an_export "\"name\": \"old\", $HAD_FILE"
	a_volume "\"name\": \"old\", $HAD_FILE"
	expect_plan "detach old" "unexport old" "export data" "attach data"
}

spelling_is_no_difference()
{
	write exports/data.conf '[export]' 'device = /dev/a' 'allow = 2001:DB8:0::2, 192.0.2.2' \
		'listen = [2001:db8:0::1]:7340, 192.0.2.1' 'lease = 000' 'cache = auto'
	write volumes/mine.conf '[volume]' 'id = wwid-a' 'spec = store/data,queues=8,host_id=me'
	an_export '"allow": ["192.0.2.2/32", "2001:db8::2/128"],
		   "listen": ["192.0.2.1:7340", "[2001:db8::1]:7340"]'
	a_volume '"name": "mine", "read_only": true, "depth": 8, "host_id": "1", "host_id_name": "me"'
	expect_plan
}

live_changes_of_an_export()
{
	write my.key $KEY
	write exports/data.conf '[export]' 'device = /dev/a' "key = $CASE_DIR/etc/my.key" 'lease = 5'
	an_export "$ATTACHED, \"allow\": [\"192.0.2.0/24\"]"
	expect_plan "set data key=$KEY_NAME" "set data allow=any" "set data lease=5"

	write exports/data.conf '[export]' 'device = /dev/a' 'allow = 192.0.2.0/25'
	an_export "$ATTACHED, \"allow\": [\"192.0.2.0/24\"], \"key\": \"$KEY_NAME\""
	expect_plan "set data allow=192.0.2.0/25" "set data key=none"
	an_export '"allow": ["192.0.2.0/25", "::1/128"]'
	expect_plan "set data allow=192.0.2.0/25"
	an_export '"allow": ["192.0.2.0/25+ro"]'
	expect_plan "set data allow=192.0.2.0/25"
}

exports_restart_only_if_unused()
{
	local what member

	plain_export
	while IFS='|' read -r what member; do
		an_export "$member"
		expect_plan "unexport data" "export data"
		an_export "$member, $ATTACHED, \"lease\": 9"
		expect_plan "export data stays: $what differs from its file, but node has it attached" \
			"set data lease=none"
	done <<-EOF
		device|"device": "/dev/b"
		id|"id": "mine"
		read-only|"read_only": true
		shared|"shared": true
		cache|"cache": "none"
		listen|"listen": ["0.0.0.0:7341", "[::]:7340"]
	EOF
	an_export '"state": "stopping"'
	expect_plan "export data stays: it is stopping"
	an_export "\"name\": \"old\", $HAD_FILE, $ATTACHED"
	expect_plan "export old stays: it has no file, but node has it attached" "export data"
}

never_the_wrong_disk()
{
	local other="/dev/a is a different disk: its id is wwid-a, not wwid-b"

	plain_export 'id = wwid-b'
	expect_plan "export data is not up: $other"
	plain_export 'id = mine' 'disk-id = wwid-b'
	expect_plan "export data is not up: $other"
	an_export
	expect_plan "export data stays: $other"

	exports=''
	plain_export 'id = wwid-b' 'disk-id = none'
	expect_plan "export data"
	write exports/data.conf '[export]' 'device = /dev/loop' 'allow = any' 'id = part-1'
	expect_plan "export data is not up: /dev/loop is a different disk: its id is missing, not part-1"
	write exports/data.conf '[export]' 'device = /dev/loop' 'allow = any'
	an_export '"device": "/dev/loop", "id": "random-0123456789abcdef"'
	expect_plan
}

live_changes_of_a_volume()
{
	local first='{ "address": "192.0.2.1:7340", "state": "up" }'

	write volumes/data.conf '[volume]' \
		'spec = 192.0.2.1+198.51.100.1@198.51.100.2/data,no_path=5,cache_loss=writethrough'
	a_volume "$MOUNTED, \"paths\": [$first, { \"address\": \"198.51.100.1:7340\" }]"
	expect_plan "set data remove_path=198.51.100.1:7340" \
		"set data add_path=198.51.100.1:7340@198.51.100.2" \
		"set data no_path=5" "set data cache_loss=writethrough"

	plain_volume replay_mib=512
	a_volume "$MOUNTED"', "cache_loss": "fail"'
	expect_plan "set data cache_loss=replay" "set data replay_mib=512"
	# The first release's module, until it is reloaded
	a_volume "$MOUNTED"', "cache_loss": "fail", "replay_mib": null'
	expect_plan

	write volumes/data.conf '[volume]' 'spec = 198.51.100.1/data'
	a_volume "\"no_path\": 5, \"paths\": [$first, { \"address\": \"198.51.100.1:7340\" }]"
	expect_plan "volume data stays: it needs the path 192.0.2.1:7340 until one of its file's is up" \
		"set data no_path=wait"
}

volumes_reattach_only_if_unused()
{
	local what options member

	while IFS='|' read -r what options member; do
		plain_volume "$options"
		a_volume "$member"
		expect_plan "detach data" "attach data"
		a_volume "$MOUNTED${member:+, $member}"
		expect_plan "volume data stays: $what differs from its file, but it is mounted"
	done <<-EOF
		the target||"paths": [{ "address": "192.0.2.9:7340", "state": "up" }]
		the export||"export": "other"
		id|id=wwid-b
		key||"key": "$KEY_NAME"
		host_id|host_id=mine|"host_id": "1"
		host_id||"host_id": "1", "host_id_name": "mine"
		checksum|checksum
		encrypt|encrypt
		tos||"tos": 0
		ro|ro
		queues|queues=1
		depth|depth=8
		inline|inline=0
		max_io|max_io=65536|"max_io": 1048576
	EOF
	a_volume '"state": "failed", "error": "lost writes"'
	expect_plan "volume data stays: it has failed: lost writes"
	write volumes/data.conf '[volume]' 'spec = absent/data'
	a_volume
	expect_plan "volume data stays: no absent"
	rm "$CASE_DIR/etc/volumes/data.conf"
	a_volume "$HAD_FILE"', "state": "reconnecting", "unflushed": true'
	expect_plan "volume data stays: it has no file, but it has writes to flush once its target is back"
}

only_what_had_a_file_goes()
{
	write none
	an_export
	a_volume
	expect_plan
	flag=--prune expect_plan "detach data" "unexport data"
	an_export "$HAD_FILE"
	expect_plan "unexport data"

	dry_run --export typo
	expect_match "the result" "$status $stderr" "^1 rblk: no export is named typo"
	dry_run --volume typo
	expect_match "the result" "$status $stderr" "^1 rblk: no volume is named typo"
}

stray_files()
{
	local file folder=$CASE_DIR/etc/exports

	an_export "$HAD_FILE"
	for file in data.conf.txt data.CONF Data.cfg data data.txt data.conf~ data.conf.dpkg-old \
		    other.conf.txt; do
		write "exports/$file"
		expect_plan "export data stays: $folder/$file is not read, since its name does not$(
			) end in .conf; rename it, or move it away"
		flag=--prune expect_plan "$(on_made_up_host)"
		rm "$folder/$file"
	done
	for file in README data.key other.conf~ other.conf.disabled .data.conf.swp; do
		write "exports/$file"
	done
	expect_plan "unexport data"

	exports=''
	plain_volume
	for file in data.conf{~,.bak,.orig,.dpkg-dist,.rpmnew,.ucf-old,.2026-01-01} '#data.conf#'; do
		write "volumes/$file"
	done
	expect_drift ''
	write volumes/data.conf.txt
	dry_run
	expect_match "the result" "$status $stdout $stderr" \
		"^0 attach data rblk: [^ ]*/volumes/data.conf.txt is not read[^/]*$"
	expect_drift "stray: volumes/data.conf.txt is not read.*"
}

many_grants_on_a_line()
{
	local separator addresses=(2001:db8:1234:5678::{10..41})

	an_export "\"allow\": [$(printf '"%s/128",' "${addresses[@]}")]"
	for separator in ', ' ' ' '\t,'; do
		write exports/data.conf '[export]' 'device = /dev/a' \
			"allow = $(printf "%s$separator" "${addresses[@]}") # all"
		expect_plan
	done
	write 'my two.key' $KEY
	write exports/data.conf '[export]' 'device = /dev/a' \
		"allow = ::1 ::2+key=$CASE_DIR/etc/my two.key+ro , ::3"
	expect_plan "set data allow=::1 ::2+key=$KEY_NAME+ro ::3"
}

older_files_keep_their_meaning()
{
	write exports/data.conf '[export]' 'device = /dev/b' 'id = loop-a' \
		'allow = 192.0.2.2/24' 'allow = 192.0.2.2/2'
	an_export '"device": "/dev/b", "id": "loop-a", "allow": ["192.0.2.2/24", "192.0.2.2/2"]'
	expect_plan

	plain_export 'key = None' 'lease = None'
	plain_volume '' 'key = none'
	an_export
	a_volume
	expect_plan
	write exports/data.conf '[export]' 'device = /dev/a' 'key = none'
	expect_bad "exports/data.conf: say which hosts"
}

a_path_may_be_reused_by_another_disk()
{
	plain_export 'id = wwid-a'
	write exports/older.conf '[export]' 'device = /dev/a' 'allow = any' 'id = wwid-c'
	expect_plan "export data" \
		"export older is not up: /dev/a is a different disk: its id is wwid-a, not wwid-c"
}

a_disk_that_has_gone()
{
	local gone='"device": "/dev/b", "health": "gone", "awaits_disk": "wwid-a"'

	plain_export 'id = wwid-a'
	an_export "$gone, $ATTACHED, \"allow\": [\"::1/128\"]"
	expect_plan "set data allow=any" "resume data on /dev/a"
	an_export "$gone, $ATTACHED, \"state\": \"stopped\""
	expect_plan "resume data on /dev/a"

	write exports/data.conf '[export]' 'device = /dev/c' 'allow = any'
	expect_plan "export data is not up: no /dev/c"
	write exports/data.conf '[export]' 'device = /dev/b' 'allow = any' 'id = wwid-a' \
		'disk-id = none'
	an_export "$gone, $ATTACHED"
	expect_plan "export data stays: the disk differs from its file, but node has it attached"
}

status_shows_drift()
{
	write my.key $KEY
	plain_export
	write volumes/data.conf '[volume]' 'spec = name.invalid/data'
	an_export
	a_volume
	expect_drift ''

	plain_export "key = $CASE_DIR/etc/my.key" 'lease = 5' 'shared = yes'
	expect_drift "differs: export data differs from exports/data.conf in shared, key, lease; .*"
	plain_export 'disk-id = wwid-b'
	expect_drift "differs: export data .* in device; .*"
	plain_export 'shared = m\xe4ybe'
	expect_drift "bad: export data has a bad file.*exports/data.conf:4: .* not 'm.ybe'"

	plain_export
	write volumes/data.conf '[volume]' 'spec = 192.0.2.1+198.51.100.1/data,no_path=5'
	expect_drift "differs: volume data .* in its paths, no_path; .*"
	mv "$CASE_DIR"/etc/{volumes/,}data.conf
	expect_drift "stray: data.conf belongs in .*"
}

status_without_the_key()
{
	((EUID)) || WRAPPER=(setpriv '--bounding-set=-dac_override,-dac_read_search')
	write my.key $KEY
	chmod 0 "$CASE_DIR/etc/my.key"
	plain_export "key = $CASE_DIR/etc/my.key"
	an_export "\"key\": \"$KEY_NAME\""
	expect_drift ''
	plain_export "allow = ::1+key=$CASE_DIR/etc/my.key" 'lease = 5'
	an_export
	expect_drift "differs: .* in lease; .*"
}

set_keeps_the_rest_of_a_file()
{
	local etc=$CASE_DIR/etc

	write new.key $KEY
	write exports/data.conf '\xef\xbb\xbf# ours\r' '[Export]\r' '  Device=/dev/a\r' \
		'\tKEY : "/etc/deleted.key"  ; since May\r' 'allow = ::1 # alice\r' \
		'allow = ::2 # bob\r' 'allow = ::3\r' '\r' '[x-site]\r' 'x-owner = me\r'
	mv "$etc/exports/data.conf" "$etc/real"
	ln -s ../real "$etc/exports/data.conf"
	chmod 640 "$etc/real"
	(cd "$etc" && set_in_file export key=new.key allow=::2,::4+key=new.key+ro lease=9)
	expect_file export '\xef\xbb\xbf# ours\r' '[Export]\r' '  Device=/dev/a\r' \
		"\tKEY : $etc/new.key  ; since May\r" '# alice\r' 'allow = ::2 # bob\r' \
		"allow = ::4+key=$etc/new.key+ro\r" 'lease = 9\r' '\r' '[x-site]\r' 'x-owner = me\r'
	expect_eq "the linked file's mode" "$(stat -c %a "$etc/real")" 640
	[[ -L $etc/exports/data.conf ]]

	printf '[export]\nkey = %s\ndevice = /dev/a' "$etc/new.key" >"$etc/real"
	set_in_file export key=None lease=none
	expect_file export '[export]' 'key = none' 'device = /dev/a' 'allow = any' 'lease = none'

	plain_export "key = $etc/new.key"
	set_in_file export key=none "allow=::1+key=$KEY_NAME"
	expect_file export '[export]' 'device = /dev/a' "allow = ::1+key=$etc/new.key" 'key = none'
}

# A target takes both, and a mounted volume moves to the first.
a_file_with_two_keys()
{
	local file=$CASE_DIR/etc/my.key text

	plain_export "key = $file"
	plain_volume '' "key = $file"
	an_export "$ATTACHED, \"key\": \"$KEY_NAME\""
	a_volume "$MOUNTED, \"key\": \"$KEY_NAME\""
	for text in "$NEW_KEY\n$KEY" "\xef\xbb\xbf${NEW_KEY^^} \r\n\r\n\t$KEY\r" \
		    "${NEW_KEY:0:32}\n${NEW_KEY:32}\n${KEY:0:32}\n${KEY:32}"; do
		write my.key "$text"
		expect_plan "set data key=$NEW_KEY_NAME.$KEY_NAME" "set data key=$NEW_KEY_NAME"
	done
	write my.key "$NEW_KEY" "${KEY:2}"
	expect_bad ".*my.key:2: the key is cut short"
	write my.key "$NEW_KEY $KEY"
	expect_bad ".*my.key:1: there are more digits than one key has"

	write my.key $KEY
	plain_volume key=mine,ro
	set_in_file volume "key=$file"
	expect_file volume '[volume]' 'spec = 192.0.2.1/data,ro' "key = $file"
}

set_changes_a_spec()
{
	write volumes/data.conf '[volume]' 'spec = "192.0.2.1+[::1]/data,no_path=5,ro" # mine'
	set_in_file volume no_path=wait cache_loss=writethrough add_path=192.0.2.9:7341@192.0.2.2 \
		add_path=192.0.2.1:7340 'remove_path=[0::1]:7340' remove_path=192.0.2.77
	expect_file volume '[volume]' \
		'spec = 192.0.2.1+192.0.2.9:7341@192.0.2.2/data,no_path=wait,ro,cache_loss=writethrough # mine'

	write volumes/data.conf '[volume]' 'spec = localhost+192.0.2.1/data'
	set_in_file volume remove_path=127.0.0.1
	expect_file volume '[volume]' 'spec = 192.0.2.1/data'
	expect_unset "the last path in" volume no_path=5 remove_path=192.0.2.1
}

what_set_cannot_store()
{
	write 'a #b.key' $KEY
	plain_export
	expect_unset "needs a key in a file" export lease=5 key=<(echo $KEY)
	expect_unset "no key file of .* holds the key named $KEY_NAME" export key=$KEY_NAME
	expect_unset "would not read back" export "key=$CASE_DIR/etc/a #b.key"
	plain_export 'shared = maybe'
	expect_unset "data.conf:4: expected 'yes' or 'no'" export allow=::1,::2
	plain_export 'junk'
	expect_unset "data.conf:4: expected .SECTION" export lease=5
	write exports/data.conf
	expect_unset "needs a line device" export lease=5
	write volumes/data.conf '[volume]' 'spec = data'
	expect_unset "data.conf:2: expected ADDR" volume add_path=192.0.2.1
	write volumes/data.conf '[volume]' "spec = $(printf '192.0.2.%s+' 1 2 3)192.0.2.4/data"
	expect_unset "would spoil .* at most 4 paths" volume add_path=192.0.2.5
}

each_file_gets_a_unit()
{
	plain_export
	write volumes/a.b-c.conf
	write 'volumes/x other.service y.conf'
	write volumes/old.conf.bak
	RBLK_CONFIG_DIR=$CASE_DIR/etc "$TOP/userspace/dist/systemd/rblk-generator" "$CASE_DIR"
	expect_eq "the drop-in" "$(<"$CASE_DIR/multi-user.target.d/rblk.conf")" \
		$'[Unit]\nWants=rblk-export@data.service rblk-volume@a.b-c.service'
}

# completes WANTED WORD...
completes()
{
	COMP_WORDS=("$OUT/rblk" "${@:2}")
	COMP_CWORD=$(($# - 1))
	_rblk "$OUT/rblk" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
	expect_eq "the completion of '${*:2}'" "${COMPREPLY[*]}" "$1"
}

completion()
{
	# shellcheck source=userspace/dist/completion/rblk.bash
	. "$TOP/userspace/dist/completion/rblk.bash"
	write my.key
	completes "attach apply" a
	completes "--force --forget" detach data --f
	completes "auto none" export data --cache ''
	completes "$CASE_DIR/etc/my.key" attach --key "$CASE_DIR/etc/m"
	completes /dev/null export --lease 5 data --shared /dev/nul
	completes "add_path= allow=" set data a
}

MAKEFLAGS='' make -s -j"$(nproc)" -C "$TOP/userspace" O="$OUT" >/dev/null ||
	bail_out "the tool did not build"
MAKEFLAGS='' make -s -C "$TESTS/plan" O="$OUT" >&2 || bail_out "tests/plan did not build"

run_cases \
	files_as_people_save_them \
	bad_exports \
	bad_volumes \
	limits \
	one_bad_file_stops_all \
	says_what_it_waits_for \
	removals_come_first \
	spelling_is_no_difference \
	live_changes_of_an_export \
	exports_restart_only_if_unused \
	never_the_wrong_disk \
	live_changes_of_a_volume \
	volumes_reattach_only_if_unused \
	only_what_had_a_file_goes \
	stray_files \
	many_grants_on_a_line \
	older_files_keep_their_meaning \
	a_path_may_be_reused_by_another_disk \
	a_disk_that_has_gone \
	status_shows_drift \
	status_without_the_key \
	set_keeps_the_rest_of_a_file \
	set_changes_a_spec \
	a_file_with_two_keys \
	what_set_cannot_store \
	each_file_gets_a_unit \
	completion
