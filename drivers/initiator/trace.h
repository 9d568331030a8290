/* SPDX-License-Identifier: GPL-2.0 */
/* The initiator's tracepoints. See Documentation/admin/watching.rst. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rblk

#if !defined(RBLK_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RBLK_TRACE_H

#include <linux/tracepoint.h>

#include <rblk/trace.h>

#include "hctx.h"
#include "io.h"
#include "path.h"
#include "volume.h"

TRACE_EVENT(rblk_command,
	    TP_PROTO(const struct rblk_io_queue *queue, const struct rblk_wire_command *command),
	    TP_ARGS(queue, command),
	    TP_STRUCT__entry(__field(int, disk)
			     __field(u16, queue)
			     __field(u16, tag)
			     __field(u64, sector)
			     __field(u32, length)
			     __field(u8, op)
			     __field(u8, flags)),
	    TP_fast_assign(__entry->disk = queue->hctx->volume->index;
			   __entry->queue = queue->hctx - queue->hctx->volume->hctxs.all;
			   __entry->tag = le16_to_cpu(command->tag);
			   __entry->sector = le64_to_cpu(command->sector);
			   __entry->length = le32_to_cpu(command->length);
			   __entry->op = command->op;
			   __entry->flags = command->flags;),
	    TP_printk("disk=rblk%d queue=%u tag=%u op=%s sector=%llu length=%u flags=%s",
		      __entry->disk, __entry->queue, __entry->tag, rblk_show_op(__entry->op),
		      __entry->sector, __entry->length, rblk_show_flags(__entry->flags)));

TRACE_EVENT(rblk_completion,
	    TP_PROTO(const struct rblk_io_queue *queue,
		     const struct rblk_wire_completion *completion, u64 round_trip_ns),
	    TP_ARGS(queue, completion, round_trip_ns),
	    TP_STRUCT__entry(__field(int, disk)
			     __field(u16, queue)
			     __field(u16, tag)
			     __field(u64, round_trip_ns)
			     __field(u64, disk_ns)
			     __field(u64, queued_ns)
			     __field(u16, status)),
	    TP_fast_assign(__entry->disk = queue->hctx->volume->index;
			   __entry->queue = queue->hctx - queue->hctx->volume->hctxs.all;
			   __entry->tag = le16_to_cpu(completion->tag);
			   __entry->round_trip_ns = round_trip_ns;
			   __entry->disk_ns = le64_to_cpu(completion->disk_time_ns);
			   __entry->queued_ns = le64_to_cpu(completion->queued_time_ns);
			   __entry->status = le16_to_cpu(completion->status);),
	    TP_printk("disk=rblk%d queue=%u tag=%u status=%u round_trip_ns=%llu disk_ns=%llu queued_ns=%llu",
		      __entry->disk, __entry->queue, __entry->tag, __entry->status,
		      __entry->round_trip_ns, __entry->disk_ns, __entry->queued_ns));

TRACE_EVENT(rblk_volume_state,
	    TP_PROTO(const struct rblk_volume *volume, const char *state),
	    TP_ARGS(volume, state),
	    TP_STRUCT__entry(__field(int, disk)
			     __array(char, state, RBLK_TRACE_STATE_SIZE)),
	    TP_fast_assign(__entry->disk = volume->index;
			   strscpy(__entry->state, state, RBLK_TRACE_STATE_SIZE);),
	    TP_printk("disk=rblk%d state=%s", __entry->disk, __entry->state));

/* By name, since paths connect before there is a disk. */
TRACE_EVENT(rblk_path_state,
	    TP_PROTO(const struct rblk_path *path, const char *state),
	    TP_ARGS(path, state),
	    TP_STRUCT__entry(__array(char, volume, RBLK_NAME_SIZE)
			     __field(unsigned int, path)
			     __field(int, err)
			     __array(char, state, RBLK_TRACE_STATE_SIZE)),
	    TP_fast_assign(strscpy(__entry->volume, path->volume->spec.name, RBLK_NAME_SIZE);
			   __entry->path = path->slot;
			   __entry->err = path->state == RBLK_PATH_UP ? 0 : path->error.err;
			   strscpy(__entry->state, state, RBLK_TRACE_STATE_SIZE);),
	    TP_printk("volume=%s path=%u state=%s error=%d",
		      __entry->volume, __entry->path, __entry->state, __entry->err));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH initiator
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
