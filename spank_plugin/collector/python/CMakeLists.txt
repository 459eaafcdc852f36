jobwake_folder(jobwake_python
  SOURCES code_objects.cpp interleave.cpp interpreter.cpp known_callers.cpp line_tables.cpp python_thread.cpp stack_reader.cpp
          coroutines.cpp
  USES jobwake_arch jobwake_binary jobwake_frames jobwake_protocol jobwake_recording jobwake_sys jobwake_unwind)
