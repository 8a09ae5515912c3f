/* machine.h: all that runtime/ needs of the GPU, beside some functions of runtime.h. nvptx.c and
 * LLVM's RPC client supply it; the tests have a version with threads on the CPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool td_is_gpu(void);

/* Memory that the team's threads share. It is not cleared. */
enum { TD_TEAM_MEMORY = 8192 };
void *td_team_memory(void);

/* Waits until each of the team's threads has called it, from anywhere. True if all have agreed. */
bool td_team_vote(bool agrees, uint32_t threads);

/* These are carried out by the host. */
void *td_rpc_fopen(const char *path, const char *mode) __asm__("fopen");
size_t td_rpc_fread(void *bytes, size_t size, size_t count, void *file) __asm__("fread");
int td_rpc_fclose(void *file) __asm__("fclose");
void td_rpc_host_call(void *function, void *bytes, size_t size) __asm__("rpc_host_call");
