# SPDX-License-Identifier: GPL-2.0
#
# usage: awk -v devices="DEVICE..." -v chart=FILE \
#	-f samples.awk -f median.awk -f chart.awk -f offload-report.awk jobs SAMPLES
#
# Print what each job costs on each device, then what that adds to the local disk's cost,
# and hold what rblk adds against what tuned NVMe does.

function added(name, job) {
	return median(name " " job) - median("local " job)
}

function print_heading(title,    d) {
	printf "\n%s\n\n%-18s", title, "job"
	for (d = 1; d <= device_count; d++)
		printf "  %10s", device[d]
}

function print_costs(    j, d) {
	print_heading("Thousands of the CPU's instructions per I/O (median; fewer is better)")
	for (j = 1; j <= job_count; j++) {
		printf "\n%-18s", jobs[j]
		for (d = 1; d <= device_count; d++)
			printf "  %10.1f", median(device[d] " " jobs[j]) / 1000
	}
	print ""
}

# A goal of 1 is met only below it.
function verdict(job,    ratio, goal, is_met) {
	goal = offload_goal[job]
	ratio = added(judged, job) / added("nvme-tuned", job)
	is_met = goal < 1 ? ratio <= goal : ratio < 1
	met += is_met
	printf "  %10.2f  %4.2f  %s", ratio, goal, (is_met ? "met" : "MISSED")
}

function print_added(    j, d) {
	print_heading("Of those, added to the local disk's" \
		      (judged ? "; the ratio is " judged "'s to nvme-tuned's" : ""))
	if (judged)
		printf "  %10s  goal", "ratio"
	for (j = 1; j <= job_count; j++) {
		printf "\n%-18s", jobs[j]
		for (d = 1; d <= device_count; d++)
			printf "  %10.1f", added(device[d], jobs[j]) / 1000
		if (judged)
			verdict(jobs[j])
	}
	print ""
	if (judged)
		printf "\n%d of %d goals met\n", met, job_count
}

END {
	for (d = 1; d <= device_count; d++)
		if (device[d] ~ /^rblk/ && judged != "rblk" && ("nvme-tuned" in measured))
			judged = device[d]

	print_costs()
	if ("local" in measured)
		print_added()
	draw_chart("Thousands of the CPU's instructions per I/O; shorter is better")
}
