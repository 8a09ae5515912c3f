// Which GPU kernels take the bounds of a shard, and what the pass adds to them.
// REQUIRES: cuda, gpu-shards
// DEFINE: %{compile} = targetdart-cc -w -shared -fPIC %s -o %t
// DEFINE: %{show} = env SHOW_BOUNDS=1 %show-access %t
// RUN: %{compile} --offload-arch=sm_90 -fno-discard-value-names -mllvm -print-before=always-inline \
// RUN:     2>&1 | FileCheck %s --check-prefix=IR
// RUN: %{show} | FileCheck %s
// RUN: %{compile} --offload-arch=sm_90 -O2 -g && %{show} | FileCheck %s
// RUN: %{compile} && %{show} | not grep takes

// CHECK: sum: takes bounds
// IR: define {{.*}}_sum_l{{[0-9]+}}(ptr noalias noundef %dyn_ptr,
// IR: call void @{{.*}}_omp_outlined(ptr %.threadid_temp., ptr %dyn_ptr,
// IR: [[END:%[0-9]+]] = load i32, ptr %.omp.comb.ub
// IR: %beyond = add i32 [[END]], 1
// IR: call i64 @__td_bound(ptr %.bound_tid., i64 16, i64 0)
// IR: store i32 %span, ptr %.omp.comb.ub
// IR-NEXT: call void @__kmpc_distribute_static_init_4({{.*}}, i32 91,
// IR: call i64 @__td_bound(ptr %.bound_tid., i64 32, i64 1)
// IR: store i32 %{{[0-9]+}}, ptr %.omp.is_last
// IR: omp.inner.for.inc:
// IR: [[NEXT:%[0-9]+]] = select i1 %{{[0-9]+}}, i32 %beyond,
// IR-NEXT: store i32 [[NEXT]], ptr %.omp.comb.lb
// IR: [[METHOD:%[0-9]+]] = call i32 @__kmpc_nvptx_teams_reduce_nowait_v2(
// IR-NEXT: [[KEPT:%[0-9]+]] = call i32 @__td_keep_parts(ptr %.bound_tid., {{.*}}, i32 [[METHOD]])
// IR-NEXT: icmp eq i32 [[KEPT]], 1
void sum(int n, const double *in, double total)
{
#pragma omp target teams distribute parallel for reduction(+ : total)
    for (int i = 0; i < n; i++) {
        total += in[i];
    }
}

// CHECK-NEXT: loop: takes bounds
void loop(int *out)
{
#pragma omp target teams loop
    for (unsigned long i = 0; i < 100; i++) {
        out[i] = 1;
    }
}

// CHECK-NEXT: separate: takes bounds
void separate(int n, int *out)
{
#pragma omp target teams
    {
        int twice = 2 * n;
#pragma omp distribute
        for (int i = 0; i < n; i++) {
#pragma omp parallel for
            for (int j = 0; j < n; j++) {
                out[i * n + j] = twice;
            }
        }
    }
}

// CHECK-NEXT: no_teams: whole
void no_teams(int n, int *out)
{
#pragma omp target parallel for
    for (int i = 0; i < n; i++) {
        out[i] = 1;
    }
}

// CHECK-NEXT: effect_only_on_gpu: whole
void effect_only_on_gpu(int n, int *out)
{
#pragma omp target teams
    {
#ifdef __NVPTX__
        out[n]++;
#endif
#pragma omp distribute
        for (int i = 0; i < n; i++) {
            out[i] = 1;
        }
    }
}

#ifdef __NVPTX__
typedef int count_t;
#else
typedef long count_t;
#endif

// CHECK-NEXT: other_type_on_gpu: whole
void other_type_on_gpu(int n, count_t count)
{
#pragma omp target teams distribute reduction(+ : count)
    for (int i = 0; i < n; i++) {
        count++;
    }
}

// CHECK-NEXT: last_of_chunks: whole
void last_of_chunks(int n, int last)
{
#pragma omp target teams distribute parallel for schedule(static, 3) lastprivate(last) map(last)
    for (int i = 0; i < n; i++) {
        last = i;
    }
}
