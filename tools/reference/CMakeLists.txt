add_executable(targetdart_reference reference.c tables.c text.c)
set_target_properties(targetdart_reference PROPERTIES OUTPUT_NAME reference)
target_link_libraries(targetdart_reference PRIVATE targetdart_core)

add_custom_target(update-docs
    COMMAND targetdart_reference --write docs/settings.md man/man7/targetdart.7
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Rewriting the tables of devices and settings")
