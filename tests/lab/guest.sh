# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Start and stop the lab's QEMU processes. Each runs in its own folder under
# $LAB_DIR and names its sockets from there, since a socket's path must be short.

# shellcheck source=tests/lab/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=tests/lab/channel.sh
. "$TOP/tests/lab/channel.sh"
# shellcheck source=tests/lab/monitor.sh
. "$TOP/tests/lab/monitor.sh"

# The last part of each guest's addresses
declare -A GUEST_NUMBER=([target]=1 [node]=2 [node2]=3)

# SLUB's checks of these are a quarter of the cost of starting a program. They hold
# address spaces, path names and packets, to which rblk never has a pointer.
UNCHECKED_CACHES='vm_area_struct,vma_lock,maple_node,anon_vma*,mm_struct,names_cache,lsm_*,skbuff_*'

# qemu_start NAME ARGUMENT...
qemu_start()
{
	local dir=$LAB_DIR/$1 fd

	shift
	(
		cd "$dir" || exit
		rm -f monitor.{in,out}
		mkfifo monitor.{in,out}
		# It outlives the test that starts it, and must not hold that one's pipes open.
		for fd in "/proc/$BASHPID/fd"/*; do
			fd=${fd##*/}
			((fd <= 2)) || exec {fd}>&-
		done
		timeout --foreground -k 5 "$LAB_TIMEOUT" \
			qemu-system-x86_64 -nodefaults -no-user-config -display none "$@" \
			-chardev pipe,id=monitor,path=monitor -mon monitor,mode=control \
			</dev/null >qemu.log 2>&1 &
		echo $! >pid
	)
}

# qemu_stop NAME
qemu_stop()
{
	local pid_file=$LAB_DIR/$1/pid

	process_running "$pid_file" && kill "$(<"$pid_file")" 2>/dev/null
	while process_running "$pid_file"; do
		sleep 0.05
	done
	rm -f "$pid_file"
}

# One hub for each cable. It outlives the guests, so any of them can restart.
switch_start()
{
	local -a args=(-machine none)
	local cable guest port

	for ((cable = 0; cable < LAB_CABLES; cable++)); do
		for guest in "${!GUEST_NUMBER[@]}"; do
			port=$guest.$cable
			args+=(-netdev "stream,id=$port,server=on,addr.type=unix,addr.path=$port"
			       -netdev "hubport,id=hub.$port,hubid=$cable,netdev=$port")
		done
	done
	mkdir -p "$LAB_DIR/switch"
	qemu_start switch "${args[@]}"
	until [[ -S $LAB_DIR/switch/$port ]]; do
		guest_running switch || die "QEMU did not start: $(<"$LAB_DIR/switch/qemu.log")"
		sleep 0.05
	done
}

# The functions named add_* append to guest_start's $args.

add_cables()
{
	local n

	for ((n = 0; n < LAB_CABLES; n++)); do
		args+=(-netdev "stream,id=net$n,server=off,addr.type=unix,addr.path=../switch/$1.$n"
		       -device "virtio-net-pci,netdev=net$n,romfile=,rx_queue_size=1024,mac=52:54:00:00:0$n:0${GUEST_NUMBER[$1]}")
	done
}

# Disks keep their contents when the guest restarts. Any guest that has them has the same.
add_disks()
{
	local n options=format=raw,cache=unsafe,discard=unmap,file.locking=off

	for ((n = 0; n < LAB_DISKS; n++)); do
		truncate -s 512M "$LAB_DIR/target/disk$n.img"
		args+=(-drive "if=none,id=disk$n,file=../target/disk$n.img,$options"
		       -device "nvme,drive=disk$n,serial=lab$n")
	done
}

# For /var/lib/rblk. A real file system, so that a kill loses what was not synced.
add_state_disk()
{
	local image=$LAB_DIR/$1/state.img

	[[ -e $image ]] ||
		mkfs.ext4 -q -b 4096 -O ^metadata_csum -E lazy_itable_init=0 "$image" 16M >/dev/null
	args+=(-drive "if=virtio,file=state.img,format=raw,cache=unsafe")
}

add_channels()
{
	local n

	rm -f "$LAB_DIR/$1"/{channel,terminal}*
	args+=(-device virtio-serial-pci)
	for ((n = 0; n < CHANNELS; n++)); do
		mkfifo "$LAB_DIR/$1/channel$n".{in,out}
		args+=(-chardev "pipe,id=channel$n,path=channel$n"
		       -device "virtserialport,chardev=channel$n")
	done
	# ttyS0 takes the kernel's log, and ttyS1 is free for a shell.
	mkfifo "$LAB_DIR/$1"/terminal.{in,out}
	args+=(-chardev "file,id=console,path=console,append=on" -serial chardev:console
	       -serial pipe:terminal)
}

add_kernel()
{
	local dir=$LAB_DIR/$1
	local options="console=ttyS0 loglevel=${LAB_LOGLEVEL:-5} oops=panic panic=-1 mitigations=off"

	options+=" net.ifnames=0 cryptomgr.notests log_buf_len=4M"
	# QEMU reuses its translation of code that stays where it was.
	options+=" nokaslr norandmaps"
	# A busy build host makes a guest's timers look broken.
	options+=" no_timer_check tsc=reliable"
	# The agent starts the others, once tests/modules/stale-int3.c has made that safe.
	options+=" maxcpus=1"
	case $LAB_MODE in
	debug)	options+=" slub_debug=FZP;-,$UNCHECKED_CACHES page_poison=1" ;;
	count)	args+=(-icount "shift=0,sleep=off") ;;
	esac

	printf '%s=%q\n' NAME "$1" NUMBER "${GUEST_NUMBER[$1]}" CABLES "$LAB_CABLES" CPUS "$LAB_CPUS" \
		STAGE "$STAGE" STRICT "${STRICT-}" DRIVER "${LAB_DRIVER:-rxe}" \
		SYSTEMD "$([[ ! -e $dir/boot.img ]] || echo 1)" \
		SOFT_RDMA "${SOFT_RDMA-}" KEY "${LAB_KEY-}" \
		SECOND_TARGET "${LAB_SECOND_TARGET-}" >"$dir/lab.conf"
	{
		(cd "$STAGE/initramfs" && find . | cpio --quiet -o -H newc)
		(cd "$dir" && cpio --quiet -o -H newc <<<lab.conf)
	} >"$dir/initramfs"
	args+=(-kernel "$(kernel_root "$LAB_KERNEL")/boot/vmlinuz-$LAB_RELEASE"
	       -initrd initramfs -append "$options ${LAB_KERNEL_ARGS-}")
}

# guest_start GUEST: power it on. guest_wait waits for it to boot.
guest_start()
{
	local cpu=qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+pclmulqdq,+aes

	# QEMU's cmpxchg16b can spoil the flags. Doing without would change the counts.
	[[ $LAB_MODE == count ]] || cpu+=,-cx16
	local -a args=(
		-machine "q35,sata=off,smbus=off" -accel tcg
		-smp "${LAB_POSSIBLE_CPUS:-$LAB_CPUS}" -m "$LAB_MEMORY" -no-reboot
		-cpu "$cpu"
		-virtfs "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"
	)

	mkdir -p "$LAB_DIR/$1"
	add_kernel "$1"
	add_channels "$1"
	add_cables "$1"
	if [[ $1 == target || $1 == "${LAB_SECOND_TARGET-}" ]]; then
		add_disks
		add_state_disk "$1"
	fi
	# A guest with this disk boots under systemd; see prepare-systemd.
	[[ ! -e $LAB_DIR/$1/boot.img ]] || args+=(-drive "if=virtio,file=boot.img,format=raw,cache=unsafe")
	# Keep the log of the boot before, which may say why it ended.
	[[ ! -e $LAB_DIR/$1/console ]] || cat "$LAB_DIR/$1/console" >>"$LAB_DIR/$1/console.old"
	: >"$LAB_DIR/$1/console"
	qemu_start "$1" "${args[@]}"
}

# guest_kill GUEST: pull its plug
guest_kill()
{
	# The switch may never recover a port that closes with a packet half sent.
	# It opens the port again for the next boot.
	switch_ports "$1" false
	qemu_stop "$1"
}

guest_wait()
{
	local dir=$LAB_DIR/$1 deadline=$((SECONDS + 300))

	until grep -q '^agent: ready' "$dir/console"; do
		if ! guest_running "$1" || ((SECONDS > deadline)); then
			tail -n 30 "$dir/qemu.log" "$dir/console" >&2
			say "$1 did not boot"
			return 1
		fi
		sleep 0.2
	done
}

# guests_boot GUEST...: boot them side by side, restarting any that is running
guests_boot()
{
	local guest

	for guest; do
		guest_kill "$guest"
		guest_start "$guest"
	done
	for guest; do
		guest_wait "$guest" || return
	done
}
