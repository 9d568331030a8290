// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "page.h"

#define LINE_SIZE	256

/* The word is HEX, or HEX*COUNT. */
static void append(struct value *value, char *word)
{
	const char *hex = strsep(&word, "*");
	size_t added;

	for (unsigned long count = word ? strtoul(word, NULL, 10) : 1; count; count--) {
		if (sodium_hex2bin(value->bytes + value->length,
				   sizeof(value->bytes) - value->length, hex, strlen(hex), NULL,
				   &added, NULL))
			errx(2, "%s is too long, or '%s' is not hexadecimal", value->name, hex);
		value->length += added;
	}
}

static bool find_name(FILE *page, struct value *value)
{
	char line[LINE_SIZE], sign;

	while (fgets(line, sizeof(line), page))
		if (line[0] == ' ' && sscanf(line, " %63[a-z_] %c", value->name, &sign) == 2 &&
		    sign == '=')
			return true;
	return false;
}

bool page_read_value(FILE *page, struct value *value)
{
	char line[LINE_SIZE];

	if (!find_name(page, value))
		return false;
	value->length = 0;
	while (fgets(line, sizeof(line), page) && line[0] != '\n') {
		line[strcspn(line, "#")] = '\0';
		for (char *word = strtok(line, "\n "); word; word = strtok(NULL, "\n "))
			append(value, word);
	}
	return true;
}
