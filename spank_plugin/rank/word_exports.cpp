// The exports by which the library hears what a program writes to its standard streams. Each passes its call
// on as it is. stdio writes by calls that no library can stand in front of, so its text is taken on the way
// in: at each call for a stream that writes at once, and else from its buffer.

#include <sys/uio.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "lib/arch/freestanding.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/notices.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/strings.hpp"
#include "spank_plugin/rank/words.hpp"

extern "C" [[gnu::weak, gnu::visibility("default")]] FILE glibc_stdout asm("_IO_2_1_stdout_");

using namespace jobwake;
using namespace jobwake::rank;

namespace {

constinit Next<ssize_t(int, const void*, size_t)> next_write("write");
constinit Next<ssize_t(int, const iovec*, int)> next_writev("writev");
constinit Next<int(FILE*)> next_fflush("fflush");
constinit Next<int(const char*, FILE*)> next_fputs("fputs");
constinit Next<size_t(const void*, size_t, size_t, FILE*)> next_fwrite("fwrite");
constinit Next<int(int, FILE*)> next_fputc("fputc");
constinit Next<int(int, FILE*)> next_putc("putc");
constinit Next<void(const char*)> next_perror("perror");
constinit Next<int(const char*)> next_puts("puts");
constinit Next<int(int)> next_putchar("putchar");
constinit Next<void()> next_printf("printf");
constinit Next<void()> next_checked_printf("__printf_chk");
constinit Next<void()> next_fprintf("fprintf");
constinit Next<void()> next_checked_fprintf("__fprintf_chk");
constinit Next<int(FILE*, const char*, va_list)> next_vfprintf("vfprintf");
constinit Next<int(FILE*, int, const char*, va_list)> next_checked_vfprintf("__vfprintf_chk");
constinit Next<void(const char*)> next_sanitizer_summary("__sanitizer_report_error_summary");
constinit Next<int(char*, size_t, int, size_t, const char*, va_list), Among::c_library> libc_format(
    "__vsnprintf_chk");
constinit Next<int*(), Among::c_library> libc_errno("__errno_location");
constinit Next<const char*(int), Among::c_library> libc_strerror("strerror");

bool is_standard(int descriptor) { return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO; }

/// Only glibc's streams have a layout that programs may rely on.
bool is_stream_of(int descriptor, const FILE* stream) {
  return stream && !runs_on_musl() && stream->_fileno == descriptor;
}

/// Its text is taken at each call.
bool writes_at_once(const FILE* stream) {
  return is_stream_of(STDERR_FILENO, stream) ||
         (is_stream_of(STDOUT_FILENO, stream) && !board::is_fully_buffered(stream->_flags));
}

// Only once the kernel has taken the bytes is it certain that they can be read.

[[gnu::noinline]] ssize_t write_and_note(int descriptor, const void* bytes, size_t size) {
  const ssize_t written = next_write.get()(descriptor, bytes, size);
  if (written > 0) note_words(descriptor, static_cast<const char*>(bytes), written);
  return written;
}

[[gnu::noinline]] ssize_t write_pieces_and_note(int descriptor, const iovec* pieces, int count) {
  const ssize_t written = next_writev.get()(descriptor, pieces, count);
  size_t left = written > 0 ? written : 0;
  for (int i = 0; i < count && left > 0; ++i) {
    const size_t size = pieces[i].iov_len < left ? pieces[i].iov_len : left;
    note_words(descriptor, static_cast<const char*>(pieces[i].iov_base), size);
    left -= size;
  }
  return written;
}

/// `checks` is the program's level of _FORTIFY_SOURCE, which must hold here too.
[[gnu::noinline]] void note_formatted(const FILE* stream, int checks, const char* format, va_list arguments) {
  if (!watching_family() || !libc_format.get() || !libc_errno.get()) return;
  int& error = *libc_errno.get()();
  const int error_before = error;
  char text[1024];
  va_list copy;
  va_copy(copy, arguments);
  const int size = libc_format.get()(text, sizeof text, checks, sizeof text, format, copy);
  va_end(copy);
  if (size > 0) note_text(stream->_fileno, text);
  if (size >= static_cast<int>(sizeof text)) note_text(stream->_fileno, "\n");
  error = error_before;
}

/// The format is the last named argument.
void note_variadic(const FILE* stream, arch::VariadicCall& call, uint32_t named, uint64_t checks) {
  if (!writes_at_once(stream)) return;
  va_list arguments;
  call.start_list(arguments, named);
  note_formatted(stream, static_cast<int>(checks), reinterpret_cast<const char*>(call.words[named - 1]),
                 arguments);
}

[[gnu::noinline]] void note_letter(const FILE* stream, int letter) {
  const auto byte = static_cast<char>(letter);
  note_words(stream->_fileno, &byte, 1);
}

void note_error_text(const char* text) { note_text(STDERR_FILENO, text); }

[[gnu::noinline]] void note_errno(const char* subject) {
  if (!watching_family() || !libc_strerror.get() || !libc_errno.get()) return;
  int& error = *libc_errno.get()();
  const int error_before = error;
  if (subject && *subject) {
    note_error_text(subject);
    note_error_text(": ");
  }
  note_error_text(libc_strerror.get()(error_before));
  note_error_text("\n");
  error = error_before;
}

/// MPICH and its descendants announce a fatal error so, and then have the step killed by calls of their own.
/// Anyone may print their words.
[[gnu::noinline]] void note_if_mpich_aborts(const char* text, const void* caller) {
  const uint64_t code = take_number(text);
  if (!after(text, ") on node ")) return;
  const bool from_mpi = module_exports(caller, "PMPI_Abort");
  tell_of_call(from_mpi ? board::Notice::Kind::mpi_error : board::Notice::Kind::mpi_message,
               static_cast<int>(code), true);
}

}  // namespace

extern "C" {

[[gnu::used]] void* jobwake_before_fprintf(arch::VariadicCall* call) {
  note_variadic(reinterpret_cast<FILE*>(call->words[0]), *call, 2, 0);
  return reinterpret_cast<void*>(next_fprintf.get());
}

[[gnu::used]] void* before_checked_fprintf(arch::VariadicCall* call) asm("jobwake_before___fprintf_chk");
void* before_checked_fprintf(arch::VariadicCall* call) {
  note_variadic(reinterpret_cast<FILE*>(call->words[0]), *call, 3, call->words[1]);
  return reinterpret_cast<void*>(next_checked_fprintf.get());
}

[[gnu::used]] void* jobwake_before_printf(arch::VariadicCall* call) {
  note_variadic(&glibc_stdout, *call, 1, 0);
  return reinterpret_cast<void*>(next_printf.get());
}

[[gnu::used]] void* before_checked_printf(arch::VariadicCall* call) asm("jobwake_before___printf_chk");
void* before_checked_printf(arch::VariadicCall* call) {
  note_variadic(&glibc_stdout, *call, 2, call->words[0]);
  return reinterpret_cast<void*>(next_checked_printf.get());
}

#pragma GCC visibility push(default)

ssize_t write(int descriptor, const void* bytes, size_t size) {
  return is_standard(descriptor) ? write_and_note(descriptor, bytes, size)
                                 : next_write.get()(descriptor, bytes, size);
}

ssize_t writev(int descriptor, const iovec* pieces, int count) {
  return is_standard(descriptor) ? write_pieces_and_note(descriptor, pieces, count)
                                 : next_writev.get()(descriptor, pieces, count);
}

int fflush(FILE* stream) {
  if (is_stream_of(STDOUT_FILENO, stream) && !writes_at_once(stream)) {
    // Another thread may be writing, but all these stay within the buffer.
    const char* start = stream->_IO_write_base;
    const char* end = stream->_IO_write_ptr;
    if (start && start < end) note_words(STDOUT_FILENO, start, end - start);
  }
  return next_fflush.get()(stream);
}

int fputs(const char* text, FILE* stream) {
  if (writes_at_once(stream)) note_text(stream->_fileno, text);
  if (const char* rest = after(text, "Abort(")) note_if_mpich_aborts(rest, __builtin_return_address(0));
  return next_fputs.get()(text, stream);
}

size_t fwrite(const void* items, size_t size, size_t count, FILE* stream) {
  if (size != 0 && count != 0 && writes_at_once(stream))
    note_words(stream->_fileno, static_cast<const char*>(items), size * count);
  return next_fwrite.get()(items, size, count, stream);
}

int fputc(int letter, FILE* stream) {
  if (writes_at_once(stream)) note_letter(stream, letter);
  return next_fputc.get()(letter, stream);
}

int putc(int letter, FILE* stream) {
  if (writes_at_once(stream)) note_letter(stream, letter);
  return next_putc.get()(letter, stream);
}

// Optimised builds have an inline `putchar` from the header.
int put_letter(int letter) asm("putchar");
int put_letter(int letter) {
  if (writes_at_once(&glibc_stdout)) note_letter(&glibc_stdout, letter);
  return next_putchar.get()(letter);
}

int puts(const char* text) {
  if (writes_at_once(&glibc_stdout)) {
    note_text(glibc_stdout._fileno, text);
    note_letter(&glibc_stdout, '\n');
  }
  return next_puts.get()(text);
}

void perror(const char* subject) {
  note_errno(subject);
  next_perror.get()(subject);
}

int vfprintf(FILE* stream, const char* format, va_list arguments) {
  if (writes_at_once(stream)) note_formatted(stream, 0, format, arguments);
  return next_vfprintf.get()(stream, format, arguments);
}

int __vfprintf_chk(FILE* stream, int checks, const char* format, va_list arguments) {
  if (writes_at_once(stream)) note_formatted(stream, checks, format, arguments);
  return next_checked_vfprintf.get()(stream, checks, format, arguments);
}

/// The sanitizers write and exit by system calls of their own, but offer this hook.
void __sanitizer_report_error_summary(const char* summary) {
  if (next_sanitizer_summary.get()) next_sanitizer_summary.get()(summary);
  note_error_text(summary);
  note_error_text("\n");
  // The others let the program go on.
  if (after(summary, "SUMMARY: AddressSanitizer") || after(summary, "SUMMARY: LeakSanitizer"))
    tell_of_call(board::Notice::Kind::exit, 1, false);
}

#pragma GCC visibility pop
}
