#include "cli/program.h"

#include <iostream>
#include <memory>
#include <sstream>

#include "base/fail.h"
#include "cli/flags.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "covey/report.h"
#include "jobs/certify.h"
#include "jobs/charge.h"
#include "jobs/samples.h"
#include "jobs/solve.h"
#include "jobs/track.h"

namespace covey::cli {
namespace {

// What Ctrl-C does to a command.
enum class OnSignal { kEnds, kStopsEarly };

class Program {
 public:
  explicit Program(Ranks* ranks)
      : app_("Coordinates many agents whose data stay private.", ranks ? "covey-mpi" : "covey"),
        ranks_(ranks) {
    app_.set_version_flag("--version", "covey " COVEY_VERSION);
    app_.require_subcommand(1);
    offer<jobs::SolveRequest>(app_, "solve", "Plan a fleet under shared limits, and certify it",
                              OnSignal::kStopsEarly);
    auto& track = offer<jobs::TrackRequest>(
        app_, "track", "Follow a moving optimum, learning from ratings", OnSignal::kStopsEarly);
    track.drive = [this](Tracker& tracker) {
      live_ = true;
      return run_live(tracker, std::cin, std::cout, host_.interrupt);
    };
    if (ranks) {
      host_.link = &ranks->link;
      return;
    }
    offer<jobs::CertifyRequest>(app_, "certify", "Certify a plan from any solver");
    offer<jobs::SamplesRequest>(app_, "samples",
                                "Samples for a risk, or the risk for some samples");
    CLI::App& charge =
        *app_.add_subcommand("charge", "Charge vehicles cheaply, and under a low peak");
    charge.require_subcommand(1);
    offer<jobs::PlanRequest>(charge, "plan", "Schedule the cars that are plugged in");
    offer<jobs::BacktestRequest>(charge, "backtest", "Replay a log against simpler policies",
                                 OnSignal::kStopsEarly);
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      std::ostringstream unheard;
      const int code = host_.leads() ? app_.exit(error) : app_.exit(error, unheard, unheard);
      return code == 0 ? kUsable : kBadInput;
    }
    return chosen_();
  }

 private:
  template <class Request>
  Request& offer(CLI::App& parent, const char* name, const char* purpose,
                 OnSignal on_signal = OnSignal::kEnds) {
    const auto request = std::make_shared<Request>();
    CLI::App& command = *parent.add_subcommand(name, purpose);
    add_flags(command, options_of(*request));
    CLI::Option* const json = command.add_flag("--json", json_, "Print the summary as JSON");
    if (ranks_) {
      command.add_flag("--traffic", ranks_->traffic, "Say what each rank sent and held")
          ->excludes(json);
    }
    command.callback([this, request, on_signal] {
      if (on_signal == OnSignal::kStopsEarly) host_.interrupt = catch_signals();
      if (ranks_ && request->threads == 0) request->threads = ranks_->threads;
      chosen_ = [this, request] { return carry_out(*request); };
    });
    return *request;
  }

  template <class Request>
  ExitCode carry_out(Request& request) {
    if (!host_.leads()) {
      jobs::run(request, host_);
      return kUsable;
    }
    std::jthread shower = show_progress(progress_);
    const auto summary = jobs::run(request, host_);
    shower = {};
    print(json_ || live_ ? to_json(summary) : to_text(summary));
    return summary.usable() ? kUsable : kUnusable;
  }

  void print(std::string text) const {
    if (live_) {
      std::erase(text, '\n');
      text = "{\"summary\":" + text + "}\n";
    }
    fmt::print("{}", text);
    if (std::fflush(stdout) != 0) fail("", "cannot write to standard output. Make room.");
  }

  CLI::App app_;
  Ranks* ranks_;
  jobs::ProgressBoard progress_;
  jobs::Host host_{progress_};
  std::function<ExitCode()> chosen_;
  bool json_ = false;
  bool live_ = false;  // Then the summary is one more line of the exchange.
};

}  // namespace

int run_program(int argc, char** argv, Ranks* ranks) {
  // Kept to the end of the process, which frees a large fleet faster than its destructors would.
  static Program* program = nullptr;
  program = new Program(ranks);
  return program->run(argc, argv);
}

int run_alone(int argc, char** argv) {
  try {
    return run_program(argc, argv);
  } catch (...) {
    const auto [message, code] = current_failure();
    std::cerr << "covey: " << message << '\n';
    return code;
  }
}

Failure current_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), kBadInput};
  } catch (const std::bad_alloc&) {
    return {"out of memory. Make the problem smaller, or use a larger machine."};
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

}  // namespace covey::cli
