#include "page/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>

#include "base/disk.h"
#include "base/fail.h"

namespace covey::report {
namespace {

namespace fs = std::filesystem;

constexpr auto kReport = "report.html";
constexpr auto kSummary = "summary.json";
constexpr std::string_view kHidden = ".covey-";
// A run locks this file in its hidden folder, and only then writes to it.
constexpr auto kLock = ".lock";

std::error_code last_error() { return {errno, std::generic_category()}; }

// The hidden folders of killed runs: their locks died with them.
void remove_abandoned(const fs::path& folder) {
  std::error_code error;
  for (const fs::path& entry : fs::directory_iterator(folder, error)) {
    if (!entry.filename().string().starts_with(kHidden)) continue;
    const int lock = open((entry / kLock).c_str(), O_RDWR | O_CLOEXEC);
    if (lock < 0) continue;
    if (lseek(lock, 0, SEEK_END) > 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
      fs::remove_all(entry, error);
    close(lock);
  }
}

// A write past this would end the process with a signal.
std::uint64_t largest_file() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace

Folder::Folder(fs::path folder, std::vector<std::string> names, const std::vector<fs::path>& inputs)
    : folder_(std::move(folder)), names_(std::move(names)) {
  names_.insert(names_.end(), {kReport, kSummary});
  try {
    create();
    // Only now does a path such as new/../plan.csv lead anywhere.
    refuse_to_replace(inputs);
  } catch (...) {
    clean_up();
    throw;
  }
}

Folder::~Folder() { clean_up(); }

void Folder::create() {
  std::error_code error;
  fs::path at;
  for (const fs::path& part : folder_) {
    at /= part;
    if (fs::create_directory(at, error)) created_.insert(created_.begin(), at);
    if (error == std::errc::file_exists) error = std::make_error_code(std::errc::not_a_directory);
    if (error) fail_to_write(error);
  }
  if (folder_.empty()) fail("", "the folder for the results has no name. Give one.");
  remove_abandoned(folder_);
  std::string name = (folder_ / kHidden).string() + "XXXXXX";
  if (!mkdtemp(name.data())) fail_to_write(last_error());
  hidden_ = name;
  append(kLock, "");
  flock(files_[kLock].descriptor, LOCK_EX);
  append(kLock, "\n");  // This also finds a disk that is full already.
}

void Folder::refuse_to_replace(const std::vector<fs::path>& inputs) const {
  for (const std::string& name : names_) {
    const fs::path result = folder_ / name;
    std::error_code error;
    if (!fs::exists(result, error)) continue;
    const auto same = [&](const fs::path& input) { return fs::equivalent(input, result, error); };
    if (fs::is_directory(result, error) || std::ranges::any_of(inputs, same))
      fail(result.string(), "a result would replace this input or folder. Write them elsewhere.");
  }
}

void Folder::clean_up() {
  for (const auto& [name, file] : files_) close(file.descriptor);
  files_.clear();
  std::error_code error;
  if (!hidden_.empty()) fs::remove_all(hidden_, error);
  hidden_.clear();
  for (const fs::path& folder : created_) fs::remove(folder, error);  // Only if it is empty.
  created_.clear();
}

void Folder::fail_to_write(const std::error_code& error) {
  clean_up();  // A second try must not add to half a file.
  fail(folder_.string(), "cannot write the results: {}. Choose another folder, or make room.",
       error.message());
}

void Folder::append(const std::string& name, std::string_view text) {
  if (hidden_.empty())
    fail(folder_.string(), "this folder was written, or failed to be. Open it anew.");
  if (!files_.contains(name)) {
    if (name != kLock && std::ranges::count(names_, name) == 0)
      throw std::logic_error(name + " is not among the folder's names");
    const int opened =
        open((hidden_ / name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (opened < 0) fail_to_write(last_error());
    files_[name] = {opened};
  }
  File& file = files_[name];
  file.size += text.size();
  if (file.size > largest_file()) fail_to_write(std::make_error_code(std::errc::file_too_large));
  if (!write_all(file.descriptor, std::as_bytes(std::span(text)))) fail_to_write(last_error());
}

void Folder::discard(const std::string& name) {
  if (const auto file = files_.extract(name)) close(file.mapped().descriptor);
}

void Folder::commit(std::string_view page, std::string_view summary_json) {
  append(kReport, page);
  append(kSummary, summary_json);
  // A power cut must not leave empty files where the earlier results were.
  for (const auto& [name, file] : files_) {
    if (name != kLock && fsync(file.descriptor) != 0) fail_to_write(last_error());
  }
  for (const std::string& name : names_) {
    std::error_code error;
    if (files_.contains(name)) {
      fs::rename(hidden_ / name, folder_ / name, error);
    } else {
      fs::remove(folder_ / name, error);
    }
    if (error) fail_to_write(error);
  }
  clean_up();
  sync_folder(folder_);
}

}  // namespace covey::report
