// SPDX-License-Identifier: GPL-2.0
#include "host/key.h"
#include "host/path.h"
#include "ops/request.h"
#include "util/format.h"
#include "util/message.h"

int request_parse_target(struct request *request, const char *text)
{
	struct rblk_reason why;

	if (text[strcspn(text, "/,")] == '/')
		return misuse("'%s' is not an ADDR; leave out the export's name", text);
	if (rblk_spec_parse_target(text, &request->spec, &why))
		return misuse("%s", why.text);
	return EXIT_SUCCESS;
}

int request_choose_key(struct request *request, const char *given)
{
	if (!*request->spec.key)
		request->key_file = key_choose(given);
	else if (given)
		return misuse("--key and key= exclude each other");

	if (given || *request->spec.key)
		request->key_origin = KEY_GIVEN;
	else
		request->key_origin = request->key_file ? KEY_DEFAULT : KEY_MISSING;
	return EXIT_SUCCESS;
}

static int add_key_option(struct request *request)
{
	int status;

	if (!request->key_file)
		return EXIT_SUCCESS;
	status = key_load(request->key_file, request->spec.key);
	if (status)
		return status;
	key_keep_first(request->spec.key);
	append(&request->tail, ",key=", request->spec.key);
	return EXIT_SUCCESS;
}

/* With several paths there is one choice, since the kernel needs only one of them to work. */
static int resolve_paths(const struct rblk_spec *spec, char **choices)
{
	int status = EXIT_SUCCESS;

	if (spec->nr_paths == 1)
		return path_resolve(&spec->paths[0], choices);

	for (unsigned int i = 0; i < spec->nr_paths && !status; i++) {
		char *path = NULL;

		status = path_resolve_first(&spec->paths[i], &path);
		if (!status)
			append(choices, "+", path);
		free(path);
	}
	return status;
}

int request_prepare(struct request *request, const char *tail)
{
	request->tail = or_exit(strndup(tail, trimmed_length(tail)));
	return add_key_option(request) ?: resolve_paths(&request->spec, &request->choices);
}

bool request_is_unreachable(int err)
{
	return err == -ENODEV || err == -ENETUNREACH || err == -EHOSTUNREACH ||
	       err == -ETIMEDOUT || err == -ECONNREFUSED;
}

int request_send(struct request *request, request_fn ask, void *context)
{
	for (char *rest = request->choices; rest;) {
		char *text = format("%s%s", strsep(&rest, " "), request->tail);

		request->err = ask(request, text, context);
		free(text);
		if (!request->err)
			return EXIT_SUCCESS;
		if (!request_is_unreachable(request->err))
			break;
		if (rest)
			note("trying the next address of %s", request->spec.paths[0].target.host);
	}
	return EXIT_FAILURE;
}

void request_free(struct request *request)
{
	free(request->choices);
	free(request->tail);
}
