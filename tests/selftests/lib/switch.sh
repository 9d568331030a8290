# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Watch or change the packets of the first cable, in the lab's switch.

need_switch()
{
	[[ ${LAB_DIR-} ]] || skip "needs the lab's switch"
}

# add_filter NAME GUEST TYPE JSON_PROPERTIES: on that guest's port, until `mend NAME`
add_filter()
{
	qemu_command switch object-add \
		"\"qom-type\": \"$3\", \"id\": \"$1\", \"netdev\": \"$2.0\", $4"
	mend_by "$1" qemu_command switch object-del "\"id\": \"$1\""
}

# capture FILE: the node's packets, both ways, until `mend capture`
capture()
{
	need_switch
	add_filter capture node filter-dump "\"file\": \"$1\""
}

# add_pipe NAME: the switch writes to $CASE_DIR/NAME.out, and reads NAME.in
add_pipe()
{
	mkfifo "$CASE_DIR/$1".{in,out}
	qemu_command switch chardev-add "\"id\": \"$1\",
		\"backend\": { \"type\": \"pipe\", \"data\": { \"device\": \"$CASE_DIR/$1\" } }"
	mend_by meddle remove_pipe "$1"
}

remove_pipe()
{
	qemu_command switch chardev-remove "\"id\": \"$1\""
	rm "$CASE_DIR/$1".{in,out}
}

run_meddler()
{
	"$STAGE/bin/rblk-peer" meddler "$1" <"$CASE_DIR/taken.out" >"$CASE_DIR/returned.in"
}

# meddle GUEST sector|data: change one packet that it sends, as tests/peer/meddler.c says
meddle()
{
	need_switch
	need_roce
	add_pipe taken
	add_pipe returned
	in_background meddler run_meddler "$2"
	add_filter meddle "$1" filter-redirector \
		'"queue": "tx", "outdev": "taken", "indev": "returned"'
}

# The meddler ends when the switch closes its pipe.
expect_meddled()
{
	mend meddle
	expect_eq "what the meddler says" "$(outcome meddler)" struck
}
