#include "tests/support/own_stack.hpp"

#include <pthread.h>

#include "spank_plugin/collector/track/proc_files.hpp"

namespace jobwake::test {

AddressSpace own_address_space(ModuleCache& modules) {
  AddressSpace space;
  for (const MappedFile& mapped : read_executable_mappings(::getpid()))
    space.add(modules.resolve(::getpid(), mapped));
  return space;
}

Registers registers_in(const ucontext_t& context) {
  constexpr std::pair<Registers::Number, int> saved[] = {
      {Registers::pc, REG_RIP},  {Registers::sp, REG_RSP},  {Registers::bp, REG_RBP},
      {Registers::bx, REG_RBX},  {Registers::r12, REG_R12}, {Registers::r13, REG_R13},
      {Registers::r14, REG_R14}, {Registers::r15, REG_R15}};
  Registers registers;
  for (const auto& [number, slot] : saved) registers.set(number, context.uc_mcontext.gregs[slot]);
  return registers;
}

StackBytes own_stack_from(uint64_t sp) {
  pthread_attr_t attributes;
  void* bottom = nullptr;
  size_t size = 0;
  ::pthread_getattr_np(::pthread_self(), &attributes);
  ::pthread_attr_getstack(&attributes, &bottom, &size);
  ::pthread_attr_destroy(&attributes);
  return {std::span<const std::byte>(reinterpret_cast<const std::byte*>(sp),
                                     static_cast<const std::byte*>(bottom) + size)};
}

}  // namespace jobwake::test
