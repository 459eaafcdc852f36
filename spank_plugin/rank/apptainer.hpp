// Gets the library into Apptainer's containers, which have neither its file nor, at times, the job's
// variables.
#pragma once

namespace jobwake::rank {

/// Before `main`. If this program is Apptainer, starts it again with the variables that make it bring the
/// library along; only now are the user's own known. Where that could change the job, and unless `is_wanted`,
/// the container gets no word of the library.
void follow_into_apptainer(bool is_wanted);

}  // namespace jobwake::rank
