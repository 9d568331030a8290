// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/format.h"
#include "util/message.h"
#include "util/size.h"

#define DIGITS	"0123456789"
#define UNITS	"KMGTP"

/* Returns the power of 1024 that @unit stands for, or -1. */
static int power_of(const char *unit)
{
	const char *letter = *unit ? strchr(UNITS, toupper((unsigned char)*unit)) : NULL;

	if (!letter)
		return !*unit || !strcasecmp(unit, "B") ? 0 : -1;
	unit++;
	if (*unit && strcasecmp(unit, "B") && strcasecmp(unit, "iB"))
		return -1;
	return (int)(letter - UNITS) + 1;
}

int size_parse(const char *label, const char *given, unsigned long long *bytes)
{
	const char *end = given + strspn(given, DIGITS);
	double size;
	int power;

	if (*end == '.')
		end += 1 + strspn(end + 1, DIGITS);
	power = power_of(end + strspn(end, " "));
	if (!isdigit((unsigned char)*given) || power < 0)
		return misuse("%s must be a size such as 500M, 200G or 1.5T, not '%s'", label,
			      given);
	size = ceil(ldexp(strtod(given, NULL), 10 * power));
	if (size < MIN_SIZE || size > MAX_SIZE)
		return misuse("%s must be from 1M to 1024P, not '%s'%s", label, given,
			      power ? "" : "; give a unit, as in 200G");
	*bytes = (unsigned long long)size;
	return EXIT_SUCCESS;
}

char *format_size(unsigned long long bytes)
{
	const char *unit = "BKMGTPE";
	double size = bytes;

	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	return format("%.*f%c", size == (int)size ? 0 : 1, size, *unit);
}
