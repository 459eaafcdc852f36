#include "spank_plugin/inspect/open_mpi.hpp"

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

uint64_t offset_of(MpiImage& image, const char* type, const char* member) {
  const Dwarf_Die* structure = image.structure(type);
  const auto offset = structure ? MpiImage::offset_in(*structure, member) : std::nullopt;
  if (!offset) fail("{} has no debug information for {} in {}", image.name(), member, type);
  return *offset;
}

/// The library compares pointers to peers, which differ between groups until each has been used, and it takes
/// an intercommunicator's peers for members of the local group.
int64_t world_rank_of(MpiImage& image, uint64_t communicator, int64_t peer) {
  Target& target = image.target();
  const uint64_t group =
      target.read(communicator + offset_of(image, "ompi_communicator_t", "c_remote_group"));
  const uint64_t members = target.read(group + offset_of(image, "ompi_group_t", "grp_proc_pointers"));
  const auto self = image.symbol("ompi_proc_local_proc");
  if (members == 0 || !self) return -1;
  // A process's name follows its list links. It has the job in its lower half and the rank in its upper.
  const auto name_of = [&](uint64_t process) {
    return target.read(process + dwarf_bytesize(image.structure("opal_list_item_t")));
  };
  const uint64_t member = target.read(members + peer * sizeof members);
  // An odd pointer is the name itself, less the highest bit of the job's lower half.
  const bool is_name = member & 1;
  const uint64_t name = is_name ? member : name_of(member);
  constexpr uint64_t job_bits = 0x7fff;
  const bool is_of_this_job =
      ((is_name ? name >> 1 : name) & job_bits) == (name_of(target.read(*self)) & job_bits);
  return is_of_this_job ? static_cast<int64_t>(name >> 32) : -1;
}

}  // namespace

void check_open_mpi_types(MpiImage& image) {
  for (const std::string type :
       {"ompi_communicator_t", "ompi_request_t", "ompi_datatype_t", "mca_pml_base_request_t"}) {
    const auto object_class = image.symbol(type + "_class");
    if (!object_class) continue;
    const uint64_t size = image.target().read(*object_class + offset_of(image, "opal_class_t", "cls_sizeof"));
    if (size != static_cast<uint64_t>(dwarf_bytesize(image.structure(type))))
      fail("{} has no debug information, and is not the build of Open MPI that jobwake was built beside",
           image.name());
  }
}

void mend_open_mpi_operation(MpiImage& image, mqd::Operation& operation, PendingMessage& message) {
  const std::string_view remark(operation.remarks[0],
                                ::strnlen(operation.remarks[0], sizeof operation.remarks[0]));
  if (!remark.starts_with("Send: 0x") && !remark.starts_with("Receive: 0x")) return;
  const uint64_t request = parse_number<uint64_t>(remark.substr(remark.find('x') + 1), 16).value_or(0);
  Target& target = image.target();

  // The library reads one byte of what is 0, 1 or the address of a waiting call's semaphore.
  const uint64_t completion = target.read(request + offset_of(image, "ompi_request_t", "req_complete"));
  message.awaited = completion > 1;
  if (completion == 1) {
    operation.status = mqd::complete;
  } else if (operation.status == mqd::complete) {
    operation.status = mqd::pending;
  }
  const uint64_t communicator = target.read(request + offset_of(image, "mca_pml_base_request_t", "req_comm"));
  if (operation.status != mqd::complete && static_cast<int32_t>(operation.peer) >= 0)
    operation.world_peer = world_rank_of(image, communicator, operation.peer);
}

}  // namespace jobwake
