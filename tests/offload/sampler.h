/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OFFLOAD_SAMPLER_H
#define OFFLOAD_SAMPLER_H

struct dentry;

void sampler_init(struct dentry *folder);
void sampler_exit(void);
void sampler_start(void);
void sampler_stop(void);

#endif
