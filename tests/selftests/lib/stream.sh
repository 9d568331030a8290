# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A sequential reader that times its data, and writers to compete with it.

# Runs on a host. Prints KiB/s and the longest wait in ms, for buffered reads.
time_stream()
{
	blockdev --flushbufs "$1"
	"${@:3}" fio --thread --name=stream --filename="$1" --readonly --rw=read --bs=256k \
		--fadvise_hint=0 --ramp_time=2 --time_based --runtime="$2" --output-format=json |
		jq -r '.jobs[0].read | "\(.bw) \(.clat_ns.max / 1e6 | ceil)"'
}

# stream_from DISK SECONDS [WRAPPER...]
stream_from()
{
	on node time_stream "$@"
}

# start_writer NAME DISK DEPTH SECONDS: at random, in the last 16 MiB of the first 128
start_writer()
{
	in_background "$1" run_fio "${NODE:-node}" "$2" --name="$1" --rw=randwrite --bs=64k \
		--offset=112M --size=16M --iodepth="$3" --time_based --runtime="$4" \
		--output-format=json
}

# writes_of NAME: waits for that writer, and prints how many it made
writes_of()
{
	outcome "$1" 90 | jq -e '.jobs[0].write.total_ios'
}
