# plugin/llvm/release.h knows the offload ABI of these.
set(releases 19 22)

list(TRANSFORM releases PREPEND clang- OUTPUT_VARIABLE names)
find_program(TARGETDART_CLANG NAMES ${names} clang REQUIRED
             DOC "The clang that compiles targetDART programs")
find_program(clang_path ${TARGETDART_CLANG} NO_CACHE)
execute_process(COMMAND ${TARGETDART_CLANG} -dumpversion OUTPUT_VARIABLE TARGETDART_CLANG_VERSION
                OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REGEX MATCH "^[0-9]+" TARGETDART_LLVM_VERSION "${TARGETDART_CLANG_VERSION}")
if(NOT TARGETDART_LLVM_VERSION IN_LIST releases)
    set(found "${TARGETDART_CLANG} is version ${TARGETDART_CLANG_VERSION}")
    if(NOT clang_path)
        set(found "${TARGETDART_CLANG} was not found")
    endif()
    unset(TARGETDART_CLANG CACHE)
    list(JOIN releases " and " releases)
    message(FATAL_ERROR "targetDART knows the offload ABI of clang ${releases}, but ${found}. "
                        "Install clang-19, or set TARGETDART_CLANG.")
endif()
add_compile_definitions(TD_LLVM_RELEASE=${TARGETDART_LLVM_VERSION})
execute_process(COMMAND ${TARGETDART_CLANG} -dumpmachine OUTPUT_VARIABLE TARGETDART_CPU_TRIPLE
                OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${clang_path} clang_file)
cmake_path(GET clang_file PARENT_PATH TARGETDART_LLVM_BIN)
cmake_path(GET TARGETDART_LLVM_BIN PARENT_PATH llvm_root)

set(llvm_folders ${llvm_root}/lib ${llvm_root}/lib/${TARGETDART_CPU_TRIPLE})
# Debian's clangs share one libomp, and only one of its -dev packages can be installed at a time.
file(GLOB other_folders /usr/lib/llvm-*/lib)
file(GLOB header_folders ${llvm_root}/lib/clang/*/include /usr/lib/llvm-*/lib/clang/*/include)
find_library(TARGETDART_LIBOMPTARGET omptarget PATHS ${llvm_folders} NO_DEFAULT_PATH)
find_library(TARGETDART_LIBOMP omp PATHS ${llvm_folders} ${other_folders} NO_DEFAULT_PATH)
find_path(TARGETDART_OMP_INCLUDE omp.h NO_DEFAULT_PATH
          PATHS ${llvm_root}/lib/clang/${TARGETDART_LLVM_VERSION}/include ${header_folders})
if(NOT (TARGETDART_LIBOMPTARGET AND TARGETDART_LIBOMP AND TARGETDART_OMP_INCLUDE))
    set(packages libomp-19-dev)
    if(TARGETDART_LLVM_VERSION GREATER 19)
        set(packages "liboffload-${TARGETDART_LLVM_VERSION}-dev, and libomp-19-dev or "
                     "libomp-${TARGETDART_LLVM_VERSION}-dev")
    endif()
    message(FATAL_ERROR "libomp, libomptarget or omp.h is not in ${llvm_root}. Install " ${packages} .)
endif()
foreach(variable TARGETDART_LIBOMP TARGETDART_LIBOMPTARGET)
    file(REAL_PATH ${${variable}} library_file)
    cmake_path(GET library_file FILENAME ${variable}_SONAME)
endforeach()
cmake_path(GET TARGETDART_LIBOMPTARGET PARENT_PATH TARGETDART_LLVM_LIB)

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
