/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_INITIATOR_CONTROL_H
#define RBLK_INITIATOR_CONTROL_H

#include <linux/spinlock.h>

#include <common/convert.h>
#include <core/auth.h>
#include <rblk/fabric.h>

struct rblk_path_ends;

enum rblk_control_tag {
	RBLK_CONTROL_TAG_CALL,
	RBLK_CONTROL_TAG_PING,
	RBLK_NR_CONTROL_TAGS = RBLK_CONTROL_DEPTH,	/* the rest are spares, for pings */
};

/*
 * A control queue. It is embedded in its owner, who keeps the ends and the key, may
 * set @on_answer, and ends @fabric. @greeting is constant after rblk_greet().
 */
struct rblk_control {
	struct rblk_queue fabric;
	const struct rblk_path_ends *ends;
	const struct rblk_key *key;	/* or NULL */
	void (*on_answer)(struct rblk_control *control, const struct rblk_wire_control *answer);
	struct rblk_greeting greeting;

	spinlock_t lock;		/* guards sending, and this group */
	enum rblk_control_op awaited[RBLK_NR_CONTROL_TAGS];	/* or 0 */
	bool answered;
	bool call_is_signed;
	u8 call_signature[RBLK_PROOF_SIZE];
	bool answer_is_proved;		/* by its signature */
	struct rblk_wire_control answer;
};

/* Once it has been greeted. */
static inline bool rblk_control_has(const struct rblk_control *control, enum rblk_feature feature)
{
	return le64_to_cpu(control->greeting.answer.hello.features) & feature;
}

void rblk_control_setup(struct rblk_control *control, struct rblk_qp_group *group,
			const struct rblk_path_ends *ends, const struct rblk_key *key);
int rblk_greet(struct rblk_control *control, u64 features, unsigned long connect_deadline,
	       unsigned long deadline);
int rblk_control_attach(struct rblk_control *control, struct rblk_wire_control *entry,
			unsigned long deadline);
void rblk_control_detach(struct rblk_control *control, unsigned long deadline);
bool rblk_control_fence(struct rblk_control *control, __le64 epoch, unsigned long deadline);
int rblk_control_pr(struct rblk_control *control, struct rblk_wire_control *entry,
		    unsigned long deadline);
int rblk_control_discover(struct rblk_control *control, struct rblk_wire_control *entry,
			  unsigned long deadline);
int rblk_control_petition(struct rblk_control *control, struct rblk_wire_control *entry,
			  unsigned long deadline);
int rblk_control_ban(struct rblk_control *control, struct rblk_wire_control *entry,
		     unsigned long deadline);
bool rblk_control_ping(struct rblk_control *control, const struct rblk_wire_ping *body);

#endif
