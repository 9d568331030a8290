/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A RoCE card that is wired to itself, for kernel users. device.c and queues.c are its
 * driver, and run on the clock. engine.c is the card, and runs while the clock stands.
 *
 * The engine does all of a work request at the doorbell, and stamps each completion
 * with the time at which a real card would have written it. Until then no poll sees it.
 *
 * A queue's lock nests inside hw_enter(). ib_core frees the structures, but for a region.
 */
#ifndef OFFLOAD_CARD_H
#define OFFLOAD_CARD_H

#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "clock.h"

#define CARD_PORT		1
#define CARD_GSI_QPN		1
/* The rest of a key is its region's number. */
#define CARD_KEY_TAG_BITS	8

struct card_pd {
	struct ib_pd ib;
};

/* It never changes. */
struct card_ah {
	struct ib_ah ib;
	union ib_gid source, destination;
};

/* Freed by card_dereg_mr() */
struct card_mr {
	struct ib_mr ib;

	/* What the card knows of it; guarded by hw_enter() */
	bool is_valid;
	u32 key;
	int access;
	u64 iova, length;
	u32 page_size;		/* 0 if it is all memory, by bus address */

	/* Its user's, while it is not valid */
	u32 nr_pages, max_pages;
	u64 pages[];
};

struct card_wqe {
	struct ib_cqe *wr_cqe;
	enum ib_wr_opcode opcode;
	unsigned int flags;
	u32 nr_sges;
	u32 length;
	union {
		__be32 immediate;
		u32 invalidate_key;
	};
	union {
		struct ib_sge remote;
		const struct card_ah *ah;
		struct {
			u32 key;
			int access;
			u64 iova, length;
			u32 page_size;
		} region;
	};
	struct ib_sge sges[];	/* or the data, with IB_SEND_INLINE */
};

/* A send or receive queue. Its counters run freely. */
struct card_wq {
	void *ring;
	u32 size, stride, max_sges;

	spinlock_t lock;	/* guards posted */
	u32 posted;
	u32 freed;		/* guarded by its CQ's: as on mlx5, only a poll frees slots */
	u32 executed;		/* by hw_enter() */
	u64 last_due;		/* likewise */
};

struct card_qp {
	struct ib_qp ib;
	struct card_wq sq, rq;
	bool signals_all;

	/* Guarded by hw_enter() */
	enum ib_qp_state state;	/* posting reads it under a queue's lock */
	u32 peer_qpn;
	int access;
	u64 sending_until;
};

struct card_cqe {
	u64 due;
	struct card_qp *qp;
	struct card_wq *wq;
	u32 index;
	enum ib_wc_status status;
	enum ib_wc_opcode opcode;
	int flags;
	u32 length;
	union {
		__be32 immediate;
		u32 invalidated_key;
	};
};

struct card_cq {
	struct ib_cq ib;
	struct hw_interrupt interrupt;
	u32 size;

	spinlock_t lock;	/* guards the rest */
	struct card_cqe *ring;	/* in the order in which they are due */
	u32 written, polled;
	bool is_armed;
};

/* By number. What leaves these is freed only after a hw_enter(). */
extern struct xarray card_qps, card_mrs;

static inline struct card_qp *to_card_qp(struct ib_qp *qp)
{
	return container_of(qp, struct card_qp, ib);
}

static inline struct card_cq *to_card_cq(struct ib_cq *cq)
{
	return container_of(cq, struct card_cq, ib);
}

static inline struct card_mr *to_card_mr(struct ib_mr *mr)
{
	return container_of(mr, struct card_mr, ib);
}

static inline struct card_wqe *card_wqe_at(const struct card_wq *wq, u32 index)
{
	return wq->ring + (index & (wq->size - 1)) * wq->stride;
}

static inline struct card_cqe *card_cqe_at(const struct card_cq *cq, u32 index)
{
	return &cq->ring[index & (cq->size - 1)];
}

/* device.c */
int card_add(const char *netdev_name);
void card_remove(void);

/* queues.c */
int card_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int card_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
int card_poll_cq(struct ib_cq *ibcq, int most, struct ib_wc *wcs);
int card_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify);
void card_interrupt(struct hw_interrupt *interrupt);
int card_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents, unsigned int *offset);

/* engine.c, all after hw_enter() */
void engine_run(struct card_qp *qp, u64 now);
void engine_plan_interrupt(struct card_cq *cq);
void engine_forget_qp(struct card_cq *cq, const struct card_qp *qp);

#endif
