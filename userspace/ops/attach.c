// SPDX-License-Identifier: GPL-2.0
#include "host/module.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "ops/attach.h"
#include "ops/refusal.h"
#include "util/format.h"
#include "util/message.h"

static int attach_at(const struct request *request, const char *text, void *unused)
{
	char *line = format("%s%s", text, request->takes_over ? " takeover" : "");
	struct rblk_admin_reply reply;
	int err = ask_initiator("attach", line, &reply);

	if (err)
		refusal_explain(request, text, err, &reply);
	free(line);
	return err;
}

int attach_send(struct request *request)
{
	return module_load("rblk", NULL) ?: request_send(request, attach_at, NULL);
}

int attach_stored(const char *spec, int *err)
{
	struct request request = {};
	struct rblk_reason why;
	int status;

	if (rblk_spec_parse(spec, &request.spec, &why))
		return misuse("%s", why.text);
	status = request_prepare(&request, strchr(spec, '/')) ?: attach_send(&request);
	*err = request.err;
	request_free(&request);
	return status;
}
