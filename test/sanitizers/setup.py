# flake8: noqa: F821 (lit provides `config`)
"""What the suite needs under a sanitizer. lit.cfg.py loads this last."""

import os

here = os.path.join(config.test_source_root, "sanitizers")
config.available_features.update(["sanitizer", config.td_sanitizer])
# These check a model of the protocol, and builds and installations with other flags.
config.excludes += ["protocol", "package"]
common = [
    "log_path=%t.report",
    "allocator_may_return_null=1",  # some tests ask for more than there is
    "print_suppressions=0",
]
options = {
    "ASAN": common + [
        "verify_asan_link_order=0",  # the plugin is linked first, but replaces nothing of libc's
        # A leak is suppressed if any frame matches, and the plugin often runs below libomp.
        "malloc_context_size=2",
    ],
    "LSAN": [f"suppressions={here}/leaks.supp", "print_suppressions=0"],
    "UBSAN": common + ["print_stacktrace=1"],
    "TSAN": common + [
        f"suppressions={here}/races.supp",
        "ignore_noninstrumented_modules=1",  # it cannot see how libomp and MPI synchronise
        "atexit_sleep_ms=0",
        "hard_rss_limit_mb=3000",  # its shadow memory can otherwise exhaust the machine
        # Its table of 64 held locks overflows inside libomptarget, and it then hangs.
        "detect_deadlocks=0",
        "die_after_fork=0",  # a forked child may start threads
    ],
}
for name, values in options.items():  # such as malloc_context_size=30, to find a leak
    values += os.environ.get(f"{name}_OPTIONS", "").split()
# UCX's hooks on mmap and malloc collide with the sanitizers' own.
config.environment["UCX_MEM_EVENTS"] = "no"
# hwloc unloads its plugins, so what they leak has no name to be suppressed by.
config.environment["HWLOC_PLUGINS_PATH"] = "/nonexistent"
if config.td_sanitizer == "tsan":  # Archer tells it how OpenMP orders tasks
    config.environment["OMP_TOOL_LIBRARIES"] = os.path.join(config.td_llvm_lib, "libarcher.so")
    config.available_features.discard("cuda")  # it refuses the layout of the double's processes

# Programs are many times slower. The runtime must come ahead of libc, also in shells and launchers,
# whose leaks are their own business.
preload = f"LSAN_OPTIONS=detect_leaks=0 LD_PRELOAD={config.td_sanitizer_runtime}:%plugin"
config.substitutions[:] = [("LD_PRELOAD=%plugin", preload)] + [
    (name, text.replace("--kill-after=5 120", "--kill-after=5 600"))
    for name, text in config.substitutions
]

# A report fails its test, also if it comes from a command that was expected to fail.
config.test_format.preamble_commands = [
    "rm -f %t.report.*",
    "trap 'if grep -qs SUMMARY %t.report.*; then cat %t.report.*; exit 1; fi' EXIT",
    *(f"export {name}_OPTIONS='{':'.join(values)}'" for name, values in options.items()),
]
