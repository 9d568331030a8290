#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The protocol's models, in tests/model: each property holds, and is violated
# once a mechanism is taken out.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

unset TRACE

# holds MODEL: in every state, and each of its witnesses is reached
holds()
{
	"$TESTS/model/check" "$1"
}

# finds VIOLATION MODEL SWITCH...
finds()
{
	expect_failure "violated: $1\$" "$TESTS/model/check" "${@:2}"
}

a_search_cut_short_fails()
{
	MAX_DEPTH=20 expect_failure "incomplete: .*depth" "$TESTS/model/check" tags
}

an_unreached_witness_fails()
{
	expect_failure "vacuous: entries share a message" "$TESTS/model/check" tags -DENTRIES=1
}

run_cases \
	"holds fence" \
	"finds late_write fence -DNO_FENCE" \
	"finds late_write fence -DNO_FENCE_WAIT" \
	"finds late_write fence -DNO_BAR" \
	"holds flush" \
	"finds flush_over_hole flush -DNO_INCARNATION" \
	"finds flush_over_hole flush -DNO_DRAIN" \
	"finds flush_over_hole flush -DNO_SNAPSHOT" \
	"finds flush_over_hole flush -DNO_STALE_FLUSH" \
	"finds flush_over_hole flush -DNO_FLUSH_ORDER" \
	"finds flush_over_hole flush -DNO_DIRTY_MARK" \
	"holds replay" \
	"finds stale_read replay -DNO_REPLAY" \
	"finds stale_read replay -DNO_BAR" \
	"finds undone replay -DNO_TRIM" \
	"finds undone replay -DNO_MARK" \
	"finds undone replay -DNO_FLUSH_AFTER" \
	"finds stale_read replay -DNO_RESTART" \
	"finds stale_read replay -DNO_FENCE" \
	"finds stale_read replay -DNO_SNAPSHOT" \
	"holds owner" \
	"finds ousted_resume owner -DNO_RECORD" \
	"finds ousted_write owner -DNO_REVOKE_WAIT" \
	"finds ousted_read owner -DNO_READER_WAIT" \
	"finds ousted_resume owner -DNO_RESUME_CHECK" \
	"finds ousted_resume owner -DNO_TOMBSTONE" \
	"finds unasked_loss owner -DNO_LEASE_CHECK" \
	"finds unasked_loss owner -DNO_WRITER_CHECK" \
	"finds unasked_loss owner -DNO_HOST_ID" \
	"finds unasked_loss owner -DNO_OWN_CHECK" \
	"finds unasked_loss owner -DNO_HINT -DWRITERS=3 -DREADERS=0" \
	"holds credits" \
	"finds stuck credits -DNO_NOTE" \
	"finds no_receive credits -DNO_SPARE" \
	"finds no_receive credits -DNO_NOTE_REPOST" \
	"finds no_receive credits -DNO_NOTE_RULE" \
	"holds tags" \
	"finds no_receive tags -DNO_TARGET_REPOST" \
	"finds no_receive tags -DNO_INITIATOR_REPOST" \
	"finds deadlock tags -DNO_SHORT_BATCH -DDEPTH=2" \
	a_search_cut_short_fails \
	an_unreached_witness_fails
