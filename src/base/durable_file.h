// Files that survive a power cut. Everything here throws InputError, naming the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "covey/data.h"

namespace covey {

// Only its owner may read it, as it holds people's ratings.
class DurableFile {
 public:
  // Keeps the file's first `size` bytes, and appends after them.
  DurableFile(std::filesystem::path path, std::uint64_t size);
  ~DurableFile();
  DurableFile(const DurableFile&) = delete;
  DurableFile& operator=(const DurableFile&) = delete;

  void append(std::span<const std::uint8_t> bytes);
  void sync();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

// Keeps a second process away for as long as this one lives.
class FileLock {
 public:
  explicit FileLock(std::filesystem::path path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

std::optional<Bytes> read_if_present(const std::filesystem::path& path);
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);
void remove_file(const std::filesystem::path& path);

}  // namespace covey
