# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Counting on the simulated card and disk of tests/offload, for `run offload`.

METER=/sys/kernel/debug/offload

# Runs on the guest. fit_card MODULE [PARAMETER...]: in place of Soft-RoCE
fit_card()
{
	rdma link delete rxe0
	insmod "$@"
	mount -t debugfs debugfs /sys/kernel/debug
}

# Runs on the guest. run_metered FOLDER "SKIP BYTES" FIO_OPTION...: prints the counts
run_metered()
{
	echo "$2" >"$1/meter"
	fio "${@:3}" >/dev/null
	echo "$(<"$1/meter")"
}

# print_profile CONTENDER JOB INSTRUCTIONS: shares those out as the samples fell
print_profile()
{
	printf '\n%s %s: instructions per I/O\n' "$1" "$2"
	on target cat $METER/profile | awk -v total="$3" '
		{
			all += $1
			samples["all of " ($3 ? $3 : $2 == "user-space" ? "fio" : "the kernel proper")] += $1
			if ($2 != "user-space")
				samples[$2 " " $3] += $1
		}
		END {
			for (name in samples)
				printf "%8d  %s\n", total * samples[name] / all, name
		}' | sort -rn
}

# count_offloaded CONTENDER JOB FILE: prints a row, with the meter's counts for each I/O
count_offloaded()
{
	local pattern size depth batch bytes ios skip counts row

	read -r _ pattern size depth batch _ < <(grep "^$2[[:space:]]" "$BENCH/jobs")
	bytes=$(numfmt --from=iec "${size^^}")
	# Many times the depth, since requests move in waves; fewer if they are long to copy.
	ios=$((depth * 32 + (32 << 20) / (bytes + (32 << 10))))
	((bytes < 1 << 20)) || ios=$((ios + 32))
	[[ ${WRITE_CACHE-} != yes ]] || ios=$(((256 << 20) / bytes))
	# The first use of any code or buffer takes page faults, and pools have to grow.
	skip=$((ios / 4))
	counts=$(TIMEOUT=600 on target run_metered $METER "$((skip * bytes)) $((ios * bytes))" \
		--name="$2" --filename="$3" --allow_file_create=0 --ioengine=io_uring --direct=1 \
		--norandommap --gtod_reduce=1 --thread --eta=never --disk_util=0 \
		--rw="$pattern" --bs="$size" --iodepth="$depth" --iodepth_batch_submit="$batch" \
		--iodepth_batch_complete_max="$depth" --io_size=$(((skip + ios + 2 * depth) * bytes)))
	row=$(awk -v ios=$ios '{
		printf "%d", $1 / ios
		for (i = 2; i <= NF; i++)
			printf " %.2f", $i / ios
	}' <<<"$counts")
	echo "$1 $2 $row"
	[[ ${PROFILE-} != yes ]] || print_profile "$1" "$2" "${row%% *}" >>"$BUILD/bench-profile.txt"
}
