# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Pools on the target, and the monitor that serves them. Source lib/tool.sh too.

POOL_FILES=/etc/rblk/pools
MONITOR_LOG=/run/monitor.log
# shellcheck disable=SC2034 # for the tests
AT=${ADDR[target]}

# Runs on a host. Volume groups of these names are the tests' own.
remove_pools()
{
	local group

	rm -rf /etc/rblk/pools
	for group in $(vgs --noheadings -o vg_name | grep -E '^ *(rblk[.]|selftest)'); do
		vgremove --quiet --force --force --yes "$group"
	done
}

# Runs on a host. dmeventd would outlive the case.
prepare_lvm()
{
	modprobe dm_thin_pool
	echo 'activation/monitoring=0' >/etc/lvm/lvmlocal.conf
}

own_the_pools()
{
	((DEDICATED)) || skip "would change the target's LVM"
	on target prepare_lvm
	defer on target remove_pools
	defer on target remove_exports
	defer on node remove_volumes
}

# Runs on a host. launch_monitor LOG [FOLDER]: which comes first in its PATH
launch_monitor()
{
	# shellcheck disable=SC2016,SC2094 # the inner shell expands it
	PATH=${2:+$2:}$PATH setsid --fork sh -c 'echo $$ >"$0.pid"; exec rblk monitor' "$1" \
		>>"$1" 2>&1
}

# Runs on a host. Its workers end by themselves.
end_monitor()
{
	local pid

	[[ -e $1.pid ]] || return 0
	pid=$(<"$1.pid")
	kill "$pid"
	while pgrep --session "$pid" --runstates D,R,S >/dev/null; do
		sleep 0.1
	done
	tail -n 20 "$1"
	rm "$1" "$1.pid"
}

# shellcheck disable=SC2120 # optional
start_monitor()
{
	on target launch_monitor $MONITOR_LOG "$@"
	defer on target end_monitor $MONITOR_LOG
}

stop_monitor()
{
	on target end_monitor $MONITOR_LOG
}

# add_pool [OPTION...]: "fast", by default for any host. Sets backing.
# shellcheck disable=SC2120 # optional
add_pool()
{
	[[ " $* " == *" --allow "* ]] || set -- "$@" --allow any
	own_the_pools
	backing=$(scratch_disk)
	on target rblk pool add fast "$backing" "$@"
}

# shellcheck disable=SC2120 # optional
serve_pool()
{
	add_pool "$@"
	start_monitor
}

# Prints the names of the target's thin volumes, as LVM has them.
thin_volumes()
{
	on target lvs --noheadings -o lv_name --select segtype=thin | xargs
}

thin_volumes_are()
{
	local names

	names=$(thin_volumes)
	[[ $names == "$1" ]]
}

expect_nothing_left()
{
	thin_volumes_are "" || fail "LVM still has $(thin_volumes)"
	expect_eq "the exports and state files" \
		"$(count_paths target "$EXPORTS/*/ /var/lib/rblk/*.state*")" 0
	expect_eq "the volumes and records" \
		"$(count_paths node '/sys/class/rblk/volume* /var/lib/rblk/*.scratch')" 0
}

# scratch FOLDER [OPTION...]: by default of 32 MiB
scratch()
{
	[[ " $* " == *" --size "* ]] || set -- "$@" --size 32M
	defer unmount node "$1"
	on node rblk scratch "$AT/fast" "$@"
}

# mount_new_volume NAME SIZE ext4|xfs: on $WORK/mnt. Sets disk.
mount_new_volume()
{
	on node rblk create "$AT/$1" --pool fast --size "$2"
	disk=$(attach "$1")
	on node "mkfs.$3" -q "$disk"
	mount_disk node "$disk"
}

# The lab's /etc does not last. Nothing is brought up.
crash_pools_host()
{
	local text

	text=$(read_file target $POOL_FILES/fast.conf)
	kill_host target
	boot_host target
	own_the_pools
	on target mkdir -p $POOL_FILES
	write_file target $POOL_FILES/fast.conf "$text"
}
