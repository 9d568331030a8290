# SPDX-License-Identifier: GPL-2.0
#
# Load the table of jobs, and then the samples, for a report that follows this file.

NR == FNR {
	if (NF && $1 !~ /^#/) {
		known[++known_count] = $1
		count_goal[$1] = $6 + 0
		offload_goal[$1] = $7 + 0
	}
	next
}

{
	key = $1 " " $2
	sample[key, ++count[key]] = $3 + 0
	measured[$1] = measured[$2] = 1
}

END {
	for (j = 1; j <= known_count; j++)
		if (known[j] in measured)
			jobs[++job_count] = known[j]
	device_count = split(devices, device)
}
