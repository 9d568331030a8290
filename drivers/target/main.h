/* SPDX-License-Identifier: GPL-2.0 */
/* What the module sets up as it loads. main.c says what each is for. */
#ifndef RBLKT_MAIN_H
#define RBLKT_MAIN_H

#include <linux/types.h>

#include <compat/workqueue.h>

#define RBLKT_IO_WQ_FLAGS	(WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_PERCPU)
/* So that a cipher's work holds up no other on its CPU. */
#define RBLKT_CIPHER_WQ_FLAGS	(RBLKT_IO_WQ_FLAGS | WQ_CPU_INTENSIVE)

/* Of the tables that find connections, attachments and exports. */
#define RBLKT_HASH_BITS		10

extern u64 rblkt_features;
extern struct workqueue_struct *rblkt_io_wq;
extern struct workqueue_struct *rblkt_cipher_wq;
extern struct workqueue_struct *rblkt_accept_wq;
extern struct workqueue_struct *rblkt_end_wq;
extern struct workqueue_struct *rblkt_admin_wq;

u32 rblkt_hash(const void *data, size_t size);

#endif
