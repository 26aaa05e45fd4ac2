file(GLOB protos CONFIGURE_DEPENDS *.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

foreach(proto ${protos})
  cmake_path(GET proto STEM name)
  set(output ${generated}/store/schema/proto/${name}.pb)
  add_custom_command(
    OUTPUT ${output}.cc ${output}.h
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated} ${proto}
    DEPENDS ${proto} hints.proto)
  list(APPEND sources ${output}.cc)
endforeach()

add_library(muster_proto STATIC ${sources})
target_include_directories(muster_proto SYSTEM PUBLIC ${generated})
target_link_libraries(muster_proto PUBLIC protobuf::libprotobuf)
