#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace covey::report {

// A run's files, written in a hidden folder and then moved into place together. Without a
// commit() the folder is left as it was. Everything here throws InputError.
class Folder {
 public:
  // `names` are all the files that such a run may write, beside report.html and summary.json.
  // Checks at once that the folder can be written, and that no result would replace an input.
  Folder(std::filesystem::path folder, std::vector<std::string> names,
         const std::vector<std::filesystem::path>& inputs);
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  // Unbuffered: give it large pieces, or use a Csv.
  void append(const std::string& name, std::string_view text);
  void discard(const std::string& name);

  // Adds the page and the summary, and ends the folder's use. Also removes those of the names that
  // were not written: they would be an earlier run's.
  void commit(std::string_view page, std::string_view summary_json);

 private:
  struct File {
    int descriptor = -1;
    std::uint64_t size = 0;
  };

  void create();
  void refuse_to_replace(const std::vector<std::filesystem::path>& inputs) const;
  void clean_up();
  [[noreturn]] void fail_to_write(const std::error_code& error);

  std::filesystem::path folder_;
  std::vector<std::string> names_;
  std::vector<std::filesystem::path> created_;  // Folders that did not exist, innermost first.
  std::filesystem::path hidden_;
  std::map<std::string, File> files_;
};

}  // namespace covey::report
