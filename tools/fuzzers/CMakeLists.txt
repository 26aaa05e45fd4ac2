# tools/fuzz builds the real thing with Clang. This keeps the targets compiling, and linted.
add_library(muster_fuzz_targets OBJECT targets.cc)
target_link_libraries(muster_fuzz_targets PRIVATE muster_apiserver muster_controller)
