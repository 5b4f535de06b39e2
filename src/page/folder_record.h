// Which files of a result folder covey wrote. It touches no others.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace covey::report {

// Tells a file from one that has taken its name, or been edited, wherever the folder is copied to.
struct Fingerprint {
  std::uint64_t size = 0;
  std::uint32_t crc = 0;

  void add(std::string_view bytes);
  bool operator==(const Fingerprint&) const = default;
};

struct FolderRecord {
  static constexpr auto kName = ".covey.json";

  struct File {
    std::string name;
    std::optional<Fingerprint> fingerprint{};  // Absent in a folder that had no record.
  };

  std::string command;
  std::vector<File> files{};

  // Only the files that are still there, as they were written. A folder without a record is known
  // by its summary.json. If it has neither, there are none.
  static FolderRecord of(const std::filesystem::path& folder);

  const File* find(std::string_view name) const;
  std::string to_json() const;
};

}  // namespace covey::report
