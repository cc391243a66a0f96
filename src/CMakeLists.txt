# One library per folder, each compiled as one unit: the headers cost far more than the sources.
# docs/architecture.md has the layers, and tests/scenarios/test_layers.py holds the includes to them.
add_library(cuwhy_options INTERFACE)
target_include_directories(cuwhy_options INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(cuwhy_options INTERFACE CUWHY_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuwhy_options INTERFACE dep_fmt)

if(WIN32)
  set(other_system posix)
else()
  set(other_system windows)
endif()

function(cuwhy_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$|/src/(base|image)/${other_system}/")
  add_library(cuwhy_${name} STATIC ${sources})
  set_target_properties(cuwhy_${name} PROPERTIES UNITY_BUILD ${CUWHY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(cuwhy_${name} PUBLIC cuwhy_options ${ARGN})
  target_compile_options(cuwhy_${name} PRIVATE -Wall -Wextra -Wshadow=local -Wconversion -Wno-missing-field-initializers
                                               -Wno-maybe-uninitialized -Wno-restrict $<$<BOOL:${CUWHY_WERROR}>:-Werror>)
endfunction()

cuwhy_layer(base dep_utfcpp dep_utf8proc dep_archive)
# base/compressed.cpp says why.
target_link_options(cuwhy_base INTERFACE -Wl,--wrap=lzma_stream_decoder)
set_source_files_properties(base/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cuwhy_layer(binary cuwhy_base)
cuwhy_layer(loader cuwhy_binary)
cuwhy_layer(image cuwhy_binary dep_json $<TARGET_NAME_IF_EXISTS:dep_squashfuse> dep_archive dep_zlib dep_zstd dep_lzma)
cuwhy_layer(catalog cuwhy_base)
cuwhy_embed_catalog(cuwhy_catalog)
cuwhy_layer(packaging cuwhy_base)
cuwhy_layer(setup cuwhy_catalog cuwhy_packaging dep_json)
cuwhy_layer(shell cuwhy_base)
cuwhy_layer(setting cuwhy_shell cuwhy_setup dep_json)
cuwhy_layer(manifest cuwhy_shell cuwhy_setup dep_toml dep_yaml)
cuwhy_layer(survey cuwhy_loader cuwhy_setting cuwhy_manifest)
cuwhy_layer(paste cuwhy_setup dep_re2)
cuwhy_layer(diagnose cuwhy_setup)
cuwhy_layer(plan cuwhy_diagnose)
cuwhy_layer(forecast cuwhy_plan cuwhy_manifest)
cuwhy_layer(render cuwhy_plan)
cuwhy_layer(compare cuwhy_plan)
cuwhy_layer(prove cuwhy_render cuwhy_survey)
cuwhy_layer(launch cuwhy_prove cuwhy_paste)
cuwhy_embed(cuwhy_launch launch_files ${CMAKE_CURRENT_SOURCE_DIR}/launch ${CMAKE_CURRENT_SOURCE_DIR}/launch/probe.py)
cuwhy_embed(cuwhy_launch hook_files ${CMAKE_CURRENT_SOURCE_DIR}/launch ${CMAKE_CURRENT_SOURCE_DIR}/launch/hook.py)

# Compiled apart from the build's own flags: the module has no libc, and so no sanitizers either.
if(NOT WIN32)
  set(audit ${CMAKE_CURRENT_BINARY_DIR}/audit.so)
  add_custom_command(OUTPUT ${audit} DEPENDS launch/audit.c VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -std=gnu11 -Os -Wall -Wextra -Werror -shared -fPIC -nostdlib -ffreestanding -fno-stack-protector
            -fno-asynchronous-unwind-tables -s -Wl,--hash-style=both,-z,defs,-z,noexecstack -o ${audit}
            ${CMAKE_CURRENT_SOURCE_DIR}/launch/audit.c)
endif()
cuwhy_embed(cuwhy_launch audit_files ${CMAKE_CURRENT_BINARY_DIR} ${audit})

cuwhy_layer(apply cuwhy_launch cuwhy_render dep_json dep_mbedtls)
cuwhy_layer(report cuwhy_compare cuwhy_apply dep_json)
cuwhy_embed(cuwhy_report report_files ${CMAKE_CURRENT_SOURCE_DIR}/report ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)
cuwhy_layer(redact cuwhy_report dep_re2)
cuwhy_layer(cli cuwhy_redact cuwhy_image cuwhy_forecast dep_cli11 dep_json)
# The files that need CLI11 are a unit of their own.
file(GLOB others cli/*.cpp)
set_target_properties(cuwhy_cli PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${others} PROPERTIES UNITY_GROUP commands)
set_source_files_properties(cli/grammar.cpp cli/options.cpp PROPERTIES UNITY_GROUP options)
set_source_files_properties(cli/mcp.cpp report/json.cpp setup/snapshot.cpp setup/snapshot_migration.cpp survey/records.cpp
                            setting/excerpts.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(cuwhy cli/main.cpp)
target_link_libraries(cuwhy PRIVATE cuwhy_cli)
if(CUWHY_STATIC)
  target_link_options(cuwhy PRIVATE -static -s -Wl,--gc-sections)
endif()
