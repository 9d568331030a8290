// SPDX-License-Identifier: GPL-2.0
#include "kernel/admin.h"
#include "kernel/reservation.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/list.h"

const struct field registrant_fields[] = {
	{ "host", OPTIONAL_TEXT_FIELD(struct registrant, host) },
	{ "key", TEXT_FIELD(struct registrant, key) },
	{ "holds", FLAG_FIELD(struct registrant, holds) },
	{}
};

static void add_registrant(struct reservation *reservation, char *line)
{
	const char *key = strsep(&line, " "), *holds = strsep(&line, " ");

	if (!line)
		return;
	reservation->registrants = grow(reservation->registrants, reservation->count,
					sizeof(*reservation->registrants));
	reservation->registrants[reservation->count++] = (struct registrant) {
		format("%s", line), format("0x%s", key), *holds == '1',
	};
}

struct reservation reservation_read(const char *export_name)
{
	char *dir = format(EXPORTS_DIR "/%s", export_name);
	char *lines = attr_read(dir, "reservation"), *rest = lines;
	const char *type = strsep(&rest, "\n");
	struct reservation reservation = {};

	if (type && *type && strcmp(type, "none"))
		reservation.type = format("%s", type);
	while (rest)
		add_registrant(&reservation, strsep(&rest, "\n"));
	free(lines);
	free(dir);
	return reservation;
}

void reservation_free(struct reservation *reservation)
{
	for (size_t i = 0; i < reservation->count; i++)
		fields_free(registrant_fields, &reservation->registrants[i]);
	free(reservation->registrants);
	free(reservation->type);
}
