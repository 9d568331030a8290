/* SPDX-License-Identifier: GPL-2.0 */
/* The target's tracepoints. See Documentation/admin/watching.rst. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rblk_target

#if !defined(RBLK_TARGET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RBLK_TARGET_TRACE_H

#include <linux/tracepoint.h>

#include <rblk/trace.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "io.h"

DECLARE_EVENT_CLASS(rblk_target_io,
		    TP_PROTO(const struct rblkt_command *command),
		    TP_ARGS(command),
		    TP_STRUCT__entry(__field(int, attachment)
				     __field(u32, qp)
				     __field(u64, sector)
				     __field(u32, length)
				     __field(u16, tag)
				     __field(u16, status)
				     __field(u8, op)
				     __field(u8, flags)),
		    TP_fast_assign(__entry->attachment =
					rblkt_queue_conn(command->queue)->attachment->index;
				   __entry->qp = command->queue->fabric.qp->qp_num;
				   __entry->sector = le64_to_cpu(command->wire.sector);
				   __entry->length = le32_to_cpu(command->wire.length);
				   __entry->tag = le16_to_cpu(command->wire.tag);
				   __entry->status = command->status;
				   __entry->op = command->wire.op;
				   __entry->flags = command->wire.flags;),
		    TP_printk("attachment=%d qp=%u tag=%u op=%s sector=%llu length=%u flags=%s status=%u",
			      __entry->attachment, __entry->qp, __entry->tag,
			      rblk_show_op(__entry->op), __entry->sector, __entry->length,
			      rblk_show_flags(__entry->flags), __entry->status));

DEFINE_EVENT(rblk_target_io, rblk_target_command,
	     TP_PROTO(const struct rblkt_command *command),
	     TP_ARGS(command));

DEFINE_EVENT(rblk_target_io, rblk_target_reply,
	     TP_PROTO(const struct rblkt_command *command),
	     TP_ARGS(command));

TRACE_EVENT(rblk_target_attachment_state,
	    TP_PROTO(const struct rblkt_attachment *attachment, const char *state),
	    TP_ARGS(attachment, state),
	    TP_STRUCT__entry(__field(int, attachment)
			     __array(char, export, RBLK_NAME_SIZE)
			     __array(char, host, RBLK_NAME_SIZE)
			     __array(char, state, RBLK_TRACE_STATE_SIZE)),
	    TP_fast_assign(__entry->attachment = attachment->index;
			   strscpy(__entry->export, rblkt_export_name(attachment->export),
				   RBLK_NAME_SIZE);
			   strscpy(__entry->host, attachment->host, RBLK_NAME_SIZE);
			   strscpy(__entry->state, state, RBLK_TRACE_STATE_SIZE);),
	    TP_printk("attachment=%d export=%s host=%s state=%s",
		      __entry->attachment, __entry->export, __entry->host, __entry->state));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH target
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
