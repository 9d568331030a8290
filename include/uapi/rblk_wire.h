/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The rblk wire format. Documentation/dev/protocol.rst gives the rules.
 *
 * Integers are little-endian and naturally aligned. Reserved fields are sent
 * as zero and ignored on receipt; a feature bit gives them a meaning.
 */
#ifndef _UAPI_RBLK_WIRE_H
#define _UAPI_RBLK_WIRE_H

#include <linux/types.h>

#define RBLK_MAGIC		0x6b6c6272	/* "rblk" */
#define RBLK_VERSION_MIN	1
#define RBLK_VERSION_MAX	1
#define RBLK_DEFAULT_PORT	7340

#define RBLK_NAME_SIZE		64	/* padded with at least one NUL */
#define RBLK_ID_SIZE		192	/* likewise */
#define RBLK_RELEASE_SIZE	16	/* likewise */
#define RBLK_PETITION_SIZE	368	/* likewise */
#define RBLK_RULING_SIZE	448	/* likewise */
#define RBLK_UUID_SIZE		16
#define RBLK_PROOF_SIZE		32
#define RBLK_NONCE_SIZE		32
#define RBLK_KEY_SIZE		32
#define RBLK_ICV_SIZE		16

#define RBLK_MAX_ENTRIES	16	/* in one message of an I/O queue */
#define RBLK_FIRST_CREDITS	2U	/* that each end of an I/O queue starts with */
#define RBLK_MAX_CREDITS	256U	/* that an end may hold */
#define RBLK_CONTROL_DEPTH	4
#define RBLK_CONTROL_PAYLOAD	4096
#define RBLK_MIN_MAX_IO		65536
#define RBLK_MIN_SILENCE_MS	100
#define RBLK_MAX_SILENCE_MS	600000
#define RBLK_MAX_LEASE_MS	3600000
#define RBLK_MAX_FREEZE_MS	60000U
#define RBLK_MAX_REGISTRANTS	48

/* rdma_cm private data */

enum rblk_queue_kind {
	RBLK_QUEUE_CONTROL	= 1,
	RBLK_QUEUE_IO		= 2,
};

struct rblk_wire_connect {
	__le32	magic;
	__le16	version_min;
	__le16	version_max;
	__le16	kind;
	/* The rest is zero for a control queue. */
	__le16	index;
	__le32	reserved;
	__le64	epoch;
	__u8	proof[RBLK_PROOF_SIZE];
};

struct rblk_wire_accept {
	__le32	magic;
	__le16	version;
	__le16	reserved;
};

enum rblk_reject_reason {
	RBLK_REJECT_MALFORMED		= 1,
	RBLK_REJECT_VERSION		= 2,
	RBLK_REJECT_NOT_LISTENING	= 3,
	RBLK_REJECT_NO_RESOURCES	= 4,
	RBLK_REJECT_NO_EPOCH		= 5,
};

struct rblk_wire_reject {
	__le32	magic;
	__le16	version_min;
	__le16	version_max;
	__le16	reason;
	__le16	reserved;
};

/* Every message is: payload, entries, any envelopes, trailer, and a mac if it is signed. */

enum rblk_trailer_flag {
	RBLK_TRAILER_NOTE	= 1 << 0,	/* it only grants credits, and spends none */
	RBLK_TRAILER_RAN_OUT	= 1 << 1,	/* it spends its sender's last */
};

struct rblk_wire_trailer {
	__le32	payload_length;
	__le16	nr_entries;
	/* These three with RBLK_FEATURE_CREDITS, on an I/O queue. */
	__le16	credits;
	__le16	recall;
	__le16	flags;
	__le32	checksum;
};

struct rblk_wire_mac {
	__le64	value;
};

/* With RBLK_FEATURE_ENCRYPT, each entry of an I/O queue has one, for its data. */
struct rblk_wire_envelope {
	__le64	number;		/* the start of the nonce */
	__u8	icv[RBLK_ICV_SIZE];
};

/* Entries of the control queue */

enum rblk_control_op {
	RBLK_CONTROL_HELLO	= 1,
	RBLK_CONTROL_PING	= 2,
	RBLK_CONTROL_ATTACH	= 3,
	RBLK_CONTROL_DETACH	= 4,
	RBLK_CONTROL_FENCE	= 5,
	RBLK_CONTROL_DISCOVER	= 6,
	RBLK_CONTROL_PETITION	= 7,
	RBLK_CONTROL_BAN	= 8,
	RBLK_CONTROL_PR		= 9,
};

enum rblk_control_flag {
	RBLK_CONTROL_SIGNED	= 1 << 0,
};

/* What an HMAC is for, so that none can stand in for another. */
enum rblk_purpose {
	RBLK_PURPOSE_REQUEST		= 1,
	RBLK_PURPOSE_ANSWER		= 2,
	RBLK_PURPOSE_QUEUE		= 3,
	RBLK_PURPOSE_SIGN_TO_TARGET	= 4,
	RBLK_PURPOSE_SIGN_TO_INITIATOR	= 5,
	RBLK_PURPOSE_DATA_TO_TARGET	= 6,
	RBLK_PURPOSE_DATA_TO_INITIATOR	= 7,
	RBLK_PURPOSE_FORMER_KEY		= 8,
};

enum rblk_control_status {
	RBLK_CONTROL_OK			= 0,
	RBLK_CONTROL_UNKNOWN_OP		= 1,
	RBLK_CONTROL_INVALID		= 2,
	RBLK_CONTROL_NO_EXPORT		= 3,
	RBLK_CONTROL_NOT_ALLOWED	= 4,
	RBLK_CONTROL_HELD		= 5,
	RBLK_CONTROL_TRY_AGAIN		= 6,
	RBLK_CONTROL_NO_RESOURCES	= 7,
	RBLK_CONTROL_WRONG_DISK		= 8,
	RBLK_CONTROL_REVOKED		= 9,
	RBLK_CONTROL_CANNOT_RECORD	= 10,
	RBLK_CONTROL_NEEDS_KEY		= 11,
	RBLK_CONTROL_WRONG_KEY		= 12,
	RBLK_CONTROL_MAY_ONLY_READ	= 13,
	RBLK_CONTROL_MEMORY_CAP		= 14,
	RBLK_CONTROL_DISK_GONE		= 15,
	RBLK_CONTROL_STALE		= 16,
	RBLK_CONTROL_NOT_OWNER		= 17,
	RBLK_CONTROL_UNATTENDED		= 18,
	RBLK_CONTROL_NEEDS_CIPHER	= 19,
	RBLK_CONTROL_NO_CIPHER		= 20,
	RBLK_CONTROL_BANNED		= 21,
	RBLK_CONTROL_UNKNOWN_HOST	= 22,
	RBLK_CONTROL_ONESELF		= 23,
	RBLK_CONTROL_CONFLICT		= 24,
};

enum rblk_feature {
	RBLK_FEATURE_CHECKSUM	= 1 << 0,
	RBLK_FEATURE_HOST_ID	= 1 << 1,
	RBLK_FEATURE_UNSTABLE	= 1 << 2,
	RBLK_FEATURE_CREDITS	= 1 << 3,
	RBLK_FEATURE_GATHER	= 1 << 4,
	RBLK_FEATURE_LINEAGE	= 1 << 5,
	RBLK_FEATURE_POOLS	= 1 << 6,
	RBLK_FEATURE_SIGNING	= 1 << 7,
	RBLK_FEATURE_ENCRYPT	= 1 << 8,
	RBLK_FEATURE_BANS	= 1 << 9,
	RBLK_FEATURE_PR		= 1 << 10,
};

struct rblk_wire_hello {
	__le64	features;
	__u8	nonce[RBLK_NONCE_SIZE];
};

/* What the initiator asks for, and what the target agrees to: never more. */
struct rblk_wire_limits {
	__le16	queues;
	__le16	depth;
	__le32	max_io;
	__le32	max_inline;
	__le32	max_payload;
};

enum rblk_attach_flag {
	RBLK_ATTACH_READ_ONLY	= 1 << 0,
	RBLK_ATTACH_RESUME	= 1 << 1,
	RBLK_ATTACH_TAKEOVER	= 1 << 2,
	RBLK_ATTACH_PATIENT	= 1 << 3,	/* with RBLK_FEATURE_POOLS */
	RBLK_ATTACH_TRIAL	= 1 << 4,	/* with RBLK_FEATURE_SIGNING */
	RBLK_ATTACH_REKEY	= 1 << 5,	/* likewise */
};

struct rblk_wire_attach {
	__u8	export_name[RBLK_NAME_SIZE];
	__u8	host_name[RBLK_NAME_SIZE];
	__u8	uuid[RBLK_UUID_SIZE];
	struct rblk_wire_limits limits;
	__le32	flags;
	__le32	silence_ms;
	__u8	disk_id[RBLK_ID_SIZE];	/* empty for any */
	/* With RBLK_FEATURE_HOST_ID. */
	__u8	host_id[RBLK_UUID_SIZE];	/* zero for none */
	__le32	abandoned;	/* the hint of an attachment that the host no longer has */
	__le32	reserved;
	/* With RBLK_FEATURE_LINEAGE. */
	__le64	family;		/* of the last answer that the host acted on, or zero */
	__le64	instance;	/* likewise */
	__u8	release[RBLK_RELEASE_SIZE];
	/* With RBLK_ATTACH_REKEY. */
	__u8	former[RBLK_PROOF_SIZE];	/* shows that the host had the attachment's key */
};

enum rblk_disk_flag {
	RBLK_DISK_READ_ONLY	= 1 << 0,
	RBLK_DISK_WRITE_CACHE	= 1 << 1,
	RBLK_DISK_FUA		= 1 << 2,
	RBLK_DISK_ROTATIONAL	= 1 << 3,
	RBLK_DISK_GONE		= 1 << 4,
	RBLK_DISK_EXCLUSIVE	= 1 << 5,
};

/* Sectors are 512 bytes whatever the block size; all else is in bytes. */
struct rblk_wire_disk {
	__le64	sectors;
	__le32	flags;
	__le32	logical_block_size;
	__le32	physical_block_size;
	__le32	alignment_offset;
	__le32	io_min;
	__le32	io_opt;
	__le32	max_discard_sectors;
	__le32	discard_granularity;
	__le32	discard_alignment;
	__le32	max_write_zeroes_sectors;
};

struct rblk_wire_attached {
	__le64	epoch;
	__u8	proof[RBLK_PROOF_SIZE];
	struct rblk_wire_limits limits;
	struct rblk_wire_disk disk;
	__le32	silence_ms;
	__le32	reserved;
	__le64	instance;
	__le64	incarnation;
	__u8	disk_id[RBLK_ID_SIZE];
	__le64	family;
	__u8	release[RBLK_RELEASE_SIZE];
};

/* What lies behind a TRY_AGAIN or a REVOKED, if it is not the usual. */
enum rblk_cause {
	RBLK_CAUSE_USUAL	= 0,
	RBLK_CAUSE_RECORDING	= 1,
	RBLK_CAUSE_DISK_WRITTEN	= 2,
	RBLK_CAUSE_DEAD_CONNS	= 3,
	RBLK_CAUSE_BANNED	= 4,
};

/* The body of HELD, TRY_AGAIN and REVOKED. */
struct rblk_wire_held {
	__u8	host_name[RBLK_NAME_SIZE];
	__le32	flags;		/* the holder's enum rblk_attach_flag */
	__le32	silent_ms;
	__le32	lease_ms;	/* the silence at which it gives way, or 0 for never */
	__le32	hint;		/* the start of its uuid, if it is the asking host's own */
	__le32	cause;
};

/* Of the disk or array that an export is on. */
enum rblk_health {
	RBLK_HEALTH_UNKNOWN	= 0,
	RBLK_HEALTH_CLEAN	= 1,
	RBLK_HEALTH_REBUILDING	= 2,
	RBLK_HEALTH_DEGRADED	= 3,
	RBLK_HEALTH_GONE	= 4,
};

/* What a target wants of its writer's file system. */
struct rblk_wire_freeze {
	__le64	number;		/* rises with each freeze of one instance; 0 for none */
	__le32	left_ms;	/* for which to keep it frozen, or 0 to thaw it */
	__le32	reserved;
};

enum rblk_freeze_stage {
	RBLK_FREEZE_BEGUN	= 0,
	RBLK_FREEZE_HOLDS	= 1,
	RBLK_FREEZE_THAWED	= 2,	/* not before the target asked for that */
	RBLK_FREEZE_LAPSED	= 3,
	RBLK_FREEZE_NO_FS	= 4,	/* something else has the disk open */
	RBLK_FREEZE_FAILED	= 5,
};

/* With RBLK_FEATURE_POOLS: how far the latest freeze has come. */
struct rblk_wire_ping {
	__le64	freeze_number;
	__le32	freeze_stage;
	__le32	reserved;
	/* With RBLK_FEATURE_BANS. */
	__u8	host_name[RBLK_NAME_SIZE];	/* as it is now */
};

/* The answer to a PING, once attached. */
struct rblk_wire_ping_reply {
	__le64	sectors;
	__le64	incarnation;
	__le32	health;
	__le32	reserved;
	__le64	idle_queues;	/* a bit for each that has given the disk nothing to do */
	struct rblk_wire_disk disk;	/* as it is now, or all zero */
	struct rblk_wire_freeze freeze;
};

struct rblk_wire_fence {
	__le64	epoch;
};

/* A request gives the name and the host's id, and is answered with the export after that. */
struct rblk_wire_listing {
	__u8	export_name[RBLK_NAME_SIZE];
	__le64	sectors;
	__le32	flags;		/* RBLK_DISK_READ_ONLY, or 0 */
	/* With RBLK_FEATURE_POOLS. */
	__le32	nr_holders;
	struct rblk_wire_held holder;	/* a writer, if there is one */
	__le32	reserved;
	__u8	host_id[RBLK_UUID_SIZE];	/* zero for none */
};

/* Text for a program on the target. Neither kernel knows what it means. */
struct rblk_wire_petition {
	__le64	ticket;		/* the same each time that the host asks after it */
	__u8	host_id[RBLK_UUID_SIZE];
	__u8	host_name[RBLK_NAME_SIZE];
	__u8	text[RBLK_PETITION_SIZE];
};

enum rblk_ban_action {
	RBLK_BAN_INQUIRE	= 0,
	RBLK_BAN_IMPOSE		= 1,
	RBLK_BAN_LIFT		= 2,
};

enum rblk_ban_flag {
	RBLK_BAN_MAY_BE_UNKNOWN	= 1 << 0,
};

/* The answer to a BAN. */
enum rblk_standing {
	RBLK_STANDING_UNKNOWN	= 0,	/* the target has met no such host */
	RBLK_STANDING_FREE	= 1,
	RBLK_STANDING_PARTLY	= 2,	/* some write of the host's may yet land */
	RBLK_STANDING_BANNED	= 3,
};

/* One host fences another, as a whole. */
struct rblk_wire_ban {
	__le32	action;
	__le32	flags;
	__u8	host_id[RBLK_UUID_SIZE];	/* the sender's */
	__u8	host_name[RBLK_NAME_SIZE];	/* likewise */
	__u8	subject[RBLK_NAME_SIZE];	/* a name, or an id as text */
};

enum rblk_pr_action {
	RBLK_PR_REPORT		= 0,
	RBLK_PR_REGISTER	= 1,
	RBLK_PR_RESERVE		= 2,
	RBLK_PR_RELEASE		= 3,
	RBLK_PR_PREEMPT		= 4,
	RBLK_PR_CLEAR		= 5,
};

enum rblk_pr_flag {
	RBLK_PR_IGNORE_TOKEN	= 1 << 0,	/* for REGISTER */
	RBLK_PR_ABORT		= 1 << 1,	/* for PREEMPT */
};

/* What is reserved, and for whom. The numbers are those of Linux's enum pr_type. */
enum rblk_pr_type {
	RBLK_PR_NONE			= 0,
	RBLK_PR_WRITE_HOLDER		= 1,
	RBLK_PR_ACCESS_HOLDER		= 2,
	RBLK_PR_WRITE_REGISTRANTS	= 3,
	RBLK_PR_ACCESS_REGISTRANTS	= 4,
	RBLK_PR_WRITE_ALL_REGISTRANTS	= 5,	/* who all hold it */
	RBLK_PR_ACCESS_ALL_REGISTRANTS	= 6,	/* likewise */
};

/* About the export's persistent reservation. A token is what SCSI calls a reservation key. */
struct rblk_wire_pr {
	__le64	serial;		/* rises with each new request of an attachment */
	__le64	token;		/* the sender's */
	__le64	other_token;	/* its new one, or the one to preempt */
	__le32	action;
	__le32	flags;
	__le32	type;
	__le32	reserved;
};

struct rblk_wire_pr_report {
	__le32	generation;
	__le32	type;
	__le64	holders_token;	/* 0 unless one host holds it */
	__le32	nr_tokens;
	__le32	reserved;
	__le64	tokens[RBLK_MAX_REGISTRANTS];
};

struct rblk_wire_control {
	__le16	op;
	__le16	tag;
	__le16	status;
	__le16	flags;
	union {
		__u8				body[456];
		struct rblk_wire_hello		hello;
		struct rblk_wire_attach		attach;
		struct rblk_wire_attached	attached;
		struct rblk_wire_held		held;
		struct rblk_wire_ping		ping;
		struct rblk_wire_ping_reply	ping_reply;
		struct rblk_wire_fence		fence;
		struct rblk_wire_listing	listing;
		struct rblk_wire_petition	petition;
		__u8				ruling[RBLK_RULING_SIZE];
		struct rblk_wire_ban		ban;
		__le32				standing;
		struct rblk_wire_pr		pr;
		struct rblk_wire_pr_report	pr_report;
	};
	__u8	signature[RBLK_PROOF_SIZE];
};

/* Entries of an I/O queue */

enum rblk_op {
	RBLK_OP_READ		= 1,
	RBLK_OP_WRITE		= 2,
	RBLK_OP_FLUSH		= 3,
	RBLK_OP_DISCARD		= 4,
	RBLK_OP_WRITE_ZEROES	= 5,
};

enum rblk_command_flag {
	RBLK_COMMAND_REGISTERED	= 1 << 0,
	RBLK_COMMAND_FUA	= 1 << 1,
	RBLK_COMMAND_NO_UNMAP	= 1 << 2,
	RBLK_COMMAND_UNSTABLE	= 1 << 3,
};

struct rblk_wire_command {
	__u8	op;
	__u8	flags;
	__le16	tag;
	__le16	priority;
	__le16	reserved1;
	__le64	sector;
	__le32	length;
	__le32	rkey;
	__le64	address;
	__le32	checksum;
	__le32	reserved2;
};

enum rblk_status {
	RBLK_STATUS_OK			= 0,
	RBLK_STATUS_IO_ERROR		= 1,
	RBLK_STATUS_NOT_SUPPORTED	= 2,
	RBLK_STATUS_OUT_OF_RANGE	= 3,
	RBLK_STATUS_READ_ONLY		= 4,
	RBLK_STATUS_NO_SPACE		= 5,
	RBLK_STATUS_MEDIUM		= 6,
	RBLK_STATUS_DEVICE_FAULT	= 7,
	RBLK_STATUS_TIMEOUT		= 8,
	RBLK_STATUS_PROTECTION		= 9,
	RBLK_STATUS_RESERVED		= 10,
	RBLK_STATUS_OFFLINE		= 11,
	RBLK_STATUS_AGAIN		= 12,
	RBLK_STATUS_DAMAGED		= 13,
};

struct rblk_wire_completion {
	__le16	tag;
	__le16	status;
	__le32	checksum;
	__le64	disk_time_ns;
	__le64	queued_time_ns;
};

#endif
