#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For dracut: have the udev in the initramfs leave exported disks alone too.
# The exports' files only name their keys, which stay outside.

check()
{
	compgen -G "${dracutsysrootdir-}/etc/rblk/exports/*.conf" >/dev/null
}

depends()
{
	echo udev-rules
}

install()
{
	inst_multiple -o '/etc/rblk/exports/*.conf'
	inst_binary @SBINDIR@/rblk
	inst_simple @RULESDIR@/63-rblk-shield.rules /etc/udev/rules.d/63-rblk-shield.rules
}
