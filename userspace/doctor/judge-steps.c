// SPDX-License-Identifier: GPL-2.0
/*
 * The way to a target. The module has tried all of it in one go; its error says
 * how far it came, and the local facts say more about why.
 */
#include "doctor/judge.h"
#include "host/key.h"
#include "kernel/admin.h"

enum step { ROUTE, ADAPTER, NEIGHBOUR, RDMA, LISTENER, HANDSHAKE, MTU, ADMISSION, NR_STEPS };

/* The first row that fits decides, so those with a code come first. */
static const struct {
	enum step step;
	enum rblk_reason_code code;
	int err;		/* of a row with no code */
} failures[] = {
	{ NEIGHBOUR,	.code = RBLK_REASON_NO_FABRIC_PATH },
	{ RDMA,		.code = RBLK_REASON_RDMA_UNANSWERED },
	{ LISTENER,	.code = RBLK_REASON_NOT_A_TARGET },
	{ HANDSHAKE,	.code = RBLK_REASON_HANDSHAKE_SILENT },
	{ HANDSHAKE,	.code = RBLK_REASON_STALE_QP },
	{ MTU,		.code = RBLK_REASON_MTU },
	{ ADMISSION,	.code = RBLK_REASON_BAD_LISTING },
	{ ADMISSION,	.code = RBLK_REASON_IMPOSTOR },
	{ ROUTE,	.err = -ENETUNREACH },
	{ ADAPTER,	.err = -ENODEV },
	{ NEIGHBOUR,	.err = -EHOSTUNREACH },
	{ LISTENER,	.err = -ECONNREFUSED },
	{ HANDSHAKE,	.err = -EPROTO },
	{ HANDSHAKE,	.err = -EPROTONOSUPPORT },
	{ HANDSHAKE,	.err = -ENOBUFS },
};

/* Each explain_*() says why its step has failed. */

static void explain_route(struct report *report, const struct facts *facts)
{
	report_explain(report, "no interface is up in its subnet, and no gateway leads there",
		       "check the address, or give the RDMA port's interface one in that subnet");
	report_command(report, "ip address add ADDRESS/PREFIX dev INTERFACE");
}

static void explain_adapter(struct report *report, const struct facts *facts)
{
	const struct flow *flow = facts->flows;

	if (flow->port) {
		report_explain(report,
			       pile_format("it leads to %s, which is down or lacks the address",
					   flow->port->label),
			       "mend what is reported for that port");
		report_command(report, "rdma link show %s", shell_word(flow->port->label));
	} else {
		const char *interface = flow->interface ? flow->interface->name : "INTERFACE";

		report_explain(report, pile_format("it leaves by %s, which has no RDMA device",
						   flow->interface ? interface : "an interface"),
			       "use the target's address on the RDMA network, or add Soft-RoCE");
		report_command(report, "rdma link add NAME type rxe netdev %s",
			       shell_word(interface));
	}
}

static void explain_neighbour(struct report *report, const struct facts *facts)
{
	const struct flow *flow = facts->flows;

	if (flow->port && is_managed(flow->port))
		report_explain(report,
			       "it is off or in another partition, or the subnet manager has stopped",
			       "check the address, the target's port, and the subnet manager");
	else
		report_explain(report, flow->has_gateway ? "the gateway does not answer" :
			       "no host has that address, or it is off, unplugged or on another VLAN",
			       "check the address, the cables and the VLAN");
	report_command(report, "ping -c 3 %s", shell_word(flow->host));
}

/* Under iwpmd an iWARP adapter listens on another TCP port, which a node must ask for. */
static const char *or_port_mapper(const struct flow *flow, const char *cause)
{
	if (!flow->port || flow->port->transport != IWARP || flow->port->adapter->is_software)
		return cause;
	return pile_format("%s; or only one host runs iwpmd, or its UDP port 3935 is blocked",
			   cause);
}

static const char *why_unanswered(const struct flow *flow)
{
	if (!flow->port || is_managed(flow->port))
		return "the target has gone, or its RDMA modules are not loaded";
	if (flow->port->transport == IWARP)
		return or_port_mapper(flow, "the target has gone, or a firewall drops TCP");
	if (roce_version(flow) != 1)
		return pile_format("a firewall drops UDP port 4791, or the target has %s",
				   "no RoCE v2, or two ports in one subnet, or has gone");
	if (flow->has_gateway)
		return "this port has only RoCE v1, which cannot cross the router on the way";
	return "this port sends RoCE v1, and the target has only v2, or no RDMA, or has gone";
}

static void explain_rdma(struct report *report, const struct facts *facts)
{
	report_explain(report, why_unanswered(facts->flows),
		       "see that the network passes RDMA, and compare with this on the target");
	report_command(report, "rblk doctor");
}

static void explain_listener(struct report *report, const struct facts *facts)
{
	const char *cause = "the host exports nothing on that address and port";

	report_explain(report, or_port_mapper(facts->flows, cause),
		       "check the port, or export a disk on the target");
	report_command(report, "rblk export NAME DEVICE --allow ADDRESS");
}

static void explain_handshake(struct report *report, const struct facts *facts)
{
	if (facts->attempt->err == -ECONNREFUSED) {
		report_explain(report, "the target missed the end of that connection",
			       "try again in some seconds");
		return;
	}
	if (facts->attempt->err == -ENOBUFS) {
		report_explain(report, "the target is at memory_mib, or busy with handshakes",
			       "see which on the target, and raise the cap or try again");
		report_command(report, "dmesg | grep rblk");
		return;
	}
	report_explain(report, "the target runs a release too far from this one, or is overloaded",
		       "look at its release and its kernel's log, on the target");
	report_command(report, "rblk --version");
	report_command(report, "dmesg | grep rblk");
}

static void explain_mtu(struct report *report, const struct facts *facts)
{
	const struct interface *interface = facts->flows->interface;

	report_explain(report, "the target, or a switch on the way, has a lower MTU than this host",
		       "raise that one, or lower this host's to it");
	report_command(report, "ip link set %s mtu MTU",
		       interface ? shell_word(interface->name) : "INTERFACE");
}

static void explain_no_offer(struct report *report, const struct attempt *attempt)
{
	report_explain(report, attempt->has_key ?
		       "no export takes this key from this host's address" :
		       "no export allows this host's address, or each demands a key",
		       "give the right --key, or add this host to an export's grants, on the target");
	report_command(report, "rblk set NAME allow=GRANTS,ADDRESS");
}

static void explain_admission(struct report *report, const struct facts *facts)
{
	const struct attempt *attempt = facts->attempt;

	if (attempt->err) {
		report_explain(report, "something else may have the target's address",
			       "see that the target has it, and exports there");
		report_command(report, "rblk status");
	} else if (attempt->nr_keyless) {
		report_explain(report, "its exports have no key, and this host offers one",
			       "give them the key on the target, or do without by --key none");
		report_command(report, "rblk doctor %s --key none", shell_word(attempt->address));
	} else if (attempt->lacks_cluster_key) {
		report_explain(report, "this host has no cluster key, or no export allows it",
			       "copy the target's, or give the right --key");
		report_command(report, FETCH_CLUSTER_KEY);
	} else {
		explain_no_offer(report, attempt);
	}
}

static const struct {
	const char *check;
	const char *passed;
	const char *failed;	/* in place of the module's reason, if that is about another step */
	void (*explain)(struct report *report, const struct facts *facts);
} steps[NR_STEPS] = {
	[ROUTE] = { "step.route", "there is a route", "there is no route", explain_route },
	[ADAPTER] = { "step.adapter", "the route leads to an RDMA port",
		      "the route leads to no active RDMA port", explain_adapter },
	[NEIGHBOUR] = { "step.neighbour", "the next hop's address is resolved", NULL,
			explain_neighbour },
	[RDMA] = { "step.rdma", "it answers RDMA connection requests", NULL, explain_rdma },
	[LISTENER] = { "step.listener", "a target is listening", NULL, explain_listener },
	[HANDSHAKE] = { "step.handshake", "it speaks this host's protocol", NULL,
			explain_handshake },
	[MTU] = { "step.mtu", "full-size packets pass both ways", NULL, explain_mtu },
	[ADMISSION] = { "step.admission", "it offers this host an export",
			"it offers this host nothing", explain_admission },
};

/* Returns NR_STEPS if none has failed, or UNKNOWN if the attempt does not tell. */
static int step_failed_in_module(const struct attempt *attempt)
{
	if (attempt->obstacle != NO_OBSTACLE || attempt->code == REASON_UNTOLD)
		return UNKNOWN;
	if (!attempt->err)
		return attempt->nr_exports ? NR_STEPS : ADMISSION;
	for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
		if (failures[i].code ? failures[i].code == attempt->code :
				       failures[i].err == attempt->err)
			return failures[i].step;
	return UNKNOWN;
}

/* The last three are what routes of the types unreachable, prohibit and blackhole give. */
static bool means_no_route(int err)
{
	return err == -ENETUNREACH || err == -EHOSTUNREACH || err == -EACCES || err == -EINVAL;
}

/* Returns the first step that the local facts do not show to pass, and how it stands. */
static enum step look_locally(const struct facts *facts, enum status *status)
{
	const struct flow *flow = facts->flows;

	*status = STATUS_UNKNOWN;
	if (flow->route_err) {
		if (means_no_route(flow->route_err))
			*status = STATUS_ERROR;
		return ROUTE;
	}
	if (flow->port && is_active(flow->port))
		return NEIGHBOUR;
	if (flow->port ? flow->port->state != UNKNOWN : flow->interface && !facts->adapters_err)
		*status = STATUS_ERROR;
	return ADAPTER;
}

static void report_untried(struct report *report, const struct attempt *attempt, enum step step)
{
	report_add(report, STATUS_UNKNOWN, steps[step].check, attempt->address,
		   "cannot tell how far a connection comes from here on");
	if (attempt->obstacle == NOT_ROOT) {
		report_explain(report, "only root may connect", "ask again as root");
		report_command(report, "sudo rblk doctor %s", shell_word(attempt->address));
	} else if (attempt->obstacle == NO_MODULE) {
		report_explain(report, "the module rblk, which connects, did not load",
			       "mend what is reported for the modules, and load it");
		report_command(report, "modprobe rblk");
	} else {
		report_explain(report, attempt->reason, "mend that, and try again");
		report_command(report, "rblk discover %s", shell_word(attempt->address));
	}
}

void judge_steps(struct report *report, const struct facts *facts)
{
	const struct attempt *attempt = facts->attempt;
	int stop = step_failed_in_module(attempt);
	const char *reason = attempt->reason;
	enum status status = STATUS_ERROR, local_status;
	int local_stop = look_locally(facts, &local_status);

	/*
	 * To the module, a port that is down looks like a silent peer. Once the peer
	 * has answered, though, no local fact can be the reason.
	 */
	if (stop == UNKNOWN ||
	    (local_status == STATUS_ERROR && local_stop < stop && stop <= RDMA)) {
		stop = local_stop;
		status = local_status;
		reason = NULL;
	}

	report->target = attempt->address;
	for (int step = 0; step < stop; step++)
		report_add(report, STATUS_OK, steps[step].check, attempt->address, "%s",
			   steps[step].passed);
	if (stop == NR_STEPS) {
		report_value(report, "exports", attempt->nr_exports);
		return;
	}

	report->failed_step = steps[stop].check;
	if (status == STATUS_UNKNOWN) {
		report_untried(report, attempt, stop);
		return;
	}
	report_add(report, STATUS_ERROR, steps[stop].check, attempt->address, "%s",
		   reason ?: steps[stop].failed);
	if (stop == ROUTE || stop > RDMA || !blame_subnet(report, facts, facts->flows))
		steps[stop].explain(report, facts);
}
