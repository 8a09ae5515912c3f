set(TARGETDART_LLVM_VERSION 19)

find_program(TARGETDART_CLANG NAMES clang-${TARGETDART_LLVM_VERSION} clang REQUIRED
             DOC "The clang that compiles targetDART programs")
execute_process(COMMAND ${TARGETDART_CLANG} -dumpversion OUTPUT_VARIABLE TARGETDART_CLANG_VERSION
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT TARGETDART_CLANG_VERSION MATCHES "^${TARGETDART_LLVM_VERSION}\\.")
    set(found "${TARGETDART_CLANG} is version ${TARGETDART_CLANG_VERSION}")
    unset(TARGETDART_CLANG CACHE)
    message(FATAL_ERROR "targetDART needs clang ${TARGETDART_LLVM_VERSION}, but ${found}. "
                        "Install clang-${TARGETDART_LLVM_VERSION}, or set TARGETDART_CLANG.")
endif()
execute_process(COMMAND ${TARGETDART_CLANG} -dumpmachine OUTPUT_VARIABLE TARGETDART_CPU_TRIPLE
                OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${TARGETDART_CLANG} clang_file)
cmake_path(GET clang_file PARENT_PATH TARGETDART_LLVM_BIN)
cmake_path(GET TARGETDART_LLVM_BIN PARENT_PATH llvm_root)

foreach(name omp omptarget)
    string(TOUPPER TARGETDART_LIB${name} variable)
    find_library(${variable} ${name} PATHS ${llvm_root}/lib ${llvm_root}/lib/${TARGETDART_CPU_TRIPLE}
                 NO_DEFAULT_PATH)
    if(NOT ${variable})
        message(FATAL_ERROR "lib${name} is not in ${llvm_root}/lib. "
                            "Install libomp-${TARGETDART_LLVM_VERSION}-dev.")
    endif()
    file(REAL_PATH ${${variable}} library_file)
    cmake_path(GET library_file FILENAME ${variable}_SONAME)
endforeach()
cmake_path(GET TARGETDART_LIBOMPTARGET PARENT_PATH TARGETDART_LLVM_LIB)

set(TARGETDART_LLVM_INCLUDE ${llvm_root}/include)
if(TARGETDART_ACCESS_PASS AND NOT (EXISTS ${TARGETDART_LLVM_INCLUDE}/llvm/Passes/PassPlugin.h
                                   AND EXISTS ${TARGETDART_LLVM_INCLUDE}/llvm-c/Core.h))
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
