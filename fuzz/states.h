// Messages between devices, and saved state. A target puts the right checksum after its input, so
// that changes reach the readers behind it, and then takes steps with what was accepted.
#pragma once

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "base/archive.h"
#include "covey/device.h"
#include "target.h"

namespace covey::fuzz {

inline constexpr std::size_t kChecksumBytes = 8;

inline Bytes sealed(std::string_view body) {
  Archive out;
  out.bytes().assign(body.begin(), body.end());
  return out.put("", checksum(out.bytes())).bytes();
}

inline std::string unsealed(const Bytes& bytes) {
  return {bytes.begin(), bytes.end() - kChecksumBytes};
}

// Two agents for each learner, and one that is confined by samples if there is none.
inline TrackingProblem small_problem(const std::vector<Learner>& learners, bool simulated) {
  TrackingProblem problem{.kinds = {}, .parameters = {}};
  if (!simulated) problem.parameters.push_back({"price", {0.3}});
  for (const Learner learner : learners) {
    AgentKind& kind = problem.kinds.emplace_back(Table{learner == Learner::kNone ? 1U : 2U});
    kind.decisions = {{"x", 1, {"1 + agent"}, Formula{"-9"}, Formula{"9"}}};
    kind.aggregates = {{"load", {"x"}}};
    kind.known_cost = {simulated ? "(x - t / 10)^2 + load^2" : "(x - agent)^2 + price * load^2"};
    if (learner == Learner::kNone) {
      Agent& set = kind.sets.emplace_back("0", Model{{{"x", -9, 9}}, {{"cap", {{0, 1}}}}});
      set.model.rows[0].upper = 1;
      set.uncertain = {{0, 0, 0}, {0, Uncertain::kRightSide, 1}};
      set.formulas = {{"a"}, {"b"}};
      set.samples = {4, {{"a", {1, 1.5, 0.5, 2}}, {"b", {1, 0.2, 0.4, 0.3}}}};
      continue;
    }
    User& user = kind.user.emplace(User{.weight = 0.2, .learner = learner, .hidden = {2}});
    user.train_steps = 2;
    if (simulated) user.simulated = Formula{"0.1 * (x - 2)^2"};
    if (!simulated && learner != Learner::kVotes) user.higher_is_better = false;
  }
  return problem;
}

inline TrackOptions small_options(int steps) {
  return {.steps = steps, .threads = 1, .alpha = 0.1, .delta = 0.5};
}

// Answers every question, and rates agent 0's decision.
template <class Stepper>
void take_steps(Stepper& stepper, int count) {
  for (int k = 0; k < count && stepper.running(); ++k) {
    std::vector<Rating> ratings{{0, stepper.step(), std::nullopt, 1}};
    for (const Question& question : stepper.questions())
      ratings.push_back({question.agent, stepper.step(), question.number, k % 3 - 1.0});
    stepper.advance(ratings);
  }
}

inline Device small_device(int agent, std::span<const std::uint8_t> saved = {}) {
  static const TrackingProblem problem = small_problem({Learner::kLocal, Learner::kVotes}, false);
  if (saved.empty()) return {problem, small_options(50), {agent}};
  return {problem, small_options(50), {agent}, saved};
}

// Each message has its size in the byte before it. A size of 0 takes a step.
inline bool accepts_messages(std::string_view input) {
  using enum Receipt::Verdict;
  Device device = small_device(0);
  bool any = false;
  for (int count = 0; count < 12 && !input.empty(); ++count) {
    const std::string_view body = input.substr(1, static_cast<std::uint8_t>(input[0]));
    input.remove_prefix(1 + body.size());
    if (body.empty()) take_steps(device, 1);
    const Bytes before = device.save();
    const bool accepted = device.receive(sealed(body)).verdict == kAccepted;
    check(accepted ? device.receive(sealed(body)).verdict == kStale : device.save() == before);
    any = any || accepted;
  }
  take_steps(device, 2);
  if (!device.running()) return any;
  check(std::abs(device.decision()[0]) <= 9);
  check(small_device(0, device.save()).save() == device.save());
  return any;
}

inline std::vector<std::string> message_seeds() {
  std::string seed;
  for (const int agent : {1, 3}) {
    Device device = small_device(agent);
    for (int step = 0; step < 3; ++step, device.advance(), seed += '\0') {
      for (const auto& [to, bytes] : device.outgoing()) {
        if (to == 0) seed += static_cast<char>(unsealed(bytes).size()) + unsealed(bytes);
      }
    }
  }
  return {seed};
}

// What an input's first byte chooses.
enum class Saved { kDevice, kTracker, kRun, kFaultyRun, kJournal, kCount };

inline const TrackingProblem& problem_of(Saved saved) {
  using enum Learner;
  static const TrackingProblem live = small_problem({kQuadratic, kMlp, kVotes}, false);
  static const TrackingProblem simulated = small_problem({kLocal}, true);
  static const TrackingProblem faulty = [] {
    TrackingProblem problem = small_problem({kMlp, kNone}, true);
    problem.faults = {.loss = 0.2, .delay = 3, .joins = {{6, {1}}}, .leaves = {{3, {1}}}};
    return problem;
  }();
  if (saved == Saved::kTracker) return live;
  return saved == Saved::kFaultyRun ? faulty : simulated;
}

// A simulated run, with its files in a temporary folder.
class StoredRun {
 public:
  static constexpr int kSteps = 7;
  static constexpr int kStoredStep = 4;

  explicit StoredRun(Saved saved) : saved_(saved) { std::filesystem::create_directory(folder_); }
  ~StoredRun() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  StoredRun(const StoredRun&) = delete;
  StoredRun& operator=(const StoredRun&) = delete;

  void write(const std::string& name, const Bytes& bytes) const {
    std::ofstream(folder_ / name, std::ios::binary) << std::string(bytes.begin(), bytes.end());
  }
  Bytes read(const std::string& name) const {
    std::ifstream file(folder_ / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  void run_until(int last) const {
    const TrackingProblem& problem = problem_of(saved_);
    std::atomic<bool> stop = false;
    TrackOptions options = small_options(kSteps);
    options.checkpoint = {folder_ / "run", std::nullopt, saved_ == Saved::kJournal};
    options.interrupt = &stop;
    options.on_step = [&](const TrackStep& step) {
      check(step.step >= 0 && step.step <= kSteps && step.decisions.size() == problem.kinds.size());
      for (std::size_t k = 0; k < step.decisions.size(); ++k)
        check(step.decisions[k].size() == problem.kinds[k].agents.rows);
      stop = step.step >= last;
    };
    const TrackSummary summary = track(problem, options);
    check(summary.steps >= 0 && summary.steps <= kSteps);
  }

 private:
  Saved saved_;
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / fmt::format("covey-fuzz-{}", getpid());
};

inline std::string stored_file(Saved saved, const std::string& name) {
  const StoredRun run(saved);
  run.run_until(StoredRun::kStoredStep);
  const Bytes bytes = run.read(name);
  return name == "run" ? unsealed(bytes) : std::string(bytes.begin(), bytes.end());
}

// The checkpoint that vouches for this journal. docs/restarts.md gives the layout.
inline Bytes checkpoint_for(const Bytes& journal) {
  static const std::string original = stored_file(Saved::kJournal, "run");
  std::array<std::uint64_t, 2> mark{};
  for (std::span rest(journal); rest.size() >= 8;) {
    const auto size = unpack<std::uint64_t>(rest.first(8));
    if (size > rest.size() - 8) break;
    mark = {mark[0] + 8 + size, checksum(rest.subspan(8, size), mark[1])};
    rest = rest.subspan(8 + size);
  }
  std::string body = original;
  // The mark follows the header, the identity with its size, and a flag.
  constexpr std::size_t kHeader = 36;
  const auto identity = unpack<std::uint64_t>(Bytes(&body[kHeader], &body[kHeader + 8]));
  std::ranges::copy(pack(mark), body.begin() + kHeader + 8 + identity + 1);
  return sealed(body);
}

inline bool accepts_checkpoint(std::string_view input) {
  if (input.empty() || static_cast<std::uint8_t>(input[0]) >= static_cast<int>(Saved::kCount))
    return false;
  const auto saved = static_cast<Saved>(input[0]);
  const Bytes journal(input.begin() + 1, input.end());
  const Bytes bytes = saved == Saved::kJournal ? checkpoint_for(journal) : sealed(input.substr(1));
  return succeeds("", [&] {
    if (saved == Saved::kDevice) {
      Device device = small_device(0, bytes);
      for (const Packet& packet : small_device(1).outgoing()) device.receive(packet.bytes);
      take_steps(device, 3);
      check(device.outgoing().size() <= device.neighbours().size() && device.summary().steps >= 0);
    } else if (saved == Saved::kTracker) {
      Tracker tracker(problem_of(saved), small_options(50), bytes);
      take_steps(tracker, 3);
      check(tracker.summary().steps >= 0);
    } else {
      const StoredRun run(saved);
      run.write("run", bytes);
      if (saved == Saved::kJournal) run.write("run.steps", journal);
      run.run_until(StoredRun::kSteps);
    }
  });
}

inline std::vector<std::string> checkpoint_seeds() {
  Device device = small_device(0);
  for (const Packet& packet : small_device(1).outgoing()) device.receive(packet.bytes);
  take_steps(device, 3);
  Tracker tracker(problem_of(Saved::kTracker), small_options(50));
  take_steps(tracker, 3);
  std::vector seeds{unsealed(device.save()), unsealed(tracker.save()),
                    stored_file(Saved::kRun, "run"), stored_file(Saved::kFaultyRun, "run"),
                    stored_file(Saved::kJournal, "run.steps")};
  for (char k = 0; std::string& seed : seeds) seed.insert(seed.begin(), k++);
  return seeds;
}

inline constexpr Target kMessage{accepts_messages, message_seeds};
inline constexpr Target kCheckpoint{accepts_checkpoint, checkpoint_seeds};

}  // namespace covey::fuzz
