/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lock order: the volume list's lock or an admission's, an hctx's poll lock, a
 * hctx's lock or a control queue's, the volume's lock, a QP group's. Those after
 * the poll lock are taken in softirq too.
 */
#ifndef RBLK_INITIATOR_H
#define RBLK_INITIATOR_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/blk-mq.h>
#include <linux/uuid.h>

#include <common/wire.h>
#include <compat/compat.h>
#include <core/auth.h>
#include <core/uevent.h>
#include <rblk/fabric.h>

#include <common/attached.h>
#include <common/spec.h>

#define RBLK_DETACH_PATIENCE	(2 * HZ)
#define RBLK_DISK_GONE_TEXT	"the target's disk is gone; I/O fails until it is back"
/* What a SPEC calls the key of the module's parameter. */
#define RBLK_KEY_FILE_NAME	"key_file"

struct rblk_conn;
struct rblk_hctx;
struct rblk_path;
struct rblk_volume;

/* A dead connection whose writes may yet land. Under the volume's lock. */
struct rblk_fence {
	struct list_head entry;
	__le64 epoch;
	unsigned long since;
	bool abandoned;			/* one of those writes has been failed */
};

/* What a request keeps from one connection to the next. */
struct rblk_request {
	struct list_head entry;		/* while it is parked */
	unsigned long since;		/* its first dispatch, in jiffies */
	struct rblk_fence *fence;	/* to be done before it is sent again */
	unsigned int damaged;		/* how often its data has been */
	u64 covers;			/* for a flush: the cached writes before it */
	struct scatterlist sg[];
};

/* Where a request's data goes. */
enum rblk_route {
	RBLK_NO_DATA,
	RBLK_IN_COMMAND,
	RBLK_IN_REPLY,
	RBLK_REGISTERED,
};

/* What a request awaits from its own send queue. */
enum rblk_rkey_work {
	RBLK_RKEY_IDLE,
	RBLK_RKEY_REGISTERING,
	RBLK_RKEY_INVALIDATING,
};

/*
 * A blk-mq tag on one queue. The submitter fills it in and then sets @rq; from
 * there it belongs to the completion handler, or after that to the teardown.
 */
struct rblk_tag {
	struct request *rq;
	unsigned long since;
	u64 sent_ns;
	enum rblk_route route;
	enum rblk_rkey_work rkey_work;
	bool cached;			/* a write that will need a flush */
	bool copied;			/* it has the volume's copy */
	bool answered;
	enum rblk_status status;
	__le32 checksum;		/* of a write's data, or that a registered read should have */
	struct list_head entry;
	struct rblk_mr mr;
};

enum rblk_stat {
	RBLK_STAT_COMMANDS,
	RBLK_STAT_REGISTRATIONS,
	RBLK_STAT_REPLIES,
	RBLK_STAT_COMPLETIONS,
	RBLK_STAT_ROUND_TRIP_TIME,
	RBLK_STAT_DISK_TIME,
	RBLK_STAT_QUEUED_TIME,
	RBLK_STAT_CACHED_WRITES,
	RBLK_NR_STATS,
};

/* One connection's part of an hctx, whose lock guards sending. Freed with the connection. */
struct rblk_io_queue {
	struct rblk_queue fabric;
	struct rblk_hctx *hctx;
	u64 *stats;			/* the path's, in the hctx */
	struct blk_mq_hw_ctx *starved;	/* to run when there is room again */
	unsigned int nr_sent;
	unsigned int nr_ended;		/* the completion handler's own */
	struct list_head finished;	/* likewise */
	unsigned int nr_ended_at_beat;
	unsigned int stuck_ms;
	bool has_cache;
	bool marks_unstable;		/* the target knows RBLK_COMMAND_UNSTABLE */
	struct rblk_tag tags[];
};

/* One hardware context, with a queue on each path that is up. */
struct rblk_hctx {
	spinlock_t lock;		/* guards the queues, and sending on them */
	spinlock_t poll_lock;		/* elects a poller; also held to change @queues */
	struct rblk_volume *volume;
	struct rblk_io_queue *open;	/* has the batch that is being built */
	u64 opened_ns;
	unsigned int turn;
	unsigned int nr_queues;
	struct rblk_io_queue *queues[RBLK_MAX_PATHS];
	u64 stats[RBLK_MAX_PATHS][RBLK_NR_STATS];	/* one writer each */
} ____cacheline_aligned_in_smp;

enum rblk_control_tag {
	RBLK_TAG_CALL,
	RBLK_TAG_HEARTBEAT,
	RBLK_NR_CONTROL_TAGS,
};

struct rblk_path_ends {
	struct sockaddr_storage target;
	struct sockaddr_storage source;	/* AF_UNSPEC to follow the route */
};

/* The ends and the key are its owner's, who may also set @on_answer. */
struct rblk_control {
	struct rblk_queue fabric;
	const struct rblk_path_ends *ends;
	const struct rblk_key *key;	/* or NULL */
	void (*on_answer)(struct rblk_control *control, const struct rblk_wire_control *answer);
	struct rblk_greeting greeting;

	spinlock_t lock;		/* guards sending, and this group */
	enum rblk_control_op awaited[RBLK_NR_CONTROL_TAGS];	/* or 0 */
	bool answered;
	struct rblk_wire_control answer;
};

/* All of it is @work's own. */
struct rblk_heartbeat {
	struct delayed_work work;
	unsigned int beat_ms;
	unsigned int silent_ms;
	unsigned int outvoted;		/* silent beats in which another path spoke */
	unsigned int unanswered_ms;	/* of the latest ping */
	unsigned int lag_ms;		/* the most that has been on a live path, fading */
	u64 replies;
	unsigned int own_signs;
	unsigned int other_signs;
};

/*
 * One connection of a path, whose worker builds it, tears it down and frees it.
 * It ends when its QP group fails, for whatever reason. Its I/O queues may then live
 * on as a reserve, and belong to whoever has taken that from the volume.
 */
struct rblk_conn {
	struct rblk_qp_group group;
	struct rblk_volume *volume;
	struct rblk_path *path;
	struct rblk_control control;
	struct rblk_heartbeat heartbeat;
	struct rblk_fence *fence;	/* set aside, since a teardown cannot fail */
	struct rblk_conn *reserve;	/* dead, and to make way for its I/O queues */
	struct rblk_stash stash;	/* for those */
	bool closed;			/* it has let go of the adapter */
	bool greeted;
	bool granted;
	struct rblk_wire_attached attached;
	struct rblk_limits limits;
	u64 sectors;			/* as of the latest heartbeat */
	enum rblk_health health;	/* likewise */
	u64 idle_queues;		/* likewise */
	unsigned int nr_queues;
	struct rblk_io_queue *queues[RBLK_MAX_QUEUES];
};

/* A path starts in the first, and then goes between the second and the rest. */
enum rblk_path_state {
	RBLK_PATH_CONNECTING,
	RBLK_PATH_UP,
	RBLK_PATH_DOWN,
	RBLK_PATH_DAMPED,
};

/* When a path is to connect, and for how long it is to try. */
struct rblk_backoff {
	unsigned long changed;		/* when it last came up or went down */
	unsigned long tried;		/* when the latest attempt began */
	unsigned int attempts;		/* since it went down */
	unsigned int flaps;		/* short lives in a row */
};

/* Freed with @kobj. Only @work changes the last two groups. */
struct rblk_path {
	struct kobject kobj;
	struct rblk_volume *volume;
	unsigned int slot;
	struct rblk_path_spec spec;
	struct rblk_path_ends ends;
	u64 earlier_commands;		/* of other paths in this slot */
	struct delayed_work work;

	struct rblk_backoff backoff;
	struct rblk_stash stash;	/* for its control queue */

	/* Under the volume's lock. */
	bool removed;
	bool gave_up;			/* on the attach */
	struct rblk_conn *conn;
	enum rblk_path_state state;
	unsigned int connects;
	bool answered;			/* so @error is the target's word */
	int err;
	struct rblk_reason error;
	char adapter[IB_DEVICE_NAME_MAX];
};

/* A volume passes through these in order, and may skip the second. */
enum rblk_volume_stage {
	RBLK_VOLUME_ATTACHING,
	RBLK_VOLUME_ATTACHED,
	RBLK_VOLUME_DETACHING,
};

/* What becomes of a request. It follows from the volume's other fields. */
enum rblk_volume_state {
	RBLK_LIVE,
	RBLK_RECONNECTING,
	RBLK_OFFLINE,
	RBLK_FAILED,
};

/* How an attach goes about it, besides what its SPEC says. */
enum rblk_attach_mode {
	RBLK_ATTACH_NOW,
	RBLK_ATTACH_BY_FORCE,
	RBLK_ATTACH_AT_BOOT,		/* waits for the fabric and the target */
};

/* The way to a volume's first admission. */
struct rblk_admission {
	struct mutex lock;		/* lets one path ask at a time */
	enum rblk_attach_mode mode;
	unsigned long deadline;
	bool held;			/* a holder has been in the way, */
	unsigned long held_since;	/* since then */
	__le32 abandoned;		/* the hint of a holder that this host once was, or 0 */
};

/* Pages that stand in for a request's, for one request at a time. Freed with the volume. */
struct rblk_copy {
	atomic_t taken;
	struct page *pages[RBLK_MAX_IO / PAGE_SIZE];
	struct scatterlist sg[RBLK_MAX_IO / PAGE_SIZE];
};

/*
 * Freed with the last reference to @dev, which an open disk can hold past the
 * detach. The volume list's lock guards @entry and @stage, and the disk's
 * open_mutex guards @closed.
 */
struct rblk_volume {
	struct device dev;
	struct list_head entry;
	enum rblk_volume_stage stage;
	bool closed;
	int index;
	uuid_t uuid;
	uuid_t host_id;			/* set by its first ATTACH */
	struct rblk_spec spec;		/* its policy changes, under the lock */
	struct rblk_key *key;		/* or NULL */
	struct rblk_copy *copy;		/* with checksums, or NULL */
	struct rblk_admission admission;
	struct blk_mq_tag_set tag_set;
	struct gendisk *disk;
	struct rblk_hctx *hctxs;
	unsigned int nr_hctxs;		/* as many as it asks for, */
	unsigned int nr_polled_hctxs;	/* and of those */

	/* Constant once @admitted is set, but for what rblk_disk_learn() adds. */
	bool admitted;
	char id[RBLK_ID_SIZE];
	struct rblk_limits limits;
	struct rblk_wire_disk geometry;
	int node;

	bool writes_barred;		/* set under the lock, by an abandoned fence */

	spinlock_t lock ____cacheline_aligned_in_smp;	/* guards this group */
	struct rblk_path *paths[RBLK_MAX_PATHS];
	unsigned int nr_paths;
	unsigned int nr_up;		/* counts a path until it is drained */
	unsigned long down_since;
	__le64 instance;		/* of the export, for all paths that are up */
	__le64 incarnation;
	u64 covered;			/* cached writes that a flush has covered */
	u64 sectors;
	bool learned;			/* an ability that its disk has yet to offer */
	struct rblk_conn *reserve;	/* while no path is up */
	struct list_head parked;
	struct list_head fences;
	int err;			/* not zero once it has failed */
	struct rblk_reason error;
	bool watched;
	wait_queue_head_t wait;		/* for admission, failure, flushes and connections */

	atomic_t signs[RBLK_MAX_PATHS];	/* counts signs of life on each path */
	unsigned long heard;		/* the latest of them, in jiffies */
	atomic64_t checksum_errors;
	atomic64_t copy_retries;

	struct delayed_work watch_work;	/* the rest is its own */
	enum rblk_volume_state announced;
	enum rblk_health health;
	u64 cached_writes;
	unsigned long written;		/* when that last rose */
	bool pins_module;
	struct work_struct flush_work;
	struct work_struct limits_work;
	struct work_struct reserve_work;
};

enum rblk_detach_mode {
	RBLK_DETACH_IF_CLOSED,
	RBLK_DETACH_FORCE,
};

#define rblk_for_each_path(path, volume) \
	for (unsigned int _slot = 0; rblk_next_path(volume, &_slot, &(path)); _slot++)

static inline bool rblk_next_path(const struct rblk_volume *volume,
				  unsigned int *slot, struct rblk_path **path)
{
	while (*slot < RBLK_MAX_PATHS && !volume->paths[*slot])
		++*slot;
	*path = *slot < RBLK_MAX_PATHS ? volume->paths[*slot] : NULL;
	return *path;
}

static inline bool rblk_disk_flag(const struct rblk_wire_disk *geometry,
				  enum rblk_disk_flag flag)
{
	return le32_to_cpu(geometry->flags) & flag;
}

/* Once it has been greeted. */
static inline bool rblk_conn_has(const struct rblk_conn *conn, enum rblk_feature feature)
{
	return le64_to_cpu(conn->control.greeting.answer.hello.features) & feature;
}

static inline bool rblk_volume_read_only(const struct rblk_volume *volume)
{
	return volume->spec.read_only ||
	       rblk_disk_flag(&volume->geometry, RBLK_DISK_READ_ONLY);
}

static inline bool rblk_volume_admitted(const struct rblk_volume *volume)
{
	/* Pairs with rblk_adopt_first(). */
	return smp_load_acquire(&volume->admitted);
}

static inline unsigned long rblk_volume_deadline(const struct rblk_volume *volume)
{
	return jiffies + (unsigned long)volume->spec.connect_timeout * HZ;
}

/* Whether a wait that began at @since has outlasted no_path. */
static inline bool rblk_overdue(const struct rblk_volume *volume, unsigned long since)
{
	unsigned int seconds = READ_ONCE(volume->spec.policy.no_path);

	return seconds != RBLK_NO_PATH_WAIT &&
	       rblk_ms_since(since) >= seconds * MSEC_PER_SEC;
}

extern struct class rblk_class;
extern struct workqueue_struct *rblk_path_wq;
extern struct workqueue_struct *rblk_watch_wq;
extern const struct attribute_group *rblk_volume_groups[];
extern const struct kobj_type rblk_path_type;
extern const struct blk_mq_ops rblk_mq_ops;
extern const struct rblk_queue_ops rblk_io_ops;

/* admin.c */
void rblk_admin_start(void);

/* backoff.c */
void rblk_backoff_rise(struct rblk_backoff *backoff);
void rblk_backoff_fall(struct rblk_backoff *backoff);
unsigned long rblk_backoff_begin(struct rblk_backoff *backoff);
unsigned long rblk_backoff_delay(const struct rblk_backoff *backoff);
unsigned long rblk_backoff_damping(const struct rblk_backoff *backoff);

/* cache.c */
bool rblk_cache_unflushed(const struct rblk_volume *volume);
void rblk_cache_flushed(struct rblk_volume *volume, u64 covers);
void rblk_cache_flush_if_idle(struct rblk_volume *volume);
int rblk_cache_flush_before_detach(struct rblk_volume *volume, struct rblk_reason *why);
void rblk_cache_pin_module(struct rblk_volume *volume, enum rblk_volume_state state);
void rblk_cache_unpin_module(struct rblk_volume *volume);
void rblk_cache_flush_work(struct work_struct *work);

/* complete.c */
void rblk_io_rkey_work_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx);
void rblk_count_damage(struct rblk_volume *volume);
void rblk_io_take_back(struct rblk_io_queue *queue, struct list_head *requests);

/* control.c */
void rblk_control_setup(struct rblk_control *control, struct rblk_qp_group *group,
			const struct rblk_path_ends *ends, const struct rblk_key *key);
int rblk_control_call(struct rblk_control *control, struct rblk_wire_control *entry,
		      u32 padding, unsigned long deadline);
bool rblk_control_ping(struct rblk_control *control);

/* copy.c */
struct rblk_copy *rblk_copy_create(void);
void rblk_copy_destroy(struct rblk_copy *copy);
int rblk_copy_take(struct rblk_copy *copy, struct request *rq);
void rblk_copy_deliver(struct rblk_copy *copy, struct request *rq);
void rblk_copy_give_back(struct rblk_volume *volume, struct rblk_tag *tag);

/* discover.c */
int rblk_discover(char *text, struct rblk_reason *why);
int rblk_discovered_show(char *buf);

/* disk.c */
int rblk_disk_add(struct rblk_volume *volume, struct rblk_reason *why);
bool rblk_disk_bar_opens(struct rblk_volume *volume);
void rblk_disk_allow_opens(struct rblk_volume *volume);
void rblk_disk_learn(struct rblk_volume *volume, const struct rblk_wire_disk *now);
void rblk_disk_limits_work(struct work_struct *work);
void rblk_disk_remove(struct rblk_volume *volume);

/* conn.c */
struct rblk_conn *rblk_conn_alloc(struct rblk_path *path);
int rblk_conn_connect_io(struct rblk_conn *conn, unsigned long deadline);
void rblk_conn_take_leave(struct rblk_conn *conn);
void rblk_conn_drain(struct rblk_conn *conn, struct list_head *requests);
void rblk_conn_end_control(struct rblk_conn *conn);
void rblk_conn_renew_mrs(struct rblk_conn *conn);
void rblk_conn_drop_queue(struct rblk_conn *conn, struct rblk_stash *stash);
void rblk_conn_close(struct rblk_conn *conn);
void rblk_conn_free(struct rblk_conn *conn);

/* fence.c */
void rblk_fence_owe(struct rblk_conn *conn, struct list_head *requests);
unsigned long rblk_fence_ask(struct rblk_conn *conn);
void rblk_fence_forget_all(struct rblk_volume *volume);

/* greeting.c */
int rblk_greet(struct rblk_control *control, u64 features, unsigned long connect_deadline,
	       unsigned long deadline);
int rblk_signed_call(struct rblk_control *control, struct rblk_wire_control *entry,
		     unsigned long deadline);

/* handshake.c */
int rblk_conn_greet(struct rblk_conn *conn, unsigned long connect_deadline,
		    unsigned long deadline);
int rblk_ask_to_attach(struct rblk_conn *conn, unsigned long deadline);

/* heartbeat.c */
void rblk_heartbeat_init(struct rblk_conn *conn);
void rblk_heartbeat_start(struct rblk_conn *conn);

/* identity.c */
int rblk_identity_create(struct rblk_volume *volume);
void rblk_identity_destroy(struct rblk_volume *volume);
bool rblk_identity_in_use(__le32 hint);
void rblk_identify_host(struct rblk_volume *volume);

/* key-file.c */
int rblk_key_file_load(void);
void rblk_key_file_unload(void);
bool rblk_have_key_file(void);
struct rblk_key *rblk_key_find(const char *name, struct rblk_reason *why);

/* hctx.c */
int rblk_hctxs_create(struct rblk_volume *volume);
void rblk_hctxs_join(struct rblk_conn *conn);
void rblk_hctxs_leave(struct rblk_conn *conn);
struct rblk_io_queue *rblk_hctx_choose(struct rblk_hctx *hctx);
unsigned long rblk_hctxs_oldest(struct rblk_volume *volume);
unsigned int rblk_hctxs_count_stuck(struct rblk_conn *conn, unsigned int beat_ms);
void rblk_hctxs_enforce_no_path(struct rblk_volume *volume);
u64 rblk_path_stat(const struct rblk_volume *volume, unsigned int slot,
		   enum rblk_stat stat);
u64 rblk_volume_stat(const struct rblk_volume *volume, enum rblk_stat stat);

/* park.c */
blk_status_t rblk_park(struct rblk_hctx *hctx, struct request *rq);
void rblk_parked_review(struct rblk_volume *volume);
unsigned int rblk_waiting_ms(struct rblk_volume *volume);

/* path.c */
void rblk_path_work(struct work_struct *work);
void rblk_path_kick(struct rblk_path *path);

/* path-table.c */
int rblk_path_resolve(struct rblk_path_ends *ends, const struct rblk_path_spec *spec,
		      struct rblk_reason *why);
int rblk_path_add(struct rblk_volume *volume, const struct rblk_path_spec *spec,
		  struct rblk_reason *why);
int rblk_path_remove(struct rblk_volume *volume, const struct rblk_path_spec *spec,
		     struct rblk_reason *why);
void rblk_paths_start(struct rblk_volume *volume);
int rblk_paths_register(struct rblk_volume *volume);
void rblk_paths_destroy(struct rblk_volume *volume);

/* poll.c */
unsigned int rblk_interrupt_queues(const struct rblk_volume *volume, unsigned int granted);
int rblk_hctx_poll(struct rblk_hctx *hctx);
void rblk_hctxs_poll(struct rblk_volume *volume);
int rblk_poll(struct blk_mq_hw_ctx *mq_hctx, struct io_comp_batch *batch);
void rblk_map_queues(struct blk_mq_tag_set *set);

/* refusal.c */
int rblk_refused(struct rblk_conn *conn, const struct rblk_wire_control *answer,
		 unsigned long asked);
void rblk_admission_refused(struct rblk_path *path);

/* reserve.c */
void rblk_reserve_take(struct rblk_conn *conn);
bool rblk_reserve_make_way(struct rblk_conn *conn);
void rblk_reserve_offer(struct rblk_conn *conn);
void rblk_reserve_work(struct work_struct *work);
void rblk_reserve_drop(struct rblk_volume *volume);

/* resume.c */
int rblk_check_attached(struct rblk_conn *conn);
void rblk_check_ping_reply(struct rblk_conn *conn, const struct rblk_wire_control *answer);
bool rblk_adopt(struct rblk_conn *conn);

/* state.c */
enum rblk_volume_state rblk_volume_state(const struct rblk_volume *volume);
const char *rblk_volume_state_name(const struct rblk_volume *volume);
const char *rblk_volume_trouble(const struct rblk_volume *volume);
void rblk_volume_fail_locked(struct rblk_volume *volume, int err,
			     const struct rblk_reason *why);
__printf(3, 4)
void rblk_volume_fail(struct rblk_volume *volume, int err, const char *fmt, ...);
int rblk_volume_error(struct rblk_volume *volume, struct rblk_reason *why);
void rblk_watch_work(struct work_struct *work);
void rblk_watch_kick(struct rblk_volume *volume);
void rblk_watch_start(struct rblk_volume *volume);
void rblk_watch_stop(struct rblk_volume *volume);

/* sysfs.c */
void rblk_path_announce(struct rblk_path *path);

/* volume.c */
struct rblk_volume *rblk_volume_connect(const char *spec, enum rblk_attach_mode mode,
					char name[RBLK_NAME_SIZE], struct rblk_reason *why);
int rblk_volume_publish(struct rblk_volume *volume, struct rblk_reason *why);
int rblk_volume_publish_all(void);
struct rblk_volume *rblk_volume_lock(const char *name, struct rblk_reason *why);
void rblk_volume_unlock(void);
int rblk_volume_detach(const char *name, enum rblk_detach_mode mode,
		       struct rblk_reason *why);
void rblk_volume_remove_all(void);

#endif
