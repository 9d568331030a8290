// SPDX-License-Identifier: GPL-2.0
/*
 * What grants give a host. Those that cover its address and demand
 * just the key that it has proved, or none, are the ones that count.
 */
#include <crypto/algapi.h>

#include <common/acl.h>
#include <core/auth.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "locks.h"
#include "rights.h"

/* Gives the connection @key, if @request is signed with that and it is bound to no other. */
static bool rblkt_try_key(struct rblkt_conn *conn, struct rblk_key *key,
			  const struct rblk_wire_control *request)
{
	if ((conn->control.signer.active && !rblk_key_same(key, conn->key)) ||
	    !rblk_signed_by(key, &conn->greeting, request, NULL))
		return false;
	rblk_key_put(conn->key);
	conn->key = rblk_key_get(key);
	return true;
}

static bool rblkt_try_demand(struct rblkt_conn *conn, struct rblk_key *demanded,
			     const struct rblk_wire_control *request)
{
	if (!demanded || !demanded->pair[0])
		return rblkt_try_key(conn, demanded, request);
	return rblkt_try_key(conn, demanded->pair[0], request) ||
	       rblkt_try_key(conn, demanded->pair[1], request);
}

static bool rblkt_key_fits(const struct rblk_key *demanded, const struct rblk_key *key)
{
	return rblk_key_same(demanded, key) ||
	       (demanded && demanded->pair[1] && rblk_key_same(demanded->pair[1], key));
}

/* On OK, the connection has the key that @request is signed with, or none. */
enum rblk_control_status rblkt_authenticate(const struct rblk_acl *allow,
					    const struct rblkt_keys *keys, struct rblkt_conn *conn,
					    const struct rblk_wire_control *request)
{
	unsigned int i;

	lockdep_assert_held(&rblkt_lock);

	for (i = 0; i < allow->count; i++) {
		if (rblk_range_covers(&allow->grants[i].range, &conn->peer) &&
		    rblkt_try_demand(conn, keys->of[i], request))
			return RBLK_CONTROL_OK;
	}
	if (!rblk_acl_covers(allow, &conn->peer))
		return RBLK_CONTROL_NOT_ALLOWED;
	return le16_to_cpu(request->flags) & RBLK_CONTROL_SIGNED ?
	       RBLK_CONTROL_WRONG_KEY : RBLK_CONTROL_NEEDS_KEY;
}

/*
 * A host that no export or pool lets write is told the nearest miss. @so_far is the nearest
 * yet, and starts as NO_EXPORT. @authenticated is rblkt_authenticate()'s result for the latest.
 */
enum rblk_control_status rblkt_better_refusal(enum rblk_control_status so_far,
					      enum rblk_control_status authenticated)
{
	if (authenticated == RBLK_CONTROL_OK)
		return RBLK_CONTROL_MAY_ONLY_READ;
	if (so_far == RBLK_CONTROL_NO_EXPORT || so_far == RBLK_CONTROL_NOT_ALLOWED)
		return authenticated;
	return so_far;
}

enum rblk_right rblkt_granted(const struct rblk_acl *allow, const struct rblkt_keys *keys,
			      const struct sockaddr_storage *peer, const struct rblk_key *key)
{
	bool key_matches[RBLK_MAX_GRANTS];
	unsigned int i;

	lockdep_assert_held(&rblkt_lock);

	for (i = 0; i < allow->count; i++)
		key_matches[i] = rblkt_key_fits(keys->of[i], key);
	return rblk_acl_right(allow, peer, key_matches);
}

enum rblk_right rblkt_right(const struct rblkt_export *export, const struct rblkt_conn *conn)
{
	return rblkt_granted(&export->settings.allow, &export->keys, &conn->peer, conn->key);
}

/* Whether @request, on @conn, shows that its host has the key of @attachment, or once had. */
bool rblkt_has_key_of(const struct rblkt_attachment *attachment, const struct rblkt_conn *conn,
		      const struct rblk_wire_attach *request)
{
	u8 proof[RBLK_PROOF_SIZE];

	if (!attachment->key_known || rblk_key_same(attachment->key, conn->key))
		return true;
	if (!conn->key || !(le32_to_cpu(request->flags) & RBLK_ATTACH_REKEY))
		return false;
	rblk_former_proof(attachment->key, conn->key, &conn->greeting, request->uuid, proof);
	return !crypto_memneq(proof, request->former, sizeof(proof));
}

/* Whatever its grants say, an export that has an owner is for that host alone. */
bool rblkt_serves_host(const struct rblkt_export *export, const struct rblkt_conn *conn,
		       const u8 host_id[RBLK_UUID_SIZE])
{
	const uuid_t *owner = &export->settings.owner;

	return uuid_is_null(owner) ||
	       ((conn->features & RBLK_FEATURE_HOST_ID) && !memcmp(owner, host_id, sizeof(*owner)));
}

/* Their attachments stay, so hosts resume if the grant is given back. */
void rblkt_enforce_grants(struct rblkt_export *export)
{
	struct rblkt_attachment *attachment;
	struct rblkt_conn *conn;

	list_for_each_entry(attachment, &export->attachments, entry) {
		enum rblk_right needed = attachment->read_only ? RBLK_MAY_READ : RBLK_MAY_WRITE;

		list_for_each_entry(conn, &attachment->conns, attachment_entry)
			if (rblkt_right(export, conn) < needed)
				rblk_qp_group_fail(&conn->group, -EACCES,
						   "its grant was withdrawn");
	}
}
