# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Two hosts that write one disk. The second is the target itself unless $SURVIVOR names
# another, which spares most cases the boot of a third guest.

# share_disk DEVICE [EXPORT_OPTION...]: sets backing, disk on the node, and theirs
# shellcheck disable=SC2034 # for the tests
share_disk()
{
	backing=$1
	export_lasting "$backing" --shared "${@:2}"
	disk=$(attach data)
	theirs=$(NODE=${SURVIVOR:-target} attach data,as=theirs)
	# A newcomer's writes wait for the other's next heartbeat, which a case may cut off.
	on "${SURVIVOR:-target}" dd if=/dev/zero "of=$theirs" bs=4k count=1 oflag=direct status=none
}

# Runs on a host. put_letter DISK LETTER: fill the first 4 KiB with it
put_letter()
{
	printf '%4096s' '' | tr ' ' "$2" |
		dd of="$1" bs=4k count=1 iflag=fullblock oflag=direct conv=notrunc,nocreat status=none
}

# expect_letter LETTER: on $backing
expect_letter()
{
	expect_eq "the block" \
		"$(on target dd if="$backing" bs=4k count=1 iflag=direct status=none | tr -s XYZ)" "$1"
}

# stall_letter HOST DISK LETTER: starts a job of that name, whose write stays in a stall_disk
stall_letter()
{
	stall_next write
	in_background "$3" on "$1" put_letter "$2" "$3"
	wait_until 10 stalled_are 1
}
