#include "commands.h"

#include "executor/accelerator.h"
#include "executor/topology.h"
#include "support/log.h"
#include "support/process.h"
#include "support/settings.h"
#include "targetdart.h"
#include "transport/job.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char host[64];
    td_cpus_t cpus;
    int accelerators;
} rank_t;

static void print_toolchain(void)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(mpi, &length);
    printf("Toolchain\n"
           "  targetDART   %s\n"
           "  compiler     clang %s (%s)\n"
           "  OpenMP       libomp and libomptarget in %s\n"
           "  CPU target   %s\n"
           "  MPI          %.*s\n"
           "  hwloc        %s\n",
           TD_VERSION, TD_CLANG_VERSION, TD_CLANG, TD_LLVM_LIB, TD_CPU_TRIPLE,
           (int)strcspn(mpi, "\n"), mpi, HWLOC_VERSION);
}

static void print_devices(void)
{
    const char *offload =
        td_accelerator_count() > 0 ? "an accelerator" : "the CPU (no accelerator)";
    const char *any = td_accelerator_count() > 0 ? "the CPU or an accelerator" : "the CPU";
    printf("\nDevices\n");
    printf("  TARGETDART_ANY            %d  %s of any rank\n", TARGETDART_ANY, any);
    printf("  TARGETDART_CPU            %d  the CPU of any rank\n", TARGETDART_CPU);
    printf("  TARGETDART_OFFLOAD        %d  %s of any rank\n", TARGETDART_OFFLOAD, offload);
    printf("  TARGETDART_ANY_LOCAL      %d  %s\n", TARGETDART_ANY_LOCAL, any);
    printf("  TARGETDART_CPU_LOCAL      %d  the CPU\n", TARGETDART_CPU_LOCAL);
    printf("  TARGETDART_OFFLOAD_LOCAL  %d  %s\n", TARGETDART_OFFLOAD_LOCAL, offload);
    for (int i = 0; i < td_accelerator_count(); i++) {
        printf("  TARGETDART_DEVICE(%d)      %d  an accelerator emulated on the CPU\n", i,
               TARGETDART_DEVICE(i));
    }
    if (td_accelerator_count() == 0) {
        printf("  TARGETDART_DEVICE(n)    %d+n  %s\n", TARGETDART_DEVICE(0), offload);
    }
}

static void print_placement(const rank_t *ranks, int count)
{
    const char *requested = getenv("OMP_NUM_THREADS");
    printf("\nThread placement\n");
    for (int i = 0; i < count; i++) {
        char *allowed = td_topology_describe(&ranks[i].cpus.allowed);
        char *share = td_topology_describe(&ranks[i].cpus.share);
        printf("  rank %d on %s, bound to CPUs %s\n", i, ranks[i].host, allowed);
        if (requested != NULL) {
            printf("    CPU executor: CPUs %s, threads: %s (OMP_NUM_THREADS)\n", share, requested);
        } else {
            printf("    CPU executor: CPUs %s, threads: %d\n", share, ranks[i].cpus.threads);
        }
        if (ranks[i].accelerators > 0) {
            printf("    accelerator executors: CPUs %s\n", allowed);
        }
        printf("    scheduler and receiver: %s%s\n",
               count > 1 ? "CPUs " : "not started on one rank", count > 1 ? allowed : "");
        free(allowed);
        free(share);
    }
}

static void print_settings(void)
{
    printf("\nSettings\n");
    for (size_t i = 0; i < td_setting_count; i++) {
        const td_setting_t *setting = &td_settings[i];
        printf("  %s=%s\n      %s\n      Takes %s. Default: %s.\n", setting->name,
               td_setting_text(setting), setting->doc, setting->takes, setting->fallback);
    }
}

static rank_t describe_self(void)
{
    rank_t self = {.cpus = *td_topology_cpus(), .accelerators = td_accelerator_count()};
    gethostname(self.host, sizeof self.host - 1);
    return self;
}

static void print_all(const rank_t *ranks, int count)
{
    print_toolchain();
    print_devices();
    print_placement(ranks, count);
    print_settings();
}

static void print_job(void)
{
    PMPI_Init(NULL, NULL);
    td_job_join(td_accelerator_count());
    rank_t self = describe_self(), *ranks = td_allocate_zeroed(td_job.ranks, sizeof self);
    PMPI_Gather(&self, sizeof self, MPI_BYTE, ranks, sizeof self, MPI_BYTE, 0, td_job.world);
    if (td_job.rank == 0) {
        print_all(ranks, td_job.ranks);
    }
    free(ranks);
    td_job_leave();
    PMPI_Finalize();
}

int td_command_info(int argc, char **argv)
{
    if (argc > 0) {
        fprintf(stderr, "targetdart: info takes no arguments, but got \"%s\"\n", argv[0]);
        return TD_EXIT_USAGE;
    }
    if (td_settings_load() != TD_OK) {
        return EXIT_FAILURE;
    }
    td_topology_init();
    if (td_process_is_one_of_many_ranks()) {
        print_job();
    } else {
        rank_t self = describe_self();
        print_all(&self, 1);
    }
    return EXIT_SUCCESS;
}
