# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Reading and writing. Offsets and lengths are in bytes, and all I/O is direct,
# so that no host's page cache can answer for the disk.

FIO_ENGINE=${RBLK_FIO_ENGINE:-io_uring}

# Runs on a host.
dd_random()
{
	local sum

	set -o pipefail
	sum=$(head -c "$4" /dev/urandom | tee "$1/random" | md5sum)
	# dd would send a partial block through the page cache.
	dd if="$1/random" of="$2" bs="$4" seek="$3" oflag=direct,seek_bytes conv=notrunc,nocreat \
		status=none
	echo "${sum%% *}"
}

# Runs on a host.
dd_checksum()
{
	local sum

	set -o pipefail
	sum=$(dd if="$1" bs=4M skip="$2" count="$3" iflag=direct,skip_bytes,count_bytes \
		status=none | md5sum)
	echo "${sum%% *}"
}

# write_random HOST DEVICE OFFSET LENGTH: prints their checksum
write_random()
{
	on "$1" dd_random "$WORK" "${@:2}"
}

# checksum HOST DEVICE OFFSET LENGTH
checksum()
{
	on "$1" dd_checksum "${@:2}"
}

# expect_data HOST DEVICE OFFSET LENGTH CHECKSUM
expect_data()
{
	local sum

	sum=$(checksum "${@:1:4}")
	expect_eq "the checksum of $4 bytes at $3 of $2 on $1" "$sum" "$5"
}

# expect_zeroes HOST DEVICE OFFSET LENGTH
expect_zeroes()
{
	expect_data "$@" "$(head -c "$4" /dev/zero | md5sum | cut -d ' ' -f 1)"
}

# expect_working DISK BACKING [OFFSET]: a write reaches the target, and reads back
expect_working()
{
	local offset=${3:-0} length=$((128 * 1024)) sum

	sum=$(write_random "${NODE:-node}" "$1" "$offset" $length)
	expect_data target "$2" "$offset" $length "$sum"
	expect_data "${NODE:-node}" "$1" "$offset" $length "$sum"
}

# run_fio HOST DEVICE OPTION...
run_fio()
{
	on "$1" fio --thread --eta=never --filename="$2" --allow_file_create=0 --direct=1 \
		--ioengine="$FIO_ENGINE" "${@:3}"
}

FIO_VERIFY=(--rw=randwrite --verify=crc32c --verify_fatal=1 --verify_state_save=0)
# shellcheck disable=SC2034 # for the tests
FIO_MIXED=(--name=mixed --bssplit=512/20:4k/40:16k/20:64k/15:1M/5
	   --rw=write --size=3M --iodepth=32)

# verify DISK BACKING FIO_OPTION...: write and verify on the node. Then verify
# on the target, which catches a fault that reads and writes have in common.
verify()
{
	run_fio "${NODE:-node}" "$1" "${FIO_VERIFY[@]}" "${@:3}"
	run_fio target "$2" "${FIO_VERIFY[@]}" --verify_only "${@:3}"
}

# commands_exceed DISK COUNT
commands_exceed()
{
	(($(volume_file "$1" stats/commands) > $2))
}

# expect_progress DISK: 100 more requests go out, or $PROGRESS
expect_progress()
{
	local before

	before=$(volume_file "$1" stats/commands)
	wait_until 30 commands_exceed "$1" $((before + ${PROGRESS:-100}))
}

# Runs on a host.
fio_load()
{
	echo $BASHPID >"$1/load.pid"
	exec fio --thread --eta=never --name=load --filename="$2" --allow_file_create=0 \
		--direct=1 --iodepth=16 --numjobs=2 --rw=randrw \
		--bssplit=4k/60:16k/20:128k/20 --size=32M --time_based --runtime=900 "${@:3}"
}

# start_load DISK [FIO_OPTION...]: reads and writes, small and large, until they
# fail or stop_load
start_load()
{
	rm -f "$CASE_DIR/load.status"
	echo "${NODE:-node}" >"$CASE_DIR/load.host"
	{
		local status=0

		TIMEOUT=900 on "${NODE:-node}" fio_load "$WORK" "${LOAD_FILE:-$1}" \
			--ioengine="$FIO_ENGINE" "${@:2}" || status=$?
		echo $status >"$CASE_DIR/load.status"
	} >"$CASE_DIR/load.log" 2>&1 &
	defer stop_load
	expect_progress "$1"
}

# start_verified_load DISK [FIO_OPTION...]: on $LOAD_FILE, if that is set
start_verified_load()
{
	start_load "$1" "${FIO_VERIFY[@]}" --verify_backlog=64 --size=8M --offset_increment=8M "${@:2}"
}

load_ended()
{
	[[ -s $CASE_DIR/load.status ]]
}

stop_load()
{
	load_ended || on_sh "$(<"$CASE_DIR/load.host")" "kill \$(<$WORK/load.pid)"
	wait_until 30 load_ended
}

# In the node's log, which each case starts empty
expect_no_io_error()
{
	! on node dmesg | grep "I/O error" || fail "the node met an I/O error"
}

# expect_load_to_fail SECONDS: with an I/O error, and within that time
expect_load_to_fail()
{
	wait_until "$1" load_ended
	expect_match "fio's output" "$(<"$CASE_DIR/load.log")" "error=Input/output error"
}

# expect_load_unharmed DISK
expect_load_unharmed()
{
	expect_progress "$1"
	! load_ended || fail "the load has ended: $(<"$CASE_DIR/load.log")"
	stop_load
	! grep -E "io_u error|verify" "$CASE_DIR/load.log" || fail "the load met an error"
}
