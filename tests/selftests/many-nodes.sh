#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# One target under many attachments. With V=1 it shows the figures.
#
#	COUNTS		how many attachments to compare, the fewest first ("6 64")
#	OPTIONS		of each volume ("queues=1")
#	NODE=target	attach on the target itself, so that one guest's clock counts both ends
#
# For 1,000 on a target of 2 GiB:
#
#	COUNTS="100 1000" LAB_MEMORY=2048 LAB_MODE=plain LAB_TIMEOUT=3600 CASES=many_attach \
#	V=1 tests/run many-nodes.sh
#
# The heartbeats of a few hundred keep two emulated guests busy, and the times then show
# little else. For times, add NODE=target LAB_MODE=count LAB_CPUS=1, and memory for both ends.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

read -ra COUNTS <<<"${COUNTS:-6 64}"
OPTIONS=${OPTIONS:-queues=1}
NODE=${NODE:-node}
# So many of each operation are timed, when all the other attachments are there.
SAMPLE=5

# Runs on a host. repeat FIRST LAST SCRIPT: for each $n. Prints the mean microseconds.
repeat()
{
	local n started=${EPOCHREALTIME/./}

	for ((n = $1; n <= $2; n++)); do
		eval "$3"
	done
	echo $(((${EPOCHREALTIME/./} - started) / ($2 - $1 + 1)))
}

# Runs on a host. await_all STATE: prints the milliseconds that it took
await_all()
{
	local path state started=${EPOCHREALTIME/./}

	for path in /sys/class/rblk/volume*/state; do
		while read -r state <"$path" && [[ $state != "$1" ]]; do
			sleep 0.1
		done
	done
	echo $(((${EPOCHREALTIME/./} - started) / 1000))
}

# Runs on a host. use_volumes write|check STRIDE SEED: up to 32, from first to last, each a
# piece of its own, all at once. The pieces are STRIDE KiB apart. fio takes minutes to start.
use_volumes()
{
	local paths=(/sys/class/rblk/volume*) jobs=() n disk piece job

	for ((n = 0; n < ${#paths[@]}; n += (${#paths[@]} + 31) / 32)); do
		disk=/dev/rblk${paths[n]##*volume}
		printf -v piece '%-65536s%-4096s' "$3 $n" "$3 $n"
		if [[ $1 == write ]]; then
			printf %s "$piece" | dd of="$disk" bs=64k seek=$((n * $2))K iflag=fullblock \
				oflag=direct,seek_bytes conv=nocreat,notrunc status=none &
		else
			dd if="$disk" bs=64k skip=$((n * $2))K count=68K status=none \
				iflag=direct,skip_bytes,count_bytes | cmp - <(printf %s "$piece") &
		fi
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job" || return
	done
}

# Runs on a host. Their names start with "many".
remove_many_disks()
{
	rmdir /sys/kernel/config/nullb/many*
}

# export_script DEVICE SHARED: prints what makes the export e$n, for repeat
# shellcheck disable=SC2016 # for the host to expand
export_script()
{
	echo "mkdir $EXPORTS/e\$n; cd $EXPORTS/e\$n; echo $1 >device; echo $2 >shared;" \
		'echo any >allow; echo selftest$n >id; echo 1 >enable; cd /'
}

# attach_script ADDRESS EXPORT OPTIONS: prints what attaches the volume v$n, for repeat
attach_script()
{
	echo "echo $1/$2,as=v\$n,$3 >/sys/class/rblk/attach"
}

# By force, since udev may still be reading the disk
# shellcheck disable=SC2016 # for the host to expand
DETACH_SCRIPT='echo v$n force >/sys/class/rblk/detach'

# timed HOST FIRST LAST SCRIPT: like repeat, but the mean is of the last few alone
timed()
{
	(($3 - $2 < SAMPLE)) || on "$1" repeat "$2" $(($3 - SAMPLE)) "$4" >/dev/null
	on "$1" repeat $(($3 - $2 < SAMPLE ? $2 : $3 - SAMPLE + 1)) "$3" "$4"
}

# time_tool COUNT: of a few more exports and volumes, and of the status for each that is there
# shellcheck disable=SC2016 # for the hosts to expand
time_tool()
{
	local range=($(($1 + 1)) $(($1 + SAMPLE)))

	tool_status_us[$1]=$(($(on target repeat 1 1 'rblk status >/dev/null') / $1))
	tool_export_us[$1]=$(on target repeat "${range[@]}" \
		'rblk export e$n /dev/many$n --allow any --id selftest$n >/dev/null')
	tool_attach_us[$1]=$(on "$NODE" repeat "${range[@]}" \
		"rblk attach ${ADDR[target]}/e\$n,$OPTIONS >/dev/null")
	tool_detach_us[$1]=$(on "$NODE" repeat "${range[@]}" 'rblk detach e$n')
	echo "  with the tool: export ${tool_export_us[$1]}, attach ${tool_attach_us[$1]}," \
		"detach ${tool_detach_us[$1]}, status ${tool_status_us[$1]} for each attachment"
}

# measure shared|apart COUNT: adds that count's figures to the caller's arrays
# shellcheck disable=SC2016 # for the hosts to expand
measure()
{
	local count=$2 exports=$2 name='e$n' stride=0 make threads

	make=$(export_script '/dev/many$n' 0)
	[[ $1 == apart ]] || exports=1 name=e1 stride=256 make=$(export_script "$backing" 1)

	kib[count]=$(on target kernel_memory)
	threads=$(on target pgrep --count --inverse '^kworker/[0-9u]')
	export_us[count]=$(timed target 1 "$exports" "$make")
	attach_us[count]=$(timed "$NODE" 1 "$count" \
		"$(attach_script "${ADDR[target]}" "$name" "$OPTIONS")")
	kib[count]=$((($(on target kernel_memory) - kib[count]) / count))
	threads=$(($(on target pgrep --count --inverse '^kworker/[0-9u]') - threads))
	echo "$count attachments, $1: ${kib[count]} KiB each, of which the cap counts" \
		"$(($(memory_used) / count / KiB)); $threads threads in all"
	[[ $NODE == target ]] || expect_between "the threads" $threads 0 $((exports + 2))
	on "$NODE" use_volumes write $stride "$count"

	on_sh target "rmdir $EXPORTS/e* && rmmod rblk_target"
	on "$NODE" await_all reconnecting >/dev/null
	on target modprobe rblk_target
	return_us[count]=$(on target repeat 1 "$exports" "$make")
	return_us[count]=$((return_us[count] * exports + $(on "$NODE" await_all live) * 1000))
	echo "  all were back $((return_us[count] / 1000)) ms after the restart"
	return_us[count]=$((return_us[count] / count))
	attachments_are "$count"
	on "$NODE" use_volumes check $stride "$count"

	[[ $1 == shared ]] || time_tool "$count"
	detach_us[count]=$(on "$NODE" repeat 1 $SAMPLE "$DETACH_SCRIPT")
	unexport_us[count]=0
	[[ $1 == shared ]] || unexport_us[count]=$(on target repeat 1 $SAMPLE "rmdir $EXPORTS/e\$n")
	echo "  microseconds for one export ${export_us[count]}, attach ${attach_us[count]}," \
		"detach ${detach_us[count]}, unexport ${unexport_us[count]}"
	on "$NODE" remove_volumes
	wait_until 30 attachments_are 0
	on target remove_exports
}

# expect_level ARRAY SLACK: among more, each costs at most so many percent more
expect_level()
{
	local -n figures=$1
	local count fewest=${COUNTS[0]}

	for count in "${COUNTS[@]:1}"; do
		expect_between "$1 among $count" "${figures[count]}" 0 \
			$((figures[fewest] * (100 + $2) / 100))
	done
}

# many_attachments shared|apart: all on one export, or each on its own
# shellcheck disable=SC2016 # for the host to expand
many_attachments()
{
	local -a kib export_us attach_us return_us detach_us unexport_us
	local -a tool_export_us tool_attach_us tool_detach_us tool_status_us
	local count array TIMEOUT=$((120 + COUNTS[-1]))

	# A guest that counts instructions skips its idle time. So a wait for the build host's
	# disk takes any time at all by its clock, and an idle guest keeps a core busy.
	if [[ ${LAB_MODE-} == count ]]; then
		on target mount -t tmpfs tmpfs /var/lib/rblk
		defer on target umount /var/lib/rblk
		[[ $NODE == node ]] || pause_host node
	fi
	on target modprobe rblk_target
	on "$NODE" modprobe rblk
	if [[ $1 == shared ]]; then
		backing=$(scratch_disk)
	else
		on target modprobe null_blk nr_devices=0
		defer on target remove_many_disks
		on target repeat 1 $((COUNTS[-1] + SAMPLE)) "$(declare -f make_null_disk)"'
			make_null_disk many$n size=1 memory_backed=1 irqmode=0' >/dev/null
	fi
	defer on target remove_exports
	defer on "$NODE" remove_volumes
	for count in "${COUNTS[@]}"; do
		measure "$1" "$count"
	done
	expect_level kib 10
	expect_level attach_us 100
	expect_level return_us 100
	expect_level detach_us 100
	[[ $1 == apart ]] || return 0
	for array in tool_{export,attach,detach,status}_us; do
		expect_level "$array" 100
	done
	# When instructions are counted, just starting mkdir takes anything from 50 to 330 ms.
	[[ ${LAB_MODE-} != count ]] || return 0
	expect_level export_us 100
	expect_level unexport_us 100
}

# Prints the mean microseconds of an attach and a detach, which each wait for a path's worker.
time_live_path()
{
	on node repeat 1001 1005 "$(attach_script "${ADDR[target]}" data queues=1); $DETACH_SCRIPT"
}

# shellcheck disable=SC2016 # for the host to expand
dead_paths_delay_no_live_one()
{
	local volumes=160 alone beside

	need_two_cables
	export_disk data "$(null_disk)" --allow any --shared --key none
	on node modprobe rblk
	defer on node remove_volumes
	alone=$(time_live_path)

	on node repeat 1 $volumes >/dev/null \
		"$(attach_script "${ADDR2[target]}" data queues=1,depth=8,inline=0)"
	silence_cable node 1
	on node ip neighbour flush to "${ADDR2[target]}"
	on node await_all reconnecting >/dev/null
	on node repeat 1 $volumes 'for port in {7341..7343}; do
		echo "v$n add_path='"${ADDR2[target]}"':$port" >/sys/class/rblk/set; done' >/dev/null
	# Each attempt lasts a tenth of the outage.
	sleep 10
	beside=$(time_live_path)
	echo "an attach and a detach take $alone us alone, and $beside beside $((volumes * 4)) dead paths"
	expect_between "those microseconds" "$beside" 0 $((2 * alone + 200000))
}

many_mount_one_volume()
{
	local host n sum copies=()

	need_host node2
	disk=$(connect "$(scratch_disk)")
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	sum=$(on_sh node "head -c 1M /dev/urandom | tee $WORK/mnt/file | md5sum")
	unmount node "$WORK/mnt"
	on node rblk detach data

	for host in node node2; do
		for n in 1 2 3; do
			copies[n]=$(NODE=$host attach data,ro,as=copy$n)
		done
		for n in 1 2 3; do
			# One host stands for three, and so sees the same file system thrice.
			on $host mount --mkdir -o ro,nouuid "${copies[n]}" "$WORK/copy$n"
			defer unmount $host "$WORK/copy$n"
		done
	done
	for host in node node2; do
		for n in 1 2 3; do
			expect_eq "the file" "$(on_sh $host "md5sum <$WORK/copy$n/file")" "$sum"
		done
	done
	expect_failure "is attached read-only" on node rblk attach "${ADDR[target]}/data"
}

run_cases \
	"many_attachments shared" \
	"many_attachments apart" \
	dead_paths_delay_no_live_one \
	many_mount_one_volume
