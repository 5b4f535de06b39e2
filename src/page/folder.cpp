#include "page/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/disk.h"
#include "base/fail.h"

namespace covey::report {
namespace {

namespace fs = std::filesystem;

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

Folder::Folder(fs::path folder, std::vector<fs::path> inputs, std::chrono::milliseconds patience)
    : folder_(std::move(folder)), inputs_(std::move(inputs)) {
  if (folder_.empty()) fail("", "the folder for the results has no name. Give one.");
  try {
    do {
      create();
    } while (!lock(patience));
    remove_abandoned(folder_);
    std::string name = (folder_ / kHidden).string() + "XXXXXX";
    if (!mkdtemp(name.data())) fail_to_write(last_error());
    hidden_ = name;
    append(kLock, "");
    flock(files_[kLock].descriptor, LOCK_EX);
    append(kLock, "\n");  // This also finds a disk that is full already.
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
}

// False if the run before has taken the folder away again, having made it and written nothing.
bool Folder::lock(std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds kBetweenTries{5};
  if (lock_ >= 0) close(lock_);
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ < 0 && errno == ENOENT) return false;
  if (lock_ < 0) fail_to_write(last_error());
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Any other error means a file system without such locks.
  while (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() >= deadline) {
      created_.clear();
      fail(folder_.string(), "another run is using this folder. Let it end, or choose another.");
    }
    std::this_thread::sleep_for(kBetweenTries);
  }
  struct stat locked{};
  struct stat named{};
  return fstat(lock_, &locked) == 0 && stat(folder_.c_str(), &named) == 0 &&
         locked.st_ino == named.st_ino;
}

void Folder::claim(std::string command, std::vector<std::string> names) {
  if (command == command_) return;
  command_ = std::move(command);
  names_ = std::move(names);
  names_.insert(names_.end(), {kReport, kSummary});
  check_claim();
}

// Returns what the folder holds of the same command's last run.
FolderRecord Folder::check_claim() const {
  FolderRecord earlier = FolderRecord::of(folder_);
  for (const std::string& name : names_) {
    const fs::path result = folder_ / name;
    std::error_code error;
    if (!fs::exists(fs::symlink_status(result, error))) continue;
    const auto same = [&](const fs::path& input) { return fs::equivalent(input, result, error); };
    if (fs::is_directory(result, error) || std::ranges::any_of(inputs_, same))
      fail(result.string(), "a result would replace this input or folder. Write them elsewhere.");
    if (!earlier.find(name)) {
      fail(result.string(),
           "a result would replace this file, which is not as covey wrote it. Move it, or choose "
           "another folder.");
    }
    if (earlier.command != command_) {
      fail(folder_.string(),
           "it holds results of `covey {}`, which those of `covey {}` would replace. Choose "
           "another folder, or delete them.",
           earlier.command, command_);
    }
  }
  if (earlier.command != command_) earlier.files.clear();
  return earlier;
}

// A file is never more open than the one that it replaces. A private one is shared only with a
// group to which its owner has opened it.
void Folder::set_permissions(const std::string& name, int descriptor, const FolderRecord& earlier) {
  struct stat now{};
  if (fstat(descriptor, &now) != 0) fail_to_write(last_error());
  const bool secret = private_.contains(name);
  mode_t mode = now.st_mode & (secret ? S_IRWXU : ACCESSPERMS);
  const FolderRecord::File* const recorded = earlier.find(name);
  if (struct stat old{}; recorded != nullptr && stat((folder_ / name).c_str(), &old) == 0) {
    if (recorded->fingerprint && (old.st_mode & S_IRWXO) == 0) mode |= S_IRWXG;
    mode &= old.st_mode;
    if (old.st_gid != now.st_gid && fchown(descriptor, -1, old.st_gid) != 0) mode &= ~S_IRWXG;
  }
  fchmod(descriptor, mode);  // Some file systems have no permissions.
}

void Folder::clean_up() {
  for (const auto& [name, file] : files_) close(file.descriptor);
  files_.clear();
  std::error_code error;
  if (!hidden_.empty()) fs::remove_all(hidden_, error);
  hidden_.clear();
  for (const fs::path& folder : created_) fs::remove(folder, error);  // Only if it is empty.
  created_.clear();
  if (lock_ < 0) return;
  flock(lock_, LOCK_UN);  // A forked child may hold the descriptor too.
  close(std::exchange(lock_, -1));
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
    if (name != kLock && name != FolderRecord::kName && std::ranges::count(names_, name) == 0)
      throw std::logic_error(name + " is not among the folder's names");
    const int opened =
        open((hidden_ / name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (opened < 0) fail_to_write(last_error());
    files_[name] = {opened};
  }
  File& file = files_[name];
  file.fingerprint.add(text);
  if (file.fingerprint.size > largest_file())
    fail_to_write(std::make_error_code(std::errc::file_too_large));
  if (!write_all(file.descriptor, std::as_bytes(std::span(text)))) fail_to_write(last_error());
}

void Folder::discard(const std::string& name) {
  if (const auto file = files_.extract(name)) close(file.mapped().descriptor);
}

void Folder::commit(std::string_view page, std::string_view summary_json) {
  append(kReport, page);
  append(kSummary, summary_json);
  const FolderRecord earlier = check_claim();  // A file may have come during the run.
  // It goes first and lists both runs' files, so that it is true wherever a crash stops the rest.
  FolderRecord record{command_, earlier.files};
  for (const auto& [name, file] : files_) {
    if (name == kLock) continue;
    record.files.push_back({name, file.fingerprint});
    set_permissions(name, file.descriptor, earlier);
  }
  append(FolderRecord::kName, record.to_json());
  // A power cut must not leave empty files where the earlier results were.
  for (const auto& [name, file] : files_) {
    if (name != kLock && fsync(file.descriptor) != 0) fail_to_write(last_error());
  }
  names_.insert(names_.begin(), FolderRecord::kName);
  for (const std::string& name : names_) {
    std::error_code error;
    if (files_.contains(name)) {
      fs::rename(hidden_ / name, folder_ / name, error);
    } else if (earlier.find(name)) {
      fs::remove(folder_ / name, error);
    }
    if (error) fail_to_write(error);
  }
  clean_up();
  sync_folder(folder_);
}

}  // namespace covey::report
