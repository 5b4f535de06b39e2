#pragma once

#include <filesystem>
#include <fstream>
#include <vector>

#include "cli/commands.h"

namespace covey::cli {

// The file of --log-messages, if there is one: FILE, or FILE.RANK on the other ranks.
class MessageFile {
 public:
  // It replaces none of `inputs`. A run that goes on from a checkpoint adds to the file.
  MessageFile(const CommonArguments& common, const std::vector<std::filesystem::path>& inputs,
              bool appends = false);

  MessageLog log();  // Empty without a file.
  void close();

 private:
  void check();

  std::filesystem::path path_;
  std::ofstream out_;
};

}  // namespace covey::cli
