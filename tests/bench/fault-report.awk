# SPDX-License-Identifier: GPL-2.0
#
# usage: awk -v devices="DEVICE..." -v jobs="JOB..." -f median.awk -f fault-report.awk SAMPLES
#
# Print the stalls of each device, and judge rblk's worst against its goals.

{
	key = $1 " " $2
	sample[key, ++count[key]] = $3 + 0
	if ($3 > worst[key])
		worst[key] = $3 + 0
}

END {
	title["nvme"] = "NVMe"
	title["nvme-quick"] = "NVMe, 1 s timers"
	title["rblk"] = "rblk"
	title["failover"] = "one of two cables goes silent"
	title["return"] = "the only cable returns"
	title["reload"] = "the target is reloaded"
	goal["failover"] = goal["return"] = 1.5
	goal["reload"] = 1
	device_count = split(devices, device)
	job_count = split(jobs, job)
	judge = devices ~ /rblk/

	printf "\nLongest stall in seconds: median (worst)\n\n%-29s", "fault"
	for (d = 1; d <= device_count; d++)
		printf "  %16s", title[device[d]]
	print judge ? "  goal" : ""

	for (j = 1; j <= job_count; j++) {
		printf "%-29s", title[job[j]]
		for (d = 1; d <= device_count; d++) {
			key = device[d] " " job[j]
			printf "  %16s", sprintf("%.2f (%.2f)", median(key), worst[key])
		}
		if (judge) {
			good = worst["rblk " job[j]] <= goal[job[j]]
			met += good
			printf "  %4.1f  %s", goal[job[j]], good ? "met" : "MISSED"
		}
		print ""
	}
	if (judge)
		printf "\n%d of %d goals met\n", met, job_count
}
