#include "jobs/message_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/fail.h"

namespace covey::jobs {
namespace {

bool holds_something_else(const std::filesystem::path& file) {
  constexpr std::string_view kOpening = R"({"round":)";
  if (std::error_code ignored; !is_regular_file(file, ignored)) return false;
  std::string start(kOpening.size(), '\0');
  start.resize(std::ifstream(file).read(start.data(), std::ssize(start)).gcount());
  return !kOpening.starts_with(start);
}

}  // namespace

Option log_messages_option(std::filesystem::path& file) {
  return path("log_messages", "FILE", file, "Write every message here, as JSON lines");
}

MessageFile::MessageFile(std::filesystem::path file, const Host& host,
                         std::vector<std::filesystem::path>& files,
                         std::filesystem::path checkpoint)
    : path_(std::move(file)), checkpoint_(std::move(checkpoint)), hosts_(host.on_message) {
  if (path_.empty()) return;
  if (!host.leads()) path_ += fmt::format(".{}", host.link->rank());
  const auto same = [&](const std::filesystem::path& input) {
    std::error_code error;
    return equivalent(input, path_, error) ||
           absolute(input, error).lexically_normal() == absolute(path_, error).lexically_normal();
  };
  if (std::ranges::any_of(files, same))
    fail(path_.string(), "the log would replace this input. Write it elsewhere.");
  if (holds_something_else(path_)) {
    fail(path_.string(),
         "the log would replace this file, which is no log of covey's. Name another.");
  }
  files.push_back(path_);
}

MessageLog MessageFile::log() {
  if (path_.empty()) return hosts_;
  // Before it holds anything. A pipe or a terminal is left as it is.
  if (std::error_code ignored; !exists(path_, ignored) || is_regular_file(path_, ignored)) {
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (struct stat now{}; fstat(descriptor, &now) == 0) fchmod(descriptor, now.st_mode & S_IRWXU);
    if (descriptor >= 0) ::close(descriptor);
  }
  std::error_code ignored;
  out_.open(path_, exists(checkpoint_, ignored) ? std::ios::app : std::ios::trunc);
  check();
  return [this, flushes = !checkpoint_.empty()](std::string_view line) {
    out_ << std::string(line) + '\n';
    if (flushes) out_.flush();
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

}  // namespace covey::jobs
