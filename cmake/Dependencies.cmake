cmake_path(GET TARGETDART_LLVM_BIN PARENT_PATH llvm_root)
set(llvm_folders ${llvm_root}/lib ${llvm_root}/lib/${TARGETDART_CPU_TRIPLE})
# Debian's clangs share one libomp, and only one of its -dev packages can be installed at a time.
file(GLOB other_folders /usr/lib/llvm-*/lib)
file(GLOB header_folders ${llvm_root}/lib/clang/*/include /usr/lib/llvm-*/lib/clang/*/include)
find_library(TARGETDART_LIBOMPTARGET omptarget PATHS ${llvm_folders} NO_DEFAULT_PATH)
find_library(TARGETDART_LIBOMP omp PATHS ${llvm_folders} ${other_folders} NO_DEFAULT_PATH)
find_path(TARGETDART_OMP_INCLUDE omp.h NO_DEFAULT_PATH
          PATHS ${llvm_root}/lib/clang/${TARGETDART_LLVM_VERSION}/include ${header_folders})
if(NOT (TARGETDART_LIBOMP AND TARGETDART_OMP_INCLUDE))
    message(FATAL_ERROR "libomp or omp.h is not in ${llvm_root}. Install "
                        "libomp-${TARGETDART_LLVM_VERSION}-dev, or conda's llvm-openmp.")
endif()
set(TARGETDART_LLVM_LIB ${llvm_root}/lib)
if(TARGETDART_LIBOMPTARGET)
    set(TARGETDART_HAS_LIBOMPTARGET true)
    cmake_path(GET TARGETDART_LIBOMPTARGET PARENT_PATH TARGETDART_LLVM_LIB)
else()
    set(TARGETDART_HAS_LIBOMPTARGET false)
    message(NOTICE "libomptarget is not in ${llvm_root}, so this build has no accelerators and "
                   "none of LLVM's devices. Debian's is in liboffload-${TARGETDART_LLVM_VERSION}-dev.")
endif()
foreach(variable TARGETDART_LIBOMP TARGETDART_LIBOMPTARGET)
    file(REAL_PATH ${${variable}} library_file)
    cmake_path(GET library_file FILENAME ${variable}_SONAME)
endforeach()

# conda's clang has a C library of its own, against which the plugin and its MPI may not link.
foreach(compiler clang_path CMAKE_C_COMPILER)
    execute_process(COMMAND ${${compiler}} -print-file-name=libc.so OUTPUT_VARIABLE libc
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(REAL_PATH "${libc}" libc_of_${compiler})
endforeach()
set(TARGETDART_SYSROOT "")
if(CMAKE_SYSROOT OR NOT libc_of_clang_path STREQUAL libc_of_CMAKE_C_COMPILER)
    cmake_path(SET TARGETDART_SYSROOT NORMALIZE "${CMAKE_SYSROOT}/")
endif()

# These are empty if clang finds libomp and its header by itself.
cmake_path(GET TARGETDART_LIBOMP PARENT_PATH TARGETDART_OTHER_OMP_LIB)
set(TARGETDART_OTHER_OMP_INCLUDE ${TARGETDART_OMP_INCLUDE})
foreach(variable TARGETDART_OTHER_OMP_LIB TARGETDART_OTHER_OMP_INCLUDE)
    cmake_path(IS_PREFIX llvm_root ${${variable}} is_own)
    if(is_own)
        set(${variable} "")
    endif()
endforeach()

set(TARGETDART_LLVM_INCLUDE ${llvm_root}/include)
if(TARGETDART_ACCESS_PASS AND NOT EXISTS ${TARGETDART_LLVM_INCLUDE}/llvm-c/Core.h)
    message(FATAL_ERROR "LLVM's headers are not in ${TARGETDART_LLVM_INCLUDE}. Install "
                        "llvm-${TARGETDART_LLVM_VERSION}-dev, or build without the access pass: "
                        "-DTARGETDART_ACCESS_PASS=OFF.")
endif()

# Debian points mpicc at Open MPI if both are installed.
find_program(TARGETDART_MPICH_CC mpicc.mpich)
if(TARGETDART_MPICH_CC AND NOT MPI_C_COMPILER AND NOT MPI_HOME AND NOT DEFINED ENV{MPI_HOME}
   AND NOT DEFINED MPI_EXECUTABLE_SUFFIX)
    set(MPI_EXECUTABLE_SUFFIX .mpich)
endif()
# Or FindMPI would pair this compiler with the launcher of the default MPI.
if(MPI_C_COMPILER MATCHES "mpicc(\\.mpich|\\.openmpi)$" AND NOT DEFINED MPI_EXECUTABLE_SUFFIX)
    set(MPI_EXECUTABLE_SUFFIX ${CMAKE_MATCH_1})
endif()
find_package(MPI 3 REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

foreach(name hwloc ffi)
    find_path(TARGETDART_${name}_INCLUDE ${name}.h)
    find_library(TARGETDART_${name}_LIBRARY ${name})
    if(NOT TARGETDART_${name}_INCLUDE OR NOT TARGETDART_${name}_LIBRARY)
        message(FATAL_ERROR "lib${name} was not found. Install lib${name}-dev.")
    endif()
    add_library(targetdart_${name} INTERFACE)
    target_include_directories(targetdart_${name} SYSTEM INTERFACE ${TARGETDART_${name}_INCLUDE})
    target_link_libraries(targetdart_${name} INTERFACE ${TARGETDART_${name}_LIBRARY})
endforeach()
