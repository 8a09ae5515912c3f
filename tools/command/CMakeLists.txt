add_executable(targetdart targetdart.c info.c)
set_target_properties(targetdart PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
target_compile_definitions(targetdart PRIVATE
    TD_VERSION="${PROJECT_VERSION}"
    TD_CLANG="${TARGETDART_LLVM_BIN}/clang"
    TD_CLANG_VERSION="${TARGETDART_CLANG_VERSION}"
    TD_CUDA_PATH="${TARGETDART_CUDA_TOOLS}"
    TD_LLVM_LIB="${TARGETDART_LLVM_LIB}"
    TD_CPU_TRIPLE="${TARGETDART_CPU_TRIPLE}")
target_link_libraries(targetdart PRIVATE targetdart_core)
if(TARGETDART_INSTALL)
    install(TARGETS targetdart RUNTIME)
endif()
