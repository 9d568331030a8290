# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# An sshd in each guest, which lets the node's root in.

# shellcheck source=tests/selftests/lib/servers.sh
. "$TESTS/selftests/lib/servers.sh"

SSH=$WORK/ssh
SSH_COMMAND="ssh -F none -i $SSH/id -o BatchMode=yes -o LogLevel=error"
SSH_COMMAND+=" -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=$SSH/known"

# The settings with which a script on the node then takes the guests for real hosts
# shellcheck disable=SC2034 # for the tests
BY_SSH=(RBLK_SSH="$SSH_COMMAND" RBLK_BUILD="$WORK/build" RBLK_TARGET="root@${ADDR[target]}"
	RBLK_NODE="root@${ADDR[node]}" RBLK_TARGET_ADDR="${ADDR[target]}")

# Runs on a host. start_sshd FOLDER PUBLIC_KEY
start_sshd()
{
	mkdir -p "$1" /run/sshd
	echo "$2" >"$1/authorized"
	ssh-keygen -q -t ed25519 -N '' -f "$1/host"
	id sshd &>/dev/null || useradd --system sshd
	usermod --password '*' root
	# With root's own home, every command would run the build host's .bashrc first.
	"$(command -v sshd)" -f /dev/null -h "$1/host" -E "$1/log" -o "PidFile=$1/pid" \
		-o "AuthorizedKeysFile=$1/authorized" -o StrictModes=no -o "SetEnv=PATH=$PATH HOME=$1"
}

with_ssh()
{
	local host key

	for host in node target; do
		lend_packages $host openssh-server openssh-client
	done
	key=$(on_sh node "mkdir $SSH && ssh-keygen -q -t ed25519 -N '' -f $SSH/id && cat $SSH/id.pub")
	for host in node target; do
		on $host start_sshd "$SSH" "$key"
		defer on_sh $host "kill \$(<$SSH/pid)"
	done
}
