// SPDX-License-Identifier: GPL-2.0
/* Giving a queue its keys for signing. */
#include <linux/export.h>
#include <linux/string.h>

#include <core/signer.h>

static void rblk_mac_state_init(struct rblk_mac_state *state, const struct rblk_keying *keying,
				enum rblk_purpose purpose)
{
	__le64 derived[RBLK_KEY_SIZE / sizeof(__le64)];

	rblk_derive(keying, purpose, (u8 *)derived);
	*state = (struct rblk_mac_state) {
		.key = { { le64_to_cpu(derived[0]), le64_to_cpu(derived[1]) } },
	};
	memzero_explicit(derived, sizeof(derived));
}

/**
 * rblk_signer_start() - sign and check every message from now on
 * @signer: not yet active; its owner wipes it in the end
 * @keying: of its queue
 *
 * Context: Process or softirq context, while the queue neither sends nor receives.
 */
void rblk_signer_start(struct rblk_signer *signer, const struct rblk_keying *keying)
{
	bool is_target = keying->end == RBLK_TARGET;

	rblk_mac_state_init(is_target ? &signer->in : &signer->out, keying,
			    RBLK_PURPOSE_SIGN_TO_TARGET);
	rblk_mac_state_init(is_target ? &signer->out : &signer->in, keying,
			    RBLK_PURPOSE_SIGN_TO_INITIATOR);
	signer->active = true;
}
EXPORT_SYMBOL_GPL(rblk_signer_start);
