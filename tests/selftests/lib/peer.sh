# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Drive tests/peer, whose script.h says how a fault is written. Only the tests
# that use the peer source this.

need_peer()
{
	on_sh "$1" 'command -v rblk-peer >/dev/null' || skip "rblk-peer is not on $1"
}

# add_key HOST NAME: the key that the peer knows as key=NAME
add_key()
{
	local id

	id=$(on_sh "$1" "printf %-32s $2 | keyctl padd logon rblk:$2 @u")
	defer on_sh "$1" "keyctl unlink $id @u >/dev/null"
}

# Runs on a host.
make_export()
{
	local setting

	[[ -d ${1%/*} ]] || modprobe rblk_target
	mkdir "$1"
	for setting in "${@:2}" enable=1; do
		echo "${setting#*=}" >"$1/${setting%%=*}"
	done
}

# configure_export NAME FILE=TEXT...: through configfs
configure_export()
{
	defer on target remove_exports
	on target make_export "$EXPORTS/$1" "${@:2}"
}

# read_table <TABLE: its rows are "QUESTION => REGEX", or comments. Sets the
# arrays questions and wanted.
read_table()
{
	local row

	questions=() wanted=()
	while read -r row; do
		[[ $row && $row != '#'* ]] || continue
		[[ $row =~ ^(.*[^[:space:]])[[:space:]]+'=> '(.*)$ ]] || fail "'$row' is not a row"
		questions+=("${BASH_REMATCH[1]}")
		wanted+=("${BASH_REMATCH[2]}")
	done
	((${#questions[@]})) || fail "the table is empty"
}

# expect_answers TEXT: it has a line for each row of that table, and the whole
# line matches
expect_answers()
{
	local -a answers
	local n wrong=''

	mapfile -t answers <<<"$1"
	for n in "${!questions[@]}"; do
		if [[ ${answers[n]-} =~ ^(${wanted[n]})$ ]]; then
			echo "${questions[n]} => ${answers[n]}"
		else
			wrong+=$'\n'"${questions[n]} => '${answers[n]-}', not '${wanted[n]}'"
		fi
	done
	[[ -z $wrong ]] || fail "wrong outcomes:$wrong"
}

# expect_outcomes <TABLE: of the initiator's scripts
expect_outcomes()
{
	local outcomes status=0

	read_table
	need_peer node
	outcomes=$(on node rblk-peer initiator "${ADDR[target]}" "${questions[@]}") ||
		status=$?
	expect_answers "$outcomes"
	expect_eq "the peer's status" $status 0
}

# start_bystander: a volume under a verified load, light enough to leave the
# peer some time. Others may share its export, "data", and its first MiB is idle.
start_bystander()
{
	backing=$(null_disk)
	export_disk data "$backing" --allow any --shared --key none
	bystander=$(attach data,as=bystander --key none)
	start_verified_load "$bystander" --offset=1M --numjobs=1 --iodepth=4 --rate_iops=60
}

expect_bystander_unharmed()
{
	expect_load_unharmed "$bystander"
	expect_one_connection "$bystander"
}

PORT=7400

# Runs on a host.
run_peer()
{
	echo $BASHPID >"$1/peer.pid"
	exec rblk-peer target "${@:2}" >"$1/peer.log"
}

stop_peer()
{
	has_ended peer || on_sh target "kill \$(<$WORK/peer.pid)"
	wait_until 10 has_ended peer
	cat "$CASE_DIR/job.peer.output"
	on target rm "$WORK/peer.log"
}

# start_peer SCRIPT...: from $PORT on, until `mend peer`
start_peer()
{
	need_peer target
	TIMEOUT=600 in_background peer on target run_peer "$WORK" "${ADDR[target]}" $PORT "$@"
	mend_by peer stop_peer
	wait_until 15 on target grep -qs listening "$WORK/peer.log"
}

# Runs on a host. try_volumes FOLDER ADDR PORT "OPTIONS BYTES CONNECTS FORGED"...
#
# Attaches each port in turn, writes to the middle of the disk, reads that back,
# and gives the path time to connect so often and to count so many forgeries.
# Prints a line for each: the error of the attach, or the fate of the data and
# the volume's counts.
try_volumes()
{
	local folder=$1 address=$2 port=$3 row options bytes connects error volume disk n fate
	local forged errors copies protection

	[[ -d /sys/class/rblk ]] || modprobe rblk
	head -c 65536 /dev/urandom >"$folder/sent"
	for row in "${@:4}"; do
		read -r options bytes connects forged <<<"$row"
		if ! echo "$address:$((port++))/data,as=peer,$options" \
				2>"$folder/error" >/sys/class/rblk/attach; then
			error=$(<"$folder/error")
			echo "${error##*: }"
			continue
		fi
		for volume in /sys/class/rblk/volume*; do
			[[ $(<"$volume/name") != peer ]] || break
		done
		disk=/dev/$(<"$volume/disk")

		if ! dd if="$folder/sent" of="$disk" bs="$bytes" seek=512K count=1 \
				oflag=direct,seek_bytes conv=nocreat status=none; then
			fate=unwritten
		elif ! dd if="$disk" of="$folder/got" bs="$bytes" skip=512K count=1 \
				iflag=direct,skip_bytes status=none; then
			fate=unread
		else
			cmp -s -n "$bytes" "$folder/"{sent,got} && fate=intact || fate=WRONG
		fi
		for ((n = 0; n < 80; n++)); do
			(($(<"$volume/path0/connects") < connects ||
			  $(<"$volume/stats/auth_errors") < forged)) || break
			sleep 0.1
		done
		errors=$(<"$volume/stats/checksum_errors")
		copies=$(<"$volume/stats/copy_retries")
		((copies == 0)) || errors+=" copies=$copies"
		forged=$(<"$volume/stats/auth_errors")
		((forged == 0)) || errors+=" forged=$forged"
		protection=$(<"$volume/protection")
		[[ $protection == none || $protection == handshake ]] || fate="$protection $fate"
		echo "$fate connects=$(<"$volume/path0/connects") errors=$errors"
		echo "peer force" >/sys/class/rblk/detach
	done
}

# expect_fates <TABLE: whose questions are "[OPTION,...:] SCRIPT". The answers
# end with the number of times that the fault struck.
expect_fates()
{
	local -a scripts rows fates
	local n options bytes connects forged text strikes

	read_table
	for n in "${!questions[@]}"; do
		options=queues=1,depth=4,connect_timeout=2 bytes=4096 connects=1 forged=0
		[[ ${questions[n]} != *:* ]] || options+=,${questions[n]%%:*}
		[[ ${questions[n]} != *keyed-* ]] || bytes=65536
		[[ ! ${wanted[n]} =~ connects=([0-9]) ]] || connects=${BASH_REMATCH[1]}
		[[ ! ${wanted[n]} =~ forged=([0-9]) ]] || forged=${BASH_REMATCH[1]}
		scripts+=("${questions[n]#*:}")
		rows+=("$options $bytes $connects $forged")
	done
	start_peer "${scripts[@]}"
	text=$(TIMEOUT=300 on node try_volumes "$WORK" "${ADDR[target]}" $PORT "${rows[@]}")
	mapfile -t fates <<<"$text"
	strikes=$(read_file target "$WORK/peer.log")
	for n in "${!fates[@]}"; do
		fates[n]+=" struck=$(grep -cx $((PORT + n)) <<<"$strikes" || true)"
	done
	expect_answers "$(printf '%s\n' "${fates[@]}")"
	still_running peer
	mend peer
}
