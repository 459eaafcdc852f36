# ctest reads this once it has found the tests. This one builds the whole product while others run beside it.
set_tests_properties(Packaged.FromAFreshCloneProfilesAJob PROPERTIES TIMEOUT 1800)
