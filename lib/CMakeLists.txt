add_subdirectory(sys)
add_subdirectory(binary)
add_subdirectory(recording)
add_subdirectory(slurm)
