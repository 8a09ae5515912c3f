# Sets TARGETDART_CUDA_TOOLS to a CUDA installation whose cubins this LLVM loads, or to nothing.
set(TARGETDART_CUDA_PATH "" CACHE PATH "The CUDA tools for --offload-arch; searched for if empty")

set(usable "11\\.8|12\\.")
set(wanted "CUDA 11.8 or 12")
if(TARGETDART_LLVM_LOADS_CUDA13)
    string(APPEND usable "|13\\.")
    set(wanted "CUDA 11.8, 12 or 13")
endif()

set(candidates ${TARGETDART_CUDA_PATH})
if(NOT candidates)
    # `./run cuda` installs into the first.
    file(GLOB candidates $ENV{HOME}/.local/share/targetdart/cuda)
    file(GLOB versioned /usr/local/cuda-* /opt/cuda-*)
    list(SORT versioned COMPARE NATURAL ORDER DESCENDING)
    find_program(ptxas ptxas NO_CACHE)
    cmake_path(GET ptxas PARENT_PATH ptxas_folder)
    cmake_path(GET ptxas_folder PARENT_PATH ptxas_root)
    list(APPEND candidates $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${ptxas_root} /usr/local/cuda ${versioned})
endif()

set(TARGETDART_CUDA_TOOLS "")
foreach(root ${candidates})
    execute_process(COMMAND ${root}/bin/ptxas --version OUTPUT_VARIABLE version ERROR_QUIET)
    if(version MATCHES "release (${usable})" AND EXISTS ${root}/bin/nvlink
       AND EXISTS ${root}/include/cuda.h AND EXISTS ${root}/nvvm/libdevice)
        set(TARGETDART_CUDA_TOOLS ${root})
        break()
    endif()
endforeach()

if(TARGETDART_CUDA_TOOLS)
    message(STATUS "CUDA tools: ${TARGETDART_CUDA_TOOLS}")
elseif(TARGETDART_CUDA_PATH)
    message(FATAL_ERROR "${TARGETDART_CUDA_PATH} is no installation of ${wanted}. "
                        "LLVM ${TARGETDART_LLVM_VERSION} takes GPU code from no other.")
else()
    message(STATUS "No ${wanted} found; building for CPUs. `./run cuda` installs the tools.")
endif()
