# The targets are ordinary code, which the property tests call too. Only the fuzzer needs Clang.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_targets STATIC ${sources})
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ${CUWHY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(libfuzzer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC cuwhy_core)

if(CUWHY_FUZZ)
  # toml++ 3.3 asserts on a bad table header just before it reports it. Under g++ a release has no such assertion.
  target_compile_options(cuwhy_core PRIVATE "-DTOML_ASSERT(expr)=")
  add_executable(fuzzer libfuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  # The mutator's own branches are no coverage.
  set_source_files_properties(json_mutation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link,undefined)
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
endif()
