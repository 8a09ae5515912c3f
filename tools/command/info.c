#include "commands.h"

#include "executor/accelerator.h"
#include "executor/topology.h"
#include "job/job.h"
#include "support/log.h"
#include "support/process.h"
#include "support/settings.h"
#include "targetdart.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_toolchain(void)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(mpi, &length);
    printf("Toolchain\n"
           "  targetDART   %s\n"
           "  compiler     clang %s (%s)\n"
           "  OpenMP       libomp%s in %s\n"
           "  CPU target   %s\n"
           "  MPI          %.*s\n"
           "  launcher     " TD_MPIEXEC "\n"
           "  hwloc        %s\n"
           "  CUDA tools   %s\n",
           TD_VERSION, TD_CLANG_VERSION, TD_CLANG,
           TD_HAS_LIBOMPTARGET ? " and libomptarget" : ", without libomptarget,", TD_LLVM_LIB,
           TD_CPU_TRIPLE, (int)strcspn(mpi, "\n"), mpi, HWLOC_VERSION,
           TD_CUDA_PATH[0] != '\0' ? TD_CUDA_PATH
                                   : "none found, so --offload-arch needs --cuda-path");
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
    printf("  TARGETDART_DEVICE(n)    %d+n  %s\n", TARGETDART_DEVICE(0),
           td_accelerator_count() > 0 ? "accelerator n, as listed below" : offload);
    if (td_config.emulated_accelerators == 0 && td_cuda_gpus()->problem[0] != '\0') {
        printf("  The NVIDIA driver does not start: %s\n", td_cuda_gpus()->problem);
    }
}

static void print_cpus(FILE *out, const char *before, const cpu_set_t *cpus)
{
    char *text = td_topology_describe(cpus);
    fprintf(out, "%s%s", before, text);
    free(text);
}

static void print_accelerator(FILE *out, const td_layout_t *layout, int index)
{
    const td_gpu_t *gpu = td_accelerator_gpu(TD_FIRST_ACCELERATOR + index);
    fprintf(out, "\n    accelerator %d: ", index);
    if (gpu == NULL) {
        fprintf(out, "emulated on the CPU");
    } else {
        fprintf(out, "GPU %d, %s, sm_%d, %zu MiB, ranks using it: %d", layout->grants[index].gpu,
                gpu->name, gpu->capability, gpu->memory >> 20, layout->grants[index].sharers);
    }
    for (int64_t i = 0; i < td_config.executors_per_device; i++) {
        print_cpus(out, i == 0 ? "\n      executors: CPUs " : " | ",
                   &layout->executors[index * td_config.executors_per_device + i]);
    }
}

/* The caller frees the text. */
static char *describe_rank(int rank)
{
    char *text = NULL, host[64] = "";
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL) {
        td_fatal("out of memory");
    }
    const td_layout_t *layout = td_topology_layout();
    const char *requested = getenv("OMP_NUM_THREADS");
    gethostname(host, sizeof host - 1);
    fprintf(out, "  rank %d on %s", rank, host);
    print_cpus(out, ", bound to CPUs ", &layout->allowed);
    print_cpus(out, "\n    scheduler and receiver: CPUs ", &layout->scheduler);
    print_cpus(out, "\n    CPU executor: CPUs ", &layout->cpu_executor);
    print_cpus(out, "; its kernels: CPUs ", &layout->team);
    if (requested != NULL) {
        fprintf(out, ", threads: %s (OMP_NUM_THREADS)", requested);
    } else {
        fprintf(out, ", threads: %d", layout->threads);
    }
    for (int i = 0; i < layout->accelerators; i++) {
        print_accelerator(out, layout, i);
    }
    fclose(out);
    return text;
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

static void print_rank(int rank)
{
    MPI_Status status;
    int size = 0;
    PMPI_Probe(rank, 0, td_job.world, &status);
    PMPI_Get_count(&status, MPI_CHAR, &size);
    char *text = td_allocate(size);
    PMPI_Recv(text, size, MPI_CHAR, rank, 0, td_job.world, &status);
    puts(text);
    free(text);
}

static void print_all(int rank, int ranks)
{
    char *own = describe_rank(rank);
    if (rank != 0) {
        PMPI_Send(own, (int)strlen(own) + 1, MPI_CHAR, 0, 0, td_job.world);
    } else {
        print_toolchain();
        print_devices();
        printf("\nThread placement\n%s\n", own);
        for (int other = 1; other < ranks; other++) {
            print_rank(other);
        }
        print_settings();
    }
    free(own);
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
        PMPI_Init(NULL, NULL);
        td_job_join();
        print_all(td_job.rank, td_job.ranks);
        td_job_leave();
        PMPI_Finalize();
    } else {
        print_all(0, 1);
    }
    return EXIT_SUCCESS;
}
