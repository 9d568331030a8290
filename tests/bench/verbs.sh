# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The counts that carry over from Soft-RoCE to an adapter, for `run verbs`.

# Runs on the guest.
start_counting()
{
	local event

	modprobe verb-counter
	mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
	for event in kmalloc kmem_cache_alloc; do
		echo hist:keys=call_site.sym >"/sys/kernel/tracing/events/kmem/$event/trigger"
	done
}

# Runs on the guest. Prints the module's counts, the slab allocations that the
# contenders make themselves or through ib_core, and the context switches.
read_counts()
{
	{
		tr , ' ' </sys/module/verb_counter/parameters/node
		tr , ' ' </sys/module/verb_counter/parameters/target
		awk '/\[(rblk|nvme|rnbd|rtrs|ib_core)| sgl?_/ { sum += $NF } END { print sum + 0 }' \
			/sys/kernel/tracing/events/kmem/{kmalloc,kmem_cache_alloc}/hist
		awk '$1 == "ctxt" { print $2 }' /proc/stat
	} | xargs
}

# count_verbs CONTENDER JOB FIO_OPTION...: prints a row
count_verbs()
{
	local before ios

	before=$(on target read_counts)
	ios=$(TIMEOUT=600 on target fio "${@:3}" | jq '[.jobs[] | .read.total_ios + .write.total_ios] | add')
	awk -v row="$1 $2" -v ios="$ios" -v before="$before" '{
		split(before, old)
		for (i = 1; i <= NF; i++)
			each[i] = sprintf("%.2f", ($i - old[i]) / ios)
		for (i = 1; i <= 5; i++)
			row = row " " each[i] "+" each[i + 5]
		print row, each[11], each[12]
	}' <<<"$(on target read_counts)"
}

report_verbs()
{
	printf '\nFor each I/O, node+target\n\n'
	column --table --table-columns \
		DEVICE,JOB,WORK-REQUESTS,DOORBELLS,RECV-POSTS,COMPLETIONS,REGISTRATIONS,ALLOCATIONS,SWITCHES
}
