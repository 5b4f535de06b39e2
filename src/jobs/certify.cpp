#include "jobs/certify.h"

#include "base/fail.h"
#include "base/threads.h"
#include "covey/report.h"
#include "jobs/quiet_highs.h"
#include "risk/files/agent_file.h"

namespace covey::jobs {

Options options_of(CertifyRequest& request) {
  const Options own{
      path("file", "FILE", request.source.file, "FLEET.toml").positional().required(),
      path("plan", "FILE", request.plan_file, "A table of agent,variable,value"),
      flag("backtest", request.backtest,
           "In place of a plan: plan from earlier samples, and judge on later ones"),
      path("holdout", "DIR", request.holdout, "Judge it on the unseen samples in this folder"),
      flag("local_only", request.options.local_only, "Do not check the shared limits"),
  };
  return own + common_options(request);
}

namespace {

// Reads the tables if a folder is given, and names those that came from memory.
void complete_holdout(const Fleet& fleet, const std::filesystem::path& folder,
                      CertifyOptions& options) {
  if (!folder.empty()) options.holdout.resize(fleet.agents.size());
  const std::size_t tables = std::min(fleet.agents.size(), options.holdout.size());
  Threads(options.threads).for_each(tables, [&](std::size_t i, int) {
    const Agent& agent = fleet.agents[i];
    Table& table = options.holdout[i];
    if (!folder.empty() && agent.needs_samples())
      table = io::read_samples(folder, agent.name, /*required=*/true);
    if (table.source.empty())
      table.source = fmt::format("the held-out samples of agent {}", quote(agent.name));
  });
  if (!folder.empty() && !fleet.site.uncertain.empty())
    options.holdout.push_back(io::read_site_samples(folder, fleet.site));
}

}  // namespace

CertifySummary run(CertifyRequest& request, const Host& host) {
  const bool planned = !request.plan_file.empty() || !request.plan.empty();
  if (!planned && !request.backtest)
    fail("", "there is nothing to certify. Give a `plan`, or ask for a `backtest`.");
  if (request.backtest && (planned || !request.holdout.empty() ||
                           !request.options.holdout.empty() || request.options.local_only))
    fail(
        "",
        "a backtest makes and judges its own plans. Leave out `plan`, `holdout` and `local_only`.");
  if (std::error_code error; !request.holdout.empty() && !is_directory(request.holdout, error))
    fail(request.holdout.string(), "there is no such folder. Give that of the held-out samples.");
  const FleetInput& input =
      request.source.load({.threads = request.threads, .need_samples = request.holdout.empty()});
  std::vector<std::filesystem::path> files = input.files;
  if (!request.plan_file.empty())
    request.plan = read_plan(files.emplace_back(request.plan_file), input.fleet);
  std::optional<ResultFolder> folder;
  if (!request.out.empty()) folder.emplace(request.out, ResultFolder::Job::kCertify, files);

  request.options.threads = request.threads;
  complete_holdout(input.fleet, request.holdout, request.options);
  CertifySummary summary;
  if (request.backtest) {
    const QuietHighs quiet;
    summary = backtest_certificate(input.fleet,
                                   {.threads = request.threads, .interrupt = host.interrupt});
  } else {
    summary = certify_plan(input.fleet, std::move(request.plan), request.options);
  }
  if (folder) folder->write(summary);
  return summary;
}

}  // namespace covey::jobs
