// SPDX-License-Identifier: GPL-2.0
/*
 * rblk-peer meddler sector|data
 *
 * A faulty port of the lab's switch. It copies frames from its input to its output,
 * in the format of QEMU's filter-redirector, and changes one RoCE packet:
 *
 *	sector	the first lone WRITE of 512 bytes goes 8 sectors further
 *	data	the first packet with over 2 KiB has a bit flipped in the middle
 *
 * It mends the ICRC, so that the transport notices nothing, and says "struck".
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>

#include "roles.h"
#include "script.h"

#define ROCE_PORT	4791
#define SEND_ONLY	4
#define SECTOR_SIZE	512

/* QEMU stops reading while it waits to write, so a pipe must hold all that is in flight. */
#define PIPE_SIZE	(1024 * 1024)

/* RoCE version 2 over IPv4, up to the end of the base transport header. */
struct headers {
	struct iphdr ip;
	struct udphdr udp;
	__u8 opcode, flags;
	__be16 partition;
	__u8 congestion, queue_pair[3];
	__be32 sequence;
};

struct packet {
	struct headers headers;
	__u8 *body;
	size_t length;	/* of the body, which the ICRC follows */
};

static bool parse_packet(struct packet *packet, __u8 *frame, size_t length)
{
	const size_t start = ETH_HLEN + sizeof(packet->headers);
	struct ether_header ethernet;

	if (length < start + sizeof(__le32))
		return false;
	memcpy(&ethernet, frame, ETH_HLEN);
	memcpy(&packet->headers, frame + ETH_HLEN, sizeof(packet->headers));
	packet->body = frame + start;
	packet->length = length - start - sizeof(__le32);
	return be16toh(ethernet.ether_type) == ETHERTYPE_IP &&
	       packet->headers.ip.protocol == IPPROTO_UDP &&
	       be16toh(packet->headers.udp.dest) == ROCE_PORT;
}

/* The fields that a router may change count as ones, and so does InfiniBand's own header. */
static void mend_icrc(const struct packet *packet)
{
	const __u64 local_route = ~0ULL;
	struct headers masked = packet->headers;
	__le32 icrc;
	__u32 crc;

	masked.ip.tos = 0xff;
	masked.ip.ttl = 0xff;
	masked.ip.check = 0xffff;
	masked.udp.check = 0xffff;
	masked.congestion = 0xff;
	crc = crc32_gzip_refl(0, (const __u8 *)&local_route, sizeof(local_route));
	crc = crc32_gzip_refl(crc, (const __u8 *)&masked, sizeof(masked));
	icrc = htole32(crc32_gzip_refl(crc, packet->body, packet->length));
	memcpy(packet->body + packet->length, &icrc, sizeof(icrc));
}

/* Each of these returns whether the packet was one that it changes. */
static bool move_sector(const struct packet *packet)
{
	struct rblk_wire_command command;

	if (packet->headers.opcode != SEND_ONLY || packet->length < SECTOR_SIZE + sizeof(command))
		return false;
	memcpy(&command, packet->body + SECTOR_SIZE, sizeof(command));
	if (command.op != RBLK_OP_WRITE || le32toh(command.length) != SECTOR_SIZE)
		return false;
	command.sector = htole64(le64toh(command.sector) + 8);
	memcpy(packet->body + SECTOR_SIZE, &command, sizeof(command));
	return true;
}

static bool flip_data(const struct packet *packet)
{
	if (packet->length <= 2048)
		return false;
	packet->body[packet->length / 2] ^= 1;
	return true;
}

void play_meddler(const char *fault, char **arguments)
{
	bool (*change)(const struct packet *packet) = move_sector;
	static __u8 frame[IP_MAXPACKET + ETH_HLEN];
	struct packet packet;
	bool struck = false;
	__be32 prefix;

	if (!strcmp(fault, "data"))
		change = flip_data;
	else if (strcmp(fault, "sector"))
		errx(2, "there is no fault '%s'", fault);
	if (fcntl(fileno(stdin), F_SETPIPE_SZ, PIPE_SIZE) < 0 ||
	    fcntl(fileno(stdout), F_SETPIPE_SZ, PIPE_SIZE) < 0)
		err(1, "cannot enlarge the pipes");

	while (fread(&prefix, sizeof(prefix), 1, stdin)) {
		size_t length = be32toh(prefix);

		if (length > sizeof(frame) || !fread(frame, length, 1, stdin))
			errx(1, "a frame is too long, or cut short");
		if (!struck && parse_packet(&packet, frame, length) && change(&packet)) {
			mend_icrc(&packet);
			struck = true;
			fputs("struck\n", stderr);
		}
		if (!fwrite(&prefix, sizeof(prefix), 1, stdout) ||
		    !fwrite(frame, length, 1, stdout) || fflush(stdout))
			err(1, "cannot pass a frame on");
	}
}
