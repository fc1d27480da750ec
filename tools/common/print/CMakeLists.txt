add_library(ckpt_print STATIC numeral.c printer.c rows.c shortest.c)

# std::to_chars comes from the compiler's own archive, so that the commands run where the system's
# libstdc++ is older or missing. The rest of that archive is dropped.
target_link_libraries(ckpt_print PUBLIC ckpt_tools PRIVATE -l:libstdc++.a m)
target_link_options(ckpt_print INTERFACE -static-libgcc LINKER:--gc-sections
                                         LINKER:--exclude-libs,libstdc++.a)
