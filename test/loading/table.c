// The plugin's copy of the manager's table matches the patch's, whose version is checked.
// REQUIRES: manager
// RUN: clang -Wall -Werror -shared -fPIC -I%manager/include -I%source/plugin -DTD_LLVM_RELEASE=19 \
// RUN:     %s -o %t.so
// RUN: %td-cc %S/Inputs/job.c -o %t && ulimit -c 0
// RUN: env LIBOMPTARGET_EXTERNAL_PLUGINS=%t.so %alone not --crash %t 2>&1 | FileCheck %s
// CHECK: External plugin '{{.*}}' has version 3 instead of 2
#if __has_include(<offload/ExternalPluginAPI.h>)
#define __tgt_external_plugin_init own_declaration
#include "llvm/patched.h"
#undef __tgt_external_plugin_init

#include <offload/ExternalPluginAPI.h>

#define SAME(ours, theirs) _Static_assert((size_t)(ours) == (size_t)(theirs), #ours)
#define ENTRY(ours, theirs)                                                                        \
    SAME(offsetof(llvm_plugin_t, ours), offsetof(__tgt_external_plugin, theirs))

SAME(LLVM_PLUGIN_VERSION, TGT_EXTERNAL_VERSION);
SAME(LLVM_USE_MAPPINGS, TGT_EXTERNAL_USE_MAPPINGS);
SAME(LLVM_USE_HOST_MEMORY, TGT_EXTERNAL_USE_HOST_MEMORY);
SAME(LLVM_USE_CONSTRUCT, TGT_EXTERNAL_USE_CONSTRUCT);
SAME(sizeof(llvm_manager_t), sizeof(__tgt_external_host));
SAME(sizeof(llvm_plugin_t), sizeof(__tgt_external_plugin));
ENTRY(takes, Takes);
ENTRY(before_register, BeforeRegisterLib);
ENTRY(after_register, AfterRegisterLib);
ENTRY(prepare_interop, PrepareInterop);
ENTRY(data_begin, DataBegin);
ENTRY(data_update, DataUpdate);
ENTRY(allocate, Alloc);
ENTRY(lock, Lock);
ENTRY(is_present, IsPresent);
ENTRY(associate, AssociatePtr);
ENTRY(fill, Memset);
ENTRY(copy, Memcpy);
ENTRY(copy_async, MemcpyAsync);

const __tgt_external_plugin *__tgt_external_plugin_init(const __tgt_external_host *host)
{
    static __tgt_external_plugin newer;
    newer.Version = host->Version + 1;
    return &newer;
}
#endif
