# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What the benchmarks share, on the build host.

BENCH=$(dirname "${BASH_SOURCE[0]}")

# A contender is one of contenders.sh, or else one of these with its settings.
declare -A TUNED=(
	[nvme-tuned]="nvme NVME_INLINE=16384 NVME_REGISTER=N"
	[nvme-quick]="nvme NVME_TIMERS=,keep_alive_tmo=1,reconnect_delay=1"
	[crypt-tuned]="crypt NVME_INLINE=16384 NVME_REGISTER=N
		       CRYPT_OPTIONS='3 sector_size:4096 no_read_workqueue no_write_workqueue'"
	[rnbd-tuned]="rnbd RNBD_INVALIDATE=N"
	[rblk-checksum]="rblk RBLK_OPTIONS=checksum"
	[rblk-encrypt]="rblk RBLK_ENCRYPT=yes"
	[rblk-fail]="rblk RBLK_OPTIONS=cache_loss=fail"
	[rblk-keyed]="rblk RBLK_OPTIONS=inline=0"
	[rblk-no-key]="rblk RBLK_KEY=none"
	[rblk-two-paths]="rblk"
	[rblk-first]="first"
)

# contend HOST CONTENDER ACTION [ARGUMENT...]
contend()
{
	local name settings tuned=${TUNED[$2]:-$2} arguments=("${@:4}")

	read -r name settings <<<"${tuned//$'\n'/ }"
	on_sh "$1" "set -e; shopt -s inherit_errexit; $(<"$BENCH/contenders.sh")
		RNBD=${RNBD-} NFS=${NFS-} NFS_ON_DISK=${NFS_ON_DISK-} FIRST=${FIRST-}
		RBLK_OPTIONS=${RBLK_OPTIONS-} NVME_QUEUE_SIZE=${NVME_QUEUE_SIZE-} $settings
		${name}_$3 ${arguments[*]@Q}"
}

# tabulate REPORT SAMPLES [AWK_OPTION...]
tabulate()
{
	awk "${@:3}" -f "$BENCH/samples.awk" -f "$BENCH/median.awk" -f "$BENCH/chart.awk" \
		-f "$BENCH/$1" "$BENCH/jobs" "$2"
}

# need_known KIND "ALL..." NAME...
need_known()
{
	local name

	for name in "${@:3}"; do
		[[ " $2 " == *" $name "* ]] || die "no $1 '$name'; there are: $2"
	done
}
