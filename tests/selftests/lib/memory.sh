# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How much memory a host uses.

# Runs on a host. In KiB: all but what is free, a cache, or a process's. Slabs count by
# their objects, which SLUB's red zones would otherwise treble. They are summed here,
# since meminfo's "Slab" includes large kmallocs, which belong to none.
kernel_memory()
{
	local listed slack page

	sync
	echo 3 >/proc/sys/vm/drop_caches
	page=$(getconf PAGESIZE)
	slack=$(find /sys/kernel/slab -mindepth 1 -maxdepth 1 -type d \
			-printf '%p/reclaim_account\n%p/objects\n%p/object_size\n%p/slabs\n%p/order\n' |
		xargs cat | awk -v page="$page" '
			{ field[NR % 5] = $1 }
			NR % 5 == 0 { sum += field[4] * page * 2 ^ $1 - !field[1] * field[2] * field[3] }
			END { print int(sum / 1024) }')
	echo 1 >/proc/sys/vm/stat_refresh
	# Pages on the CPUs' own lists are free too.
	listed=$(awk '$1 == "count:" { sum += $2 } END { print sum }' /proc/zoneinfo)
	awk -v sum=$((-slack - listed * page / 1024)) '
		$1 == "MemTotal:" { sum += $2 }
		$1 ~ /^(MemFree|Buffers|Cached|AnonPages):/ { sum -= $2 }
		END { print sum }' /proc/meminfo
}

# In bytes, by the target's own account
memory_used()
{
	read_file target /sys/class/rblk_target/memory_used
}

memory_used_is()
{
	[[ $(memory_used) == "$1" ]]
}

# Runs on a host. leave_memory KIB FOLDER: fill the rest with a tmpfs
leave_memory()
{
	local available

	mount --mkdir -t tmpfs -o size=100% tmpfs "$2"
	available=$(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo)
	fallocate -l $((available - $1))K "$2/ballast"
}

memory_used_exceeds()
{
	(($(memory_used) > $1))
}

memory_used_at_most()
{
	(($(memory_used) <= $1))
}
