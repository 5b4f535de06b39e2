#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

#include "cli/commands.h"

namespace covey::cli {

// The file of --log-messages, if there is one: FILE, or FILE.RANK on the other ranks.
class MessageFile {
 public:
  // It replaces none of `inputs`. With a checkpoint no line waits in memory, and a run that goes
  // on from one adds to the file.
  MessageFile(const CommonArguments& common, const std::vector<std::filesystem::path>& inputs,
              const std::filesystem::path& checkpoint = {});

  MessageLog log();  // Empty without a file.
  void close();

 private:
  void check();

  std::filesystem::path path_;
  std::ofstream out_;
  bool flushes_;
};

}  // namespace covey::cli
