/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queue pairs, all on one adapter and served by one thread. Whatever no test
 * expects ends the program, with a message.
 */
#ifndef RBLK_PEER_QUEUE_H
#define RBLK_PEER_QUEUE_H

#include <rdma/rdma_cma.h>
#include <stdbool.h>

#include <uapi/rblk_wire.h>

#include "protection.h"

#define QUEUE_DEPTH	RBLK_CONTROL_DEPTH
#define MAX_PAYLOAD	RBLK_CONTROL_PAYLOAD
#define MAX_IO		RBLK_MIN_MAX_IO
#define MAX_SENDS	64

/* Well short of the 10 s after which a target ends any handshake. */
#define PATIENCE_MS	6000

enum queue_state {
	QUEUE_NEW,
	QUEUE_RESOLVED,
	QUEUE_ROUTED,
	QUEUE_REQUESTED,	/* by the other end */
	QUEUE_CONNECTED,
	QUEUE_REJECTED,
	QUEUE_ENDED,
};

struct receive {
	__u8 bytes[2 * MAX_PAYLOAD];
	size_t length;
	__u32 invalidated_rkey;	/* 0 if none */
};

/* Freed by the program's exit, since completions may name one that is closed. */
struct queue {
	struct queue *next;
	struct rdma_cm_id *id;		/* NULL once closed */
	enum queue_state state;
	long changed_ms;		/* when it took that state */
	enum ibv_wc_status error;	/* the first, other than a flush */
	union {
		struct rblk_wire_connect request;
		struct rblk_wire_accept accept;
		struct rblk_wire_reject reject;
	} theirs;
	void *service;			/* given to queue_listen() */
	void *owner;			/* the caller's */
	struct protection protection;
	struct {
		bool are_counted;
		unsigned int held, owed;
	} credits;
	unsigned int sending;
	unsigned int nr_received, nr_taken;
	struct ibv_mr *region;
	struct receive receives[QUEUE_DEPTH];
};

/* Every send is waited for, so all queues can share these. There is room to overdo it. */
struct buffers {
	__u8 message[4 * MAX_IO];
	__u8 data[2 * MAX_IO];
};

extern struct buffers buffers;
extern struct queue *queues;	/* newest first */

long now_ms(void);

/* Waits for events, and notes them in their queues. Returns false once it is too late. */
bool queues_wait(long deadline_ms);

/* Makes a queue that is ready to connect. The source may be NULL. */
struct queue *queue_create(const char *source, const char *host);
/* Waits for the answer, which sets the state. */
void queue_connect(struct queue *queue, const struct rblk_wire_connect *request, int max_reads);

/* Requests appear in the list, as QUEUE_REQUESTED. */
void queue_listen(const char *host, int port, void *service);
void queue_accept(struct queue *queue, const struct rblk_wire_accept *accept);

void queue_close(struct queue *queue);

/* Sends buffers.message that many times at once. A key of 0 invalidates nothing. */
void queue_send(struct queue *queue, size_t length, __u32 invalidate, unsigned int count);
/* It has two messages of that length. Sends the second, and at once the first. */
void queue_send_swapped(struct queue *queue, size_t length);
/* Returns false if nothing has arrived. Reposts the receive. */
bool queue_take(struct queue *queue, struct receive *receive);

/* An RDMA READ or WRITE of buffers.data. Returns whether it succeeded. */
bool queue_transfer(struct queue *queue, enum ibv_wr_opcode opcode, __u32 key, __u64 address,
		    size_t length);
/* Opens buffers.data to the other end, until the caller frees the window. */
struct ibv_mw *queue_expose(struct queue *queue, size_t length, unsigned int access);

#endif
