#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

#include "jobs/request.h"

namespace covey::jobs {

Option log_messages_option(std::filesystem::path& file);

// The file of that option, if there is one: FILE, or FILE.RANK on the other ranks.
class MessageFile {
 public:
  // It replaces none of `files`, and is added to them. With a checkpoint no line waits in memory,
  // and a run that goes on from one adds to the file.
  MessageFile(std::filesystem::path file, const Host& host,
              std::vector<std::filesystem::path>& files, std::filesystem::path checkpoint = {});
  MessageFile(const MessageFile&) = delete;
  MessageFile& operator=(const MessageFile&) = delete;

  // Opens the file, for its owner alone: call it once nothing else can refuse the run. Without a
  // file, it gives the host's log.
  MessageLog log();
  void close();

 private:
  void check();

  std::filesystem::path path_;
  std::ofstream out_;
  std::filesystem::path checkpoint_;
  MessageLog hosts_;
};

}  // namespace covey::jobs
