// Where a job's `log_messages` go.
#pragma once

#include "cli/message_file.h"
#include "convert.h"

namespace covey::python {

// The caller keeps the function alive.
inline MessageLog message_function(const Given& function) {
  if (!function) return {};
  if (PyCallable_Check(function.value().ptr()) == 0) function.wrong("a function");
  return [call = function.value()](std::string_view line) {
    const nb::gil_scoped_acquire lock;
    call(to_str(line));
  };
}

// A function, or a file, which replaces none of `files` and is added to them.
class Messages {
 public:
  Messages(const Given& given, std::vector<std::filesystem::path>& files,
           const std::filesystem::path& checkpoint = {}) {
    if (!given.is_path()) {
      log_ = message_function(given);
      return;
    }
    cli::CommonArguments arguments;
    arguments.messages = given.path();
    log_ = file_.emplace(arguments, files, checkpoint).log();
    files.push_back(given.path());
  }

  const MessageLog& log() const { return log_; }
  void close() {
    if (file_) file_->close();
  }

 private:
  std::optional<cli::MessageFile> file_;
  MessageLog log_;
};

}  // namespace covey::python
