/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_CONN_H
#define RBLK_CONN_H

#include <linux/jiffies.h>

#include <common/convert.h>
#include <common/frame.h>
#include <rblk/fabric.h>

#include "control.h"
#include "heartbeat.h"
#include "rekey.h"

struct rblk_fence;
struct rblk_io_queue;
struct rblk_path;
struct rblk_volume;

#define RBLK_DETACH_PATIENCE	(2 * HZ)

/* How far its handshake has come. Only handshake.c advances it, and it never goes back. */
enum rblk_conn_stage {
	RBLK_CONN_CONNECTING,
	RBLK_CONN_GREETED,
	RBLK_CONN_ATTACHED,		/* the target has said yes, and its answer is sound */
};

/*
 * One connection of a path, whose worker builds it, tears it down and frees it. Others
 * reach it through the path, under the volume's lock. It ends when its QP group fails,
 * for whatever reason. It may then live on as a reserve, and belongs to whoever has
 * taken that from the volume.
 */
struct rblk_conn {
	struct rblk_qp_group group;
	struct rblk_volume *volume;
	struct rblk_path *path;
	struct rblk_keys keys;		/* its volume's, as it became its path's */
	struct rblk_control control;
	struct rblk_heartbeat heartbeat;
	struct rblk_fence *fence;	/* set aside, since a teardown cannot fail */
	struct rblk_conn *reserve;	/* dead, and to make way for its I/O queues */
	struct rblk_stash stash;	/* for those */
	bool closed;			/* it has let go of the adapter */
	enum rblk_conn_stage stage;
	__le64 resumed;			/* the instance that its ATTACH named */
	struct rblk_wire_attached attached;	/* constant from RBLK_CONN_ATTACHED */
	struct rblk_limits limits;	/* likewise */
	u64 sectors;			/* as of the latest heartbeat */
	enum rblk_health health;	/* likewise */
	u64 idle_queues;		/* likewise */
	unsigned int nr_queues;
	struct rblk_io_queue *queues[RBLK_MAX_QUEUES];
};

static inline bool rblk_conn_attached(const struct rblk_conn *conn)
{
	return READ_ONCE(conn->stage) == RBLK_CONN_ATTACHED;
}

/* Once it has been greeted. */
static inline bool rblk_conn_has(const struct rblk_conn *conn, enum rblk_feature feature)
{
	return rblk_control_has(&conn->control, feature);
}

/* Once it has attached. */
static inline enum rblk_protection rblk_conn_protection(const struct rblk_conn *conn)
{
	const struct rblk_greeting *greeting = &conn->control.greeting;

	return rblk_protection_of(conn->control.key, le64_to_cpu(greeting->request.hello.features &
								 greeting->answer.hello.features));
}

/* For a control request of one that is attached. Its heartbeat gives up sooner. */
static inline unsigned long rblk_conn_call_deadline(const struct rblk_conn *conn)
{
	return jiffies + 2 * msecs_to_jiffies(le32_to_cpu(conn->attached.silence_ms));
}

struct rblk_conn *rblk_conn_alloc(struct rblk_path *path);
void rblk_conn_take_keys(struct rblk_conn *conn);
int rblk_conn_connect_io(struct rblk_conn *conn, unsigned long deadline);
int rblk_conn_fail_revoked(struct rblk_conn *conn, const struct rblk_wire_held *held);
int rblk_conn_fail_shrunk(struct rblk_conn *conn, u64 sectors, u64 before);
void rblk_conn_take_leave(struct rblk_conn *conn);
void rblk_conn_drain(struct rblk_conn *conn, struct list_head *requests);
void rblk_conn_end_control(struct rblk_conn *conn);
void rblk_conn_renew_mrs(struct rblk_conn *conn);
void rblk_conn_drop_queue(struct rblk_conn *conn, struct rblk_stash *stash);
void rblk_conn_close(struct rblk_conn *conn);
void rblk_conn_free(struct rblk_conn *conn);

#endif
