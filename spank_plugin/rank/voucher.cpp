#include "spank_plugin/rank/voucher.hpp"

#include "spank_plugin/rank/board_name.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/own_exec.hpp"

namespace jobwake::rank {
namespace {

constexpr size_t voucher_width = sizeof board::no_voucher - 1;

char* voucher_field(char* const* variables) {
  return name_field(board_name(variables), board::voucher_index, voucher_width);
}

/// FNV-1a, as letters, so that it is never `no_voucher`.
void write_voucher(const char* path, char* voucher) {
  uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (; *path; ++path) hash = (hash ^ static_cast<unsigned char>(*path)) * 0x100'0000'01b3;
  for (size_t i = 0; i < voucher_width; ++i, hash /= 26) voucher[i] = static_cast<char>('a' + hash % 26);
}

}  // namespace

void vouch_for(const char* path, char* const* variables) {
  if (char* field = voucher_field(variables); field && path) write_voucher(path, field);
}

bool take_voucher() {
  char* field = voucher_field(__environ);
  if (!field || after(field, board::no_voucher)) return false;
  char own[voucher_width + 1] = {};
  const char* path = path_of_own_exec();
  if (path) write_voucher(path, own);
  const bool is_own = path && after(field, own);
  arch::copy_bytes(field, board::no_voucher, voucher_width);
  return is_own;
}

bool is_shell() {
  static constexpr const char* shells[] = {"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh"};
  for (const char* shell : shells) {
    if (__progname && equal(__progname, shell)) return true;
  }
  return false;
}

}  // namespace jobwake::rank
