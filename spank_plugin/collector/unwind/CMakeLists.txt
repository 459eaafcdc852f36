jobwake_folder(jobwake_unwind
  SOURCES lost_pages.cpp mapped_pages.cpp perf_map.cpp excerpt_orders.cpp excerpts.cpp jit_code.cpp address_space.cpp call_site.cpp code_module.cpp dwarf_expression.cpp frame_rule.cpp
          module_cache.cpp remote_memory.cpp script_module.cpp stack_memory.cpp unwinder.cpp
  USES jobwake_arch jobwake_binary jobwake_protocol jobwake_recording jobwake_sys)
