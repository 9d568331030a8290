# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Whether a run may start. This runs on a host, after tests/bench/contenders.sh, and changes
# nothing there. Each finding is a line "NEED SENTENCE". The need "run" stops the run, and
# any other only the steps that have it.

MiB=$((1024 * 1024))

# lacks_programs NEED PROGRAM...
lacks_programs()
{
	local program

	for program in "${@:2}"; do
		command -v "$program" >/dev/null || echo "$1 lacks the program $program"
	done
}

# lacks_modules NEED MODULE...
lacks_modules()
{
	local module

	for module in "${@:2}"; do
		[[ -d /sys/module/$module ]] || modprobe --dry-run --quiet "$module" ||
			echo "$1 lacks the module $module"
	done
}

# lacks_files NEED FILE...
lacks_files()
{
	local file

	for file in "${@:2}"; do
		[[ -e $file ]] || echo "$1 lacks $file"
	done
}

# The tests remove every export, volume and state file, and unload the modules.
rblk_in_use()
{
	local path state_dir=/sys/module/rblk_target/parameters/state_dir

	[[ -e $state_dir ]] && state_dir=$(<$state_dir) || state_dir=/var/lib/rblk
	for path in /sys/kernel/config/rblk/exports/*/ /sys/class/rblk/volume* \
		    /etc/rblk/{exports,volumes}/* "$state_dir"/*.state*; do
		[[ ! -e $path ]] || echo "run uses rblk: it has $path"
	done
	! modprobe --showconfig | grep -E '^options rblk.*\b(attach|state.dir)=' >/dev/null ||
		echo "run uses rblk: modprobe gives it attach= or state_dir="
}

# inspect_host FOLDER
inspect_host()
{
	((EUID == 0)) || echo "run does not give a root shell"
	[[ ! -e $1 ]] ||
		echo "run has another run. If that is over, undo it there with: $1/restore"
	rblk_in_use
	lacks_programs run rblk fio rdma ip udevadm tar gzip cmp awk mkfs.xfs mkfs.ext4
	! command -v fio >/dev/null || fio --enghelp=libaio &>/dev/null ||
		echo "run lacks fio's engine libaio"
	compgen -G '/sys/class/infiniband/*' >/dev/null || echo "run has no RDMA adapter"
}

# inspect_node FOLDER TARGET_ADDRESS
inspect_node()
{
	inspect_host "$1"
	lacks_modules run rblk
	[[ $(source_address "$2") ]] || echo "run has no route to $2"
	lacks_modules nvme nvme_rdma
	! grep -qsx rdma /sys/class/nvme/*/transport ||
		echo "nvme-tuned uses NVMe over RDMA, whose settings therefore cannot be changed"
	lacks_programs module make gcc
	lacks_files module "/lib/modules/$(uname -r)/build"
	! grep -qsE '^Y|\[(integrity|confidentiality)\]' /sys/module/module/parameters/sig_enforce \
		/sys/kernel/security/lockdown || echo "module loads only signed modules"
}

# inspect_target FOLDER ADDRESS
inspect_target()
{
	inspect_host "$1"
	lacks_modules run rblk_target null_blk dm_mod loop
	lacks_programs run dmsetup
	[[ $(ip -4 -oneline address show to "$2") ]] || echo "run does not have the IPv4 address $2"
	grep -q ' /sys/kernel/config configfs' /proc/mounts ||
		echo "run has no configfs on /sys/kernel/config"
	lacks_modules nvme nvmet_rdma
	lacks_programs peer make gcc
	lacks_files peer /usr/include/{rdma/rdma_cma.h,sodium.h,openssl/kdf.h,isa-l/crc.h} \
		/dev/infiniband/rdma_cm
}

# source_address DESTINATION
source_address()
{
	[[ ! $(ip -4 route get "$1") =~ \ src\ ([0-9.]+) ]] || echo "${BASH_REMATCH[1]}"
}

# Prints a line for each user of the disk. Only some of them claim it.
disk_users()
{
	local disk=$1 path

	lsblk --noheadings --raw --paths --output NAME,TYPE "$disk" |
		awk 'NR > 1 { print $2 == "part" ? "has the partition " $1 : "is held by " $1 }'
	lsblk --noheadings --raw --output MOUNTPOINT "$disk" | sed -n 's/^./is mounted on &/p'
	for path in /sys/block/loop*/loop/backing_file; do
		[[ ! -e $path || ! $(<"$path") -ef $disk ]] || echo "is held by ${path%/loop/*}"
	done
	find /proc/[0-9]*/fd -lname "$disk" -printf '%h\n' 2>/dev/null | sort --unique |
		sed 's|/proc/\([0-9]*\)/fd|is open in process \1|'
	nvme_refuse_if_served "$disk" 2>&1 | sed 's/^[^ ]* //'
}

# reads_as_zeroes DISK OFFSET LENGTH: a read that fails or ends early does not
reads_as_zeroes()
{
	dd if="$1" bs=4M skip="$2" count="$3" iflag=direct,skip_bytes,count_bytes status=none |
		cmp --quiet --bytes="$3" - /dev/zero
}

# Every byte that a run will write is read. The rest can take a day, so it is sampled.
# find_data DISK WINDOW
find_data()
{
	local disk=$1 window=$2 size stride offset

	size=$(blockdev --getsize64 "$disk")
	((window <= size)) || window=$size
	if ! reads_as_zeroes "$disk" 0 "$window"; then
		echo "in its first $((window / MiB)) MiB"
		return
	fi
	((window < size)) || return 0
	stride=$((((size - window) / 1024 / MiB + 1) * MiB))
	((stride >= 64 * MiB)) || stride=$((64 * MiB))
	for offset in $(seq "$window" "$stride" $((size - MiB))) $((size - MiB)); do
		reads_as_zeroes "$disk" "$offset" $MiB && continue
		echo "at $((offset / MiB)) MiB"
		return
	done
}

# inspect_disk DISK WINDOW LEAST: it must be unused, and blank. The sizes are in bytes.
inspect_disk()
{
	local disk users signatures place

	disk=$(realpath --canonicalize-missing "$1")
	if [[ ! -b $disk ]]; then
		echo "run has no disk $1"
		return
	fi
	(($(blockdev --getsize64 "$disk") >= $3)) || echo "run $1 has less than $(($3 / MiB)) MiB"
	(($(blockdev --getro "$disk") == 0)) || echo "run $1 is read-only"
	users=$(disk_users "$disk")
	[[ -z $users ]] || echo "run $1 ${users//$'\n'/$'\n'run $1 }"

	signatures=$(wipefs --noheadings --output TYPE "$disk" | sort --unique | xargs)
	if [[ $signatures ]]; then
		echo "run $1 holds data: it has the signature of $signatures"
	elif [[ -z $users ]]; then
		place=$(find_data "$disk" "$2")
		[[ -z $place ]] || echo "run $1 holds data, or cannot be read, $place"
	fi
}
