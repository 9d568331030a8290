// SPDX-License-Identifier: GPL-2.0
/*
 * Who this host is, and which attachments are its own. A target lets a host replace
 * one that it no longer has, so two hosts with one id could lose data, while a host
 * with a new id only has to ask. Hence it comes from the hardware, which a cloned
 * image does not share, and from the adapter too, since many boards have one UUID.
 */
#include <linux/atomic.h>
#include <linux/dmi.h>
#include <linux/uuid.h>
#include <linux/xarray.h>

#include <common/convert.h>
#include <compat/sha2.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "identity.h"

/* Every volume's identity, by the hint of its uuid. */
static DEFINE_XARRAY(rblk_hints);

/* Makes a uuid whose hint is not zero, and no other volume's. */
int rblk_identity_create(struct rblk_identity *identity)
{
	u32 hint;
	int err;

	do {
		uuid_gen(&identity->uuid);
		hint = le32_to_cpu(rblk_uuid_hint(&identity->uuid));
		err = hint ? xa_insert(&rblk_hints, hint, identity, GFP_KERNEL) : -EBUSY;
	} while (err == -EBUSY);
	return err;
}

/* Once the volume can write no more. */
void rblk_identity_destroy(struct rblk_identity *identity)
{
	xa_cmpxchg(&rblk_hints, le32_to_cpu(rblk_uuid_hint(&identity->uuid)), identity, NULL, 0);
}

bool rblk_identity_in_use(__le32 hint)
{
	return xa_load(&rblk_hints, le32_to_cpu(hint));
}

/* The first that was seen, so that the id does not follow an adapter's reset. */
static u64 rblk_host_guid(void)
{
	static atomic64_t guid;

	atomic64_cmpxchg(&guid, 0, rblk_first_guid());
	return atomic64_read(&guid);
}

/*
 * @host_name is that of host_id=, or empty. Needs an adapter. Targets store the
 * result, so what is hashed must never change.
 */
void rblk_identify_host(struct rblk_identity *identity, const char *host_name)
{
	const char *board = dmi_get_system_info(DMI_PRODUCT_UUID);
	char text[sizeof("rblk host ") + RBLK_NAME_SIZE];
	u8 digest[SHA256_DIGEST_SIZE];
	u64 guid = rblk_host_guid();

	if (host_name[0])
		snprintf(text, sizeof(text), "rblk host %s", host_name);
	else if (guid || board)
		snprintf(text, sizeof(text), "rblk host %016llx %.36s", guid, board ?: "");
	else
		return;
	sha256((const u8 *)text, strlen(text), digest);
	import_uuid(&identity->host_id, digest);
}
