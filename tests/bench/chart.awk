# SPDX-License-Identifier: GPL-2.0
#
# The table of report.awk as an SVG bar chart, with a scale for each job.

function label(x, y, anchor, words) {
	printf "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y + 11, anchor, words >chart
}

function draw_job(job, y,    d, cost, most, width) {
	for (d = 1; d <= device_count; d++)
		if ((cost = median(device[d] " " job)) > most)
			most = cost
	label(10, y, "start", job)
	for (d = 1; d <= device_count; d++) {
		cost = median(device[d] " " job)
		width = 400 * cost / most
		label(234, y, "end", device[d])
		printf "<rect x=\"240\" y=\"%d\" width=\"%d\" height=\"12\" fill=\"%s\"/>\n", y, width,
		       (device[d] ~ /^rblk/ ? "#0b61a4" : "#aab2ba") >chart
		label(246 + width, y, "start", sprintf("%.1f", cost / 1000))
		y += 14
	}
}

function draw_chart(title,    j, pitch) {
	pitch = 14 * device_count + 12
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"%d\"",
	       36 + pitch * job_count >chart
	print " font-family=\"sans-serif\" font-size=\"12\">" >chart
	print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>" >chart
	label(10, 8, "start", title)
	for (j = 1; j <= job_count; j++)
		draw_job(jobs[j], 36 + pitch * (j - 1))
	print "</svg>" >chart
}
