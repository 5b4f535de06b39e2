#include "jobs/certify.h"

#include "base/fail.h"
#include "base/threads.h"
#include "covey/report.h"
#include "risk/files/agent_file.h"

namespace covey::jobs {

Options options_of(CertifyRequest& request) {
  const Options own{
      path("file", "FILE", request.source.file, "FLEET.toml").positional().required(),
      path("plan", "FILE", request.plan_file, "A table of agent,variable,value").required(),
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
    if (!folder.empty() && !agent.uncertain.empty())
      table = io::read_samples(folder, agent.name, true);
    if (table.source.empty())
      table.source = fmt::format("the held-out samples of agent {}", quote(agent.name));
  });
}

}  // namespace

CertifySummary run(CertifyRequest& request, const Host& /*host*/) {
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
  CertifySummary summary = certify_plan(input.fleet, std::move(request.plan), request.options);
  if (folder) folder->write(summary);
  return summary;
}

}  // namespace covey::jobs
