// SPDX-License-Identifier: GPL-2.0
/* No message here quotes a key file, since even a damaged one is mostly secret. */
#include <fcntl.h>
#include <keyutils.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/key.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/format.h"
#include "util/message.h"

#define KEY_DIGITS	(2 * RBLK_KEY_SIZE)
#define MAX_FILE_SIZE	4096
#define MAX_KEYS	2
#define HEX_DIGITS	"0123456789abcdefABCDEF"

/* rblk(8) promises these, so that a key has one name on every host and in every release. */
#define NAME_LABEL	"rblk key name"
#define NAME_BYTES	8
#define NAME_DIGITS	(2 * NAME_BYTES)
#define NAME_JOINT	"."

/* For each key's name, the path of its file */
#define KEY_PATHS_DIR	RUN_DIR "/keys"

static_assert(crypto_auth_hmacsha256_KEYBYTES == RBLK_KEY_SIZE, "a key must suit the HMAC");

/* Everything that must be wiped. */
struct secret {
	unsigned char keys[MAX_KEYS][RBLK_KEY_SIZE];
	size_t nr_keys;
	char text[MAX_FILE_SIZE + 1];
};

static bool withheld;
static bool keyring_used;

static int start_sodium(void)
{
	return sodium_init() < 0 ? fail("cannot start libsodium") : EXIT_SUCCESS;
}

/* Not through stdio, whose buffer would keep a copy. Returns 0, or -1 with errno set. */
static int write_new_key(int fd)
{
	struct secret secret;
	ssize_t written = 0;

	randombytes_buf(secret.keys[0], RBLK_KEY_SIZE);
	sodium_bin2hex(secret.text, sizeof(secret.text), secret.keys[0], RBLK_KEY_SIZE);
	secret.text[KEY_DIGITS] = '\n';
	for (size_t done = 0; done <= KEY_DIGITS && written >= 0; done += written)
		written = write(fd, secret.text + done, KEY_DIGITS + 1 - done);
	sodium_memzero(&secret, sizeof(secret));
	return written < 0 ? -1 : 0;
}

int key_print_new(void)
{
	if (start_sodium())
		return EXIT_FAILURE;
	if (write_new_key(STDOUT_FILENO))
		return fail("cannot write the output: %s", strerror(errno));
	return EXIT_SUCCESS;
}

/* One that is there but cannot be read, such as a dangling link, must not mean "no key". */
bool key_cluster_exists(void)
{
	struct stat info;

	return !lstat(CLUSTER_KEY_FILE, &info) || (errno != ENOENT && errno != ENOTDIR);
}

const char *key_choose(const char *given)
{
	if (given)
		return key_is_none(given) ? NULL : given;
	return key_cluster_exists() ? CLUSTER_KEY_FILE : NULL;
}

/* Unlike rename(), link() fails if another process came first. Returns 0 or an errno. */
static int link_new_key(void)
{
	char draft[] = CLUSTER_KEY_FILE ".XXXXXX";
	int fd = mkostemp(draft, O_CLOEXEC);
	int err = 0;

	if (fd < 0)
		return errno;
	if (fchmod(fd, 0600) || write_new_key(fd) || fsync(fd) || link(draft, CLUSTER_KEY_FILE))
		err = errno;
	unlink(draft);
	close(fd);
	return err;
}

static int make_cluster_key(void)
{
	mode_t mask = umask(022);
	int err = mkdir(CONFIG_DIR, 0755) && errno != EEXIST ? errno : link_new_key();

	umask(mask);
	if (!err)
		note("made the cluster key; copy it to each node, once: %s",
		     "scp -p " CLUSTER_KEY_FILE " NODE:" CONFIG_DIR "/");
	if (!err || err == EEXIST)
		err = file_sync_name(CLUSTER_KEY_FILE) || file_sync_name(CONFIG_DIR) ? errno : 0;
	if (err)
		return fail("cannot make " CLUSTER_KEY_FILE ": %s; %s", strerror(err),
			    "name another key with --key FILE");
	return EXIT_SUCCESS;
}

int key_choose_or_make(const char *given, const char **path)
{
	*path = key_choose(given ?: CLUSTER_KEY_FILE);
	if (given || key_cluster_exists())
		return EXIT_SUCCESS;
	return start_sodium() ?: make_cluster_key();
}

/* A pipe will do, so that a key can come from a password store. */
static int open_key_file(const char *path, FILE **file)
{
	struct stat info;

	/* Merely opening some devices has an effect, and others never end. */
	if (!stat(path, &info) && (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode)))
		return fail("%s is a device, not a key file", path);
	*file = fopen(path, "re");
	if (*file)
		return EXIT_SUCCESS;
	if (strspn(path, HEX_DIGITS) >= KEY_DIGITS)
		return misuse("give the key's file, not the key, which other users could see here");
	return fail("cannot open the key file '%s': %s", path, strerror(errno));
}

/* @text is full of zeroes, and is left a string. */
static int read_text(const char *path, char text[MAX_FILE_SIZE + 1])
{
	size_t length;
	FILE *file;
	int status;

	status = open_key_file(path, &file);
	if (status)
		return status;
	setvbuf(file, NULL, _IONBF, 0);
	length = fread(text, 1, MAX_FILE_SIZE + 1, file);
	if (ferror(file))
		status = fail("cannot read the key file '%s': %s", path, strerror(errno));
	else if (length > MAX_FILE_SIZE)
		status = fail("%s is too large to be a key file", path);
	else if (strlen(text) != length)
		status = fail("%s:1: this is binary or UTF-16; a key file is plain text", path);
	fclose(file);
	return status;
}

static int explain_at(const char *path, const char *text, const char *place, const char *cause)
{
	unsigned int line = 1;

	for (; text < place; text++)
		line += *text == '\n';
	note("%s:%u: %s", path, line, cause);
	return fail("a key file holds %d hexadecimal digits, as 'rblk keygen' prints them",
		    KEY_DIGITS);
}

static bool starts_line(const char *text, const char *place)
{
	while (place > text && strchr(" \t", place[-1]))
		place--;
	return place > text && strchr("\r\n", place[-1]);
}

/* Adds the key at *@next in @text to @secret, and leaves in *@next the one after it, or NULL. */
static int parse_key(const char *path, const char *text, const char **next, struct secret *secret)
{
	const char *start = *next, *end;
	size_t length;

	*next = NULL;
	if (!sodium_hex2bin(secret->keys[secret->nr_keys++], RBLK_KEY_SIZE, start, strlen(start),
			    WHITE_SPACE, &length, &end)) {
		if (length == RBLK_KEY_SIZE)
			return EXIT_SUCCESS;
		return explain_at(path, text, text + trimmed_length(text),
				  length ? "the key is cut short" : "the file is empty");
	}
	if (errno != ERANGE)
		return explain_at(path, text, end, "there is an odd number of digits");
	if (!starts_line(text, end))
		return explain_at(path, text, end, "there are more digits than one key has");
	if (secret->nr_keys == MAX_KEYS)
		return explain_at(path, text, end, "this is a third key; two is the most");
	*next = end;
	return EXIT_SUCCESS;
}

static int parse_text(const char *path, struct secret *secret)
{
	const char *text = skip_prefix(secret->text, BYTE_ORDER_MARK) ?: secret->text;
	const char *next = text + strspn(text, HEX_DIGITS WHITE_SPACE);
	int status = EXIT_SUCCESS;

	if (*next)
		return explain_at(path, text, next, "a character is not a hexadecimal digit");
	for (next = text; next && !status;)
		status = parse_key(path, text, &next, secret);
	return status;
}

/* An export's open device holds our credentials, and would keep the keyring alive. */
static void clear_keyring(void)
{
	keyctl_clear(KEY_SPEC_PROCESS_KEYRING);
}

static void name_keys(const struct secret *secret, size_t count, char name[RBLK_NAME_SIZE])
{
	unsigned char mac[crypto_auth_hmacsha256_BYTES];

	for (size_t i = 0; i < count; i++) {
		char *part = name + i * (NAME_DIGITS + 1);

		crypto_auth_hmacsha256(mac, (const unsigned char *)NAME_LABEL, strlen(NAME_LABEL),
				       secret->keys[i]);
		sodium_bin2hex(part, NAME_DIGITS + 1, mac, NAME_BYTES);
		if (i)
			part[-1] = NAME_JOINT[0];
	}
}

/* The first @count keys of @secret, as one */
static int add_to_keyring(const struct secret *secret, size_t count, char name[RBLK_NAME_SIZE])
{
	char description[sizeof(RBLK_KEY_PREFIX) + RBLK_NAME_SIZE];

	name_keys(secret, count, name);
	snprintf(description, sizeof(description), RBLK_KEY_PREFIX "%s", name);
	if (withheld)
		return EXIT_SUCCESS;
	/* No process can read a logon key back. */
	if (add_key("logon", description, secret->keys, count * RBLK_KEY_SIZE,
		    KEY_SPEC_PROCESS_KEYRING) < 0)
		return fail("cannot add the key to the kernel's keyring: %s", strerror(errno));
	if (!keyring_used)
		atexit(clear_keyring);
	keyring_used = true;
	return EXIT_SUCCESS;
}

/* Many grants may name one file, which is worth one warning. */
static void warn_if_exposed(const char *path)
{
	static struct stat warned;
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode) ||
	    (info.st_dev == warned.st_dev && info.st_ino == warned.st_ino))
		return;
	if (info.st_mode & 0044)
		warning("other users can read the key in %s; make it private with 'chmod 600'",
			path);
	else if (info.st_uid && info.st_uid != geteuid())
		warning("user %u owns the key in %s; make it private with 'chown root'",
			info.st_uid, path);
	else
		return;
	warned = info;
}

void key_withhold(void)
{
	withheld = true;
}

static void remember_path(const char *name, const char *path)
{
	char *real = realpath(path, NULL), *known = attr_read(KEY_PATHS_DIR, name);
	char *record = format(KEY_PATHS_DIR "/%s", name);
	struct stat info;

	/* A pipe cannot be read again. */
	if (real && !stat(real, &info) && S_ISREG(info.st_mode) && strcmp(real, known ?: ""))
		file_replace(record, real);
	free(record);
	free(known);
	free(real);
}

int key_load(const char *path, char name[RBLK_NAME_SIZE])
{
	struct secret secret = {};
	int status;

	status = start_sodium() ?:
		 read_text(path, secret.text) ?:
		 parse_text(path, &secret) ?:
		 add_to_keyring(&secret, 1, name);
	if (!status && secret.nr_keys > 1)
		status = add_to_keyring(&secret, secret.nr_keys, name);
	sodium_memzero(&secret, sizeof(secret));
	if (status || withheld)
		return status;
	warn_if_exposed(path);
	if (!geteuid() && strcmp(path, CLUSTER_KEY_FILE))
		remember_path(name, path);
	return EXIT_SUCCESS;
}

void key_keep_first(char *name)
{
	name[strcspn(name, NAME_JOINT)] = '\0';
}

bool key_names_overlap(const char *a, const char *b)
{
	char *copy = format("%s", a);
	bool found = false;

	for (char *rest = copy; rest && !found;) {
		const char *part = strsep(&rest, NAME_JOINT);

		found = strlen(part) == NAME_DIGITS && strstr(b, part);
	}
	free(copy);
	return found;
}

static bool is_in_keyrings(const char *name)
{
	char *description = format(RBLK_KEY_PREFIX "%s", name);
	bool found = request_key("logon", description, NULL, 0) >= 0;

	free(description);
	return found;
}

bool key_recall(const char *name)
{
	char *remembered = attr_read(KEY_PATHS_DIR, name);
	const char * const paths[] = { CLUSTER_KEY_FILE, remembered };
	char loaded[RBLK_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(paths) && !is_in_keyrings(name); i++)
		if (paths[i] && !access(paths[i], F_OK))
			key_load(paths[i], loaded);
	free(remembered);
	return is_in_keyrings(name);
}
