#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's simulated card really moves data. The target attaches its own export.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$TESTS/bench/lib.sh"

ADDRESS=203.0.113.1
NODE=target

# Runs on a host. add_card MODULE ADDRESS
add_card()
{
	ip link add offload0 up type dummy
	ip address add "$2/24" dev offload0
	insmod "$1" netdev=offload0
}

with_card()
{
	local module

	[[ ${LAB_DIR-} && $LAB_KERNEL != sid ]] || skip "needs the lab, with Linux 6.1 or 6.12"
	module=$("$TESTS/offload/build" "$LAB_KERNEL")
	defer on_sh target "rmmod offload && ip link delete offload0"
	on target add_card "$module" $ADDRESS
	backing=$(null_disk)
}

carries_rblk()
{
	with_card
	export_disk data "$backing"
	disk=$(attach_spec $ADDRESS/data)
	verify "$disk" "$backing" "${FIO_MIXED[@]}"
}

# It uses the global rkey, and its target registers memory for long reads.
carries_tuned_nvme()
{
	with_card
	contend target nvme-tuned export "$backing" $ADDRESS
	defer contend target nvme-tuned unexport
	disk=$(contend target nvme-tuned connect $ADDRESS)
	defer contend target nvme-tuned disconnect
	verify "$disk" "$backing" "${FIO_MIXED[@]}"
}

run_cases \
	carries_rblk \
	carries_tuned_nvme
