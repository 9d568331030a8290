#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What an administrator can see of a running volume: rates, where the time goes,
# metrics, the array's health, and traces.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

TRACING=/sys/kernel/tracing

# watch_row HOST: sets the array `row` to the words of the first line of a screen
watch_row()
{
	expect_success "$1" status --watch --interval 3 --count 1
	read -ra row < <(sed -n 2p <<<"$stdout")
}

# expect_mostly disk|fabric: on a busy build host the fabric takes up to 0.1 s, so a
# slow disk must be far slower than that.
expect_mostly()
{
	watch_row node
	expect_eq "what takes most time" "${row[-2]}" "$1"
	expect_between "its share" "${row[-1]%\%}" 75 100
}

shows_rates_and_a_slow_disk()
{
	local host

	disk=$(connect "$(null_disk irqmode=2 completion_nsec=250000000)")
	# fio's io_uring rounds a depth up to a power of two.
	start_load "$disk" --numjobs=1 --iodepth=4 --rw=randread --bssplit=64k/100
	expect_mostly disk
	expect_match "the disk's latency" "${row[6]}" '^2[5-7][0-9]\.[0-9]ms$'
	for host in node target; do
		watch_row $host
		[[ $host == node ]] || row=("${row[@]:1}")
		expect_between "reads a second on $host" "${row[1]}" 8 17
		expect_eq "writes a second" "${row[2]} ${row[4]}" "0 0.0"
		expect_between "tenths of a MB a second" $((10#${row[3]/./})) 5 11
	done
}

# As md RAID5 does, this disk makes submit_bio() wait.
blames_a_full_disk()
{
	backing=$(null_disk irqmode=2 completion_nsec=20000000 hw_queue_depth=1)
	write_file target "/sys/block/${backing##*/}/queue/scheduler" none
	disk=$(connect "$backing" queues=1)
	start_load "$disk" --numjobs=1 --iodepth=32 --bssplit=4k/100
	expect_mostly disk
	expect_between "its share" "${row[-1]%\%}" 90 100
}

blames_a_slow_link()
{
	disk=$(connect "$(null_disk)")
	lose_packets target 0 20mbit
	start_load "$disk" --numjobs=1 --iodepth=2 --rw=read --bssplit=32k/100
	expect_mostly fabric
}

blames_neither_for_want_of_memory()
{
	on target modprobe rblk_target pool_mib=0
	disk=$(connect "$(null_disk irqmode=2 completion_nsec=700000000)" queues=1)
	start_load "$disk" --numjobs=1 --iodepth=32 --rw=read --bssplit=128k/100
	expect_mostly disk
	expect_match "the screen" "$stdout" " QUEUED "
}

watch_is_used_wrongly()
{
	expect_refusal 2 "exclude each other" node status --watch --json
	expect_refusal 2 "are for --watch" node status --count 1
	expect_refusal 2 "from 1 to 3600" node status --watch --interval 0
	expect_refusal 2 "--count must be" node status --watch --count -1
	expect_failure "cannot write the output" on_sh node "rblk status --watch >/dev/full"
}

# expect_line TEXT: in the latest standard output
expect_line()
{
	grep -qxF -- "$1" <<<"$stdout" || fail "there is no line '$1'"
}

metrics()
{
	local name uuid

	name=$(on node uname -n)
	defer write_file node /proc/sys/kernel/hostname "$name"
	write_file node /proc/sys/kernel/hostname 'a"b\c'
	disk=$(connect "$(null_disk)")
	uuid=$(volume_file "$disk" uuid)
	write_random node "$disk" 0 65536

	expect_success node status --prometheus
	expect_line 'rblk_volume_state{volume="data",state="live"} 1'
	expect_line 'rblk_volume_state{volume="data",state="failed"} 0'
	expect_line 'rblk_volume_written_bytes_total{volume="data"} 65536'
	expect_line '# TYPE rblk_volume_written_bytes_total counter'
	expect_line "rblk_path_connects_total{volume=\"data\",address=\"${ADDR[target]}:7340\",source=\"\"} 1"
	expect_line "rblk_volume_disk_seconds_total{volume=\"data\"} $(
		volume_file "$disk" stats/disk_time_ns | awk '{ printf "%.9f", $1 / 1e9 }')"

	expect_success target status --prometheus
	expect_line "rblk_target_memory_cap_bytes $(read_file target /sys/class/rblk_target/memory_cap)"
	expect_line 'rblk_export_size_bytes{export="data"} 67108864'
	expect_line "rblk_host_state{export=\"data\",host=\"a?b?c\",uuid=\"${uuid:0:8}\",state=\"connected\"} 1"
}

# Runs on a host.
run_monitor()
{
	echo $BASHPID >"$1/monitor.pid"
	exec rblk monitor
}

stop_monitor()
{
	has_ended monitor || on_sh target "kill \$(<$WORK/monitor.pid)"
	wait_until 10 has_ended monitor
}

# The export is two layers above the array.
node_sees_a_degraded_array()
{
	local first second

	first=$(null_disk)
	second=$(null_disk)
	on target mdadm --create /dev/md74 --quiet --run --level=1 --raid-devices=2 \
		--metadata=1.2 --assume-clean "$first" "$second"
	defer on target mdadm --quiet --stop /dev/md74
	disk=$(connect "$(dm_disk top "0 8192 linear $(add_partition target /dev/md74) 0")")
	expect_eq "the health with no monitor" "$(volume_file "$disk" health)" unknown
	expect_failure "Invalid argument" write_file target "$EXPORTS/data/health" fine

	TIMEOUT=600 in_background monitor on target run_monitor "$WORK"
	defer stop_monitor
	await "$disk" health clean
	on target mdadm --quiet /dev/md74 --fail "$second"
	await "$disk" health degraded
	expect_success node status
	expect_match "the status" "$stdout" "data: the target's array is degraded"
	on node dmesg | grep "the target's array is degraded"

	write_file target /sys/block/md74/md/sync_max 1024
	on target mdadm --quiet /dev/md74 --remove "$second"
	on target mdadm --quiet /dev/md74 --add "$second"
	await "$disk" health rebuilding
	write_file target /sys/block/md74/md/sync_max max
	await "$disk" health clean 60

	stop_monitor
	await "$disk" health unknown 45
}

# start_tracing HOST SYSTEM
start_tracing()
{
	on_sh "$1" "mountpoint -q $TRACING || mount -t tracefs none $TRACING"
	on "$1" mkdir $TRACING/instances/selftest
	defer on "$1" rmdir $TRACING/instances/selftest
	write_file "$1" "$TRACING/instances/selftest/events/$2/enable" 1
}

# expect_trace HOST REGEX...
expect_trace()
{
	local trace regex

	trace=$(on "$1" cat $TRACING/instances/selftest/trace)
	for regex in "${@:2}"; do
		expect_match "the trace" "$trace" "$regex"
	done
}

tracepoints()
{
	local write="op=write sector=8 length=65536 flags=keyed"

	connect_lasting
	start_tracing node rblk
	start_tracing target rblk_target
	write_random node "$disk" 4096 65536
	suspend_export
	await "$disk" state reconnecting
	export_lasting "$backing"
	await "$disk" state live

	expect_trace node "rblk_command: disk=${disk##*/} queue=[0-9]+ tag=[0-9]+ $write" \
		"rblk_completion: [^:]* status=0 round_trip_ns=[1-9][0-9]* disk_ns=[1-9]" \
		"rblk_path_state: [^:]* path=0 state=down error=-[0-9]+.*state=up error=0" \
		"rblk_volume_state: disk=${disk##*/} state=reconnecting"
	expect_trace target "rblk_target_command: [^:]* $write" \
		"rblk_target_reply: [^:]* $write status=0" \
		"rblk_target_attachment_state: [^:]* export=data host=[^ ]+ state=connected"
}

# Runs on a host.
trace_one_write()
{
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	blktrace --dev="$2" --output-dir="$1" --output=blocks --stopwatch=4 >/dev/null &
	until [[ -e /sys/kernel/debug/block/${2##*/}/msg ]]; do
		sleep 0.1
	done
	sleep 1
	dd if=/dev/zero of="$2" bs=64k seek=1 count=1 oflag=direct status=none
	wait $!
	blkparse --input-directory="$1" --input=blocks --quiet --format='%a %d %S %n\n'
}

iostat_and_blktrace()
{
	disk=$(connect "$(null_disk)")
	expect_match "the trace" "$(on node trace_one_write "$WORK" "$disk")" \
		"D WS 128 128.C WS 128 128"
	expect_eq "the KiB that iostat saw written" \
		"$(on node iostat -dk -o JSON "$disk" | jq '.. | .kB_wrtn? // empty')" 64
}

run_cases \
	shows_rates_and_a_slow_disk \
	blames_a_full_disk \
	blames_a_slow_link \
	blames_neither_for_want_of_memory \
	watch_is_used_wrongly \
	metrics \
	node_sees_a_degraded_array \
	tracepoints \
	iostat_and_blktrace
