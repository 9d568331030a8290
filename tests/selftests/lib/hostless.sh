# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# In place of lib.sh, for a test that runs on the build host. Run singly, it
# boots no guests.

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # for the tests
BUILD=$(realpath -m "${RBLK_BUILD:-$TESTS/../build}")
# shellcheck source=tests/selftests/lib/cases.sh
. "$TESTS/selftests/lib/cases.sh"
# shellcheck source=tests/selftests/lib/expect.sh
. "$TESTS/selftests/lib/expect.sh"

# There are no hosts to prepare or check, and no kernel logs to show.
hosts_prepare() { :; }
hosts_check() { :; }
hosts_unblock() { :; }
SLOWNESS=1
shopt -s nullglob

if [[ -z ${RESULTS-} ]]; then
	RESULTS=$(mktemp)
	trap 'echo "$(grep -c ^pass "$RESULTS") passed, $(grep -c ^fail "$RESULTS") failed"
	      rm "$RESULTS"' EXIT
fi
