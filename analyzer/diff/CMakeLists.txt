jobwake_folder(jobwake_diff SOURCES difference.cpp USES jobwake_profile)
