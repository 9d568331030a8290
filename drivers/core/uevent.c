// SPDX-License-Identifier: GPL-2.0
/* How both ends tell user space of a change of state. */
#include <linux/string.h>

#include <common/text.h>
#include <core/uevent.h>

/**
 * rblk_uevent() - send a "change" event, unless memory is short
 * @dev: registered
 * @fmt: makes NAME=VALUE words, separated by spaces, in less than RBLK_REASON_SIZE
 *	bytes
 * @...: its arguments
 *
 * Context: Process context.
 */
void rblk_uevent(struct device *dev, const char *fmt, ...)
{
	char text[RBLK_REASON_SIZE];
	va_list args;
	char **words;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	words = argv_split(GFP_NOIO, text, NULL);
	if (!words)
		return;
	kobject_uevent_env(&dev->kobj, KOBJ_CHANGE, words);
	argv_free(words);
}
EXPORT_SYMBOL_GPL(rblk_uevent);
