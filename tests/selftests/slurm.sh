#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The prolog and the epilog, under Debian's Slurm, as Documentation/admin/pools.rst sets it up.
# The target is the controller.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"
# shellcheck source=tests/selftests/lib/servers.sh
. "$TESTS/selftests/lib/servers.sh"

# Runs on a host. configure_slurm SOURCE TARGET_ADDRESS NODE_ADDRESS
configure_slurm()
{
	local scripts=/usr/local/lib/rblk/slurm daemon

	install -D -t $scripts "$1"/userspace/dist/slurm/*
	sed -i "s|@SBINDIR@/rblk|$(command -v rblk)|" $scripts/*
	echo "$2/fast" >/etc/rblk/slurm-pool
	printf '%s\n' "$2 target" "$3 node" >>/etc/hosts
	echo "Name=scratch Count=2T Flags=CountOnly" >/etc/slurm/gres.conf
	# The other needs systemd.
	echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
	cat >/etc/slurm/slurm.conf <<-END
		ClusterName=lab
		SlurmctldHost=target
		ProctrackType=proctrack/pgid
		SelectType=select/cons_tres
		SelectTypeParameters=CR_Core
		ReturnToService=2
		SlurmdTimeout=20
		MessageTimeout=30
		StateSaveLocation=/run/slurmctld
		SlurmdSpoolDir=/run/slurmd
		SlurmctldLogFile=/run/slurm.log
		SlurmdLogFile=/run/slurm.log
		SlurmdParameters=config_overrides
		AuthInfo=cred_expire=10
		SchedulerParameters=sched_interval=2,bf_interval=2,batch_sched_delay=0
		Prolog=$scripts/prolog
		TaskProlog=$scripts/task-prolog
		Epilog=$scripts/epilog
		PrologFlags=Alloc
		PrivateData=nodes
		GresTypes=scratch
		NodeName=node CPUs=4 Gres=scratch:2T
		PartitionName=all Nodes=node Default=YES
		NodeName=target CPUs=1 Gres=scratch:2T
		PartitionName=side Nodes=target
		PartitionName=both Nodes=node,target
	END
	for daemon in slurm{ctld,d,stepd}; do
		ln -s "$daemon-wlm" "/usr/sbin/$daemon"
	done
	mkdir -p /run/{munge,slurmctld,slurmd}
	printf %064d 0 | install -m 400 /dev/stdin /etc/munge/munge.key
	munged --force
	install -d -m 777 /run/jobs
}

# start_slurm HOST DAEMON
start_slurm()
{
	lend_packages "$1" slurmctld slurmd slurm-client munge
	on "$1" configure_slurm "$TESTS/.." "${ADDR[target]}" "${ADDR[node]}"
	defer on "$1" tail -n 30 /run/slurm.log
	on "$1" "$2"
}

node_is()
{
	[[ $(on target sinfo --partition=all --noheader --format=%T) == "$1" ]]
}

with_slurm()
{
	defer reboot_host target
	defer reboot_host node
	serve_pool
	start_slurm target slurmctld
	start_slurm node slurmd
	wait_until 60 node_is idle
}

# submit SCRIPT [OPTION...]: as nobody; prints the job's number
submit()
{
	on target setpriv --reuid=65534 --regid=65534 --clear-groups env -C /run/jobs -u TMPDIR \
		sbatch --parsable --output=%j --wrap="$1" "${@:2}"
}

# job_has JOB REGEX
job_has()
{
	[[ $(on target scontrol show job "$1") =~ $2 ]]
}

# job_said JOB TEXT
job_said()
{
	on node grep -qsxF "$2" "/run/jobs/$1"
}

# shellcheck disable=SC2016 # the job expands it
LINGER='ls -A $TMPDIR; echo secret >$TMPDIR/file && echo ready && sleep 600'

expect_all_gone()
{
	wait_until 60 node_is idle
	expect_nothing_left
	expect_eq "the folders" "$(count_paths node '/run/rblk/jobs/*')" 0
}

# shellcheck disable=SC2016 # the jobs expand them
scratch_goes_with_its_job()
{
	local job

	with_slurm
	job=$(submit 'touch $TMPDIR/a && echo $(stat -c "%U %a" $TMPDIR) $(lsblk -no SIZE \
		$(findmnt -no SOURCE $TMPDIR))' --gres=scratch:64M)
	wait_until 90 job_has "$job" JobState=COMPLETED
	expect_eq "the output" "$(read_file node "/run/jobs/$job")" "nobody 700 64M"
	expect_all_gone

	job=$(submit 'echo "in $TMPDIR"; ls /run/rblk/jobs')
	wait_until 90 job_has "$job" JobState=COMPLETED
	expect_match "the output" "$(read_file node "/run/jobs/$job")" "^in (/tmp)?.$job.$job$"

	# One of its processes escapes Slurm.
	job=$(submit "(cd \$TMPDIR; setsid sleep 600 &); $LINGER" --gres=scratch:64M)
	wait_until 90 job_said "$job" ready
	on target scancel "$job"
	expect_all_gone
}

a_full_pool_drains_no_node()
{
	local array first second

	with_slurm
	first=$(submit true --gres=scratch:1T)
	wait_until 90 job_has "$first" "JobState=CANCELLED.*AdminComment=.*more than the pool"

	# The second task has the array's own id.
	array=$(submit "$LINGER" --gres=scratch:300M --array=1-2%1 --output=%A_%a)
	first=${array}_1 second=${array}_2
	wait_until 90 job_said "$first" ready
	on target scontrol update jobid="$array" arraytaskthrottle=2
	wait_until 90 job_has "$second" "JobState=PENDING.*AdminComment=.*yet to promise"
	job_has "$first" 'JobState=RUNNING.*Restarts=0' || fail "the first task was disturbed"
	node_is mixed || fail "the node is $(on target sinfo --noheader --format='%T: %E')"
	on target scancel "$first"
	wait_until 180 job_said "$second" ready
	expect_eq "what it found" "$(read_file node "/run/jobs/$second")" ready
	on target scancel "$second"
	expect_all_gone
}

# Each node's prolog requeues it, and the later one finds it pending.
a_job_on_two_nodes_waits_for_the_pool()
{
	local job

	with_slurm
	on target slurmd
	stop_monitor
	job=$(submit 'srun printenv TMPDIR' -p both --nodes=2 --gres=scratch:64M)
	wait_until 180 job_has "$job" 'Restarts=2|JobState=CANCELLED'
	job_has "$job" Restarts=2 || fail "it was cancelled"
	start_monitor
	wait_until 180 job_has "$job" JobState=COMPLETED
	expect_all_gone
}

# The pool has room for only one of them.
a_crashed_node_gives_its_space_back()
{
	local job

	with_slurm
	job=$(submit "$LINGER" --gres=scratch:300M)
	wait_until 90 job_said "$job" ready
	kill_host node
	wait_until 90 node_is 'down*'
	boot_host node
	defer reboot_host node
	start_slurm node slurmd
	wait_until 240 job_said "$job" ready
	expect_eq "what it found" "$(read_file node "/run/jobs/$job")" ready
	on target scancel "$job"
	expect_all_gone
}

skip_next_prolog()
{
	on node sed -i '2a rm /run/skip && exit 0' /usr/local/lib/rblk/slurm/prolog
	on node touch /run/skip
}

# Slurm does so only in a race, so here the prolog skips itself: once, and then always.
a_job_without_its_prolog_is_requeued()
{
	local job

	with_slurm
	skip_next_prolog
	job=$(submit "$LINGER" --gres=scratch:64M --export=ALL,SQUEUE_STATES=pending)
	wait_until 180 job_said "$job" ready
	expect_eq "what it found" "$(read_file node "/run/jobs/$job")" ready
	job_has "$job" Restarts=1 || fail "it was not requeued once"
	on target scancel "$job"
	expect_all_gone

	on node touch /run/skip
	job=$(submit true)
	wait_until 90 job_has "$job" 'JobState=COMPLETED.*Restarts=0'

	on node sed -i '2a exit 0' /usr/local/lib/rblk/slurm/prolog
	job=$(submit true --gres=scratch:64M)
	wait_until 300 job_has "$job" 'Priority=0.*JobState=PENDING.*Restarts=6'

	on node sed -i 3d /usr/local/lib/rblk/slurm/prolog
	on target scontrol release "$job"
	wait_until 180 job_has "$job" JobState=COMPLETED
}

# Slurm gives the prolog a component's id, and the tasks the leader's.
a_heterogeneous_job_finds_its_scratch()
{
	local job

	with_slurm
	on target slurmd
	job=$(submit 'srun --het-group=1 printenv TMPDIR' -p side : --gres=scratch:64M)
	wait_until 90 job_has "$job+0" JobState=COMPLETED
	expect_eq "the output" "$(read_file target "/run/jobs/$job")" "/run/rblk/jobs/$((job + 1))"
	expect_all_gone

	job=$(submit 'srun --het-group=1 true' --gres=scratch:64M : -p side)
	wait_until 90 job_has "$job+0" 'JobState=COMPLETED.*Restarts=0'
	expect_all_gone

	skip_next_prolog
	job=$(submit 'srun --het-group=1 printenv TMPDIR' -p side : --gres=scratch:64M)
	wait_until 180 job_has "$job+0" JobState=COMPLETED
	expect_eq "the output" "$(read_file target "/run/jobs/$job")" "/run/rblk/jobs/$((job + 1))"
	job_has "$job+0" Restarts=1 || fail "it was not requeued once"
	expect_all_gone
}

run_cases \
	scratch_goes_with_its_job \
	a_full_pool_drains_no_node \
	a_job_on_two_nodes_waits_for_the_pool \
	a_crashed_node_gives_its_space_back \
	a_job_without_its_prolog_is_requeued \
	a_heterogeneous_job_finds_its_scratch
