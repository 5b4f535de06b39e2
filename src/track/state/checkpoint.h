#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "base/durable_file.h"
#include "covey/track.h"
#include "track/state/state_envelope.h"

namespace covey::tracking {

// A run's state in a file, one for each rank, and its steps so far in a journal beside the
// leader's. Whenever a rank is killed, the files hold one whole state. It throws InputError.
class Checkpoint {
 public:
  // `keep` writes or reads the state. `journals` says whether record() will be called.
  Checkpoint(const CheckpointOptions& options, double usual_seconds,
             const Communicator& communicator, network::StateEnvelope envelope,
             network::StateEnvelope::Keep keep, bool journals);

  // Every rank calls these two. Without a stored state, resume() returns false. With one, it
  // loads it and then shows `replay` every step up to it. If it throws, the files are untouched.
  bool resume(const std::function<void(const TrackStep&)>& replay);
  void save(int step);

  // For a live run, whose state is large and whose news is small. extend() stores a step's input
  // after the state, in place of a new state; resume() leaves those that it found to take_news().
  void extend(const Bytes& news);
  std::vector<Bytes> take_news() { return std::exchange(news_, {}); }

  void record(const TrackStep& step);
  bool has_journal() const { return journal_.has_value(); }
  bool due() const { return watch_.seconds() >= seconds_; }

 private:
  // How much of the journal belongs to the state.
  struct Mark {
    std::uint64_t bytes = 0;
    std::uint64_t checksum = 0;
    void keep(Archive& archive) { archive("bytes", bytes)("checksum", checksum); }
  };

  void split_news(Bytes& bytes);
  void read_journal(const Mark& mark, int last,
                    const std::function<void(const TrackStep&)>& replay) const;

  std::filesystem::path file_, next_, steps_;
  double seconds_;
  const Communicator& communicator_;
  network::StateEnvelope envelope_;
  network::StateEnvelope::Keep keep_;
  bool journals_;
  FileLock lock_;
  std::optional<Mark> mark_;
  std::optional<DurableFile> journal_;
  std::vector<Bytes> news_;
  std::uint64_t length_ = 0;  // Of the file's state and its whole pieces of news.
  Stopwatch watch_;
};

}  // namespace covey::tracking
