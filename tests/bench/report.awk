# SPDX-License-Identifier: GPL-2.0
#
# usage: awk -v mode=MODE -v devices="DEVICE..." -v disk=DISK -v chart=FILE -v common_goal=[RATIO] \
#	-f samples.awk -f median.awk -f chart.awk -f report.awk jobs SAMPLES
#
# Print the median of each job on each device, and hold rblk against the best peer.
# The jobs' own goals are for the plain method. Any variant has one goal for all.

# The lowest cost of any peer, or 0
function best_peer(job,    d, cost, best) {
	for (d = 1; d <= device_count; d++) {
		cost = median(device[d] " " job)
		if (device[d] !~ /^(rblk|local|crypt)/ && (!best || cost < best))
			best = cost
	}
	return best
}

function verdict(job,    ratio, goal) {
	ratio = best_peer(job) / median("rblk " job)
	printf "  %8.2fx", ratio
	if (mode != "count")
		return
	goal = common_goal ? common_goal : count_goal[job]
	judged++
	met += ratio >= goal
	printf "  %4.2fx  %s", goal, (ratio >= goal ? "met" : "MISSED")
}

END {
	compare = ("rblk" in measured) && best_peer(jobs[1])
	# A count includes idle time, and with the array there is little else.
	unit = mode == "count" && disk != "array" ? "Thousands of instructions" : "Microseconds"

	printf "\n%s per I/O (median; fewer is better)\n\n%-18s", unit, "job"
	for (d = 1; d <= device_count; d++)
		printf "  %10s", device[d]
	print !compare ? "" : "  best/rblk" (mode == "count" ? "   goal" : "")

	for (j = 1; j <= job_count; j++) {
		printf "%-18s", jobs[j]
		for (d = 1; d <= device_count; d++)
			printf (mode == "hosts" ? "  %10.3f" : "  %10.1f"), median(device[d] " " jobs[j]) / 1000
		if (compare)
			verdict(jobs[j])
		print ""
	}
	if (judged)
		printf "\n%d of %d goals met\n", met, judged
	draw_chart(unit " per I/O; shorter is better")
}
