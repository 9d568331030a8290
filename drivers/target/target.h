/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lock order: an export's config_lock, the ports' lock, rdma_cm's handler
 * mutex, rblkt_lock, a queue's lock, its scheduler's, its ended_lock. rblkt_lock
 * is never held while waiting for a disk or a peer.
 */
#ifndef RBLK_TARGET_H
#define RBLK_TARGET_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/configfs.h>
#include <linux/ioprio.h>
#include <linux/llist.h>
#include <linux/uuid.h>

#include <common/acl.h>
#include <common/wire.h>
#include <compat/compat.h>
#include <core/auth.h>
#include <core/uevent.h>
#include <rblk/fabric.h>

#include "sched.h"
#include <common/check.h>
#include "state-file.h"

#define RBLKT_PATH_SIZE		256
#define RBLKT_MAX_LISTEN	8
#define RBLKT_HANDSHAKE_MS	10000
#define RBLKT_HEALTH_SECONDS	30
#define RBLKT_IO_WQ_FLAGS	(WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_PERCPU)

struct rblkt_conn;
struct rblkt_port;
struct rblkt_queue;

/* What each grant demands, and last the export's key: a reference, or NULL. */
struct rblkt_keys {
	struct rblk_key *of[RBLK_MAX_GRANTS + 1];
};

/* What memory is wanted for. Each may take the target to so many eighths of its cap. */
enum rblkt_need {
	RBLKT_FOR_SPEED		= 6,
	RBLKT_FOR_NEWCOMER	= 7,
	RBLKT_FOR_RESUMING	= 8,
};

struct rblkt_listen {
	unsigned int count;
	struct sockaddr_storage addresses[RBLKT_MAX_LISTEN];
};

struct rblkt_settings {
	char path[RBLKT_PATH_SIZE];
	char id[RBLK_ID_SIZE];		/* empty for a random one */
	char disk_id[RBLK_ID_SIZE];	/* the disk's own, or empty */
	char disk_group[RBLK_NAME_SIZE]; /* empty for the name of the whole disk */
	struct rblk_acl allow;
	struct rblkt_listen listen;
	unsigned int lease;		/* seconds, or RBLK_NO_LEASE */
	bool read_only;
	bool shared;
	bool priority;
	bool power_safe;		/* cache=none */
};

struct rblkt_flushes {
	spinlock_t lock;		/* guards the rest */
	u64 latest;			/* the number of the last to begin */
	struct list_head running;	/* in that order */
	struct list_head ended;		/* and not yet judged */
};

/* An export goes round these in order. A start that fails or is killed skips ahead. */
enum rblkt_export_state {
	RBLKT_STOPPED,
	RBLKT_STARTING,
	RBLKT_RUNNING,
	RBLKT_STOPPING,
};

/*
 * Freed with its configfs item. Unless it is stopped it holds a reference to
 * that item and to the module, and only its grants and lease can change.
 */
struct rblkt_export {
	struct config_group group;
	struct mutex config_lock;	/* serialises settings, start and stop */
	struct rblkt_port *ports[RBLKT_MAX_LISTEN];
	struct rblk_claim disk;
	u64 diskseq;			/* tells its medium from a later one */
	u64 sectors;			/* as last seen */
	atomic_t disk_gone;		/* for good, until the next start */
	struct rblk_state_disk seal;	/* for the state file, as of the start or the stop */
	struct rblkt_sched *sched;
	char id[RBLK_ID_SIZE];
	bool has_state_file;
	__le64 instance;		/* new at every start */
	atomic64_t incarnation;		/* new if the cache may have been lost */
	enum rblk_health health;	/* as user space last told it */
	time64_t health_lapses;
	struct rblkt_flushes flushes;
	struct delayed_work record_work;
	struct delayed_work lapse_work;
	struct work_struct start_work;
	struct work_struct close_work;
	wait_queue_head_t changed;	/* an attachment went, a record ended, or @state changed */

	/* These wait for its disk, which so holds up no other if it hangs. */
	struct workqueue_struct *submit_wq;
	struct workqueue_struct *drain_wq;

	/* Under rblkt_lock. */
	struct rblkt_settings settings;
	struct rblkt_keys keys;
	enum rblkt_export_state state;
	bool suspending;		/* is how it is stopping */
	struct list_head entry;
	struct list_head attachments;
	unsigned int nr_attachments;
	uuid_t *outdated;		/* hosts under whom the disk was written */
	unsigned int nr_outdated;
	u64 version;			/* of the attachments */
	u64 version_tried;
	u64 version_recorded;
	int end_err;			/* of the start or the stop that left it stopped */
	struct rblk_reason end_error;
	struct rblk_reason error;
};

enum rblkt_stop_mode {
	RBLKT_STOP_IF_UNUSED,
	RBLKT_STOP_FORCE,	/* evicts the hosts */
	RBLKT_STOP_SUSPEND,	/* lets them resume, and is refused if they could not */
	RBLKT_STOP_REMOVE,	/* likewise, but is never refused */
};

/* What the exports make of a peer that has yet to name one. */
enum rblkt_welcome {
	RBLKT_NOT_LISTENING,
	RBLKT_STRANGER,		/* none of them allows it */
	RBLKT_EXPECTED,
};

/*
 * A host's hold on an export, across its connections. It is under rblkt_lock,
 * stays for as long as it has a connection, and is freed with @dev.
 */
struct rblkt_attachment {
	struct device dev;
	struct list_head entry;
	struct rblkt_export *export;
	int index;
	char host[RBLK_NAME_SIZE];
	uuid_t host_id;			/* null if the host gave none */
	uuid_t uuid;
	bool read_only;

	u64 version;			/* the export's first to include it */
	bool key_known;			/* the state file does not have it */
	struct rblk_key *key;
	size_t set_aside;		/* bytes, charged for its return */
	bool established;		/* a connection has connected all its queues */
	bool leaving;
	struct list_head revoked_entry;	/* with a reference, for a while */
	unsigned long revoked_at;
	unsigned long heard;		/* in jiffies; needs no lock */
	unsigned long contested_since;	/* rivals have kept asking from then */
	unsigned long contested_until;	/* and the next is due by then */
	atomic64_t checksum_errors;
	unsigned int nr_conns;
	unsigned int nr_connected;
	struct rblkt_flow flows[RBLKT_NR_RANKS];

	spinlock_t lock;		/* also held to change this group, for sysfs */
	struct list_head conns;
	struct sockaddr_storage last_peer;
	unsigned int queues;
};

/*
 * One connection from a host. It ends when its QP group fails, for whatever
 * reason. Then end_work lets go of the adapter, and drain_work waits for the
 * disk and frees it.
 */
struct rblkt_conn {
	struct rblk_qp_group group;
	struct sockaddr_storage local;
	struct sockaddr_storage peer;
	enum rblkt_welcome welcome;
	__le64 id;
	u8 proof[RBLK_PROOF_SIZE];
	struct work_struct end_work;
	struct work_struct drain_work;

	/* Only its completion handler sends on it, so it needs no lock. */
	struct rblk_queue control;
	bool greeted;
	u64 features;
	u64 trial_version;		/* of the state file, before it replaces anyone */
	unsigned int nr_refusals;
	struct rblk_greeting greeting;
	struct rblk_key *key;		/* that it has proved; constant once it has an attachment */

	struct delayed_work watchdog;
	unsigned int silence_ms;
	atomic_t silent_ticks;

	/* Set under rblkt_lock, until the QP group fails. */
	struct list_head entry;
	struct list_head attachment_entry;
	struct rblkt_attachment *attachment;
	size_t control_charge;		/* bytes, against the target's cap */
	size_t queues_charge;
	bool admitted;			/* so the terms are final */
	struct rblkt_params params;
	unsigned int nr_queues;
	struct rblkt_queue *queues[RBLK_MAX_QUEUES];
};

/* An ATTACH that would make an attachment. */
struct rblkt_newcomer {
	uuid_t host_id;
	__le32 abandoned;
	bool read_only;
	bool takes_over;
};

/* The chunks of one queue, under that queue's lock. */
struct rblkt_pool {
	struct list_head free;
	unsigned int nr_free;
	unsigned int nr_borrowed;
	unsigned int fewest_free;	/* since the last trim */
	int node;
};

/* Holds a registered command's data. After a read it outlives the command. */
struct rblkt_buffer {
	struct list_head entry;
	struct rblkt_command *filling;	/* the write whose data is on its way */
	struct rblk_rw rw;
	struct bio_vec vecs[RBLK_MAX_CHUNKS];
};

/* One for each tag. It belongs to whichever list or bio it is on. */
struct rblkt_command {
	struct rblkt_queue *queue;
	struct list_head entry;
	struct llist_node submission;
	bool busy;
	bool then_flush;
	struct rblk_wire_command wire;
	enum rblk_status status;
	u64 since_ns;			/* its arrival, then when it was ready for the disk */
	u64 queued_time_ns;
	u64 disk_time_ns;
	u64 flush_number;		/* its own, then the last that it waits for */

	/* If it has come before the scheduler, whose lock then guards these. */
	u32 cost;			/* else 0 */
	enum rblkt_rank rank;
	bool throttled;
	bool at_disk;

	/* Where the data is: in one of these at most. */
	struct rblk_recv *recv;
	struct rblk_send_buf *send_buf;
	struct rblkt_buffer *buffer;

	struct bio_vec vec;
	struct bio bio;
};

/* An I/O queue. Freed by its connection's drain_work. */
struct rblkt_queue {
	struct rblk_queue fabric;
	const struct rblkt_params *params;
	struct rblkt_flow *flows;	/* its attachment's */

	struct mutex lock;		/* guards the fabric, and this group */
	bool lent;			/* so ended_lock guards them instead */
	u64 now_ns;			/* when the lock was taken */
	unsigned int nr_busy;		/* commands */
	struct list_head awaiting_send_buf;
	struct list_head awaiting_buffer;
	struct list_head awaiting_reply;
	struct list_head free_buffers;
	struct rblkt_buffer *buffers;
	struct rblkt_pool pool;
	struct delayed_work trim_work;

	/* Apart from the rest, because submit_bio() can sleep for long. */
	struct llist_head to_submit;
	struct work_struct submit_work;
	unsigned long nr_submitted;	/* only submit_work changes it */

	spinlock_t ended_lock;		/* guards this group */
	struct list_head given_turn;
	struct list_head ended;
	unsigned long nr_ended;
	unsigned long nr_ended_at_ping;
	bool stopping;
	struct work_struct reply_work;
	wait_queue_head_t idle;

	struct rblkt_command *commands[];
};

extern struct mutex rblkt_lock;
extern u64 rblkt_features;
extern struct class rblkt_class;
extern struct workqueue_struct *rblkt_io_wq;
extern struct workqueue_struct *rblkt_end_wq;
extern struct workqueue_struct *rblkt_admin_wq;
extern const struct rblk_queue_ops rblkt_control_ops;

static inline const char *rblkt_export_name(const struct rblkt_export *export)
{
	return export->group.cg_item.ci_name;
}

static inline unsigned int rblkt_silent_ms(const struct rblkt_attachment *attachment)
{
	return rblk_ms_since(READ_ONCE(attachment->heard));
}

static inline struct rblkt_conn *rblkt_queue_conn(const struct rblkt_queue *queue)
{
	return container_of(queue->fabric.group, struct rblkt_conn, group);
}

static inline bool rblkt_durable(const struct rblkt_command *command)
{
	return (command->wire.flags & RBLK_COMMAND_FUA) ||
	       command->queue->params->write_through;
}

static inline bool rblkt_urgent(const struct rblkt_command *command)
{
	return IOPRIO_PRIO_CLASS(le16_to_cpu(command->wire.priority)) == IOPRIO_CLASS_RT &&
	       command->queue->params->export->settings.priority;
}

/* listen.c */
void rblkt_listen_default(struct rblkt_listen *listen);
int rblkt_listen_parse(struct rblkt_listen *listen, char *text,
		       struct rblk_reason *why);
int rblkt_listen_show(const struct rblkt_listen *listen, char *page);
bool rblkt_listen_covers(const struct rblkt_listen *listen,
			 const struct sockaddr_storage *local);

/* admission.c */
enum rblk_control_status rblkt_admit(struct rblkt_conn *conn,
				     const struct rblk_wire_control *request,
				     struct rblk_wire_control *answer);

/* attachment.c */
struct rblkt_attachment *rblkt_attachment_create(struct rblkt_export *export,
						 const struct rblk_state_host *host);
void rblkt_attachment_destroy(struct rblkt_attachment *attachment);
struct rblkt_attachment *rblkt_attachment_find(struct rblkt_export *export,
					       const uuid_t *uuid);
bool rblkt_revoked_lately(const uuid_t *uuid);
void rblkt_forget_revoked(unsigned int older_than_ms);
void rblkt_attachment_hang_up(struct rblkt_attachment *attachment, const char *why);
void rblkt_attachment_revoke(struct rblkt_attachment *attachment, const char *why);
void rblkt_attachment_add_conn(struct rblkt_attachment *attachment,
			       struct rblkt_conn *conn);
void rblkt_attachment_establish(struct rblkt_conn *conn);
void rblkt_attachment_lose_conn(struct rblkt_conn *conn);
void rblkt_attachment_remove_conn(struct rblkt_conn *conn);
bool rblkt_attachment_fence(struct rblkt_attachment *attachment, __le64 id);

/* bio.c */
void rblkt_submit_work(struct work_struct *work);

/* command.c */
const char *rblkt_take_commands(struct rblkt_queue *queue,
				const struct rblk_frame *frame);
void rblkt_resume_throttled(struct list_head *commands);
bool rblkt_reply_at_once(struct rblkt_command *command);
void rblkt_advance(struct rblkt_queue *queue);
void rblkt_rw_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx);

/* configfs.c */
int rblkt_configfs_init(void);
void rblkt_configfs_exit(void);

/* disk.c */
int rblkt_disk_open(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_disk_sync(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_disk_flush(struct rblkt_export *export);
void rblkt_disk_close(struct rblkt_export *export);
bool rblkt_disk_gone(struct rblkt_export *export);
u64 rblkt_disk_sectors(struct rblkt_export *export);
enum rblk_health rblkt_disk_health(struct rblkt_export *export);
struct rblk_wire_disk rblkt_disk_describe(struct rblkt_export *export, bool read_only);
void rblkt_disk_params(struct rblkt_export *export, struct rblkt_params *params);

/* conn.c */
enum rblk_reject_reason rblkt_connect_request(struct rblk_connect_request *request);
void rblkt_conn_watch(struct rblkt_conn *conn, unsigned int silence_ms);
void rblkt_conn_dismiss(struct rblkt_conn *conn);
void rblkt_conn_end_all(void);
void rblkt_count_damage(struct rblkt_conn *conn);

/* evict.c */
int rblkt_evict(struct rblkt_export *export, const uuid_t *uuid, struct rblk_reason *why);

/* export.c */
void rblkt_export_init(struct rblkt_export *export);
int rblkt_export_start(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_export_stop(struct rblkt_export *export, enum rblkt_stop_mode mode,
		      long patience, struct rblk_reason *why);
struct rblkt_export *rblkt_export_find(const char *name,
				       const struct sockaddr_storage *local);
struct rblkt_export *rblkt_export_next(const char *after, struct rblkt_conn *conn,
				       const struct rblk_wire_control *request);
enum rblkt_welcome rblkt_exports_welcome(const struct sockaddr_storage *local,
					 const struct sockaddr_storage *peer);
void rblkt_export_close_if_idle(struct rblkt_export *export);

/* flush.c */
void rblkt_flushes_init(struct rblkt_flushes *flushes);
void rblkt_flush_begin(struct rblkt_command *command);
void rblkt_flush_end(struct rblkt_command *command);

/* grant.c */
int rblkt_keys_load(struct rblkt_keys *keys, const struct rblk_acl *allow,
		    const struct rblkt_keys *earlier, struct rblk_reason *why);
void rblkt_keys_put(struct rblkt_keys *keys);
enum rblk_control_status rblkt_authenticate(const struct rblkt_export *export,
					    struct rblkt_conn *conn,
					    const struct rblk_wire_control *request);
enum rblk_right rblkt_right(const struct rblkt_export *export, const struct rblkt_conn *conn);
void rblkt_enforce_grants(struct rblkt_export *export);

/* main.c */
void rblkt_take_lock(void);
void rblkt_drop_lock(void);

/* memory.c */
u64 rblkt_memory_cap(void);
u64 rblkt_memory_used(void);
bool rblkt_memory_charge(size_t bytes, enum rblkt_need need);
void rblkt_memory_uncharge(size_t bytes);
bool rblkt_charge_queues(struct rblkt_conn *conn, struct rblkt_attachment *attachment);
void rblkt_uncharge_queues(struct rblkt_conn *conn, struct rblkt_attachment *keeper);
void rblkt_lapse_work(struct work_struct *work);

/* ownership.c */
unsigned int rblkt_lease_ms(const struct rblkt_attachment *holder);
void rblkt_name_successor(const struct rblkt_export *export, bool read_only,
			  struct rblk_wire_held *held);
enum rblk_control_status rblkt_make_room(struct rblkt_export *export, struct rblkt_conn *conn,
					 const struct rblkt_newcomer *newcomer,
					 struct rblk_wire_held *held);

/* pool.c */
int rblkt_pool_create(struct rblkt_pool *pool, struct rblk_queue *queue, u32 reserve);
void rblkt_pool_destroy(struct rblkt_pool *pool);
bool rblkt_pool_fill(struct rblkt_pool *pool, struct rblkt_buffer *buffer,
		     u32 length);
void rblkt_pool_empty(struct rblkt_pool *pool, struct rblkt_buffer *buffer);
void rblkt_pool_trim(struct rblkt_pool *pool);

/* port.c */
struct rblkt_port *rblkt_port_get(const struct sockaddr_storage *address);
void rblkt_port_put(struct rblkt_port *port);

/* queue.c */
size_t rblkt_queue_footprint(const struct rblkt_conn *conn);
struct rblkt_queue *rblkt_queue_create(struct rblkt_conn *conn);
void rblkt_queue_bio_ended(struct rblkt_command *command);
void rblkt_queue_turn_came(struct rblkt_command *command);
bool rblkt_queue_stayed_idle(struct rblkt_queue *queue);
void rblkt_queue_close(struct rblkt_queue *queue);
void rblkt_queue_destroy(struct rblkt_queue *queue);

/* record.c */
int rblkt_record_open(struct rblkt_export *export, struct rblk_reason *why);
bool rblkt_record_outdated(const struct rblkt_export *export, const uuid_t *uuid);
u64 rblkt_record_soon(struct rblkt_export *export);
enum rblk_control_status rblkt_record_status(const struct rblkt_export *export, u64 version,
					     struct rblk_wire_held *held);
void rblkt_record_work(struct work_struct *work);
int rblkt_record_close(struct rblkt_export *export, u32 flags, struct rblk_reason *why);

/* seal.c */
void rblkt_seal_describe(struct rblkt_export *export);
bool rblkt_seal_close(struct rblkt_export *export);
void rblkt_seal_remember(struct rblkt_export *export);
void rblkt_seal_exit(void);
int rblkt_seal_check(struct rblkt_export *export, const struct rblkt_state *state,
		     struct rblk_reason *why);

/* sysfs.c */
void rblkt_attachment_announce(struct rblkt_attachment *attachment);

#endif
