target_sources(system_tests PRIVATE
  doctor_test.cpp guest_test.cpp mixed_day_test.cpp night_model_test.cpp nightly_test.cpp package_test.cpp prune_test.cpp
  full_disk_test.cpp other_users_test.cpp own_files_test.cpp pages_test.cpp upkeep_race_test.cpp)

add_library(mock_site MODULE mock_site.c)
set_target_properties(mock_site PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(mock_site PRIVATE _GNU_SOURCE)
target_compile_options(mock_site PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(mock_site PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(system_tests mock_site)
