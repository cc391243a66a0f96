# Embeds data/*.toml in TARGET, in the form of src/catalog/packed.hpp. A file that is not TOML fails the build.
function(cuwhy_embed_catalog target)
  # The tool runs here, so a cross build needs this machine's own compiler too.
  set(compiler ${CMAKE_CXX_COMPILER})
  if(CMAKE_CROSSCOMPILING)
    find_program(CUWHY_BUILD_CXX NAMES $ENV{CXX_FOR_BUILD} c++ NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(compiler ${CUWHY_BUILD_CXX})
  endif()
  set(source ${PROJECT_SOURCE_DIR}/src)
  set(tool ${CMAKE_CURRENT_BINARY_DIR}/pack)
  add_custom_command(OUTPUT ${tool} DEPENDS ${source}/catalog/pack/main.cpp ${source}/catalog/packed.hpp VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${compiler} -std=c++17 -DNDEBUG -DTOML_ENABLE_FORMATTERS=0 -I${source}
            -isystem ${PROJECT_BINARY_DIR}/include -c ${source}/catalog/pack/main.cpp -o ${tool}.o
    COMMAND ${compiler} -static-libstdc++ ${tool}.o -o ${tool})

  set(from ${PROJECT_SOURCE_DIR}/data)
  set(to ${CMAKE_CURRENT_BINARY_DIR}/packed)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${from} ${from}/*.toml)
  list(TRANSFORM names PREPEND ${from}/ OUTPUT_VARIABLE inputs)
  list(TRANSFORM names PREPEND ${to}/ OUTPUT_VARIABLE outputs)
  foreach(output IN LISTS outputs)
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
  endforeach()
  add_custom_command(OUTPUT ${outputs} DEPENDS ${tool} ${inputs} COMMAND ${tool} ${from} ${to} ${names} VERBATIM
                     COMMENT "Packing the catalog")
  cuwhy_embed(${target} catalog_files ${to} ${outputs})
endfunction()
