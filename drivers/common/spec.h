/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SPEC: PATH[+PATH...]/NAME[,OPTION...]
 * PATH: ADDR[:PORT][@SOURCE]
 *
 * The parser is pure, and is built into both the module and the tool.
 */
#ifndef RBLK_SPEC_H
#define RBLK_SPEC_H

#include <common/text.h>

#define RBLK_SPEC_MAX			1024
#define RBLK_SPEC_MAX_QUEUES		64
#define RBLK_SPEC_MAX_DEPTH		256
#define RBLK_SPEC_MAX_INLINE		32768
#define RBLK_SPEC_MIN_MAX_IO		65536
#define RBLK_SPEC_MAX_MAX_IO		1048576
#define RBLK_SPEC_MAX_TIMEOUT		3600
#define RBLK_SPEC_MAX_NO_PATH		86400
#define RBLK_SPEC_MIN_REPLAY_MIB	4
#define RBLK_SPEC_MAX_REPLAY_MIB	16384
#define RBLK_MAX_PATHS			4
#define RBLK_NO_PATH_WAIT		0

#define RBLK_DEFAULT_DEPTH		128
#define RBLK_DEFAULT_INLINE		32768
#define RBLK_DEFAULT_CONNECT_TIMEOUT	10
#define RBLK_DEFAULT_REPLAY_MIB		128

enum rblk_cache_loss {
	RBLK_CACHE_LOSS_REPLAY,
	RBLK_CACHE_LOSS_FAIL,
	RBLK_CACHE_LOSS_WRITETHROUGH,
	RBLK_NR_CACHE_LOSSES,
};

extern const char * const rblk_cache_loss_names[RBLK_NR_CACHE_LOSSES];

struct rblk_path_spec {
	struct rblk_endpoint target;
	struct rblk_endpoint source;	/* its host is empty if not given */
};

/* The options that can be changed on a live volume. */
struct rblk_policy {
	unsigned int no_path;		/* seconds, or RBLK_NO_PATH_WAIT */
	enum rblk_cache_loss cache_loss;
	unsigned int replay_mib;	/* the most memory for copies of unflushed writes */
};

struct rblk_spec {
	struct rblk_path_spec paths[RBLK_MAX_PATHS];
	unsigned int nr_paths;
	char export[RBLK_NAME_SIZE];
	char name[RBLK_NAME_SIZE];	/* as=, or else the export's */
	char id[RBLK_ID_SIZE];		/* empty if not given */
	char key[RBLK_NAME_SIZE];	/* likewise */
	char host_id[RBLK_NAME_SIZE];	/* likewise */
	bool read_only;			/* ro */
	bool checksum;
	bool encrypt;
	unsigned int tos;		/* RBLK_DEFAULT_TOS if not given */
	unsigned int connect_timeout;	/* seconds, at least 1 */
	unsigned int queues;		/* 0 if not given */
	unsigned int poll_queues;	/* besides those */
	unsigned int depth;		/* at least 1 */
	unsigned int inline_size;	/* inline=; a multiple of 512, or 0 */
	unsigned int max_io;		/* bytes; a multiple of 4096 */
	struct rblk_policy policy;
};

/* Each returns 0 or -EINVAL. */
int rblk_spec_parse(const char *text, struct rblk_spec *spec,
		    struct rblk_reason *why);
/* PATH[,OPTION...], which names a target but none of its exports. */
int rblk_spec_parse_target(const char *text, struct rblk_spec *spec,
			   struct rblk_reason *why);
int rblk_spec_parse_path(const char *text, struct rblk_path_spec *path,
			 struct rblk_reason *why);
/* Applies one OPTION=VALUE to @policy, or leaves that as it was. */
int rblk_spec_parse_policy(const char *text, struct rblk_policy *policy,
			   struct rblk_reason *why);

/* Is @given that option, with or without a value, and with '-' or '_'? */
bool rblk_spec_names_option(const char *given, const char *known);

#endif
