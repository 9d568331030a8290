// SPDX-License-Identifier: GPL-2.0
#include <blkid.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/blank.h"
#include "util/format.h"
#include "util/message.h"

/* Data need have no signature, as that of a tar or of plain dm-crypt has not. */
#define HEAD_SIZE	SZ_1M
/* All of LVM's records, which have the names of volumes and hosts */
#define RECORDS_SIZE	(16ULL * SZ_1M)
/* No signal ends one ioctl. */
#define ERASE_STEP	(256ULL * SZ_1M)

static int refuse_contents(const char *device, const char *what)
{
	char *word = shell_quote(device);

	note("%s holds %s", device, what);
	note("if nobody needs that, erase it: wipefs --all %s && %s%s", word,
	     "dd if=/dev/zero bs=1M count=1 conv=fsync of=", word);
	free(word);
	return EXIT_FAILURE;
}

static int require_no_signature(int fd, const char *device)
{
	blkid_probe probe = or_exit(blkid_new_probe());
	const char *type = "several kinds";
	int found, status = EXIT_SUCCESS;
	char *what;

	blkid_probe_enable_partitions(probe, true);
	found = blkid_probe_set_device(probe, fd, 0, 0) ?: blkid_do_safeprobe(probe);
	if (blkid_probe_lookup_value(probe, "TYPE", &type, NULL))
		blkid_probe_lookup_value(probe, "PTTYPE", &type, NULL);
	what = format("a signature of %s", type);
	if (found == -1)
		status = fail("cannot read %s", device);
	else if (found != 1)
		status = refuse_contents(device, what);
	free(what);
	blkid_free_probe(probe);
	return status;
}

static int require_zero_head(int fd, const char *device)
{
	char *head = or_exit(calloc(HEAD_SIZE + 1, 1));
	int status = EXIT_SUCCESS;

	if (pread(fd, head, HEAD_SIZE, 0) < 0)
		status = fail("cannot read %s: %s", device, strerror(errno));
	else if (memcmp(head, head + 1, HEAD_SIZE))
		status = refuse_contents(device, "data of some kind in its first MiB");
	free(head);
	return status;
}

int blank_require(const char *device)
{
	int fd = open(device, O_RDONLY | O_EXCL | O_CLOEXEC);
	int status;

	if (fd < 0 && errno == EBUSY)
		return fail("%s is in use", device);
	if (fd < 0)
		return fail("cannot open %s: %s", device, strerror(errno));
	/* What a node wrote through an export has passed this host's cache by. */
	ioctl(fd, BLKFLSBUF);
	status = require_no_signature(fd, device) ?: require_zero_head(fd, device);
	close(fd);
	return status;
}

static int erase_up_to(const char *device, u64 most)
{
	int fd = open(device, O_WRONLY | O_EXCL | O_CLOEXEC), status = EXIT_SUCCESS;
	u64 size = 0;
	bool has_failed = fd < 0 || ioctl(fd, BLKGETSIZE64, &size);

	size = min(size, most);
	for (u64 done = 0; done < size && !has_failed; done += ERASE_STEP)
		has_failed = ioctl(fd, BLKZEROOUT, (u64[]) { done, min(size - done, ERASE_STEP) });
	if (has_failed || fsync(fd))
		status = fail("cannot erase %s: %s", device, strerror(errno));
	if (fd >= 0)
		close(fd);
	return status;
}

int blank_erase_head(const char *device)
{
	return erase_up_to(device, RECORDS_SIZE);
}

int blank_erase_all(const char *device)
{
	return erase_up_to(device, UINT64_MAX);
}
