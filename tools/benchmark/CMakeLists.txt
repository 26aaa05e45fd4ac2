add_executable(muster-load connection.cc load.cc)
target_link_libraries(muster-load PRIVATE muster_apiserver muster_controller PkgConfig::libnghttp2)

add_executable(muster-kubelets connection.cc kubelets.cc)
target_link_libraries(muster-kubelets PRIVATE muster_apiserver muster_controller PkgConfig::libnghttp2)

add_executable(muster-fill fill.cc)
target_link_libraries(muster-fill PRIVATE muster_store ${MIMALLOC})
