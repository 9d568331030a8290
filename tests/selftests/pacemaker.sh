#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# GFS2 under Debian's Pacemaker, with fence_rblk, as Documentation/admin/fencing.rst sets it
# up. The first cable is for the storage, and the second for the cluster.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/servers.sh
. "$TESTS/selftests/lib/servers.sh"

PACKAGES=(pacemaker pacemaker-cli-utils corosync dlm-controld gfs2-utils resource-agents)
TIMEOUT=180
DLM_NODES=/sys/kernel/config/dlm/cluster/comms

# Runs on a host. start_cluster PACKAGES_FOLDER ADDRESS ADDRESS
start_cluster()
{
	local name

	cp -r "$1/usr/share/pacemaker" /usr/share
	chmod 1777 /dev/shm
	ln -s "$(command -v fence_rblk)" /usr/sbin
	echo haclient:x:189: >>/etc/group
	echo hacluster:x:189:189::/:/bin/false >>/etc/passwd
	install -d -o hacluster -g haclient /var/{lib/pacemaker{,/cib,/cores,/pengine},log/pacemaker}
	cat >/etc/corosync/corosync.conf <<-END
		totem {
			version: 2
			cluster_name: lab
			token: 5000
		}
		system {
			sched_rr: no
		}
		logging {
			to_syslog: no
		}
		quorum {
			provider: corosync_votequorum
			two_node: 1
		}
		nodelist {
			node {
				name: node
				nodeid: 1
				ring0_addr: $2
			}
			node {
				name: node2
				nodeid: 2
				ring0_addr: $3
			}
		}
	END
	modprobe -a dlm gfs2
	# In place of udev
	mkdir /dev/misc
	for name in dlm-control dlm-monitor dlm_plock; do
		ln -s ../$name /dev/misc
	done
	corosync </dev/null &>/run/corosync.log
	PCMK_logfile=/run/pacemaker.log setsid pacemakerd </dev/null &>/dev/null &
}

join()
{
	lend_packages "$1" "${PACKAGES[@]}"
	on "$1" start_cluster "$("$TESTS/lab/servers" "${PACKAGES[@]}")" \
		"${ADDR2[node]}" "${ADDR2[node2]}"
}

# Runs on a host. configure_cluster TARGET
configure_cluster()
{
	cibadmin --replace --scope resources --xml-pipe <<-END
		<resources>
		  <primitive id="fence" class="stonith" type="fence_rblk">
		    <instance_attributes id="fence-options">
		      <nvpair id="fence-targets" name="targets" value="$1"/>
		      <nvpair id="fence-hosts" name="pcmk_host_list" value="node node2"/>
		      <nvpair id="fence-delay" name="pcmk_delay_base" value="node2:0s;node:5s"/>
		    </instance_attributes>
		    <meta_attributes id="fence-meta">
		      <nvpair id="fence-provides" name="provides" value="unfencing"/>
		    </meta_attributes>
		    <operations><op id="fence-monitor" name="monitor" interval="60s"/></operations>
		  </primitive>
		  <clone id="dlm-clone">
		    <primitive id="dlm" class="ocf" provider="pacemaker" type="controld"/>
		  </clone>
		</resources>
	END
}

# quietly COMMAND...: for wait_until
quietly()
{
	"$@" &>/dev/null
}

# use_volume HOST: sets disks[HOST]
use_volume()
{
	wait_until 120 on "$1" test -d $DLM_NODES/1 -a -d $DLM_NODES/2
	disks[$1]=$(NODE=$1 attach data)
}

# Runs on a host. churn FOLDER: until its I/O fails. Each number that it logs is durable.
churn()
{
	local n

	mkdir "$1"
	for ((n = 1; ; n++)); do
		yes $n | head -c 64K >"$1/$n"
		sync "$1/$n" "$1"
		echo $n >/run/durable
	done
}

has_churned()
{
	(($(on_sh node2 'cat /run/durable 2>/dev/null || echo 0') >= $1))
}

has_recovered()
{
	on node dmesg | grep -E 'gfs2: .* jid=1: Replayed [0-9]+ of'
}

standing_is()
{
	[[ $(on target rblk fence --query "$1") == "$2" ]]
}

# After a failure GFS2 would hang an orderly stop, and a lone node keeps running the agent.
power_cycle()
{
	kill_host "$1"
	boot_host "$1"
}

form_cluster()
{
	need_host node2
	need_two_cables
	export_disk data "$(scratch_disk)" --shared --fencing
	defer power_cycle node
	defer power_cycle node2
	defer on_sh node "grep -E '(notice|warning|error):' /run/pacemaker.log | tail -n 30"
	on_each join node node2
	wait_until 60 quietly on node cibadmin --query
	on node configure_cluster "${ADDR[target]}"
	use_volume node
	use_volume node2
	on node mkfs.gfs2 -O -q -p lock_dlm -t lab:data -j 2 -J 8 "${disks[node]}"
	on node mount --mkdir -t gfs2 "${disks[node]}" /mnt/data
	on node2 mount --mkdir -t gfs2 "${disks[node2]}" /mnt/data
}

# GFS2 withdraws from a disk that fails, and says so with a call trace.
reset_node2()
{
	power_cycle node2
	defer power_cycle node2
	! grep -E 'WARNING:|BUG[: ]|Oops|\[rblk' "$CASE_DIR/node2.dmesg" || fail "node2 complained"
	: >"$CASE_DIR/node2.dmesg"
}

# writer_is_cut_off CABLE...: node2 loses those, and gets the storage back after its recovery
writer_is_cut_off()
{
	local -A disks
	local cable durable

	form_cluster
	TIMEOUT=600 in_background churn on node2 churn /mnt/data/churn
	wait_until 60 has_churned 10
	for cable; do
		silence_cable node2 "$cable"
	done
	wait_until 120 has_recovered
	standing_is node2 fenced
	! on node grep "Delaying .* targeting node2" /run/pacemaker.log || fail "node won only by chance"
	on_sh node "head -c 4M /dev/urandom >/mnt/data/after && sync"

	mend silence_cable
	NODE=node2 await "${disks[node2]}" state failed 60
	expect_match "its error" "$(NODE=node2 volume_file "${disks[node2]}" error)" "has fenced"
	expect_failure "has fenced this host" on node2 fence_rblk -o off -n node -a "${ADDR[target]}"
	durable=$(read_file node2 /run/durable)
	on_sh node "yes $durable | head -c 64K | cmp - /mnt/data/churn/$durable"

	reset_node2
	join node2
	wait_until 180 standing_is node2 unfenced
	use_volume node2
	on node2 mount --mkdir -t gfs2 "${disks[node2]}" /mnt/data
	expect_eq "the survivor's file" "$(on node2 md5sum /mnt/data/after)" \
		"$(on node md5sum /mnt/data/after)"
	on node2 umount /mnt/data
	on node umount /mnt/data
	on node fsck.gfs2 -n "${disks[node]}"
}

run_cases \
	"writer_is_cut_off 1 0" \
	"writer_is_cut_off 1"
