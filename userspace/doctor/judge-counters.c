// SPDX-License-Identifier: GPL-2.0
/* Counters of trouble that rose between the two samples. */
#include <fnmatch.h>

#include "doctor/judge.h"

#define ON(transport)	(1 << (transport))
#define ON_ANY		(ON(INFINIBAND) | ON(ROCE) | ON(IWARP))

struct symptom {
	const char *check;
	const char *what;
	unsigned int transports;
	const char *cause;
	const char *remedy;
	const char *command;		/* takes the interface */
	const char *const *patterns;	/* as in the shell, then NULL */
};

/* A line each for mlx5, mlx4, rxe and irdma, then InfiniBand's own, where they have any. */
static const char *const retransmissions[] = {
	"out_of_sequence", "packet_seq_err", "implied_nak_seq_err", "duplicate_request",
		"local_ack_timeout_err", "roce_adp_retrans", "req_transport_retries_exceeded",
	"[rs]q_num_oos", "rq_num_dup", "sq_num_to", "sq_num_tree",
	"out_of_seq_request", "rcvd_seq_err", "completer_retry_err", "retry_exceeded_err",
	"tcpRetransSegs",
	NULL
};

static const char *const pauses[] = {
	"[rt]x_prio[0-7]_pause", "[rt]x_global_pause", "[rt]x_pause_ctrl_phy",
		"tx_pause_storm_*_events",
	"[rt]x_pause_prio_[0-7]", "[rt]x_pause",
	NULL
};

static const char *const congestion[] = {
	"np_ecn_marked_roce_packets", "np_cnp_sent", "rp_cnp_handled", "rp_cnp_ignored",
	"RxECNMrkd", "cnpSent", "cnpHandled", "cnpIgnored",
	NULL
};

static const char *const drops[] = {
	"rx_discards_phy", "rx_prio[0-7]_discards", "rx_prio[0-7]_*_discard",
	"rx_over_errors", "rx_fifo_errors",
	"ip[46]InDiscards",
	"port_xmit_discards",
	NULL
};

static const char *const link_errors[] = {
	"rx_crc_errors_phy", "rx_symbol_err_phy", "link_down_events_phy",
	"rx_crc_errors",
	"symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors",
	NULL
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

/* InfiniBand's error counters are narrow, and stop when they are full. */
static const struct {
	const char *name;
	long long limit;
} narrow_counters[] = {
	{ "symbol_error", 0xffff },
	{ "port_rcv_errors", 0xffff },
	{ "port_xmit_discards", 0xffff },
	{ "link_error_recovery", 0xff },
	{ "link_downed", 0xff },
};

static bool is_full(const struct counter *counter)
{
	for (size_t i = 0; i < ARRAY_SIZE(narrow_counters); i++)
		if (!strcmp(counter->name, narrow_counters[i].name))
			return counter->after == narrow_counters[i].limit;
	return false;
}

static bool matches(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

bool counts_retransmissions(const char *counter_name)
{
	return matches(counter_name, retransmissions);
}

static const char *command_for(const struct symptom *symptom, const struct port *port)
{
	if (port->transport == INFINIBAND)
		return "ibqueryerrors";
	if (symptom->patterns == congestion)
		return pool_format("rdma statistic show link %s", shell_word(port->label));
	return pool_format("%s %s", symptom->command, physical_word(port));
}

static void judge_symptom(struct report *report, const struct port *port,
			  const struct symptom *symptom)
{
	const char *rising = NULL, *unreadable = NULL;
	const struct counter *counter;
	long long total = 0;
	bool found = false;

	for (counter = port->counters; counter; counter = counter->next) {
		if (!matches(counter->name, symptom->patterns))
			continue;
		found = true;
		if (counter->before >= 0 && counter->after > counter->before) {
			total += counter->after - counter->before;
			rising = pool_join(rising, pool_format("%s +%lld", counter->name,
							       counter->after - counter->before));
		} else if (counter->before < 0 || counter->after < counter->before ||
			   is_full(counter)) {
			unreadable = pool_join(unreadable, counter->name);
		}
	}

	if (rising) {
		report_add(report, STATUS_WARNING, symptom->check, port->label, "%s in %d s: %s",
			   symptom->what, SAMPLE_SECONDS, rising);
		report_explain(report, symptom->cause, symptom->remedy);
		report_command(report, "%s", command_for(symptom, port));
		report_value(report, "rise", total);
	} else if (!found || unreadable) {
		report_unreadable(report, symptom->check, port->label,
				  pool_format("a count of %s", symptom->what),
				  found ? pool_format("full, reset or unreadable: %s", unreadable) :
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
