add_executable(tree-example tree.c)
target_link_libraries(tree-example PRIVATE ckpt::ckpt)
