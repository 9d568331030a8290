# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What a run does to its hosts, apart from the tests: it inspects them, makes a folder on
# each, builds there, takes a window of the disk, and restores them.

# Not under /run or /var/tmp, where many hosts run no programs
FOLDER=/var/lib/rblk-qualify

# Why a step that has this need cannot run
declare -A unmet
# The hosts that have our folder
entered=()

# inspect HOST FUNCTION [ARGUMENT...]: one of inspect.sh
inspect()
{
	local arguments=("${@:3}")

	TIMEOUT=900 on_sh "$1" "$(cat "$BENCH/contenders.sh" "$QUALIFY/inspect.sh")
		$2 ${arguments[*]@Q}"
}

# describe HOST FUNCTION [ARGUMENT...]: one of describe.sh
describe()
{
	local arguments=("${@:3}")

	on_sh "$1" "$(<"$QUALIFY/describe.sh")
		$2 ${arguments[*]@Q}" 2>&1
}

# findings HOST FUNCTION [ARGUMENT...]: prints lines "NEED SENTENCE"
findings()
{
	inspect "$@" | sed "s/ / the $1 /; s|the target \(/[^ ]*\) |the target's \1 |" ||
		echo "run the $1 could not be inspected"
}

all_findings()
{
	local host program boot_id=/proc/sys/kernel/random/boot_id
	local -A boot

	for program in jq awk tar gzip; do
		command -v $program >/dev/null || echo "run this machine lacks the program $program"
	done
	for host in target node; do
		if boot[$host]=$(TIMEOUT=60 on $host cat $boot_id); then
			findings $host inspect_$host $FOLDER "${ADDR[target]}"
		else
			echo "run the $host does not answer ssh, or asks for a password"
		fi
	done
	[[ ${boot[target]} ]] || return 0
	[[ ${boot[target]} != "${boot[node]}" ]] || echo "run the target and the node are one host"
	# shellcheck disable=SC2153 # run sets it
	findings target inspect_disk "$DISK" "$WINDOW" "$LEAST_WINDOW"
}

# Says all that is wrong or missing, fills in $unmet, and fails if the run may not start.
inspect_hosts()
{
	local found need sentence

	found=$(all_findings)
	while read -r need sentence; do
		[[ $need ]] || continue
		unmet[$need]+=${unmet[$need]:+; }$sentence
		[[ $need == run ]] || sentence+=", so some steps are left out"
		say "$sentence"
	done <<<"$found"

	# But not of a disk that is in use
	if [[ $found == *"$DISK holds data"* && $found != *"$DISK is "* ]]; then
		say "if you are sure that nothing on $DISK is wanted, this destroys it all:"
		say "    ssh ${RBLK_TARGET-target} 'wipefs --all $DISK && blkdiscard --zeroout $DISK'"
	fi
	[[ -z $found ]] || say "$MANUAL says what the hosts need"
	[[ -z ${unmet[run]-} ]]
}

# Runs on a host. unpack FOLDER ARCHIVE KEY
unpack()
{
	set -o pipefail
	cd "$1" || return
	base64 --decode <<<"$2" | tar --extract --gzip --touch --no-same-owner
	mkdir bin
	mv tests/qualify/rblk bin
	mv tests/qualify/restore .
	(umask 077 && echo "$3" >key)
	: >mark
	./restore --record
}

# enter_hosts KEY: the folder is also the lock against another run.
enter_hosts()
{
	local host archive

	archive=$(tar --directory="$TOP" --create --gzip Kbuild drivers/compat include/uapi \
			tests/{peer,modules/rare-verbs.c,bench/contenders.sh,qualify/{rblk,restore}} |
		  base64 --wrap=0) || return
	for host in target node; do
		shielded on $host mkdir --mode=700 $FOLDER || return
		if ! shielded on $host unpack $FOLDER "$archive" "$1"; then
			shielded on $host rm -rf $FOLDER
			return 1
		fi
		entered=("$host" "${entered[@]}")
	done
	# The open file tells `restore` which processes are ours.
	export RBLK_PRELUDE="$RBLK_PRELUDE; PATH=$FOLDER/bin:\$PATH; exec 19<$FOLDER/mark"
	export RBLK_WORK=$FOLDER/work RBLK_RARE_VERBS=$FOLDER/tests/modules/rare-verbs.ko
}

# restore_hosts [--step]: the node first, so that the target has nobody to wait for
restore_hosts()
{
	local host status=0

	for host in "${entered[@]}"; do
		RBLK_PRELUDE='' TIMEOUT=600 on "$host" $FOLDER/restore "$@" && continue
		echo "the $host is not as it was; once it is well, run $FOLDER/restore there"
		status=1
	done
	return $status
}

# Runs on a host. The top Kbuild knows how to build against a vendor's OFED.
make_module()
{
	printf '%s\n' 'subdir-y :=' 'obj-m := tests/modules/rare-verbs.o' >>"$1/Kbuild"
	make -C "/lib/modules/$(uname -r)/build" M="$1" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	modprobe rdma_cm
}

build_module()
{
	TIMEOUT=600 on node make_module $FOLDER
}

build_peer()
{
	TIMEOUT=600 on target make -C $FOLDER/tests/peer O=$FOLDER/bin CC=gcc CFLAGS=-O0
}

# Runs on a host. map_window DISK BYTES: nothing can write outside it, and the disk is claimed
# for as long as it lasts. Prints it, and then a view with the tests' sectors of 512 bytes.
map_window()
{
	local size window

	size=$(blockdev --getsize64 "$1")
	size=$((size < $2 ? size >> 20 << 20 : $2))
	modprobe dm_mod
	dmsetup create rblk-qualify --table "0 $((size / 512)) linear $1 0"
	# lsblk needs its name in /dev/mapper, and a host may have no udev to put it there.
	[[ -e /dev/mapper/rblk-qualify ]] || dmsetup mknodes rblk-qualify
	window=/dev/$(dmsetup info --columns --noheadings -o blkdevname rblk-qualify)
	echo "$window"
	if (($(blockdev --getss "$1") == 512)); then
		echo "$window"
	else
		modprobe loop
		losetup --find --show "$window"
	fi
}

# fill_window DEVICE: an SSD does not read what it knows to be blank
fill_window()
{
	on target blockdev --flushbufs "$1" || return
	TIMEOUT=600 on target fio --name=fill --filename="$1" --allow_file_create=0 --direct=1 \
		--ioengine=libaio --rw=write --bs=1M --iodepth=8
}
