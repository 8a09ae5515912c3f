# flake8: noqa: F821 (lit provides `config`)
import os
import shutil
import subprocess

import lit.formats

config.name = "targetDART"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs", "double"]
config.test_source_root = os.path.join(config.td_source, "test")
built = os.path.join(config.td_build, "test")
# With --param manager=PREFIX, programs get the plugin from the patched runtimes there.
manager = lit_config.params.get("manager")
# With --param double, the driver's double takes the place of emulated accelerators.
on_double = "double" in lit_config.params
config.test_exec_root = os.path.join(built, "managed" if manager else "on-double" if on_double else "")
lit_bin = "/usr/lib/llvm-19/bin"
config.environment["PATH"] = os.pathsep.join(
    # conda keeps FileCheck and not out of its bin/.
    [os.path.join(config.td_build, "bin"), config.td_llvm_bin, os.environ["PATH"], lit_bin]
)
# The results must not depend on the GPUs of the machine.
config.environment["CUDA_VISIBLE_DEVICES"] = ""
# Many tests prove that a task has moved by occupying its rank's CPU, and a lent core would take it.
config.environment["TD_LEND_CORES"] = "0"
# Open MPI is to start any number of unbound ranks, as MPICH does.
config.environment.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_pml="ob1",
)
openmp = "-fopenmp"
if config.td_sysroot:
    openmp += f" --sysroot={config.td_sysroot}"
if config.td_omp_lib:
    openmp += f" -idirafter{config.td_omp_include} -L{config.td_llvm_lib} -L{config.td_omp_lib}"
    openmp += " -Wno-unused-command-line-argument"
with_clang = "env MPICH_CC=clang OMPI_CC=clang"
mpi_folder, mpicc = os.path.split(config.td_mpicc)
mpifort = os.path.join(mpi_folder, mpicc.replace("mpicc", "mpifort"))
other_mpi = {"mpicc.mpich": "openmpi", "mpicc.openmpi": "mpich"}.get(mpicc)

inputs = os.path.join(config.test_source_root, "Inputs")
flags = f"-O2 -g -Wall -Wextra -Werror -I'{inputs}'"
# With --param flags=-fsanitize=address or the like, all programs are built with them.
flags += " " + lit_config.params.get("flags", "")
plugin = os.path.join(config.td_build, "lib", "libomptarget.rtl.targetdart.so")
if manager:
    manager = os.path.abspath(manager)
    flags += f" --plugin-manager='{manager}'"
    config.environment["LIBOMPTARGET_EXTERNAL_PLUGINS"] = plugin
    config.available_features.add("manager")
# This halves the time to build a program. The main setup keeps the linker that users have.
if (manager or config.td_sanitizer) and shutil.which("ld.gold"):
    flags += " -fuse-ld=gold -Wno-unused-command-line-argument"
limit = "timeout --kill-after=5 120"  # a hang is a failure
double = os.path.join(config.td_build, "double")
if on_double:
    flags += f" @'{double}/pose.flags'"
    config.environment.update(LD_LIBRARY_PATH=double, DOUBLE_PRIVATE="1")
    config.available_features.add("double")
    config.substitutions += [
        ("TD_EMULATE_ACCELERATORS=", "DOUBLE_GPUS="),
        ("TD_EMULATE_MEMORY=", "DOUBLE_MEMORY="),
        ("TD_EMULATE_SPEED=", "DOUBLE_KERNEL_SPEED="),
    ]
last_cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[-2:]))
config.substitutions += [
    ("%on-two-cpus", f"taskset --cpu-list {last_cpus}"),
    ("%with-double", f"env LD_LIBRARY_PATH='{double}'"),
    ("%retarget", f"'{config.test_source_root}/double/retarget'"),
    ("%manager", f"'{manager}'"),
    ("%plugin", f"'{plugin}'"),
    ("%cuda", f"'{config.td_cuda}'"),
    ("%td-cc", f"targetdart-cc {flags}"),
    ("%td-cxx", f"targetdart-c++ {flags}"),
    ("%mpirun", f"{limit} '{config.td_mpiexec}'"),
    ("%mpicc", f"{with_clang} '{config.td_mpicc}'"),
    ("%llvm-lib", f"'{config.td_llvm_lib}'"),
    ("%device-linker", "-Xoffload-linker " + config.td_device_linker_prefix),
    ("%packager", config.td_packager),
    ("%openmp", openmp),
    ("%mpifort", f"'{mpifort}'"),
    ("%other-mpicc", f"{with_clang} mpicc.{other_mpi}"),
    ("%other-mpirun", f"{limit} mpiexec.{other_mpi}"),
    ("%alone", limit),
    ("%unit", f"'{built}/unit'"),
    ("%check-levels", f"'{config.test_source_root}/access/Inputs/check-levels' %show-access %t"),
    ("%check-footprints", f"'{config.test_source_root}/access/Inputs/check-footprints' "
                          f"'{built}/show-footprints' %t"),
    ("%show-access", f"'{built}/show-access'"),
    ("%source", f"'{config.td_source}'"),
    ("%build", f"'{config.td_build}'"),
    ("%cmake", f"'{config.td_cmake}'"),
]

config.available_features.add(f"llvm-{config.td_llvm_version}")
if config.td_loads_cuda13 or manager:
    config.available_features.add("loads-cuda13")
if config.td_takes_bounds:
    config.available_features.add("gpu-shards")
if config.td_has_libomptarget:
    config.available_features.add("libomptarget")
else:  # Many tests of the CPU repeat a run on LLVM's devices, which then do not exist.
    on_llvm = r"(?<=\)).*(TD_EMULATE_ACCELERATORS=|-DDEVICE=0 %s -o %t &&).*"
    config.substitutions.insert(0, (on_llvm, " : needs libomptarget"))
gpu_flags = [os.path.join(config.td_build, "bin", "targetdart-cc"), "--offload-arch=sm_90", "--showme"]
if subprocess.run(gpu_flags, capture_output=True).returncode == 0:
    config.available_features.add("cuda")
if shutil.which(mpifort) and shutil.which("gfortran"):
    config.available_features.add("fortran")
if shutil.which(f"mpicc.{other_mpi}"):
    config.available_features.add("other-mpi")
if "openmpi" in mpicc:
    config.available_features.add("open-mpi")
if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode == 0:
    config.available_features.add("mounts")
if config.td_simgrid:
    config.available_features.add("simgrid")
if len(os.sched_getaffinity(0)) >= 2:
    config.available_features.add("two-cpus")
# Only on request: a virtual machine may show more free memory than its host can give.
if "huge" in lit_config.params:
    config.available_features.add("huge")
if config.td_sanitizer:
    lit_config.load_config(config, os.path.join(config.test_source_root, "sanitizers", "setup.py"))
