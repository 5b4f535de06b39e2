#include "cli/message_file.h"

#include <algorithm>

#include "base/fail.h"

namespace covey::cli {

MessageFile::MessageFile(const CommonArguments& common,
                         const std::vector<std::filesystem::path>& inputs,
                         const std::filesystem::path& checkpoint)
    : flushes_(!checkpoint.empty()) {
  if (!common.messages) return;
  path_ = *common.messages;
  if (!common.leads()) path_ += fmt::format(".{}", common.link->rank());
  const auto same = [&](const std::filesystem::path& input) {
    std::error_code error;
    return equivalent(input, path_, error) ||
           absolute(input, error).lexically_normal() == absolute(path_, error).lexically_normal();
  };
  if (std::ranges::any_of(inputs, same))
    fail(path_.string(), "the log would replace this input. Write it elsewhere.");
  std::error_code ignored;
  out_.open(path_, exists(checkpoint, ignored) ? std::ios::app : std::ios::trunc);
  check();
}

MessageLog MessageFile::log() {
  if (!out_.is_open()) return {};
  return [this](std::string_view line) {
    out_ << std::string(line) + '\n';
    if (flushes_) out_.flush();
    check();
  };
}

void MessageFile::close() {
  if (!out_.is_open()) return;
  out_.close();
  check();
}

void MessageFile::check() {
  if (!out_) fail(path_.string(), "cannot write the log. Make room, or choose another folder.");
}

}  // namespace covey::cli
