#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hundreds of connections, one after another, and hundreds of CPUs. What the tool costs
# among many exports and volumes.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# Runs on the target. hang_up COUNT EXPORT-FOLDER: each time that the host is back
hang_up()
{
	local n state queues

	for ((n = 0; n < $1; n++)); do
		echo 1 >"$2/suspend"
		echo 1 >"$2/enable"
		until read -r state </sys/class/rblk_target/attachment0/state &&
			[[ $state == connected ]] &&
			queues=$(rdma resource show qp | grep -c 'type RC state RTS') &&
			((queues == 2)); do
			sleep 0.02
		done
	done
}

# Runs on the node. be_refused COUNT SPEC
be_refused()
{
	local n

	for ((n = 0; n < $1; n++)); do
		! echo "$2" 2>/dev/null >/sys/class/rblk/attach || return
		grep -q "does not allow this host" /sys/class/rblk/errors
	done
}

# Runs on a host. Workers come and go by themselves.
other_threads()
{
	pgrep --count --inverse '^kworker/[0-9u]'
}

# churn COUNT
churn()
{
	TIMEOUT=1500 on target hang_up "$1" "$EXPORTS/data"
	TIMEOUT=600 on node be_refused "$1" "${ADDR[target]}/closed"
	await "$disk" state live
}

reconnects_and_refusals_leave_nothing()
{
	local used memory threads

	backing=$(null_disk)
	export_lasting "$backing"
	export_disk closed "$(null_disk)" --allow 203.0.113.1
	disk=$(attach data,queues=1)
	used=$(memory_used)
	churn 10
	memory=$(on target kernel_memory)
	threads=$(on target other_threads)

	churn 500
	expect_between "the connections" "$(volume_file "$disk" path0/connects)" 400 600
	wait_until 10 memory_used_is "$used"
	expect_between "the target's KiB" "$(on target kernel_memory)" 0 $((memory + 1024))
	expect_between "the target's threads" "$(on target other_threads)" 0 "$threads"
	expect_working "$disk" "$backing"
}

# Runs on a host. Counts the free pieces of 64 KiB and more, outside the lowest 16 MiB.
large_pieces()
{
	awk '$4 != "DMA" { for (i = 9; i <= NF; i++) sum += $i } END { print sum }' /proc/buddyinfo
}

attaches_with_fragmented_memory()
{
	on target modprobe --dry-run fragment || skip "needs the module in tests/modules"
	backing=$(null_disk)
	export_disk data "$backing"
	on target modprobe fragment
	defer on target rmmod fragment
	expect_between "the large free pieces" "$(on target large_pieces)" 0 50

	TIMEOUT=300 on_sh node "for _ in {1..49}; do
		rblk attach ${ADDR[target]}/data && rblk detach data || exit; done"
	disk=$(attach data)
	verify "$disk" "$backing" --name=large --bs=1M --size=8M --iodepth=8
}

hundreds_of_possible_cpus()
{
	need_power_switch
	LAB_MODE=plain LAB_CPUS=2 LAB_POSSIBLE_CPUS=255 need_host node2
	expect_eq "the possible CPUs" "$(read_file node2 /sys/devices/system/cpu/possible)" 0-254
	backing=$(null_disk)
	export_disk data "$backing"
	NODE=node2

	disk=$(attach data)
	expect_eq "the queues by default" "$(volume_file "$disk" queues)" 2
	on node2 rblk detach data
	disk=$(attach data,queues=64)
	expect_eq "the most queues" "$(volume_file "$disk" queues)" 16
	verify "$disk" "$backing" --name=cpus --numjobs=2 --offset_increment=2M --cpus_allowed=0-1 \
		--cpus_allowed_policy=split --bsrange=4k-64k --size=1M --iodepth=8
}

# Runs on the target. describe_exports COUNT FOLDER: writes the files of the exports many1
# and so on, and makes their disks, with links in that folder.
describe_exports()
{
	local n disk

	mkdir -p /etc/rblk/exports
	for ((n = 1; n <= $1; n++)); do
		disk=/sys/kernel/config/nullb/many$n
		[[ ! -d $disk ]] || continue
		mkdir $disk
		echo 64 >$disk/size
		echo 1 >$disk/power
		ln -s /dev/many$n "$2"
		printf '[export]\ndevice = %s\nid = many%s\nallow = any\n' "$2/many$n" $n \
			>/etc/rblk/exports/many$n.conf
	done
}

# Runs on the node. describe_volumes COUNT ADDR
describe_volumes()
{
	local n

	mkdir -p /etc/rblk/volumes
	for ((n = 1; n <= $1; n++)); do
		printf '[volume]\nspec = %s/many%s,queues=1,depth=4,inline=0\n' "$2" $n \
			>/etc/rblk/volumes/many$n.conf
	done
}

# Runs on a host.
forget_many()
{
	local disk

	rm -f /etc/rblk/{exports,volumes}/{many*,one}.conf /var/lib/rblk/{many*,one}.state
	# Other tests take these folders for somebody's configuration.
	[[ ! -d /etc/rblk ]] || find /etc/rblk -mindepth 1 -maxdepth 1 -type d -empty -delete
	for disk in /sys/kernel/config/nullb/many*; do
		[[ ! -d $disk ]] || rmdir "$disk"
	done
}

# Runs on a host. count_lookups LOG ARGUMENT...: the tool's system calls that name a file
count_lookups()
{
	strace --follow-forks --seccomp-bpf --trace=%file --summary-only --summary-columns=calls \
		--output="$1" rblk "${@:2}" >/dev/null || return
	awk '$2 == "total" { print $1 }' "$1"
}

# measure GROWTH HOST ARGUMENT...: adds to that command's counts. GROWTH is how many
# lookups each other export or volume may add, or "linear" for any steady number.
measure()
{
	counts[$*]+=" $(on "$2" count_lookups "$WORK/calls" "${@:3}")"
}

# measure_among COUNT
measure_among()
{
	local spec=${ADDR[target]}/one,queues=1,depth=4,inline=0 form

	# The records of an earlier round would cost a few lookups each.
	on_sh target 'rm -f /run/rblk/origins/export-many*'
	on_sh node 'rm -f /run/rblk/origins/volume-many*'
	on target describe_exports "$1" "$WORK"
	on node describe_volumes "$1" "${ADDR[target]}"
	measure linear target apply
	measure linear node apply
	for form in --json --prometheus ''; do
		measure linear target status ${form:+"$form"}
	done
	measure linear node status
	measure linear node apply --prune

	measure 0 target export one "$backing" --allow any --id one
	measure 0 node attach "$spec"
	measure 0 target status one
	measure 0 node status one
	measure 0 node detach one
	measure 0 node attach "$spec" --persist
	measure 0 node set one no_path=5
	measure 0 target evict one "${ADDR[node]}"
	measure 0 node detach one --force --forget
	measure 0 target unexport one

	# What the units and udev run
	measure 0 target set many1 lease=none
	measure 0 target shield --export many1
	measure 0 target apply --export many1
	measure 0 node apply --volume many1
	measure 0 target shield /dev/many2

	# Any other file may have been edited to name the same disk.
	measure 2 target export one "$WORK/link" --allow any --id one --persist
	measure 2 target status one
	measure 0 target unexport one --forget

	on node rblk shutdown volumes
	measure linear target shutdown exports
}

one_costs_the_same_among_many()
{
	local -A counts
	local step=8 count command growth few more most

	defer on target forget_many
	defer on node forget_many
	backing=$(null_disk)
	defer on target remove_exports
	defer on node remove_volumes
	on target ln -s "$backing" "$WORK/link"
	# The first round also loads the modules, and makes folders in /run.
	measure_among 2
	counts=()

	for count in 2 $((2 + step)) $((2 + 2 * step)); do
		measure_among $count
	done
	for command in "${!counts[@]}"; do
		echo "$command:${counts[$command]}"
	done | sort
	for command in "${!counts[@]}"; do
		growth=${command%% *}
		read -r few more most <<<"${counts[$command]}"
		expect_between "the lookups of ${command#* }" "$few" 10 10000
		if [[ $growth == linear ]]; then
			expect_between "the further lookups of ${command#* }" $((most - more)) \
				$step $((more - few))
		else
			expect_between "the most lookups of ${command#* }" "$most" \
				10 $((few + 2 * step * growth))
		fi
	done
}

# Runs on the target. make_by_hand NAME FILE=TEXT...
make_by_hand()
{
	local folder=/sys/kernel/config/rblk/exports/$1 setting

	modprobe rblk_target
	mkdir "$folder"
	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$folder/${setting%%=*}"
	done
}

# What is about the others is still found, though they are not all read.
neighbours_are_found()
{
	local whole upper n

	whole=$(null_disk)
	on target addpart "$whole" 1 2048 16384
	on target addpart "$whole" 2 32768 16384
	upper=$(dm_disk upper "0 16384 linear ${whole}p1 0")
	defer on target remove_exports
	on target make_by_hand first "device=$upper" allow=any disk_group=shelf enable=1
	export_disk second "${whole}p2" --id second
	expect_eq "the group" "$(read_file target "$EXPORTS/second/disk_group")" shelf
	expect_match "the shield" "$(on target rblk shield "${whole}p2")" RBLK_EXPORT=second

	write_file target "$EXPORTS/second/suspend" 1
	expect_eq "the diskless" "$(read_file target "$EXPORTS/../diskless")" second
	defer on target rm -f /var/lib/rblk/second.state
	on target rblk unexport first
	on target test -e /var/lib/rblk/second.state

	defer on target forget_many
	on target mkdir -p /etc/rblk/exports
	for n in 1 2; do
		write_file target /etc/rblk/exports/many$n.conf \
			"$(printf '%s\n' '[export]' "device = $whole" 'allow = any')"
	done
	expect_match "the status" "$(on target rblk status many2)" "many1 has the same device"
}

run_cases \
	neighbours_are_found \
	one_costs_the_same_among_many \
	reconnects_and_refusals_leave_nothing \
	attaches_with_fragmented_memory \
	hundreds_of_possible_cpus
