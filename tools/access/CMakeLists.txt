add_library(targetdart_access MODULE
    blocks.cpp body.c bounds.c calls.c checks.c facts.c firstprivate.c flatten.c instructions.c
    lastprivate.c library.c loops.c models.c nodes.c phis.c plugin.cpp prune.c reductions.c signatures.c
    simplify.c speculation.c terms.c touches.c unit.c values.c weight.c
    ${PROJECT_SOURCE_DIR}/plugin/analysis/portable.c)
set_target_properties(targetdart_access PROPERTIES
    OUTPUT_NAME targetdart-access CXX_STANDARD 17 CXX_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
target_include_directories(targetdart_access PRIVATE ${PROJECT_SOURCE_DIR}/plugin)
# It takes LLVM's symbols from the clang that loads it.
target_include_directories(targetdart_access SYSTEM PRIVATE ${TARGETDART_LLVM_INCLUDE})
target_compile_options(targetdart_access PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti -fno-exceptions -O0 -g0>)
targetdart_leave_unsanitized(targetdart_access)
if(TARGETDART_INSTALL)
    install(TARGETS targetdart_access LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
