// SPDX-License-Identifier: GPL-2.0
/* No message here quotes a key file, since even a damaged one is mostly secret. */
#include <keyutils.h>
#include <sodium.h>
#include <sys/stat.h>

#include "key.h"
#include "message.h"

#define KEY_DIGITS	(2 * RBLK_KEY_SIZE)
#define MAX_FILE_SIZE	4096
#define HEX_DIGITS	"0123456789abcdefABCDEF"

/* rblk(8) promises these, so that a key has one name on every host and in every release. */
#define NAME_LABEL	"rblk key name"
#define NAME_BYTES	8

static_assert(crypto_auth_hmacsha256_KEYBYTES == RBLK_KEY_SIZE, "a key must suit the HMAC");

/* Everything that must be wiped. */
struct secret {
	unsigned char key[RBLK_KEY_SIZE];
	char text[MAX_FILE_SIZE + 1];
};

static bool withheld;
static bool keyring_used;

static int start_sodium(void)
{
	return sodium_init() < 0 ? fail("cannot start libsodium") : EXIT_SUCCESS;
}

int key_print_new(void)
{
	struct secret secret;

	if (start_sodium())
		return EXIT_FAILURE;
	randombytes_buf(secret.key, sizeof(secret.key));
	sodium_bin2hex(secret.text, sizeof(secret.text), secret.key, sizeof(secret.key));
	/* A buffer would keep a copy. main() reports a failed write. */
	setvbuf(stdout, NULL, _IONBF, 0);
	puts(secret.text);
	sodium_memzero(&secret, sizeof(secret));
	return EXIT_SUCCESS;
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

static int parse_text(const char *path, const char *text, unsigned char key[RBLK_KEY_SIZE])
{
	const char *end;
	size_t length;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	end = text + strspn(text, HEX_DIGITS WHITE_SPACE);
	if (*end)
		return explain_at(path, text, end, "a character is not a hexadecimal digit");
	if (sodium_hex2bin(key, RBLK_KEY_SIZE, text, end - text, WHITE_SPACE, &length, &end))
		return explain_at(path, text, end,
				  errno == ERANGE ? "there are more digits than one key has" :
						    "there is an odd number of digits");
	if (length < RBLK_KEY_SIZE)
		return explain_at(path, text, text + trimmed_length(text),
				  length ? "the key is cut short" : "the file is empty");
	return EXIT_SUCCESS;
}

/* An export's open device holds our credentials, and would keep the keyring alive. */
static void clear_keyring(void)
{
	keyctl_clear(KEY_SPEC_PROCESS_KEYRING);
}

static int add_to_keyring(const unsigned char key[RBLK_KEY_SIZE], char name[RBLK_NAME_SIZE])
{
	unsigned char mac[crypto_auth_hmacsha256_BYTES];
	char description[sizeof(RBLK_KEY_PREFIX) + RBLK_NAME_SIZE];

	crypto_auth_hmacsha256(mac, (const unsigned char *)NAME_LABEL, strlen(NAME_LABEL), key);
	sodium_bin2hex(name, RBLK_NAME_SIZE, mac, NAME_BYTES);
	snprintf(description, sizeof(description), RBLK_KEY_PREFIX "%s", name);
	if (withheld)
		return EXIT_SUCCESS;
	/* No process can read a logon key back. */
	if (add_key("logon", description, key, RBLK_KEY_SIZE, KEY_SPEC_PROCESS_KEYRING) < 0)
		return fail("cannot add the key to the kernel's keyring: %s", strerror(errno));
	if (!keyring_used)
		atexit(clear_keyring);
	keyring_used = true;
	return EXIT_SUCCESS;
}

void key_withhold(void)
{
	withheld = true;
}

int key_load(const char *path, char name[RBLK_NAME_SIZE])
{
	struct secret secret = {};
	int status;

	status = start_sodium() ?:
		 read_text(path, secret.text) ?:
		 parse_text(path, secret.text, secret.key) ?:
		 add_to_keyring(secret.key, name);
	sodium_memzero(&secret, sizeof(secret));
	return status;
}
