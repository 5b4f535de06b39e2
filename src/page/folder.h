#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "page/folder_record.h"

namespace covey::report {

// A run's files, written in a hidden folder and then moved into place together. Without a
// commit() the folder is left as it was. Everything here throws InputError.
class Folder {
 public:
  static constexpr auto kReport = "report.html";
  static constexpr auto kSummary = "summary.json";
  // Enough for many short runs to take their turns, and soon over behind one that never ends.
  static constexpr std::chrono::milliseconds kPatience{30'000};

  // Checks that the folder can be written, and keeps other runs out of it until this one ends.
  // It waits that long for one that is there already.
  Folder(std::filesystem::path folder, std::vector<std::filesystem::path> inputs,
         std::chrono::milliseconds patience = kPatience);
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  const std::vector<std::filesystem::path>& inputs() const { return inputs_; }

  // Call it before writing, and as early as can be. `names` are all the files that the command may
  // write, beside the report and the summary. Throws if one would replace an input, a file that
  // covey did not write, or another command's result.
  void claim(std::string command, std::vector<std::string> names);

  // Unbuffered: give it large pieces, or use a Csv.
  void append(const std::string& name, std::string_view text);
  void discard(const std::string& name);
  // For a file that tells about people. It is made readable by its owner alone.
  void keep_private(const std::string& name) { private_.insert(name); }

  // Adds the page and the summary, and ends the folder's use. Also removes the files of the
  // command's last run that were not written again.
  void commit(std::string_view page, std::string_view summary_json);

 private:
  struct File {
    int descriptor = -1;
    Fingerprint fingerprint{};
  };

  void create();
  bool lock(std::chrono::milliseconds patience);
  FolderRecord check_claim() const;
  void set_permissions(const std::string& name, int descriptor, const FolderRecord& earlier);
  void clean_up();
  [[noreturn]] void fail_to_write(const std::error_code& error);

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> inputs_;
  std::string command_;
  std::vector<std::string> names_;
  std::set<std::string> private_;
  std::vector<std::filesystem::path> created_;  // Folders that did not exist, innermost first.
  int lock_ = -1;                               // The folder's own descriptor.
  std::filesystem::path hidden_;
  std::map<std::string, File> files_;
};

}  // namespace covey::report
