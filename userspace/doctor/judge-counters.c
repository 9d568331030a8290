// SPDX-License-Identifier: GPL-2.0
/* Counters of trouble that rose between the two samples. */
#include <fnmatch.h>

#include "doctor/judge.h"

#define ON(transport)	(1 << (transport))
#define ON_MANAGED	(ON(INFINIBAND) | ON(OMNI_PATH))
#define ON_ANY		(ON_MANAGED | ON(ROCE) | ON(IWARP))

/*
 * A driver may count one event for the port, again for its priority, and again
 * for its cause. So counters add up only within a view, and the view that rose
 * most tells how many events there were.
 */
enum view { TOTAL, BY_PRIORITY, BY_CAUSE, NR_VIEWS };

struct source {
	const char *pattern;		/* as in the shell; NULL ends a list */
	enum view view;
};

struct symptom {
	const char *check;
	const char *what;
	unsigned int transports;
	const char *cause;
	const char *remedy;
	const char *command;		/* takes the interface */
	const struct source *sources;
};

static const struct source retransmissions[] = {
	/* mlx5 */
	{ "out_of_sequence" }, { "packet_seq_err" }, { "implied_nak_seq_err" },
	{ "duplicate_request" }, { "local_ack_timeout_err" }, { "roce_adp_retrans" },
	{ "req_transport_retries_exceeded" },
	/* mlx4 */
	{ "[rs]q_num_oos" }, { "rq_num_dup" }, { "sq_num_to" }, { "sq_num_tree" },
	/* rxe */
	{ "out_of_seq_request" }, { "rcvd_seq_err" }, { "completer_retry_err" },
	{ "retry_exceeded_err" },
	/* irdma */
	{ "tcpRetransSegs" },
	/* bnxt_re */
	{ "to_retransmits" }, { "seq_err_naks_rcvd" }, { "max_retry_exceeded" },
	{ "missing_resp" }, { "dup_req" }, { "oos_drop_count" },
	/* cxgb4 */
	{ "ip[46]RetransSegs" },
	/* hfi1, which spells the last so */
	{ "RcResend" }, { "RcSeqNak" }, { "RcDupRew" },
	{}
};

static const struct source pauses[] = {
	/* mlx5 */
	{ "[rt]x_pause_ctrl_phy" }, { "[rt]x_prio[0-7]_pause", BY_PRIORITY },
	{ "[rt]x_global_pause", BY_PRIORITY }, { "tx_pause_storm_*_events", BY_CAUSE },
	/* mlx4 */
	{ "[rt]x_pause" }, { "[rt]x_pause_prio_[0-7]" },
	/* ice */
	{ "link_xoff_[rt]x.nic" }, { "[rt]x_priority_[0-7]_xoff.nic" },
	/* bnxt_en */
	{ "[rt]x_pause_frames" }, { "[rt]x_pfc_frames" },
	{ "[rt]x_pfc_ena_frames_pri[0-7]", BY_PRIORITY },
	{}
};

static const struct source credit_waits[] = {
	{ "port_xmit_wait" },
	/* hfi1, which leaves that one at 0 */
	{ "TxWait" },
	{}
};

static const struct source congestion[] = {
	/* mlx5 */
	{ "np_ecn_marked_roce_packets" }, { "np_cnp_sent" }, { "rp_cnp_handled" },
	{ "rp_cnp_ignored" },
	/* irdma */
	{ "RxECNMrkd" }, { "cnpSent" }, { "cnpHandled" }, { "cnpIgnored" },
	/* bnxt_re */
	{ "rx_ecn_marked_pkts" }, { "[rt]x_cnp_pkts" },
	{}
};

static const struct source drops[] = {
	/* InfiniBand and Omni-Path */
	{ "port_xmit_discards" }, { "excessive_buffer_overrun_errors" },
	/* mlx5 */
	{ "rx_discards_phy" }, { "rx_prio[0-7]_discards", BY_PRIORITY },
	{ "rx_prio[0-7]_*_discard", BY_CAUSE },
	/* mlx4 */
	{ "rx_over_errors" }, { "rx_fifo_errors" },
	/* irdma, ice, and i40e under two names */
	{ "ip[46]InDiscards" }, { "rx_dropped.nic" }, { "port.rx_discards" }, { "port.rx_dropped" },
	/* bnxt_re and bnxt_en */
	{ "rx_roce_discards" }, { "rx_stat_discard" },
	{ "rx_discard_packets_cos[0-7]", BY_PRIORITY },
	/* cxgb4 */
	{ "rx_bg[0-3]_frames_dropped" }, { "rx_bg[0-3]_frames_trunc" },
	{}
};

static const struct source link_errors[] = {
	/* InfiniBand and Omni-Path */
	{ "symbol_error" }, { "link_error_recovery" }, { "link_downed" }, { "port_rcv_errors" },
	{ "local_link_integrity_errors" },
	/* mlx5 */
	{ "rx_crc_errors_phy" }, { "rx_symbol_err_phy" }, { "link_down_events_phy" },
	/* mlx4 and i40e */
	{ "rx_crc_errors" }, { "port.illegal_bytes" }, { "port.mac_*_faults" },
	/* ice */
	{ "rx_crc_errors.nic" }, { "illegal_bytes.nic" }, { "mac_*_faults.nic" },
	/* bnxt_en */
	{ "rx_fcs_err_frames" }, { "rx_pcs_symbol_err" }, { "link_down_events" },
	/* cxgb4 */
	{ "rx_fcs_errors" }, { "rx_symbol_errors" },
	{}
};

static const struct symptom symptoms[] = {
	{ "retransmissions", "lost or resent packets", ON_ANY,
	  "the fabric loses or reorders packets: a hop without flow control, or a bad cable",
	  "find the hop whose drops rise, starting with the two hosts",
	  "ethtool -S", retransmissions },
	{ "pauses", "pause frames", ON(ROCE),
	  "a receiver cannot keep up: with rx the switch or the peer, with tx this host",
	  "expect some at full load; otherwise look for a slower link or slot at that end",
	  "ethtool -S", pauses },
	{ "credit_waits", "ticks of waiting to send", ON_MANAGED,
	  "the next hop has no room: a link on the way is congested, or the receiver is slow",
	  "expect some at full load; otherwise follow the waits to the last port that has them",
	  NULL, credit_waits },
	{ "ecn", "congestion marks", ON(ROCE),
	  "a switch's queue is filling, so senders are told to slow down",
	  "expect some when many send to one; otherwise check the switch's ECN thresholds",
	  NULL, congestion },
	{ "drops", "dropped packets", ON_ANY,
	  "the adapter had no room: the traffic has no flow control, or the sender ignores it",
	  "give both ends of the link the same flow control",
	  "ethtool -a", drops },
	{ "link_errors", "errors on the cable", ON_ANY,
	  "a cable, a transceiver or a connector is faulty or dirty",
	  "reseat or replace it; its own readings may show which end",
	  "ethtool -m", link_errors },
};

/* InfiniBand's counters are narrow, and stop when they are full. */
static const struct {
	const char *name;
	long long limit;
} narrow_counters[] = {
	{ "port_xmit_wait", 0xffffffff },
	{ "symbol_error", 0xffff },
	{ "port_rcv_errors", 0xffff },
	{ "port_xmit_discards", 0xffff },
	{ "link_error_recovery", 0xff },
	{ "link_downed", 0xff },
	{ "local_link_integrity_errors", 0xf },
	{ "excessive_buffer_overrun_errors", 0xf },
};

static bool is_full(const struct counter *counter)
{
	for (size_t i = 0; i < ARRAY_SIZE(narrow_counters); i++)
		if (!strcmp(counter->name, narrow_counters[i].name))
			return counter->after == narrow_counters[i].limit;
	return false;
}

static const struct source *find_source(const char *name, const struct source *sources)
{
	for (; sources->pattern; sources++)
		if (!fnmatch(sources->pattern, name, 0))
			return sources;
	return NULL;
}

bool counts_retransmissions(const char *counter_name)
{
	return find_source(counter_name, retransmissions);
}

static long long largest_rise(const long long rises[NR_VIEWS])
{
	long long largest = 0;

	for (int view = 0; view < NR_VIEWS; view++)
		if (rises[view] > largest)
			largest = rises[view];
	return largest;
}

static const char *command_for(const struct symptom *symptom, const struct port *port)
{
	if (port->transport == INFINIBAND)
		return "ibqueryerrors";
	if (port->transport == OMNI_PATH)
		return "opainfo -o stats";
	if (symptom->sources == congestion)
		return pile_format("rdma statistic show link %s", shell_word(port->label));
	return pile_format("%s %s", symptom->command, physical_word(port));
}

static void judge_symptom(struct report *report, const struct port *port,
			  const struct symptom *symptom)
{
	const char *rising = NULL, *unreadable = NULL;
	const struct counter *counter;
	long long rises[NR_VIEWS] = {};
	bool found = false;

	for (counter = port->counters; counter; counter = counter->next) {
		const struct source *source = find_source(counter->name, symptom->sources);

		if (!source)
			continue;
		found = true;
		if (counter->before >= 0 && counter->after > counter->before) {
			rises[source->view] += counter->after - counter->before;
			rising = pile_join(rising, pile_format("%s +%lld", counter->name,
							       counter->after - counter->before));
		} else if (counter->before < 0 || counter->after < counter->before ||
			   is_full(counter)) {
			unreadable = pile_join(unreadable, counter->name);
		}
	}

	if (rising) {
		report_add(report, STATUS_WARNING, symptom->check, port->label, "%s in %d s: %s",
			   symptom->what, SAMPLE_SECONDS, rising);
		report_explain(report, symptom->cause, symptom->remedy);
		report_command(report, "%s", command_for(symptom, port));
		report_value(report, "rise", largest_rise(rises));
	} else if (!found || unreadable) {
		report_unreadable(report, symptom->check, port->label,
				  pile_format("a count of %s", symptom->what),
				  found ? pile_format("full, reset or unreadable: %s", unreadable) :
					  "the driver lists no counter of them that rblk knows",
				  command_for(symptom, port));
	} else {
		report_add(report, STATUS_OK, symptom->check, port->label, "no %s in %d s",
			   symptom->what, SAMPLE_SECONDS);
		report_value(report, "rise", 0);
	}
}

void judge_counters(struct report *report, const struct port *port)
{
	for (size_t i = 0; i < ARRAY_SIZE(symptoms); i++)
		if (symptoms[i].transports & ON(port->transport))
			judge_symptom(report, port, &symptoms[i]);
}
