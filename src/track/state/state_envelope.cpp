#include "track/state/state_envelope.h"

#include "base/fail.h"

namespace covey::network {
namespace {

constexpr std::size_t kHeaderBytes = 36;
constexpr std::size_t kChecksumBytes = 8;

}  // namespace

void fail_as_foreign(std::string_view place, std::string_view difference) {
  fail(place,
       "this checkpoint is of another run, which differs in {}. Undo the change, or start again "
       "with another checkpoint.",
       difference);
}

void fail_as_damaged(std::string_view place) {
  fail(place, "this checkpoint is damaged. Restore it from a copy, or remove it to start again.");
}

void StateEnvelope::Header::keep(Archive& archive) {
  archive("magic", magic)("version", version)("of", of)("length", length);
  archive("ranks", ranks)("rank", rank)("step", step);
}

StateEnvelope::StateEnvelope(Of of, const TrackingProblem& problem, const TrackOptions& options,
                             const NetworkRun& run)
    : run_(run),
      header_{.of = of, .ranks = run.communicator().size(), .rank = run.communicator().rank()},
      identity_(problem, options),
      format_1_identity_(format_1_identity(problem, options, run)) {
  identity_.add_own(run);
  for (const Kind& kind : run.kinds())
    decision_sizes_.push_back(kind.costs.n * kind.costs.kind.agents.rows);
}

Bytes StateEnvelope::close(int step, const Keep& keep) const {
  Header header = header_;
  header.step = step;
  Archive out;
  keep(out("header", header).put("identity", pack(identity_)), static_cast<int>(header.version));
  header.length = out.put("functions", FunctionProbe(run_)).bytes().size() + kChecksumBytes;
  std::ranges::copy(pack(header), out.bytes().begin());
  return std::move(out.put("checksum", checksum(out.bytes())).bytes());
}

std::size_t StateEnvelope::length_of(std::span<const std::uint8_t> bytes) const {
  if (bytes.size() < kHeaderBytes) return bytes.size();
  const auto stored = unpack<Header>(bytes.first(kHeaderBytes));
  const bool extended = stored.magic == header_.magic && stored.version == header_.version &&
                        stored.of == Of::kTracker;
  return extended ? std::min<std::size_t>(stored.length, bytes.size()) : bytes.size();
}

int StateEnvelope::step_of(std::span<const std::uint8_t> bytes, std::string_view place) const {
  const std::size_t start = std::min(bytes.size(), header_.magic.size());
  if (!std::ranges::equal(bytes.first(start), std::span(header_.magic).first(start)))
    fail(place, "this is not a checkpoint of covey's. Name another file.");
  if (bytes.size() < kHeaderBytes + kChecksumBytes ||
      unpack<std::uint64_t>(bytes.last(kChecksumBytes)) !=
          checksum(bytes.first(bytes.size() - kChecksumBytes))) {
    fail_as_damaged(place);
  }
  const auto stored = unpack<Header>(bytes.first(kHeaderBytes));
  if (stored.version < 1 || stored.version > header_.version) {
    fail(place, "this checkpoint has format {}, and this covey reads up to {}. Upgrade covey.",
         stored.version, header_.version);
  }
  if (stored.ranks != header_.ranks || stored.rank != header_.rank) {
    fail(place, "this checkpoint is of rank {} of {}, not rank {} of {}. Run it as it was run.",
         stored.rank, stored.ranks, header_.rank, header_.ranks);
  }
  if (stored.of != header_.of) fail_as_foreign(place, "being live or a device's");
  return stored.step;
}

void StateEnvelope::open(std::span<const std::uint8_t> bytes, std::string_view place,
                         const Keep& keep) const {
  step_of(bytes, place);
  try {
    Header stored;
    Archive in(bytes.first(bytes.size() - kChecksumBytes));
    in("header", stored);
    if (stored.version == 1) {
      if (stored.length != format_1_identity_)
        fail_as_foreign("", "its problem, data, seed or step sizes");
      keep(in, 1);
    } else {
      Bytes identity;
      in("identity", identity);
      if (const std::string name = identity_.difference(unpack<Identity>(identity)); !name.empty())
        fail_as_foreign("", "its " + quote(name));
      keep(in, static_cast<int>(stored.version));
      FunctionProbe functions;
      in("functions", functions);
      if (!FunctionProbe(run_).matches(functions)) fail_as_foreign("", kAnotherFunction);
    }
    in.expect(in.rest().empty());
  } catch (const Malformed&) {
    fail(place, "this checkpoint does not fit its problem. Remove it to start again.");
  } catch (const InputError& error) {
    throw_input_error(place, error.what());
  }
}

}  // namespace covey::network
