/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_TIMEOUT_H
#define RBLK_TIMEOUT_H

struct rblk_conn;
struct rblk_volume;

unsigned int rblk_waiting_ms(struct rblk_volume *volume);
void rblk_enforce_no_path(struct rblk_volume *volume);
void rblk_check_stalls(struct rblk_conn *conn, unsigned int beat_ms);

#endif
