target_sources(system_tests PRIVATE application_deaths_test.cpp deaths_test.cpp endings_test.cpp last_words_test.cpp)
