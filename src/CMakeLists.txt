# docs/architecture.md has the layers, and tests/scenarios/test_layers.py holds the includes to them.
if(WIN32)
  set(other_system posix)
else()
  set(other_system windows)
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$|^(base|image)/${other_system}/")

add_library(cuwhy_core STATIC ${sources})
target_include_directories(cuwhy_core PUBLIC .)
target_compile_definitions(cuwhy_core PUBLIC CUWHY_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuwhy_core PUBLIC dep_fmt dep_cli11 dep_json dep_toml dep_yaml dep_re2 dep_mbedtls dep_utfcpp dep_utf8proc
                                        $<TARGET_NAME_IF_EXISTS:dep_squashfuse> dep_archive dep_zlib dep_zstd dep_lzma)
# base/compressed.cpp says why.
target_link_options(cuwhy_core INTERFACE -Wl,--wrap=lzma_stream_decoder)
if(CUWHY_WERROR)
  target_compile_options(cuwhy_core PRIVATE -Wall -Wextra -Wshadow=local -Wconversion -Wno-missing-field-initializers
                                            -Wno-maybe-uninitialized -Wno-restrict -Werror)
else()
  target_compile_options(cuwhy_core PRIVATE -w)
endif()

# Every unit parses the headers again, and generates the code of their templates and of the model's copies again.
# So there are few, and all that needs one large library is in one. A later line overrules an earlier one.
function(cuwhy_unit name pattern)
  list(FILTER sources INCLUDE REGEX "^(${pattern})[./]")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()
set_target_properties(cuwhy_core PROPERTIES UNITY_BUILD ${CUWHY_UNITY} UNITY_BUILD_MODE GROUP)
cuwhy_unit(bytes "base|binary|loader|image|packaging|shell")
cuwhy_unit(files "catalog|setup|manifest|forecast")
cuwhy_unit(survey "setting|survey|paste|prove|launch")
cuwhy_unit(rules "diagnose|plan|compare")
cuwhy_unit(words "render|apply|report|redact|cli")
cuwhy_unit(json "image/manifests|setup/snapshot[a-z_]*|setting/excerpts|survey/records|apply/(dry_run|journal|records)|report/json|cli/mcp")
cuwhy_unit(options "cli/(grammar|options)")
# Windows's headers make macros of common words.
cuwhy_unit(windows "base/windows")
set_source_files_properties(base/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Compiled apart from the build's own flags: the module has no libc, and so no sanitizers either.
if(NOT WIN32)
  set(audit ${CMAKE_CURRENT_BINARY_DIR}/audit.so)
  add_custom_command(OUTPUT ${audit} DEPENDS launch/audit.c VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -std=gnu11 -Os -Wall -Wextra -Werror -shared -fPIC -nostdlib -ffreestanding -fno-stack-protector
            -fno-asynchronous-unwind-tables -s -Wl,--hash-style=both,-z,defs,-z,noexecstack -o ${audit}
            ${CMAKE_CURRENT_SOURCE_DIR}/launch/audit.c)
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
cuwhy_embed(cuwhy_core audit_files ${CMAKE_CURRENT_BINARY_DIR} ${audit})
cuwhy_embed(cuwhy_core launch_files ${here}/launch ${here}/launch/probe.py)
cuwhy_embed(cuwhy_core hook_files ${here}/launch ${here}/launch/hook.py)
cuwhy_embed(cuwhy_core report_files ${here}/report ${here}/report/page.css)
cuwhy_embed_catalog(cuwhy_core)

add_executable(cuwhy cli/main.cpp)
target_link_libraries(cuwhy PRIVATE cuwhy_core)
if(CUWHY_STATIC)
  target_link_options(cuwhy PRIVATE -static -s -Wl,--gc-sections)
endif()
