#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The fabric layer keeps the rules that hardware enforces and Soft-RoCE does not,
# and survives what an adapter may refuse. A broken rule is a kernel warning.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# vsync makes one call of 256 buffers. Other jobs' may lie in one huge page.
SCATTERED=(--name=scattered --ioengine=vsync --rw=write --bs=4k --iodepth=256
	   --iodepth_batch_submit=256)

# Full queues of small requests and of the largest, odd ends, and long lists
SHAPES=(
	--name=small --bsrange=512-32k --size=1M --iodepth=64 --iodepth_batch_submit=16
	--name=unaligned --stonewall --offset=4M --iomem_align=2044 --bssplit=36k:128k
		--rw=write --size=1M --iodepth=16
	--name=large --stonewall --offset=8M --bs=1M --size=3M --iodepth=3
	"${SCATTERED[@]}" --stonewall --offset=16M --size=2M
)

# data_as ADAPTER
data_as()
{
	local host

	strict_mode "$1"
	backing=$(scratch_disk)
	disk=$(connect "$backing")
	verify "$disk" "$backing" "${SHAPES[@]}"
	# So far every second list was merged, which need not have included a long one.
	for host in node target; do
		inject $host merge 1
	done
	verify "$disk" "$backing" "${SCATTERED[@]}" --offset=24M --size=1M
	expect_one_connection "$disk"
	for host in node target; do
		expect_between "the entries merged on $host" "$(strict_count $host joined)" 32 9999
	done
}

# scattered_mib ADAPTER READS SGES: the target fetches it with so many READs, of
# up to so many SGEs
scattered_mib()
{
	strict_mode "$1" merge=0
	backing=$(null_disk)
	disk=$(connect "$backing")
	verify "$disk" "$backing" "${SCATTERED[@]}" --size=1M
	expect_between "the node's entries" "$(strict_count node longest_list)" 128 256
	expect_eq "READs" "$(strict_count target reads)" "$2"
	expect_eq "the most SGEs in one" "$(strict_count target widest_read)" "$3"
}

# queues_fit ADAPTER WRS: the target has so many work requests for each of 32
# transfers, beside 32 messages and the drain. The node has none, and its full depth.
queues_fit()
{
	strict_mode "$1"
	disk=$(connect "$(null_disk)" depth=256)
	expect_eq "the depth" "$(volume_file "$disk" depth)" 256
	expect_eq "the node's slots" "$(strict_count node longest_send_queue)" $((33 + 256))
	expect_eq "the target's slots" "$(strict_count target longest_send_queue)" $((33 + 32 * $2))
}

rejection_keeps_its_reason()
{
	strict_mode cx5
	expect_attach_error "${ADDR[target]}/data" "Connection refused"
}

# strike HOST FAULT INTERVAL TIMES: and wait until it has
strike()
{
	inject "$1" "$2" "$3,$4"
	wait_until 30 strict_count_is "$1" "$2" "$4"
}

# Once nothing is attached, nothing is mapped.
detach_cleanly()
{
	on node rblk detach data
	wait_until 10 strict_count_is node mappings 0
	wait_until 10 strict_count_is target mappings 0
}

mapping_is_retried()
{
	strict_mode cx5
	backing=$(null_disk)
	disk=$(connect "$backing")
	start_verified_load "$disk"
	strike node fail_map 2 20
	strike target fail_map 2 20
	strike target fail_alloc 2 20
	expect_load_unharmed "$disk"

	# With nothing else under way, no completion comes to prompt another try.
	inject node fail_map 1,10
	inject target fail_map 1,10
	expect_working "$disk" "$backing"
	expect_eq "the node's failures" "$(strict_count node fail_map)" 30
	expect_eq "the target's failures" "$(strict_count target fail_map)" 30
	expect_one_connection "$disk"
	detach_cleanly
}

posting_failure_reconnects()
{
	local host fault connects=1

	strict_mode x722
	disk=$(connect "$(null_disk)")
	start_verified_load "$disk"
	for host in node target; do
		for fault in fail_post_send fail_post_recv; do
			strike $host $fault 30 1
			await "$disk" path0/connects $((++connects))
		done
	done
	expect_load_unharmed "$disk"
	detach_cleanly
}

# fail_each_step HOST FAULT STRIDE: attach again and again, with the fault that
# much later each time, until an attach is over before it comes
fail_each_step()
{
	local step struck=0 spec=${ADDR[target]}/data,queues=1,depth=1

	strict_mode cx3
	backing=$(null_disk)
	export_disk data "$backing" --key none
	on node modprobe rblk
	for ((step = 1; ; step += $3)); do
		inject "$1" "$2" $step,1
		# Forced, since the partition scan may not have closed the disk yet.
		on_sh node "! echo $spec >/sys/class/rblk/attach ||
			    echo data force >/sys/class/rblk/detach"
		strict_count_is "$1" "$2" $((++struck)) || break
	done
	inject "$1" "$2" 0
	# Two queues have a buffer for each of 16 messages.
	expect_between "the steps of an attach" $step 32 1000
	expect_no_volumes
	expect_working "$(attach data --key none)" "$backing"
	detach_cleanly
}

# Requests are torn down while they are mapped, and go out again on a new device.
outlives_its_adapters()
{
	local host connects=1

	strict_mode cxgb4
	disk=$(connect "$(null_disk)")
	start_verified_load "$disk"
	for host in node target; do
		remove_adapter $host
		mend remove_adapter
		await "$disk" path0/connects $((++connects))
		expect_progress "$disk"
	done
	expect_load_unharmed "$disk"
	detach_cleanly
}

vectors_stay_near_the_adapter()
{
	local host n

	strict_mode cx5 numa=1
	export_disk data "$(null_disk)"
	for n in 1 2 3; do
		attach "data,ro,as=copy$n"
	done
	for host in node target; do
		expect_eq "the mask of $host's vectors" "$(strict_count $host vectors_used)" \
			$(((1 << $(on $host nproc)) - 1))
	done
}

# Of the verbs' flags, 2 is remote write and 4 is remote read.
only_queues_with_mrs_grant_access()
{
	need_roce
	strict_mode cx5
	backing=$(null_disk)
	export_disk data "$backing"
	on node rblk discover "${ADDR[target]}"
	expect_eq "what a control queue grants" "$(strict_count node remote_access)" 0
	expect_working "$(attach data)" "$backing"
	detach_cleanly
	expect_eq "what the node grants" "$(strict_count node remote_access)" $((2 | 4))
	expect_eq "what the target grants" "$(strict_count target remote_access)" 0
}

run_cases \
	"data_as cx3" \
	"data_as cx5" \
	"data_as x722" \
	"data_as cxgb4" \
	"data_as tiny" \
	"scattered_mib cx3 2 16" \
	"scattered_mib tiny 32 1" \
	"queues_fit cxgb4 3" \
	"queues_fit x722 11" \
	rejection_keeps_its_reason \
	only_queues_with_mrs_grant_access \
	mapping_is_retried \
	posting_failure_reconnects \
	"fail_each_step node fail_alloc 1" \
	"fail_each_step target fail_alloc 1" \
	"fail_each_step node fail_map 7" \
	outlives_its_adapters \
	vectors_stay_near_the_adapter
