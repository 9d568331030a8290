// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "kernel/state-file.h"
#include "util/message.h"

union record {
	struct rblk_state_head head;
	u8 bytes[RBLK_STATE_STRIDE];
};

/* Returns 0, -EPROTONOSUPPORT for a later format, or -EUCLEAN. */
static int parse_record(const union record *record, size_t length, struct state_file *file)
{
	const size_t checked_from = offsetof(struct rblk_state_head, incarnation);
	const struct rblk_state_head *head = &record->head;
	bool is_first = le32_to_cpu(head->format) == 1;
	size_t disk_size = is_first ? 0 : sizeof(file->disk);
	size_t host_size = is_first ? offsetof(struct rblk_state_host, host_id) :
				      sizeof(*file->hosts);
	size_t count = le32_to_cpu(head->nr_hosts), hosts_at = sizeof(*head) + disk_size;
	size_t end = hosts_at + count * host_size;

	if (le64_to_cpu(head->magic) != RBLK_STATE_MAGIC)
		return -EUCLEAN;
	if (le32_to_cpu(head->format) > RBLK_STATE_FORMAT)
		return -EPROTONOSUPPORT;
	if (count > RBLK_STATE_MAX_HOSTS || end > length ||
	    le32_to_cpu(head->crc) != crc32(0, record->bytes + checked_from, end - checked_from))
		return -EUCLEAN;

	memcpy(&file->disk, record->bytes + sizeof(*head), disk_size);
	for (size_t i = 0; i < count; i++)
		memcpy(&file->hosts[i], record->bytes + hosts_at + i * host_size, host_size);
	file->nr_hosts = count;
	return 0;
}

static int read_copy(int fd, off_t position, struct state_file *file)
{
	union record *record = or_exit(calloc(1, sizeof(*record)));
	ssize_t length = pread(fd, record, sizeof(*record), position);
	int err = length < 0 ? -EUCLEAN : parse_record(record, length, file);

	free(record);
	return err;
}

struct state_file *state_file_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct state_file *file;
	int err = -EUCLEAN;
	struct stat info;

	if (fd < 0)
		return NULL;
	file = or_exit(calloc(1, sizeof(*file)));
	if (!fstat(fd, &info))
		file->written = info.st_mtime;
	for (off_t copy = 0; copy < RBLK_STATE_COPIES && err == -EUCLEAN; copy++)
		err = read_copy(fd, copy * RBLK_STATE_STRIDE, file);
	close(fd);
	if (!err)
		return file;
	free(file);
	return NULL;
}
