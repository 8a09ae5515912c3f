# The GPU's steps of `targetdart-cc --ensemble`. ../driver sources this, and describes the variables.
# shellcheck shell=bash disable=SC2034,SC2154

parts=$here/gpu

[[ $cpu == x86_64-* ]] || fail "--ensemble with --offload-arch needs an x86-64 host"
[[ ${gpu//[!0-9]/} -ge 70 ]] ||
    fail "--ensemble needs sm_70 or newer, whose threads can wait for each other, and not $gpu"
[[ -e $parts/libc.bc ]] ||
    fail "--ensemble with --offload-arch needs LLVM 19 and its GPU libc; run './run cuda' in" \
        "targetDART's source, and configure and build it again"

# As for the CPU, with glibc's headers; targetdart-retarget does the rest. Without contraction,
# arithmetic gives the same bits as there. With a target, clang leaves the calls by which
# targetdart-isolate knows target constructs.
gpu_compile() {
    local targets=()
    [[ " ${*:3} " != *" -fopenmp"[\ =]* ]] || targets=("-fopenmp-targets=$cpu" --offload-host-only)
    run "${compiler[@]}" -c -emit-llvm -fno-math-errno -ffp-contract=off "${@:3}" "${targets[@]}" \
        -D__NVPTX__ -w -O2 -Xclang -disable-llvm-passes -D__NO_INLINE__ -D__NO_CTYPE \
        -U_FORTIFY_SOURCE -fno-stack-protector -fno-stack-clash-protection -fcf-protection=none \
        -fno-lto -fno-sanitize=all -Qunused-arguments -fPIC "$2" -o "$work/unit.bc"
    {
        echo "targetdart-ensemble-unit $gpu $(stat -c %s "$work/unit.bc")"
        cat "$work/unit.bc"
    } >"$work/unit"
    "$llvm_bin/llvm-objcopy" "--add-section=.targetdart.ensemble=$work/unit" \
        --set-section-flags=.targetdart.ensemble=exclude,readonly "$1"
}

symbols() {
    "$llvm_bin/llvm-nm" --extern-only --format=just-symbols "$@" | LC_ALL=C sort -u
}

# Makes $work/portable.bc from the objects, which lacks only runtime/machine.h and <math.h>.
gpu_translate() {
    local missing
    run "$parts/targetdart-isolate" "$gpu" "$work/gpu-isolated.bc" "$parts"/{library,openmp}.bc \
        -- "$@" >"$work/traits"
    [[ ! -s $work/traits ]] || has_parallel_regions=1
    "$parts/targetdart-retarget" "$work/gpu-isolated.bc" "$work/gpu-program.bc"
    missing=$(LC_ALL=C comm -23 <(symbols --undefined-only "$work/gpu-program.bc") \
        <(symbols --defined-only "$parts"/{runtime,libc,machine}.bc))
    [[ -z $missing ]] || fail "undefined on the GPU: ${missing//$'\n'/, }"$'\n'"A GPU has only a" \
        "part of the C library, and no shared libraries. Leave out --offload-arch to build for the CPU."
    "$llvm_bin/llvm-link" "$work/gpu-program.bc" "$parts"/{runtime,libc}.bc -o "$work/portable.bc"
}

# Each of these goes wrong in silence. libomptarget starts its RPC server only if it finds the client,
# which nothing refers to. Without LTO, the kernel's main thread has its own copy of LLVM's runtime.
# And OpenMPOpt deletes calls that it wrongly takes for unreachable.
gpu_link() {
    local kept=td_ensemble_run_team,__llvm_libc_rpc_client
    gpu_translate "$@"
    "$llvm_bin/llvm-link" "$work/portable.bc" "$parts"/{machine,entry,rpc}.bc \
        "$cuda/nvvm/libdevice/libdevice.10.bc" --suppress-warnings -o "$work/gpu-whole.bc"
    "$llvm_bin/opt" -passes=internalize,globaldce "-internalize-public-api-list=$kept" \
        "$work/gpu-whole.bc" -o "$work/gpu.bc"
    "$llvm_bin/clang-offload-packager" -o "$work/gpu.image" \
        "--image=file=$work/gpu.bc,triple=nvptx64-nvidia-cuda,arch=$gpu,kind=openmp"
    "$llvm_bin/clang" -c -fPIC "$parts/server.bc" -Xclang "-fembed-offload-object=$work/gpu.image" \
        -o "$work/gpu.o"
    # With more registers, a team could not have 1024 threads.
    loader_arguments+=("$work/gpu.o" -foffload-lto -mllvm -openmp-opt-disable
        "-Wl,--ptxas-arg=--maxrregcount=64" -Xoffload-linker -Qunused-arguments)
}
