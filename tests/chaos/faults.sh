# shellcheck shell=bash disable=SC2154 # volume.sh sets $disk, and disk.sh $backing
# SPDX-License-Identifier: GPL-2.0
#
# The faults of the chaos test. Starting a process in an emulated guest takes as
# long as a fault may, so unlike those of selftests/lib/faults.sh, most of these
# use QEMU's monitor or sysfs. `mend chaos` undoes them all.

stalling=0 failing=0

# The functions named break_* take a host and a cable.

break_cut()
{
	mend_by chaos switch_port "$1" "$2" true
	switch_port "$1" "$2" false
}

break_carrier()
{
	mend_by chaos host_carrier "$1" "$2" true
	host_carrier "$1" "$2" false
}

break_adapter()
{
	mend_with chaos "$1" "exec rdma link add $SOFT_DRIVER$2 type $SOFT_DRIVER netdev eth$2"
	TIMEOUT=$HANG_LIMIT on_sh "$1" "exec rdma link delete $SOFT_DRIVER$2"
}

break_path()
{
	drop_path "$2"
	mend_by chaos add_path node "$2"
}

# start_loss HOST CABLE PERCENT
start_loss()
{
	mend_with chaos "$1" "exec tc qdisc del dev eth$2 root"
	on_sh "$1" "exec tc qdisc add dev eth$2 root netem loss $3%"
}

# start_stall COUNT: of writes
start_stall()
{
	mend_with stall target "echo 1 >$STALL/release"
	write_file target "$STALL/write" "$1"
	stalling=1
}

# Sets $parked, if there was a stall to end.
end_stall()
{
	((stalling)) || return 0
	# shellcheck disable=SC2034 # for the caller
	parked=$(stalled_count)
	mend stall
	stalling=0
}

# try_rival CABLE: another host asks to read. It runs on the target, where no cut
# cable is in its way. Sets $refused, unless it did not get as far as to ask.
try_rival()
{
	local spec=${PATH_ADDRESS[$1]}/chaos,ro,host_id=rival,connect_timeout=2 output

	refused=0
	output=$(on_sh target "! rblk attach $spec 2>&1") ||
		fail "a rival reader was not refused: $output"
	case $output in
	*"is attached read-write by node"*)	refused=1 ;;
	*"export 'chaos'"*)			fail "a rival reader got another answer: $output" ;;
	*)					echo "the rival got no answer: $output" ;;
	esac
}

# The writer is kept away until a rival has had the first word with the new export.
export_to_rival_first()
{
	break_cut node 0
	break_cut node 1
	export_volume
	try_rival 0
	((refused)) || fail "the rival did not meet the writer's claim"
	mend chaos
}

stop_target()
{
	TIMEOUT=$HANG_LIMIT on_sh target "rblk unexport --suspend chaos &&
		{ [[ ! -d /sys/module/rblk ]] || rmmod rblk; } && rmmod rblk_target rblk_fabric"
}

# The cache is not lost, but the node cannot know that. It replays amid other faults.
start_flush_failure()
{
	mend_with flush target "echo 0 >$STALL/fail_flush"
	write_file target "$STALL/fail_flush" 1
	failing=1
}

# Sets $failed, if there was a failure to end.
end_flush_failure()
{
	((failing)) || return 0
	# shellcheck disable=SC2034 # for the caller
	failed=$((1 - $(read_file target "$STALL/fail_flush")))
	mend flush
	failing=0
}

# write_under POLICY: start afresh under that policy for a lost cache
write_under()
{
	set_volume "cache_loss=$1"
	audit
	writer go progress progress
	linger 300
}

# judge_lost_cache POLICY: by the latest report, before any replay. Sets $outcome.
judge_lost_cache()
{
	local -A durable=([replay]=flushed [fail]=flushed [writethrough]=acked)

	expect_image "${durable[$1]}"
	outcome="the cache held nothing"
	image_has acked >/dev/null || outcome="acknowledged writes died with the cache"
}

# resume_or_replace POLICY COMMAND...: once the export is back. The writer gets those
# commands if the volume resumes, as it must unless the policy is "fail".
resume_or_replace()
{
	await "$disk" state "live|failed" "$HANG_LIMIT"
	if [[ $1 == fail && $(volume_file "$disk" state) == failed ]]; then
		outcome+=", and the volume failed"
		replace_failed_volume
	else
		[[ $1 == replay || $outcome != *died* ]] || fail "the volume resumed, though $outcome"
		outcome+=", and the volume resumed"
		writer "${@:2}"
		audit
		set_volume cache_loss=replay
	fi
	writer go
}

replace_failed_volume()
{
	expect_match "the volume's error" "$(volume_file "$disk" error)" "may have lost"
	# A flush that succeeded would now claim the writes that were lost.
	writer_says io-error stop flush report
	expect_image flushed
	writer close
	on node rblk detach chaos --force
	attach_volume
}

cut_power()
{
	kill_host target
	writer report
	judge_lost_cache "$1"
	boot_host target
	stack_disks keep
}

# Sets $in_replay, unless there was nothing to replay.
cut_power_in_replay()
{
	local kind

	choose kind write flush
	write_file target "$STALL/$kind" 1
	export_volume
	wait_until "$HANG_LIMIT" stalled_are 1
	linger 200
	# shellcheck disable=SC2034 # for the caller
	in_replay=$(volume_file "$disk" replaying)
	cut_power replay
}

# crash_target POLICY [again|rival]: sets $outcome
crash_target()
{
	write_under "$1"
	cut_power "$1"
	[[ ${2-} != again ]] || cut_power_in_replay
	if [[ ${2-} == rival ]]; then
		export_to_rival_first
	else
		export_volume
	fi
	resume_or_replace "$1" progress
}

# Runs on a host. Prints the first thing that the monitor has to say.
run_monitor()
{
	local line

	exec 3< <(exec rblk monitor 2>&1)
	read -r -t "$1" line <&3 || true
	kill $!
	echo "$line"
}

# kill_disk POLICY busy|paused: what the writer is, since a disk that is gone fails all I/O.
# Sets $outcome.
kill_disk()
{
	local -a afterwards=(go progress)

	write_under "$1"
	[[ $2 == busy ]] || writer stop
	pull_disk
	if [[ $2 == busy ]]; then
		writer_says io-error progress stop report
		# A write that failed may or may not have landed, so the writer must look.
		afterwards=(close "open $disk" go progress)
	else
		writer report
	fi
	judge_lost_cache "$1"
	await "$disk" state "offline|failed" "$HANG_LIMIT"
	expect_eq "the export's health" "$(read_file target "$EXPORTS/chaos/health")" gone

	plug_disk
	expect_match "the monitor's word" "$(on target run_monitor "$HANG_LIMIT")" \
		"chaos has resumed on $backing\$"
	resume_or_replace "$1" "${afterwards[@]}"
}
