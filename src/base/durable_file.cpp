#include "base/durable_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "base/disk.h"
#include "base/fail.h"

namespace covey {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  fail(path.string(), "cannot write the checkpoint ({}). Make room, or choose another folder.",
       std::generic_category().message(error));
}

int open_to_write(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (descriptor < 0) fail_to_write(path, errno);
  return descriptor;
}

}  // namespace

DurableFile::DurableFile(fs::path path, std::uint64_t size)
    : path_(std::move(path)), descriptor_(open_to_write(path_)) {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) == 0) return;
  const int error = errno;
  close(descriptor_);
  fail_to_write(path_, error);
}

DurableFile::~DurableFile() { close(descriptor_); }

void DurableFile::append(std::span<const std::uint8_t> bytes) {
  if (!write_all(descriptor_, std::as_bytes(bytes))) fail_to_write(path_, errno);
}

void DurableFile::sync() {
  if (fsync(descriptor_) != 0) fail_to_write(path_, errno);
}

// Some cluster file systems have no locks, so only a lock that is held elsewhere is an error.
FileLock::FileLock(fs::path path) : path_(std::move(path)), descriptor_(open_to_write(path_)) {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(descriptor_);
  fail(path_.string(), "another run is using this checkpoint. End it, or name another file.");
}

FileLock::~FileLock() {
  if (lseek(descriptor_, 0, SEEK_END) == 0) remove_file(path_);  // Else it is a user's file.
  close(descriptor_);
}

std::optional<Bytes> read_if_present(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return std::nullopt;
  Bytes bytes(error ? 0 : size);
  std::ifstream in(path, std::ios::binary);
  if (error || !in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    fail(path.string(), "cannot read the checkpoint. Check its permissions.");
  return bytes;
}

void rename_durably(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) fail_to_write(to, errno);
  sync_folder(fs::absolute(to).parent_path());
}

void remove_file(const fs::path& path) { unlink(path.c_str()); }

}  // namespace covey
