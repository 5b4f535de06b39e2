// With several ranks a new state is first FILE.next everywhere, and only then FILE anywhere. So
// the newest state that all ranks have is always in one of those two.
#include "track/state/checkpoint.h"

#include <fstream>

#include "base/option.h"

namespace covey::tracking {
namespace {

namespace fs = std::filesystem;

fs::path with_suffix(fs::path file, std::string_view suffix) { return file += suffix; }

fs::path file_of(const CheckpointOptions& options, int rank) {
  std::error_code error;
  const fs::file_status status = fs::status(options.file, error);
  if (!options.file.has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    fail(options.file.string(), "a checkpoint is a plain file. Name one.");
  return rank == 0 ? options.file : with_suffix(options.file, fmt::format(".{}", rank));
}

struct Entry {
  std::int32_t step = 0;
  std::optional<double> relative_error, regret;
  std::vector<std::vector<double>> decisions;

  void keep(Archive& archive) {
    archive("step", step)("relative_error", relative_error)("regret", regret);
    archive("decisions", decisions);
  }
};

std::optional<Entry> read_entry(const Bytes& bytes, const std::vector<std::size_t>& sizes) {
  try {
    auto entry = unpack<Entry>(bytes);
    if (std::ranges::equal(entry.decisions, sizes, {}, std::ranges::size)) return entry;
    return std::nullopt;
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

void wait_for_all(const Communicator& communicator) { communicator.agrees("checkpoint", 0); }

}  // namespace

Checkpoint::Checkpoint(const CheckpointOptions& options, double usual_seconds,
                       const Communicator& communicator, network::StateEnvelope envelope,
                       network::StateEnvelope::Keep keep, bool journals)
    : file_(file_of(options, communicator.rank())),
      next_(with_suffix(file_, ".next")),
      steps_(with_suffix(file_, ".steps")),
      seconds_(options.seconds.value_or(usual_seconds)),
      communicator_(communicator),
      envelope_(std::move(envelope)),
      keep_(std::move(keep)),
      journals_(journals && communicator.leads()),
      lock_(with_suffix(file_, ".lock")) {
  require(seconds_ >= 0, "the time between checkpoints", seconds_, "0 seconds or more");
}

bool Checkpoint::resume(const std::function<void(const TrackStep&)>& replay) {
  std::optional<Bytes> current = read_if_present(file_);
  if (current) split_news(*current);
  const std::optional<Bytes> next =
      communicator_.size() > 1 ? read_if_present(next_) : std::nullopt;
  const int current_step = current ? envelope_.step_of(*current, file_.string()) : -1;
  const int next_step = next ? envelope_.step_of(*next, next_.string()) : -1;
  std::vector<double> extremes{-1.0 * std::max(current_step, next_step), 1.0 * current_step};
  communicator_.take_largest("checkpoint steps", extremes);
  const auto step = static_cast<int>(-extremes[0]);
  if (std::max(current_step, next_step) < extremes[1]) {
    fail(file_.string(),
         "this is missing, or older than other ranks' checkpoints. Restore it, or remove them all "
         "to start again.");
  }
  const bool from_next = next_step == step && step > current_step;
  if (step >= 0) {
    const fs::path& source = from_next ? next_ : file_;
    envelope_.open((from_next ? next : current).value_or(Bytes()), source.string(),
                   [&](Archive& in, int format) { keep_(in("journal", mark_), format); });
    if (journals_ && !mark_) {
      fail(file_.string(),
           "the run that wrote this kept no record of its steps. Go on without results for each "
           "step (--out), or remove it to start again.");
    }
    if (mark_) read_journal(*mark_, step, {});
  }
  wait_for_all(communicator_);
  if (next) from_next ? rename_durably(next_, file_) : remove_file(next_);
  if (step < 0 && journals_) mark_.emplace();
  if (mark_) journal_.emplace(steps_, mark_->bytes);
  if (step >= 0 && journals_) read_journal(mark_.value_or(Mark{}), step, replay);
  wait_for_all(communicator_);
  watch_ = {};
  return step >= 0;
}

// A piece of news is its size, that size's complement, its bytes and their checksum. A kill can
// leave only the last one short, and its step was then never shown.
void Checkpoint::split_news(Bytes& bytes) {
  const std::size_t state = length_ = envelope_.length_of(bytes);
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  for (auto rest = std::span(bytes).subspan(state); rest.size() >= 2 * kWord;) {
    const auto [size, complement] = unpack<std::array<std::uint64_t, 2>>(rest.first(2 * kWord));
    rest = rest.subspan(2 * kWord);
    if (complement == ~size && (size > rest.size() || rest.size() - size < kWord)) break;
    if (complement != ~size ||
        unpack<std::uint64_t>(rest.subspan(size, kWord)) != checksum(rest.first(size))) {
      network::fail_as_damaged(file_.string());
    }
    news_.emplace_back(rest.begin(), rest.begin() + size);
    rest = rest.subspan(size + kWord);
    length_ = bytes.size() - rest.size();
  }
  bytes.resize(state);
}

void Checkpoint::extend(const Bytes& news) {
  const std::uint64_t size = news.size();
  Archive piece;
  piece.put("size", size).put("complement", ~size);
  piece.bytes().insert(piece.bytes().end(), news.begin(), news.end());
  piece.put("checksum", checksum(news));
  DurableFile out(file_, length_);
  out.append(piece.bytes());
  out.sync();
  length_ += piece.bytes().size();
  watch_ = {};
}

// Each entry has its size before it. The checksum runs on from one to the next.
void Checkpoint::read_journal(const Mark& mark, int last,
                              const std::function<void(const TrackStep&)>& replay) const {
  std::ifstream in(steps_, std::ios::binary);
  std::error_code error;
  const bool long_enough = fs::file_size(steps_, error) >= mark.bytes && !error;
  Mark seen;
  Bytes bytes;
  const auto read = [&](std::uint64_t size) {
    if (size > mark.bytes - seen.bytes) return false;
    bytes.resize(size);
    seen.bytes += size;
    return !in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).fail();
  };
  bool fits = true;
  for (int step = 0; long_enough && read(8) && read(unpack<std::uint64_t>(bytes)); ++step) {
    seen.checksum = checksum(bytes, seen.checksum);
    const std::optional<Entry> entry = read_entry(bytes, envelope_.decision_sizes());
    fits = entry && entry->step == step && step <= last;
    if (!entry || !fits) break;
    const std::vector<std::span<const double>> decisions(entry->decisions.begin(),
                                                         entry->decisions.end());
    if (replay) replay({step, decisions, entry->relative_error, entry->regret});
  }
  if (!fits || seen.bytes != mark.bytes || seen.checksum != mark.checksum) {
    fail(steps_.string(),
         "this record of a checkpoint's steps is missing or damaged. Restore it from a copy, or "
         "remove {} to start again.",
         quote(file_.string()));
  }
}

void Checkpoint::record(const TrackStep& step) {
  if (!journal_ || !mark_) return;
  Entry entry{step.step, step.relative_error, step.regret, {}};
  for (const auto part : step.decisions) entry.decisions.emplace_back(part.begin(), part.end());
  const Bytes bytes = pack(entry);
  const Bytes sized = pack(bytes);
  journal_->append(sized);
  mark_ = {mark_->bytes + sized.size(), checksum(bytes, mark_->checksum)};
}

void Checkpoint::save(int step) {
  if (journal_) journal_->sync();
  const Bytes bytes = envelope_.close(
      step, [&](Archive& out, int format) { keep_(out("journal", mark_), format); });
  length_ = bytes.size();
  const fs::path draft = with_suffix(file_, ".draft");
  try {
    DurableFile out(draft, 0);
    out.append(bytes);
    out.sync();
  } catch (const InputError&) {
    remove_file(draft);
    throw;
  }
  rename_durably(draft, communicator_.size() > 1 ? next_ : file_);
  if (communicator_.size() > 1) {
    wait_for_all(communicator_);
    rename_durably(next_, file_);
  }
  watch_ = {};
}

}  // namespace covey::tracking
