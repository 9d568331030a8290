#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The control devices give each request its own reply, as ABI/dev-rblk says.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

INITIATOR=/dev/rblk-control
TARGET=/dev/rblk-target-control

# Runs on a host, and goes by the manual's numbers and not by the header.
# call DEVICE EXPORT FILE TEXT [MODE]: prints "ERRNO CODE REASON|TEXT"
call()
{
	perl -e 'my ($device, $export, $file, $text, $mode) = @ARGV;
		my $call = pack("a64 a32 a4096 x3844", $export, $file, $text);
		open(my $fd, $mode // "+<", $device) or die "$device: $!\n";
		my $errno = ioctl($fd, 0xdf64bd01, $call) ? 0 : $! + 0;
		printf("%d %d %s|%s", $errno, unpack("x4192 L Z256 Z3584", $call))' "$@"
}

ENOENT=2 EBADF=9 EBUSY=16 ENODEV=19 EINVAL=22

# expect_reply REGEX HOST ARGUMENT...
expect_reply()
{
	expect_match "the reply" "$(on "$2" call "${@:3}")" "^$1"
}

codes_tell_causes_apart()
{
	disk=$(connect_keyless "$(null_disk)")
	expect_reply "$EBUSY 8 export 'data' is attached read-write by node" \
		node $INITIATOR '' attach "${ADDR[target]}/data,as=rival"
	expect_match "the reply" \
		"$(on_sh node "$(declare -f call); call $INITIATOR '' detach data 9<$disk")" \
		"^$EBUSY 9 $disk is open"
	expect_reply "$EBUSY 0 node is attached" target $TARGET data enable 0

	expect_reply '0 0 \|$' node $INITIATOR '' set 'data no_path=7'
	expect_eq no_path "$(volume_file "$disk" no_path)" 7
	expect_reply '0 0 \|$' target $TARGET data lease 9
	expect_eq "the lease" "$(read_file target "$EXPORTS/data/lease")" 9
	expect_reply '0 0 \|data [0-9]+ rw$' node $INITIATOR '' discover "${ADDR[target]}"

	expect_reply "$ENOENT 0 there is no" node $INITIATOR '' errors x
	expect_reply "$EINVAL 0 only a target" node $INITIATOR data detach data
	expect_reply "$EINVAL 0 a string of the request has no end" \
		node $INITIATOR '' detach "$(printf '%4096s' data)"
	expect_reply "$EBADF 0" node $INITIATOR '' detach 'data force' '<'
	expect_reply "$ENOENT 0 there is no" target $TARGET data nonsense 1
	expect_reply "$ENODEV 0 no export" target $TARGET other lease 9
	expect_eq "the modes" "$(on node stat -c %a $INITIATOR) $(on target stat -c %a $TARGET)" \
		"600 600"
}

# What a shell has yet to read, and its lock, are nothing to the tool.
tool_and_shell_keep_their_replies()
{
	local class=/sys/class/rblk before

	export_disk data "$(null_disk)" --key none
	expect_attach_error "${ADDR[target]}/data,id=other" .
	write_file node $class/discover "${ADDR[target]}"
	before=$(on node cat $class/{errors,discover})
	expect_match "the shell's replies" "$before" $'^data: .* is a different disk.*\ndata [0-9]+ rw$'
	expect_failure . write_file target "$EXPORTS/data/lease" soon

	expect_failure "no rblk target is listening" \
		on node flock $class/discover timeout 20 rblk discover "${ADDR[target]}:1"
	expect_failure "no rblk target is listening" attach_spec "${ADDR[target]}:1/data"
	on target rblk set data lease=9
	expect_eq "the shell's replies" "$(on node cat $class/{errors,discover})" "$before"
	expect_match "the export's error" "$(read_file target "$EXPORTS/data/error")" "not 'soon'"
}

run_cases \
	codes_tell_causes_apart \
	tool_and_shell_keep_their_replies
