# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import os
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import]

from spack.package import depends_on, license, variant, version  # type: ignore[import]


class Targetdart(CMakePackage):  # type: ignore[misc]
    """An LLVM offload plugin that balances OpenMP target tasks across MPI ranks."""

    # The checkout that holds this recipe.
    git = "file://" + os.path.realpath(os.path.join(os.path.dirname(__file__), *[os.pardir] * 6))

    license("Apache-2.0 WITH LLVM-exception")

    version("main", branch="main")

    variant("access_pass", default=True, description="Build the pass that analyses kernels")
    variant("cuda", default=False, description="Give the wrappers the tools for NVIDIA GPUs")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+access_pass")
    depends_on("cmake@3.22:", type="build")

    # The wrappers run this clang, and programs are started by this MPI.
    depends_on("llvm@19:23 +clang +offload +libomptarget", type=("build", "link", "run"))
    depends_on("mpi@3:", type=("build", "link", "run"))
    depends_on("hwloc@2:")
    depends_on("libffi")
    depends_on("otf2@3:")
    depends_on("pkgconfig", type="build")
    depends_on("cuda@11.8:13", type=("build", "run"), when="+cuda")
    # These ignore GPU code from CUDA 13.
    depends_on("cuda@:12", type=("build", "run"), when="+cuda ^llvm@:20")

    def cmake_args(self) -> List[str]:
        arguments = [
            self.define("TARGETDART_CLANG", self.spec["llvm"].prefix.bin.clang),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define_from_variant("TARGETDART_ACCESS_PASS", "access_pass"),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("TARGETDART_CUDA_PATH", self.spec["cuda"].prefix))
        return arguments
